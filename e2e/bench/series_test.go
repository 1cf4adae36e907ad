package main

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		times  []time.Duration
		median time.Duration
		missed bool
	}{
		"one run at the median's limit": {[]time.Duration{10}, 10, false},
		"an even number of runs":        {[]time.Duration{29, 2, 8, 4}, 6, false},
		"a slow median":                 {[]time.Duration{12, 1, 11}, 11, true},
		"one run past the outer limit":  {[]time.Duration{1, 31, 2}, 2, true},
	} {
		s := series{medianLimit: 10, slowestLimit: 30, times: test.times}
		if missed := slices.ContainsFunc(s.figures(), figure.missed); s.median() != test.median || missed != test.missed {
			t.Errorf("%s: median %d, missed %t", name, s.median(), missed)
		}
	}
}

func TestARatioOfNothingIsAMiss(t *testing.T) {
	if !(figure{value: math.NaN(), limit: 4}).missed() {
		t.Error("NaN met its target")
	}
}
