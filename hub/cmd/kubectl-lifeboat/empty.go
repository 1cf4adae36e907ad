package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseEmptyFlags fails for a flag that is given with no value, as it is after an unset shell variable.
// Its default would apply instead: every namespace, every object, or the backup's own cluster.
func refuseEmptyFlags(command *cobra.Command, _ []string) (err error) {
	command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		var empty bool
		switch value := flag.Value.(type) {
		case *selectorFlag:
			empty = len(value.orAll().MatchLabels)+len(value.orAll().MatchExpressions) == 0
		case pflag.SliceValue:
			empty = len(value.GetSlice()) == 0
		default:
			empty = value.Type() == "string" && strings.TrimSpace(value.String()) == ""
		}
		if flag.Changed && empty {
			err = fail(exitUsage, "--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
