// Package durationflag is the one type of flag for a time.Duration. Unlike Go's own, it takes days and weeks.
package durationflag

import (
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Value is a flag.Value and a pflag.Value.
type Value time.Duration

// New sets a variable to its default, and returns the flag that changes it:
//
//	flags.Var(durationflag.New(&timeout, time.Minute), "timeout", "How long to wait")
func New(variable *time.Duration, preset time.Duration) *Value {
	*variable = preset
	return (*Value)(variable)
}

// Set leaves the variable as it is after an error.
func (v *Value) Set(text string) error {
	span, err := lifeboatv1.ParseDuration(text)
	if err == nil {
		*v = Value(span)
	}
	return err
}

// String gives "0" for zero, which pflag then leaves out of the help.
func (v *Value) String() string {
	if *v == 0 {
		return "0"
	}
	return time.Duration(*v).String()
}

// Type names the value in the help.
func (*Value) Type() string { return "duration" }
