package main

import (
	"testing"
	"time"
)

func TestVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		times  []time.Duration
		median time.Duration
		met    bool
	}{
		"one run at the median's limit": {[]time.Duration{10}, 10, true},
		"an even number of runs":        {[]time.Duration{29, 2, 8, 4}, 6, true},
		"a slow median":                 {[]time.Duration{12, 1, 11}, 11, false},
		"one run at the outer limit":    {[]time.Duration{1, 30, 2}, 2, false},
	} {
		s := series{medianLimit: 10, slowestLimit: 30, times: test.times}
		if s.median() != test.median || s.met() != test.met {
			t.Errorf("%s: median %d, met %t", name, s.median(), s.met())
		}
	}
}
