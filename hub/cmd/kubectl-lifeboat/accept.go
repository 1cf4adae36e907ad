package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

var acceptableGaps = lifeboatv1.Gaps{lifeboatv1.GapNotCrashConsistent, lifeboatv1.GapOwnersChanged}

func bindAccept(command *cobra.Command, gaps *lifeboatv1.Gaps) {
	command.Flags().Var(gapsFlag{gaps}, "accept", "The gaps that are no fault: NotCrashConsistent, OwnersChanged")
}

// gapsFlag takes gaps in any case, with commas or by repeating the flag.
type gapsFlag struct{ gaps *lifeboatv1.Gaps }

func (f gapsFlag) String() string { return "" }

func (f gapsFlag) Type() string { return "gaps" }

func (f gapsFlag) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		at := slices.IndexFunc(acceptableGaps, func(gap lifeboatv1.Gap) bool { return strings.EqualFold(string(gap), strings.TrimSpace(name)) })
		if at < 0 {
			return fmt.Errorf("give one of %v", acceptableGaps)
		}
		if !f.gaps.Has(acceptableGaps[at]) {
			*f.gaps = append(*f.gaps, acceptableGaps[at])
		}
	}
	return nil
}
