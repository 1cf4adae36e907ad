package filesync

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// kind is the type of an entry. kopia knows the first three.
type kind string

const (
	kindFile        kind = "f"
	kindDirectory   kind = "d"
	kindSymlink     kind = "s"
	kindFifo        kind = "fifo"
	kindSocket      kind = "socket"
	kindCharDevice  kind = "char"
	kindBlockDevice kind = "block"
)

var formats = map[kind]uint32{
	kindFile: unix.S_IFREG, kindDirectory: unix.S_IFDIR, kindSymlink: unix.S_IFLNK, kindFifo: unix.S_IFIFO,
	kindSocket: unix.S_IFSOCK, kindCharDevice: unix.S_IFCHR, kindBlockDevice: unix.S_IFBLK,
}

func kindOf(mode uint16) kind {
	for k, format := range formats {
		if uint32(mode)&unix.S_IFMT == format {
			return k
		}
	}
	return ""
}

func (k kind) special() bool { return k != kindFile && k != kindDirectory && k != kindSymlink }

// entry is kopia's directory entry, with further fields that kopia ignores.
type entry struct {
	// Name is any bytes in memory, and valid UTF-8 in a listing.
	Name     string              `json:"name"`
	Kind     kind                `json:"type"`
	Mode     permissions         `json:"mode,omitempty"`
	Size     int64               `json:"size,omitempty"` // of a directory: that of all files below it
	Modified time.Time           `json:"mtime"`
	UID      uint32              `json:"uid,omitempty"`
	GID      uint32              `json:"gid,omitempty"`
	Object   repository.ObjectID `json:"obj"`

	// RawName is set in a listing if the name is not valid UTF-8.
	RawName []byte  `json:"rawName,omitempty"`
	Xattrs  []xattr `json:"xattrs,omitempty"`
	Sparse  bool    `json:"sparse,omitempty"`
	Device  uint64  `json:"device,omitempty"`
	// Link is set on every name of an inode that has several: it is the path of the first.
	Link []byte `json:"link,omitempty"`
	// Links is a digest of the hard links below a directory, if there are any.
	Links []byte `json:"links,omitempty"`
}

type xattr struct {
	Name  []byte `json:"name"`
	Value []byte `json:"value"`
}

func (x xattr) equal(y xattr) bool {
	return bytes.Equal(x.Name, y.Name) && bytes.Equal(x.Value, y.Value)
}

func (e *entry) equal(o *entry) bool {
	return e.Kind == o.Kind && e.Mode == o.Mode && e.Size == o.Size && e.Modified.Equal(o.Modified) &&
		e.UID == o.UID && e.GID == o.GID && e.Object == o.Object && e.Sparse == o.Sparse && e.Device == o.Device &&
		bytes.Equal(e.Link, o.Link) && slices.EqualFunc(e.Xattrs, o.Xattrs, xattr.equal)
}

func (e *entry) linked() bool { return len(e.Link) > 0 || len(e.Links) > 0 }

// bytes is what the entry adds to the size of its directory.
func (e *entry) bytes() int64 {
	if e.Kind == kindSymlink {
		return 0
	}
	return e.Size
}

// entryOf returns an entry with the fields that stat provides.
func entryOf(name string, stat *unix.Statx_t) *entry {
	const firstSecond, lastSecond = -62135596800, 253402300799 // the years that JSON can spell
	e := &entry{
		Name: name, Kind: kindOf(stat.Mode), Mode: permissions(stat.Mode & 0o7777), UID: stat.Uid, GID: stat.Gid,
		Modified: time.Unix(min(max(stat.Mtime.Sec, firstSecond), lastSecond), int64(stat.Mtime.Nsec)).UTC(),
	}
	if e.Kind == kindCharDevice || e.Kind == kindBlockDevice {
		e.Device = unix.Mkdev(stat.Rdev_major, stat.Rdev_minor)
	}
	return e
}

// permissions are the low twelve bits of a Unix mode. kopia encodes them as an fs.FileMode.
type permissions uint32

var specialBits = map[permissions]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid, unix.S_ISVTX: fs.ModeSticky}

func (p permissions) fileMode() fs.FileMode {
	mode := fs.FileMode(p).Perm()
	for bit, flag := range specialBits {
		if p&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

func (p permissions) MarshalText() ([]byte, error) {
	return strconv.AppendUint([]byte("0"), uint64(p.fileMode()), 8), nil
}

func (p *permissions) UnmarshalText(text []byte) error {
	mode, err := strconv.ParseUint(string(text), 8, 32)
	*p = permissions(mode & 0o777)
	for bit, flag := range specialBits {
		if fs.FileMode(mode)&flag != 0 {
			*p |= bit
		}
	}
	return err
}

// checkName refuses a name that could escape its directory.
func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
		return fmt.Errorf("%w: %q is not a file's name", repository.ErrDamaged, name)
	}
	return nil
}
