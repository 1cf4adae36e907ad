package filesync

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const progressInterval = 200 * time.Millisecond

// meter reports progress, one call at a time and a few times a second.
type meter struct {
	report      func(done, total int64)
	mu          sync.Mutex
	done, total int64
	reported    time.Time
}

func (m *meter) add(bytes int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += bytes
	if time.Since(m.reported) >= progressInterval {
		m.reported = time.Now()
		m.report(m.done, max(m.done, m.total))
	}
}

func (m *meter) finish(total int64) {
	if m.report != nil {
		m.report(total, total)
	}
}

// step is a part of a restore whose failure is only a warning.
type step string

const (
	setOwner      step = "set the owner of"
	setMode       step = "set the mode of"
	setTime       step = "set the time of"
	setXattrs     step = "set the extended attributes of"
	createSpecial step = "create"
)

// refusals are the errors which mean that this user or file system can never do a step.
var refusals = []error{unix.EPERM, unix.EACCES, unix.ENOTSUP, unix.EINVAL, unix.E2BIG, unix.ERANGE}

type warnings struct {
	mu     sync.Mutex
	byKind map[step]*warning
}

type warning struct {
	count   int
	example string
	cause   error
}

// tolerate turns a refusal into a warning, and returns any other error.
func (w *warnings) tolerate(s step, p location, err error) error {
	if err == nil || !slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byKind == nil {
		w.byKind = map[step]*warning{}
	}
	if w.byKind[s] == nil {
		w.byKind[s] = &warning{}
	}
	// Report the smallest path, so that the message does not depend on which worker came first.
	found := w.byKind[s]
	if found.count++; found.count == 1 || p.path < found.example {
		found.example, found.cause = p.path, err
	}
	return nil
}

func (w *warnings) list() []string {
	var all []string
	for s, found := range w.byKind {
		files := "files"
		if found.count == 1 {
			files = "file"
		}
		all = append(all, fmt.Sprintf("could not %s %d %s, such as %q: %v", s, found.count, files, found.example, found.cause))
	}
	slices.Sort(all)
	return all
}
