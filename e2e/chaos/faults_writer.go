package main

import (
	"context"
	"errors"
	"os"
	"slices"
)

func writerFaults() []fault {
	return []fault{{"writers never rest", (*injection).keepWritersBusy}}
}

// keepWritersBusy lasts longer than a mover waits for a rest, so that a volume without snapshots gets points that are not proved.
func (s *injection) keepWritersBusy(ctx context.Context) (err error) {
	s.entry.Target, s.length = "both sites", 4*s.length
	writers := slices.DeleteFunc(slices.Clone(s.apps), func(a *subject) bool { return a.Journal == "" })
	for _, a := range writers {
		err = errors.Join(err, os.WriteFile(a.BusyFile(), nil, 0o600))
	}
	within(ctx, s.length, func() bool { return !s.stormy(ctx) })
	for _, a := range writers {
		err = errors.Join(err, os.Remove(a.BusyFile()))
	}
	return err
}
