package v1alpha1

import (
	"fmt"
	"regexp"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Interval is a span of seconds, minutes, hours, days or weeks, such as 5m or 1d12h. Empty
// means synchronous replication.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (self.matches('^(0*[0-9]{1,5}[smhd]|0*[0-9]{1,4}w){1,4}$') && self.matches('[1-9]'))",message="schedulingInterval must be from 1s to 100 years, in whole numbers of up to five digits with the units s, m, h, d or w, such as 5m or 1d12h"
type Interval string

// Duration is the interval's length, or zero if it is empty or malformed.
func (i Interval) Duration() time.Duration { return new(lifeboatv1.Duration(i)).Or(0) }

// agentInterval is all that an older agent takes.
var agentInterval = regexp.MustCompile(`^(0*[1-9][0-9]{0,4}[smhd])?$`)

// ForAgent returns the interval as one number of at most five digits with one of the units s, m, h and d.
// If none is exact it rounds down, so that points are never rarer than was asked for.
func (i Interval) ForAgent() Interval {
	if agentInterval.MatchString(string(i)) {
		return i
	}
	const most = 99999
	span, unit, letter := i.Duration(), time.Second, "s"
	for _, next := range []struct {
		unit   time.Duration
		letter string
	}{{time.Minute, "m"}, {time.Hour, "h"}, {lifeboatv1.Day, "d"}} {
		if span%next.unit == 0 || span/unit > most {
			unit, letter = next.unit, next.letter
		}
	}
	return Interval(fmt.Sprintf("%d%s", span/unit, letter))
}

// ForAgent returns the settings with an interval that every agent takes.
func (r *Replication) ForAgent() Replication {
	converted := *r
	converted.SchedulingInterval = r.SchedulingInterval.ForAgent()
	return converted
}

// ForAgent returns the settings with durations that every agent takes. They may be nil, which gives the defaults.
func (p *KubeObjectProtection) ForAgent() *KubeObjectProtection {
	if p == nil {
		return &KubeObjectProtection{}
	}
	converted := *p
	converted.CaptureInterval, converted.Hooks = p.CaptureInterval.ForAgent(), lifeboatv1.HooksForAgent(p.Hooks)
	return &converted
}
