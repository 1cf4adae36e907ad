package filesync

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// unlock adds the owner permissions that the restore needs, until setAttributes sets the final mode. If
// another user owns the file it does nothing, and the access itself succeeds or fails.
func unlock(p location, have *unix.Statx_t, needed uint16) {
	if have.Mode&needed != needed && kindOf(have.Mode) != kindSymlink && int(have.Uid) == os.Geteuid() {
		_ = unix.Fchmodat(p.dir, p.name, uint32(have.Mode&0o7777|needed), 0)
	}
}

// setAttributes sets the attributes that differ. The order matters: chown clears
// setuid and capabilities, and setting an ACL changes the mode.
func (a *restorer) setAttributes(p location, want *entry) error {
	stat, err := p.stat()
	if err != nil {
		return err
	}
	have, want := entryOf(p.name, stat), want.reowned(a.reown)
	if p.path == topPath && ownedByProvisioner(have, want) || madeForPod(p, want) && have.UID == 0 {
		return nil
	}
	chowned := have.UID != want.UID || have.GID != want.GID
	if chowned {
		if err := a.setOwner(p, want); err != nil {
			return err
		}
	}
	touched, err := a.setXattrs(p, stat, want.Xattrs)
	if err != nil {
		return err
	}
	if !have.Modified.Equal(want.Modified) {
		times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: want.Modified.Unix(), Nsec: int64(want.Modified.Nanosecond())}}
		if err := a.warnings.tolerate(setTime, p, unix.UtimesNanoAt(p.dir, p.name, times, unix.AT_SYMLINK_NOFOLLOW)); err != nil {
			return err
		}
	}
	if chowned || touched {
		if stat, err = p.stat(); err != nil {
			return err
		}
		have = entryOf(p.name, stat)
	}
	return a.setMode(p, have, want)
}

// ownedByProvisioner reports whether the top directory belongs to another user both here and at the source, as most
// do. An unprivileged workload cannot have set its attributes, so they need not be restored.
func ownedByProvisioner(have, want *entry) bool {
	user := os.Geteuid()
	return user != 0 && int(have.UID) != user && int(want.UID) != user
}

// madeForPod reports whether a mover without privileges meets a directory that root made for the workload: the top one, lost+found,
// or one for a subPath, which the kubelet opens to the fsGroup or to all. The workload can do the same in it, whoever owns it.
func madeForPod(p location, want *entry) bool {
	const toGroup, toAll = unix.S_ISGID | unix.S_IRWXG, unix.S_IRWXO
	return os.Geteuid() != 0 && want.Kind == kindDirectory && want.UID == 0 &&
		(p.path == topPath || p.path == "lost+found" || want.Mode&toGroup == toGroup || want.Mode&toAll == toAll)
}

func (a *restorer) setOwner(p location, want *entry) error {
	err := unix.Fchownat(p.dir, p.name, int(want.UID), int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		// We may still be allowed to change the group alone.
		_ = unix.Fchownat(p.dir, p.name, -1, int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
	}
	if madeForPod(p, want) && errors.Is(err, unix.EPERM) {
		return nil
	}
	return a.warnings.tolerate(setOwner, p, err)
}

func (a *restorer) setMode(p location, have, want *entry) error {
	mode := want.Mode
	// If the owner could not be restored, setuid would run the program as the wrong user.
	if want.Kind == kindFile && have.UID != want.UID {
		mode &^= unix.S_ISUID
	}
	if want.Kind == kindFile && have.GID != want.GID {
		mode &^= unix.S_ISGID
	}
	if want.Kind == kindSymlink || have.Mode == mode {
		return nil
	}
	return a.warnings.tolerate(setMode, p, unix.Fchmodat(p.dir, p.name, uint32(mode), 0))
}

// setXattrs reports whether it may have changed the mode.
func (a *restorer) setXattrs(p location, stat *unix.Statx_t, want []xattr) (bool, error) {
	have, err := p.xattrs()
	if err == nil && slices.EqualFunc(have, want, xattr.equal) {
		return false, nil
	}
	unlock(p, stat, 0o600)
	if have, err = p.xattrs(); err != nil {
		return true, a.warnings.tolerate(setXattrs, p, err)
	}
	var failures []error
	for _, x := range have {
		if !slices.ContainsFunc(want, func(w xattr) bool { return bytes.Equal(w.Name, x.Name) }) {
			failures = append(failures, unix.Lremovexattr(p.procPath(), string(x.Name)))
		}
	}
	// Reverse order sets user.* before an ACL, which may take away our permission to write them.
	for _, x := range slices.Backward(want) {
		if !slices.ContainsFunc(have, x.equal) {
			failures = append(failures, unix.Lsetxattr(p.procPath(), string(x.Name), x.Value, 0))
		}
	}
	if err := errors.Join(failures...); errors.Is(err, unix.ENOSPC) {
		return true, unix.ENOSPC
	}
	return true, a.warnings.tolerate(setXattrs, p, cmp.Or(failures...))
}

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
