package v1alpha1

import "testing"

func TestAnAgentGetsAnIntervalOfOneUnit(t *testing.T) {
	for interval, want := range map[Interval]Interval{
		"": "", "300s": "300s", "005m": "005m", "2w": "14d", "1d12h": "36h", "1h30m": "90m", "1m1s": "61s", "2d1s": "2880m", "9999w": "36500d", "99999d99999d": "36500d",
	} {
		if got := interval.ForAgent(); got != want || got.Duration() > interval.Duration() {
			t.Errorf("%q: got %q, want %q", interval, got, want)
		}
	}
}
