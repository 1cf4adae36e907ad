package pod

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// lockPatience outlasts the time for which a mover works on without its agent.
const (
	lockPatience = 2 * gatePatience
	lockRetry    = 100 * time.Millisecond
)

var (
	errRootClosed = errors.New("the volume's top directory belongs to another user")
	errLocked     = errors.New("another process holds a lock on the volume's top directory: stop what still uses the volume")
)

// takeVolume checks that the volume can be written, and locks it against a mover
// whose pod was deleted by force. A lock on the directory leaves no file behind.
func takeVolume(ctx context.Context, dir string) (unlock func(), _ error) {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) == nil && int(stat.Uid) != os.Geteuid() && errors.Is(unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK), unix.EACCES) {
		// The remedy is an fsGroup, for which the kubelet would change every file that is there.
		if outcome, _ := checkEmpty(dir); outcome.Fault == "" {
			return nil, errRootClosed
		}
	}
	root, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = root.Close() }
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	// Any other error comes from a file system without locks.
	for errors.Is(unix.Flock(int(root.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		if !pause(ctx, lockRetry) {
			unlock()
			return nil, errLocked
		}
	}
	return unlock, nil
}

// canChown tries it on the top directory, which it then gives back. It is true for any user but root, who has no better to offer.
func canChown(dir string, owner snapshot.Owner) bool {
	var stat unix.Stat_t
	if os.Geteuid() != 0 || unix.Stat(dir, &stat) != nil {
		return true
	}
	err := unix.Chown(dir, int(owner.UID), -1)
	if err == nil && stat.Uid != owner.UID {
		_ = unix.Chown(dir, int(stat.Uid), -1) // the apply sets the owner that it is to have
	}
	return !errors.Is(err, fs.ErrPermission)
}
