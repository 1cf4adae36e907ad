package main

import (
	"fmt"
	"slices"
	"time"
)

// series is the times of one action, at least one, with their targets.
type series struct {
	name                      string
	medianLimit, slowestLimit time.Duration
	times                     []time.Duration
}

func (s series) median() time.Duration {
	sorted := slices.Sorted(slices.Values(s.times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (s series) met() bool {
	return s.median() <= s.medianLimit && slices.Max(s.times) < s.slowestLimit
}

func (s series) String() string {
	verdict := "MISSED"
	if s.met() {
		verdict = "met"
	}
	return fmt.Sprintf("%-35s median %.3f s (at most %g s), slowest %.3f s (under %g s): %s", s.name,
		s.median().Seconds(), s.medianLimit.Seconds(), slices.Max(s.times).Seconds(), s.slowestLimit.Seconds(), verdict)
}
