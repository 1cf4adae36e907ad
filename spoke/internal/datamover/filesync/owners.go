package filesync

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// PermissionError is the failure to read a file for lack of permission. It names the file's owner, who could read it.
type PermissionError struct {
	Owner snapshot.Owner
	Err   error
}

func (e *PermissionError) Error() string { return e.Err.Error() }
func (e *PermissionError) Unwrap() error { return e.Err }

// withOwner turns a permission error at p into a PermissionError.
func withOwner(p location, err error) error {
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	stat, statErr := p.stat()
	if statErr != nil {
		// The directory above can be listed, but not entered.
		if stat, statErr = statAt(p.dir, ""); statErr != nil {
			return err
		}
	}
	return &PermissionError{Owner: snapshot.Owner{UID: stat.Uid, GID: stat.Gid}, Err: err}
}

// owners counts the entries of each owner but root.
type owners map[snapshot.Owner]int

func (o owners) count(e *entry) {
	if e.UID != 0 {
		o[snapshot.Owner{UID: e.UID, GID: e.GID}]++
	}
}

func (o owners) mostCommon() snapshot.Owner {
	if len(o) == 0 {
		return snapshot.Owner{}
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(o)), func(a, b snapshot.Owner) int {
		return cmp.Or(cmp.Compare(o[a], o[b]), cmp.Compare(a.UID, b.UID), cmp.Compare(a.GID, b.GID))
	})
}

// reowned returns the entry with owner in place of any user and group other than root. A zero owner changes nothing.
func (e *entry) reowned(owner snapshot.Owner) *entry {
	if owner == (snapshot.Owner{}) {
		return e
	}
	changed := *e
	if e.UID != 0 {
		changed.UID = owner.UID
	}
	if e.GID != 0 {
		changed.GID = owner.GID
	}
	return &changed
}
