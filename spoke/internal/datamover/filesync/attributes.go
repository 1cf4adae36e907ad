package filesync

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// unlock gives the owner the permissions that we need, until setAttributes takes
// them back. If we are not the owner, the access itself will tell whether we may.
func unlock(p place, have *unix.Statx_t, needed uint16) {
	if have.Mode&needed != needed && kindOf(have.Mode) != kindSymlink && int(have.Uid) == os.Geteuid() {
		_ = unix.Fchmodat(p.dir, p.name, uint32(have.Mode&0o7777|needed), 0)
	}
}

// setAttributes changes those that differ. The order matters: a new owner clears
// setuid and capabilities, and an ACL changes the mode.
func (a *applier) setAttributes(p place, want *entry) error {
	stat, err := p.stat()
	if err != nil {
		return err
	}
	have, want := entryOf(p.name, stat), want.reowned(a.reown)
	if p.path == topPath && leftToStorage(have, want) {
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

// leftToStorage holds for a top directory that is the provisioner's both here and at
// the source, as most are. A workload without privileges can't have relied on setting its attributes.
func leftToStorage(have, want *entry) bool {
	user := os.Geteuid()
	return user != 0 && int(have.UID) != user && int(want.UID) != user
}

func (a *applier) setOwner(p place, want *entry) error {
	err := unix.Fchownat(p.dir, p.name, int(want.UID), int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		// The group alone may be ours to give.
		_ = unix.Fchownat(p.dir, p.name, -1, int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
	}
	return a.warnings.tolerate(setOwner, p, err)
}

func (a *applier) setMode(p place, have, want *entry) error {
	mode := want.Mode
	// A program must not come to run as someone else than it did.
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
func (a *applier) setXattrs(p place, stat *unix.Statx_t, want []xattr) (bool, error) {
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
	// Backwards puts user.* before an ACL, which may take away our right to write them.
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
