package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// countUnread is a wrapper that runs its arguments, without shell interpretation, and then prints how many bytes of input they left
// unread, which buffers hide from the sender. It also keeps standard output open, without which containerd drops the input.
var countUnread = []string{"sh", "-c", `"$@" >/dev/null || exit; wc -c`, "sh"}

var errUnread = errors.New("it ended without reading the whole dump: have it read its standard input to the end")

// Load streams a dump into the primary. The caller has verified the dump, since
// a command can't tell input that broke off from input that ended.
func (d Database) Load(ctx context.Context, from *repository.Repository, data snapshot.Snapshot) error {
	member, err := d.Await(ctx, ForLoad)
	if err != nil {
		return err
	}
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
	err := d.run(ctx, member, []string{"sh", "-c", "echo | wc -c"}, nil, nil)
	counted := err == nil
	switch {
	case counted:
		command = slices.Concat(countUnread, command)
	case errors.Is(err, podexec.ErrConnection), errors.Is(err, errMemberGone), ctx.Err() != nil:
		return err
	default:
		d.Tracker.Warn("the container has no sh and wc, so it is known only that the whole dump was sent to loadCommand, not that it was read")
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
