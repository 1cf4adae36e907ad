package main

import (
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
