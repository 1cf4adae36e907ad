package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

type exitCode int

const (
	exitFailed exitCode = iota + 1
	exitUsage
	exitNotFound
	exitUnreachable
	exitTimeout
	exitRefused
	exitInterrupted exitCode = 130
)

var exitMeanings = map[exitCode]string{
	0:               "Done. With `--wait=false`, the hub has stored the request.",
	exitFailed:      "It failed: a backup, restore, drill or plan did not complete, an application does not run after a move, `status` or `doctor` found a problem or an outage, or any other error.",
	exitUsage:       "The command line is wrong, or the question was not answered with yes. Nothing was changed.",
	exitNotFound:    "There is no object of that name.",
	exitUnreachable: "The hub can't be reached, refuses the login, or is no Lifeboat hub.",
	exitTimeout:     "`--timeout` ran out. The request stays in force.",
	exitRefused:     "It can't be done as things are, or it waits for a person. The message says whether a request stays in force.",
	exitInterrupted: "Ctrl-C. A request that was made stays in force.",
}

// exitError is an error with an exit code of its own.
type exitError struct {
	error
	code exitCode
}

func fail(code exitCode, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

// execute runs the command line, and reports an error in one line.
func execute(ctx context.Context, root *cobra.Command) exitCode {
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	code, text := exitFailed, err.Error()
	if coded, ok := errors.AsType[exitError](err); ok {
		code = coded.code
	} else if command.Context() == nil || command == root {
		// Cobra's own suggestions take several lines.
		code, text = exitUsage, strings.Join(strings.Fields(text), " ")
	}
	if ctx.Err() != nil {
		code = exitInterrupted
	}
	printer.Line(root.ErrOrStderr(), "error: %s", text)
	return code
}

// explain words an error of the hub's client for a person.
func explain(err error) error {
	if call, ok := errors.AsType[*url.Error](err); ok && !errors.Is(err, context.Canceled) {
		cause, where := call.Err, call.URL
		for errors.Unwrap(cause) != nil {
			cause = errors.Unwrap(cause)
		}
		if call.Timeout() {
			cause = errors.New("no answer")
		}
		if parsed, err := url.Parse(where); err == nil {
			where = parsed.Host
		}
		return fail(exitUnreachable, "can't reach the hub at %s (%v): check that it is up, and that --context or --kubeconfig names it", where, cause)
	}
	switch {
	case apierrors.IsUnauthorized(err):
		return fail(exitUnreachable, "the hub refuses your credentials: log in again")
	case meta.IsNoMatchError(err):
		return fail(exitUnreachable, "this cluster is not a Lifeboat hub of this version: choose the hub with --context or --kubeconfig")
	case apierrors.IsInvalid(err):
		return fail(exitUsage, "%w", err)
	}
	return err
}

// takes checks for exactly the arguments that the command's Use names, before any "--".
func takes(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 && strings.Contains(cmd.Use, "-- ") {
			args = args[:dash]
		}
		if len(args) != count || slices.Contains(args, "") {
			return fail(exitUsage, "usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func atMostOne(cmd *cobra.Command, args []string) error { return takes(min(len(args), 1))(cmd, args) }

// group makes a command that only holds others. Cobra itself would answer a typo with help and success.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var verbs []string
		for _, verb := range commands {
			verbs = append(verbs, verb.Name())
		}
		return fail(exitUsage, "%s has no command %q%s", use, args[0], printer.Hint(args[0], verbs))
	}}
	command.AddCommand(commands...)
	return command
}
