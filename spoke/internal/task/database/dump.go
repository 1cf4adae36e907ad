package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	maxDumps = 5
	// statusLag is how long a pod's status may take to show why its command was killed.
	statusLag = 3 * time.Second
)

var errMemberGone = errors.New("the member went away")

// Dump stores a complete dump, and returns the namespace that it came from. It starts again if its member stops.
func (d Database) Dump(ctx context.Context, to *repository.Repository, source string) (_ snapshot.Snapshot, namespace string, _ error) {
	for attempt := 1; ; attempt++ {
		member, err := d.Await(ctx, ForDump)
		if err != nil {
			return snapshot.Snapshot{}, "", err
		}
		d.Tracker.Step("dumping the database from pod " + member.Pod)
		data, err := to.WriteFrom(ctx, source, func(ctx context.Context, w io.Writer) error { return d.dump(ctx, member, w) })
		switch {
		case err == nil:
			d.Tracker.Meter.For("dump")(data.Size, data.Size)
			return data, member.Namespace, nil
		case attempt == maxDumps || !errors.Is(err, errMemberGone) || ctx.Err() != nil:
			return snapshot.Snapshot{}, "", fmt.Errorf("dumpCommand in pod %s/%s: %w", member.Namespace, member.Pod, err)
		}
		d.Tracker.Warn(fmt.Sprintf("member %s went away during the dump, which was started over", member.Pod))
	}
}

func (d Database) dump(ctx context.Context, member *Member, w io.Writer) error {
	written := &counter{report: d.Tracker.Meter.For("dump")}
	err := d.run(ctx, member, d.Spec.DumpCommand, nil, io.MultiWriter(w, written))
	if err == nil && written.done.Load() == 0 {
		return errors.New("it wrote nothing: have it write the dump to its standard output")
	}
	return err
}

// run fails with errMemberGone if the member stopped before the command ended, whatever the command returned.
func (d Database) run(ctx context.Context, member *Member, command []string, stdin io.Reader, stdout io.Writer) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// A connection to a dead node may hang.
	go wait.UntilWithContext(running, func(ctx context.Context) {
		if member.gone(ctx, d.Cache) && member.gone(ctx, d.Live) {
			stop(errMemberGone)
		}
	}, recheck)
	err := d.Exec.Run(running, member.PodContainer, command, stdin, stdout)
	if errors.Is(err, podexec.ErrConnection) || podexec.Killed(err) {
		select {
		case <-running.Done():
		case <-time.After(statusLag):
		}
	}
	if member.gone(ctx, d.Live) {
		return fmt.Errorf("%w: keep its pod running until the command ends", errMemberGone)
	}
	return err
}

// counter reports the bytes that pass.
type counter struct {
	done   atomic.Int64
	total  int64
	report func(done, total int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.report(c.done.Add(int64(len(p))), c.total)
	return len(p), nil
}
