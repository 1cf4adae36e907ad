package v1alpha1

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

// Duration is a span such as 90s, 1h30m, 35d or 2w. Unlike metav1.Duration, a bad one is
// refused when it is applied, and can't keep a controller from listing its kind.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')",message="must be a duration of at most 100 years, in up to four whole numbers with the units ms, s, m, h, d or w, such as 90s, 1d12h, 35d or 2w"
type Duration string

// Day is 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

// century stands for a longer span, which a time.Duration may not hold.
const century = 100 * 365 * Day

var (
	errDurationSyntax  = errors.New("give numbers with the lower-case units ms, s, m, h, d or w, as in 90s, 1d12h, 35d or 2w")
	errDurationTooLong = errors.New("that is too long: give at most 100 years, which is 36500d")

	durationTerm = regexp.MustCompile(`^([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h|d|w)`)
)

// ParseDuration is time.ParseDuration with days and weeks, and without negative spans. It takes no capitals, since 1M may mean a month.
func ParseDuration(text string) (total time.Duration, _ error) {
	if text = strings.TrimSpace(text); text == "0" {
		return 0, nil
	}
	for {
		term := durationTerm.FindStringSubmatch(text)
		if term == nil {
			return 0, errDurationSyntax
		}
		unit, factor := term[2], time.Duration(1)
		switch unit {
		case "d":
			unit, factor = "h", 24
		case "w":
			unit, factor = "h", 7*24
		}
		span, err := time.ParseDuration(term[1] + unit)
		if err != nil || span > (math.MaxInt64-total)/factor {
			return 0, errDurationTooLong
		}
		if total, text = total+span*factor, text[len(term[0]):]; text == "" {
			return total, nil
		}
	}
}

// Or returns the span, or fallback if there is none.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	switch span, err := ParseDuration(string(*d)); {
	case err == nil:
		return min(span, century)
	case errors.Is(err, errDurationTooLong):
		return century
	}
	return fallback
}

// ForAgent returns the same span without days and weeks, which an older agent refuses.
func (d *Duration) ForAgent() *Duration {
	if d == nil || !strings.ContainsAny(string(*d), "dw") {
		return d
	}
	span := d.Or(0)
	return new(Duration(fmt.Sprintf("%dh%dm%ds%dms", span/time.Hour, span%time.Hour/time.Minute, span%time.Minute/time.Second, span%time.Second/time.Millisecond)))
}

// HooksForAgent returns the hooks with their timeouts as Duration.ForAgent writes them.
func HooksForAgent(hooks []Hook) (converted []Hook) {
	for i := range hooks {
		hook := hooks[i].DeepCopy()
		for _, command := range []*Command{hook.Pre, hook.Post} {
			if command != nil {
				command.Timeout = command.Timeout.ForAgent()
			}
		}
		converted = append(converted, *hook)
	}
	return converted
}

// ForAgent returns the task with its durations as Duration.ForAgent writes them.
func (s *AgentTaskSpec) ForAgent() AgentTaskSpec {
	task := s.DeepCopy()
	if backup := task.Backup; backup != nil {
		backup.Hooks = HooksForAgent(backup.Hooks)
	}
	if drill := task.Drill; drill != nil {
		if drill.Timeout = drill.Timeout.ForAgent(); drill.Check != nil {
			drill.Check.Timeout = drill.Check.Timeout.ForAgent()
		}
	}
	return *task
}
