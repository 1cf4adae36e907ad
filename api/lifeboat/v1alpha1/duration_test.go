package v1alpha1

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestDurationsTakeDaysAndWeeks(t *testing.T) {
	const fallback = time.Minute
	for text, want := range map[Duration]time.Duration{"90s": 90 * time.Second, "35d": 35 * Day, "2w1d12h": 15*Day + 12*time.Hour, "999999w": century, "soon": fallback} {
		if got := text.Or(fallback); got != want {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
}

func TestParsingADuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "0d": 0, "2w\r\n": 14 * Day, "1.5d": 36 * time.Hour, "12h1d": 36 * time.Hour, "1.5h": 90 * time.Minute, "1m5ms": time.Minute + 5*time.Millisecond} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v and %v, want %v", text, got, err, want)
		}
	}
	for want, texts := range map[error][]string{
		errDurationSyntax:  {"", "35", "d", "-1d", "1y", "1M", "35D", "1d 2h", "2weeks", "1e3s", ".d", "1d5"},
		errDurationTooLong: {"106752d", "15251w", "99999d99999d", "99999999999999999999s"},
	} {
		for _, text := range texts {
			if got, err := ParseDuration(text); !errors.Is(err, want) {
				t.Errorf("%q: got %v and %v, want %v", text, got, err, want)
			}
		}
	}
}

func TestAnAgentGetsNoDaysOrWeeks(t *testing.T) {
	command := Command{Timeout: new(Duration("1w1d5ms"))}
	task := AgentTaskSpec{
		Backup: &BackupOrder{Contents: Contents{Hooks: []Hook{{Pre: &command}, {Post: &command}}}},
		Drill:  &DrillOrder{Timeout: command.Timeout, Check: &DrillCheck{Command: command}},
	}
	text, err := json.Marshal(task.ForAgent())
	if err != nil || strings.Count(string(text), `"192h0m0s5ms"`) != 4 || *command.Timeout != "1w1d5ms" {
		t.Errorf("got %s and %v, and the original is %s", text, err, *command.Timeout)
	}
}
