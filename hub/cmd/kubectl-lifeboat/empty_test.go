package main

import (
	"testing"

	"github.com/spf13/cobra"
)

func TestAnEmptyFlagDoesNotMeanEverything(t *testing.T) {
	for flag, refused := range map[string]bool{
		"--namespaces=": true, "--kinds=": true, "--exclude-kinds=": true, "--selector=": true, "--to=" + " ": true,
		"--namespaces=shop": false, "--selector=app=shop": false, "--to=west": false,
	} {
		command := &cobra.Command{}
		new(filterFlags).bind(command)
		command.Flags().String("to", "", "")
		if err := command.ParseFlags([]string{flag}); err != nil {
			t.Fatal(err)
		}
		if err := refuseEmptyFlags(command, nil); (err != nil) != refused {
			t.Errorf("%q: got %v", flag, err)
		}
	}
}
