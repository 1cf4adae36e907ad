// Package race collects the reports of programs that were built with the race detector.
package race

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// Variable configures the race detector.
const Variable = "GORACE"

// reportPrefix starts the name of each report. The detector adds the process ID.
const reportPrefix = "data-race"

// Env is the environment entry that has a program write its reports to dir, where they outlast its pod and its log.
// The program otherwise ends as usual: at once, and with its own exit code.
func Env(dir string) string {
	return fmt.Sprintf("%s=log_path='%s' atexit_sleep_ms=0 exitcode=0", Variable, filepath.Join(dir, reportPrefix))
}

// Reported returns the reports in dir as an error, or nil if there is none.
func Reported(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), reportPrefix) {
			path := filepath.Join(dir, entry.Name())
			report, readErr := os.ReadFile(path)
			err = errors.Join(err, fmt.Errorf("%s:\n%s", path, report), readErr)
		}
	}
	return err
}

// RequireDetector fails unless the program was built with -race, since one that wasn't never reports anything.
func RequireDetector(program string) error {
	info, err := buildinfo.ReadFile(program)
	if err == nil && !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		err = fmt.Errorf("%s was built without -race", program)
	}
	return err
}
