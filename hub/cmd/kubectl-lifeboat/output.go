package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

const none = "<none>"

// format is the flag --output.
type format string

const (
	formatWide format = "wide"
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func (f *format) bind(command *cobra.Command) {
	command.Flags().VarP(f, "output", "o", "Print as json, yaml or wide")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml", "wide"}, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *format) String() string { return string(*f) }

func (f *format) Type() string { return "format" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatWide && !f.structured() {
		return errors.New("choose from json, yaml, wide")
	}
	return nil
}

func (f *format) structured() bool { return *f == formatJSON || *f == formatYAML }

func (f *format) print(out io.Writer, value any) error {
	if *f == formatJSON {
		return printer.JSON(out, value)
	}
	return printer.YAML(out, value)
}

// items is a list as kubectl prints one.
type items[T any] struct {
	metav1.TypeMeta `json:",inline"`
	Items           []T `json:"items"`
}

// printObjects prints as kubectl get does: one that was asked for by name as itself, and any others as a List.
func printObjects[T client.Object](s *session, output format, byName bool, objects ...T) error {
	for _, object := range objects {
		kind, err := s.hub.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		object.GetObjectKind().SetGroupVersionKind(kind)
		object.SetManagedFields(nil)
	}
	if byName {
		return output.print(s.out, objects[0])
	}
	return output.print(s.out, items[T]{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, append([]T{}, objects...)})
}

// age is empty for no time.
func age(moment *metav1.Time) string {
	if moment.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(0, time.Since(moment.Time)))
}

func stamp(moment *metav1.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339)
}

func span(length *metav1.Duration) string {
	if length == nil {
		return ""
	}
	return length.Round(100 * time.Millisecond).String()
}

// joined leaves out what is empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// listing are the flags of a verb that shows a table.
type listing struct {
	output     format
	everywhere bool
}

func (l *listing) bind(command *cobra.Command) {
	l.output.bind(command)
	command.Flags().BoolVarP(&l.everywhere, "all-namespaces", "A", false, "Show those of every namespace")
}

// find reads the object that args name, or else all. It says so if there are none.
func (k kind[T]) find(ctx context.Context, s *session, l listing, args []string) ([]T, error) {
	if len(args) > 0 && !l.everywhere {
		object, err := k.get(ctx, s, args[0])
		return []T{object}, err
	}
	namespace, where := s.namespace, "namespace "+s.namespace+". Try --all-namespaces"
	if l.everywhere {
		namespace, where = "", "any namespace"
	}
	objects, err := k.all(ctx, s, namespace)
	objects = slices.DeleteFunc(objects, func(object T) bool { return len(args) > 0 && object.GetName() != args[0] })
	switch {
	case err != nil || len(objects) > 0:
	case len(args) > 0:
		err = fail(exitNotFound, "no namespace has the %s %q%s", k.noun, args[0], k.hint(ctx, s, args[0]))
	case !l.output.structured():
		s.say("No %s in %s.", k.noun, where)
	}
	return objects, err
}

// cell is one column of one row.
type cell struct {
	heading, text string
	wide          bool
}

func column(heading, text string) cell { return cell{heading, cmp.Or(text, none), false} }

func wideColumn(heading, text string) cell { return cell{heading, cmp.Or(text, none), true} }

func printTable[T client.Object](s *session, l listing, objects []T, cells func(T) []cell) error {
	var rows [][]string
	for _, object := range objects {
		var headings, row []string
		for _, cell := range append([]cell{column("NAMESPACE", object.GetNamespace()), column("NAME", object.GetName())}, cells(object)...) {
			if (cell.heading != "NAMESPACE" || l.everywhere) && (!cell.wide || l.output == formatWide) {
				headings, row = append(headings, cell.heading), append(row, cell.text)
			}
		}
		if rows == nil {
			rows = append(rows, headings)
		}
		rows = append(rows, row)
	}
	return printer.Table(s.out, "", rows)
}

// getCommand lists a kind.
func (k kind[T]) getCommand(p plugin, cells func(T) []cell) *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use: "get [NAME]", Short: "List " + k.noun + "s", Args: atMostOne, ValidArgsFunction: k.complete(p),
		RunE: p.run(func(ctx context.Context, s *session, args []string) error {
			objects, err := k.find(ctx, s, l, args)
			switch {
			case err != nil:
				return err
			case l.output.structured():
				return printObjects(s, l.output, len(args) > 0 && !l.everywhere, objects...)
			}
			return printTable(s, l, objects, cells)
		}),
	}
	l.bind(command)
	return command
}
