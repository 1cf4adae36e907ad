package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// RunLog is what one process of the application has noted outside its volume.
type RunLog struct {
	// Pod is how its records name it, and is unique to the process.
	Pod, Cluster string
	// Volume is the directory that it wrote to.
	Volume string
	Start  time.Time
	// Found is what the volume held at the start, up to the first line that was Garbled.
	Found   Records
	Garbled bool
	// Writes are the moments just before each record that the volume took.
	Writes []time.Time
}

// RunLogs reads the application's RunLogDir.
func (a *App) RunLogs() (all []RunLog, _ error) {
	logs, err := filepath.Glob(filepath.Join(a.RunLogDir, "*", "log"))
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		text, err := os.ReadFile(log)
		if err != nil {
			return nil, err
		}
		lines := strings.Split(string(text), "\n")
		t, err := parseRunLog(filepath.Dir(log), lines[:len(lines)-1])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", log, err)
		}
		all = append(all, t)
	}
	return all, nil
}

// parseRunLog takes the lines of a log: the cluster, the records' path, the start and the writes.
func parseRunLog(dir string, lines []string) (RunLog, error) {
	t := RunLog{Pod: filepath.Base(dir), Cluster: lines[0], Volume: filepath.Dir(lines[1])}
	var moments []time.Time
	for _, line := range lines[2:] {
		var seconds, micros int64
		if _, err := fmt.Sscanf(line, "%d.%d", &seconds, &micros); err != nil {
			return t, err
		}
		moments = append(moments, time.Unix(seconds, micros*int64(time.Microsecond)))
	}
	found, err := ReadRecords(dir)
	t.Start, t.Writes, t.Found, t.Garbled = moments[0], moments[1:], found, err != nil
	return t, nil
}
