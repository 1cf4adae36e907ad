package main

import (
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

func (s series) figures() []figure {
	return []figure{
		{s.name + ", median", s.median().Seconds(), s.medianLimit.Seconds(), seconds},
		{s.name + ", slowest", slices.Max(s.times).Seconds(), s.slowestLimit.Seconds(), seconds},
	}
}
