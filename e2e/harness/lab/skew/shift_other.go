//go:build !linux || !amd64

package skew

import (
	"errors"
	"time"
)

// Supported says whether clocks can be shifted on this platform.
const Supported = false

func shift(time.Duration) error { return errors.New("clocks can be shifted only on linux/amd64") }
