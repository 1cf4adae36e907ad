package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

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
