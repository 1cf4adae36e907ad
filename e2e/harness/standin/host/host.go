// Package host is what the stand-ins need of the machine: state files that
// survive a kill, and processes that can be recognised again.
package host

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile replaces a file in one step. Its temporary name starts with a dot.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	tmp := filepath.Join(dir, "."+rand.Text())
	if err := os.WriteFile(tmp, data, mode); err != nil {
		return err
	}
	return os.Rename(tmp, path)
}

// Save stores value as JSON in one step.
func Save[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(path, data, 0o644)
}

// Load reads what Save stored. A missing file gives the zero value.
func Load[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(data, &value)
}

// Names lists a directory without WriteFile's temporary files. A missing one is empty.
func Names(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Process identifies a process even after its ID has been used again.
type Process struct {
	PID     int
	Started string
}

// Identify returns the process that now has the given ID.
func Identify(pid int) Process {
	_, started := stat(pid)
	return Process{PID: pid, Started: started}
}

// Running is false for a process that is gone, dead or stopped.
func (p Process) Running() bool {
	state, started := stat(p.PID)
	return started != "" && started == p.Started && state != "T" && state != "Z" && state != "X"
}

// Replaced reports whether the ID now belongs to another process.
func (p Process) Replaced() bool {
	_, started := stat(p.PID)
	return started != "" && started != p.Started
}

// stat returns empty strings for a process that does not exist.
func stat(pid int) (state, started string) {
	const startTimeField = 19 // counted from the state, which follows the name
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", ""
	}
	fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
	if len(fields) <= startTimeField {
		return "", ""
	}
	return string(fields[0]), string(fields[startTimeField])
}
