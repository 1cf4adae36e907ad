package filesync

import (
	"slices"
	"testing"
	"time"
)

func TestReadAgain(t *testing.T) {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	for name, test := range map[string]struct {
		reads []time.Duration
		spent time.Duration
		want  bool
	}{
		"after the first read":       {[]time.Duration{100 * hour}, 0, true},
		"a small volume, at first":   {[]time.Duration{second, second}, 9 * second, true},
		"a small volume, later":      {[]time.Duration{second, second}, 10 * second, false},
		"a larger one gets longer":   {[]time.Duration{minute, minute}, 2 * minute, true},
		"a huge one that catches up": {[]time.Duration{100 * hour, 3 * hour, 10 * minute}, 4 * hour, true},
		"a huge one that does not":   {[]time.Duration{100 * hour, 3 * hour, 2 * hour}, 5 * hour, false},
		"too many reads":             {slices.Repeat([]time.Duration{time.Millisecond}, maxReads), second, false},
	} {
		if got := readAgain(test.reads, test.spent); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatTimestampsProve(t *testing.T) {
	const tick = 20 * time.Millisecond
	scanned := time.Unix(1_000_000, 500)
	read, old := scanned.Add(5*time.Second), scanned.Add(-time.Hour)
	for name, test := range map[string]struct {
		on                     fileSystem
		newest, settles, since time.Time
	}{
		"an idle disk":               {onDisk, old, old.Add(tick), old.Add(tick)},
		"a disk just written":        {onDisk, scanned, scanned.Add(tick), scanned.Add(tick)},
		"whole seconds":              {onDisk, time.Unix(1_000_000, 0), time.Unix(1_000_002, 0), time.Unix(1_000_002, 0)},
		"a ctime in the future":      {onDisk, scanned.Add(time.Hour), scanned.Add(tick), read},
		"an idle file server":        {onServer, old, scanned.Add(tick), old.Add(time.Minute + tick)},
		"a file server just written": {onServer, scanned.Add(-time.Second), scanned.Add(tick), read},
	} {
		s := scan{ended: scanned, newest: test.newest}
		if got := test.on.settlesAt(s); !got.Equal(test.settles) {
			t.Errorf("%s: settles at %v, want %v", name, got, test.settles)
		}
		if got := test.on.unchangedSince(s, read); !got.Equal(test.since) {
			t.Errorf("%s: unchanged since %v, want %v", name, got, test.since)
		}
	}
}
