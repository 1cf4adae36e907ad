package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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

// countUnread is a wrapper that runs its arguments, without shell interpretation, and then prints how many bytes of input they left
// unread, which buffers hide from the sender. It also keeps standard output open, without which containerd drops the input.
var countUnread = []string{"sh", "-c", `"$@" >/dev/null || exit; wc -c`, "sh"}

var errUnread = errors.New("it ended without reading the whole dump: have it read its standard input to the end")

// refusing is a writer that fails at the first byte.
type refusing struct{}

var errHoldsData = errors.New("it holds data")

func (refusing) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return 0, errHoldsData
}

// CheckEmpty fails unless a load can overwrite nothing. The only proof of that is a dumpCommand that succeeds and has nothing to write.
func (d Database) CheckEmpty(ctx context.Context, member *Member) error {
	d.Tracker.Step("checking that the database is empty")
	err := d.run(ctx, member, d.Spec.DumpCommand, nil, refusing{})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("nothing was loaded, since the dump would overwrite the database in pod %s/%s: to do that, "+
		"create a Restore with existingResourcePolicy: Update (--update)", member.Namespace, member.Pod)
}

// Load streams a dump into the primary. The caller has verified the dump, since
// a command can't tell input that broke off from input that ended.
func (d Database) Load(ctx context.Context, member *Member, from *repository.Repository, data snapshot.Snapshot) error {
	d.Tracker.Step("loading the dump into pod " + member.Pod)
	dump, err := from.ReadStream(ctx, data)
	if err != nil {
		return err
	}
	defer func() { _ = dump.Close() }()
	if err := d.load(ctx, member, dump, data.Size); err != nil {
		return fmt.Errorf("loadCommand in pod %s/%s: %w; the database may hold part of the dump", member.Namespace, member.Pod, err)
	}
	return nil
}

func (d Database) load(ctx context.Context, member *Member, dump io.Reader, size int64) error {
	command := d.Spec.LoadCommand
	err := d.run(ctx, member, []string{"sh", "-c", "echo | wc -c"}, nil, io.Discard)
	counted := err == nil
	switch {
	case counted:
		command = slices.Concat(countUnread, command)
	case errors.Is(err, podexec.ErrConnection), errors.Is(err, errMemberGone), ctx.Err() != nil:
		return err
	default:
		d.Tracker.Fault("the container has no sh and wc, so it is not known that loadCommand read the whole dump: " +
			"check the database, and give its container both, or name one that has them in the Backup's database.container")
	}
	var unread podexec.Tail
	sent := &counter{total: size, report: d.Tracker.Meter.For("dump")}
	if err := d.run(ctx, member, command, io.TeeReader(dump, sent), &unread); err != nil {
		return err
	}
	if sent.done.Load() != size || (counted && strings.TrimSpace(unread.String()) != "0") {
		return errUnread
	}
	return nil
}
