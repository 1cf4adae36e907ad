package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// save creates a file that only its owner may read, or writes to standard output for "-".
// It replaces no file, and only a whole one gets the name.
func (s *session) save(path string, write func(io.Writer) error) error {
	if path == "-" {
		if s.isTerminal(s.out) {
			return fail(exitUsage, "this is not for a terminal: name a file, or use a pipe")
		}
		return write(s.out)
	}
	if _, err := os.Lstat(path); err == nil {
		return fail(exitUsage, "%s exists: remove it, or name another file", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	counter := &counter{file: partial, progress: printer.NewProgress(s.log, s.isTerminal(s.log)), shown: time.Now()}
	if err := cmp.Or(write(counter), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	s.say("Wrote %s.", path)
	return nil
}

// counter shows that a long download is alive.
type counter struct {
	file     io.Writer
	progress *printer.Progress
	shown    time.Time
	bytes    int64
}

func (c *counter) Write(data []byte) (int, error) {
	if c.bytes += int64(len(data)); time.Since(c.shown) >= 5*time.Second {
		c.shown = time.Now()
		c.progress.Step(printer.Size(c.bytes) + " written")
	}
	return c.file.Write(data)
}
