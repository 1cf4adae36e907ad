package process

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// tick is the unit of /proc's times on every Linux.
const tick = 10 * time.Millisecond

// Usage is what a process has used since it started, without its children.
type Usage struct {
	CPU time.Duration
	// PeakMemory is the largest resident set in bytes, the program's own pages included.
	PeakMemory int64
}

// Usage fails for a process that has gone.
func (id ID) Usage() (Usage, error) {
	stat, err := readStat(id.PID)
	if err != nil {
		return Usage{}, err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id.PID))
	if err != nil {
		return Usage{}, err
	}
	var kibibytes int64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &kibibytes); err != nil {
		return Usage{}, fmt.Errorf("read the peak memory of pid %d: %w", id.PID, err)
	}
	return Usage{CPU: time.Duration(stat.ticks) * tick, PeakMemory: kibibytes << 10}, nil
}
