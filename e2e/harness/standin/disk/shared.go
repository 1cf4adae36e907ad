package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

// SharedPrefix starts the handle of a volume that is one directory for both sites.
const SharedPrefix = "shared-"

// A site has two links to the shared volumes. Its pods and its driver go through
// fenceableLink, which a fence replaces by a plain file. Tests read the volumes through the other.
const (
	fenceableLink = "gate"
	arrayLink     = "array"
)

// ErrFenced means that a site is cut off from the shared volumes.
var ErrFenced = errors.New("this site is fenced off from the shared storage")

func isShared(handle string) bool { return strings.HasPrefix(handle, SharedPrefix) }

// attach links a site to the shared volumes. A fence outlasts a restart.
func (s Site) attach(peer Site) error {
	home := s
	if peer != "" {
		home = min(s, peer)
	}
	array, err := filepath.Abs(home.dir("shared"))
	if err == nil {
		err = os.MkdirAll(array, 0o755)
	}
	for _, link := range []string{arrayLink, fenceableLink} {
		if linkErr := os.Symlink(array, s.dir(link)); !errors.Is(linkErr, fs.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	return err
}

// SharedDir is the real path of the directory that holds the shared volumes.
func (s Site) SharedDir() (string, error) { return filepath.EvalSymlinks(s.dir(arrayLink)) }

// Fence makes every path by which the site's pods reach a shared volume fail.
func (s Site) Fence() error { return host.WriteFile(s.dir(fenceableLink), nil, 0o444) }

// Unfence undoes Fence.
func (s Site) Unfence() error {
	staged := s.dir(fenceableLink + ".new")
	if err := os.Symlink(arrayLink, staged); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(staged, s.dir(fenceableLink))
}

// mountPath returns the path by which the site writes to a shared volume.
func (s Site) mountPath(handle string) (string, error) {
	gate, err := os.Stat(s.dir(fenceableLink))
	if err == nil && !gate.IsDir() {
		err = ErrFenced
	}
	return s.path(fenceableLink, handle), err
}

func (s Site) sharedState(handle string) (State, error) {
	_, err := os.Stat(s.VolumeDir(handle))
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	}
	return State{Exists: true}, err
}

func (d *Disk) createShared(handle, from string) error {
	dir, err := d.mountPath(handle)
	if err != nil {
		return err
	}
	if state, err := d.sharedState(handle); err != nil || state.Exists {
		return err
	}
	return d.fill(dir, from)
}

func (d *Disk) deleteShared(handle string) error {
	dir, err := d.mountPath(handle)
	if err != nil {
		return err
	}
	return removeTree(dir)
}
