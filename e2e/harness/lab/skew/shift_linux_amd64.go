package skew

import (
	"errors"
	"time"
	_ "unsafe" // for go:linkname
)

// Supported says whether clocks can be shifted on this platform.
const Supported = true

//go:linkname clockGettime runtime.vdsoClockgettimeSym
var clockGettime uintptr

// The assembly reads these.
var (
	original uintptr
	seconds  int64 //nolint:unused // The assembly reads it.
)

// wrapper returns the address of a clock_gettime that adds seconds to the wall clock.
func wrapper() uintptr

func shift(offset time.Duration) error {
	if clockGettime == 0 {
		return errors.New("the kernel offers no vDSO to wrap")
	}
	original, seconds = clockGettime, int64(offset/time.Second)
	clockGettime = wrapper()
	return nil
}
