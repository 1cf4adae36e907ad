// Package skew shifts the wall clock of any process that links it, by the duration in Variable.
//
// libfaketime has no effect on Go programs, and time namespaces leave the wall clock alone. So this package
// wraps the function through which the runtime reads it. The agent gets it by testdata/overlay.json.
package skew

import (
	"fmt"
	"os"
	"time"
)

// Variable holds the offset, such as -3m. Without it the clock is left alone.
const Variable = "LIFEBOAT_LAB_CLOCK_OFFSET"

func init() {
	text := os.Getenv(Variable)
	if text == "" {
		return
	}
	offset, err := time.ParseDuration(text)
	if err == nil {
		err = shift(offset)
	}
	if err != nil {
		panic(fmt.Errorf("%s: %w", Variable, err))
	}
}
