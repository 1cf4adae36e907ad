package filesync

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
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
	// Patched means that the file has a segment with patches, or that a file below the directory has.
	Patched bool `json:"patched,omitempty"`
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
	*p = permissionsOf(fs.FileMode(mode))
	return err
}

func permissionsOf(mode fs.FileMode) permissions {
	p := permissions(mode.Perm())
	for bit, flag := range specialBits {
		if mode&flag != 0 {
			p |= bit
		}
	}
	return p
}

// checkName refuses a name that could escape its directory.
func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
		return fmt.Errorf("%w: %q is not a file's name", repository.ErrDamaged, name)
	}
	return nil
}

const (
	listingStream = "kopia:directory"
	// patchedFormat is the version of a tree that has patches.
	patchedFormat = 2
)

// listing is kopia's directory object. kopia reads only Stream and Entries.
type listing struct {
	Stream  string  `json:"stream"`
	Entries entries `json:"entries"`
	// Special holds the kinds that kopia would refuse to restore.
	Special entries `json:"special,omitempty"`
	// Self describes the top directory, which has no parent to do so.
	Self *entry `json:"self,omitempty"`
	// FormatVersion is set in the top directory, if it is above 1.
	FormatVersion int `json:"formatVersion,omitempty"`
}

// entries are sorted by name.
type entries []*entry

func (es entries) find(name string) *entry {
	if i, found := slices.BinarySearchFunc(es, name, func(e *entry, name string) int { return strings.Compare(e.Name, name) }); found {
		return es[i]
	}
	return nil
}

// summary returns the Size and Links of the directory that holds the entries.
func (es entries) summary() (size int64, links []byte) {
	digest, linked := sha256.New(), false
	for _, e := range es {
		size += e.bytes()
		if e.linked() {
			linked = true
			_, _ = fmt.Fprintf(digest, "%q%q%x", e.Name, e.Link, e.Links)
		}
	}
	if linked {
		links = digest.Sum(nil)[:16]
	}
	return size, links
}

func (es entries) listing() listing {
	l := listing{Stream: listingStream, Entries: entries{}}
	aliases := map[string]bool{}
	for _, e := range es {
		if !utf8.ValidString(e.Name) {
			// Keep the replacement names unique: of two entries with one name kopia sees only one, and garbage-collects the other's data.
			renamed := *e
			renamed.RawName, renamed.Name = []byte(e.Name), strings.ToValidUTF8(e.Name, "_")
			for base, n := renamed.Name, 1; aliases[renamed.Name] || es.find(renamed.Name) != nil; n++ {
				renamed.Name = fmt.Sprintf("%s~%d", base, n)
			}
			e, aliases[renamed.Name] = &renamed, true
		}
		if e.Kind.special() {
			l.Special = append(l.Special, e)
		} else {
			l.Entries = append(l.Entries, e)
		}
	}
	return l
}

func (l listing) entries() (entries, error) {
	if l.Stream != listingStream {
		return nil, fmt.Errorf("%w: an object is not the directory that it should be", repository.ErrDamaged)
	}
	all := slices.Concat(l.Entries, l.Special)
	for _, e := range all {
		if e == nil || formats[e.Kind] == 0 || e.Size < 0 {
			return nil, fmt.Errorf("%w: a directory has a malformed entry", repository.ErrDamaged)
		}
		if e.RawName != nil {
			e.Name, e.RawName = string(e.RawName), nil
		}
		if err := checkName(e.Name); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(all); i++ {
		if all[i].Name == all[i-1].Name {
			return nil, fmt.Errorf("%w: a directory lists %q twice", repository.ErrDamaged, all[i].Name)
		}
	}
	return all, nil
}

// loadEntries returns what is in a directory, and nothing for nil or another kind.
func loadEntries(ctx context.Context, r *repository.Repository, dir *entry) (entries, error) {
	if dir == nil || dir.Kind != kindDirectory {
		return nil, nil
	}
	var l listing
	if err := r.Decode(ctx, dir.Object, &l); err != nil {
		return nil, err
	}
	return l.entries()
}

func loadTop(ctx context.Context, r *repository.Repository, s snapshot.Snapshot) (*entry, error) {
	id, err := r.RootOf(s)
	if err != nil {
		return nil, err
	}
	if s.Stock != nil {
		return stockTop(id, s), nil
	}
	data, err := r.Read(ctx, id)
	if err != nil {
		return nil, err
	}
	return parseTop(id, data)
}

// parseTop parses the top listing, whose format version applies to the whole tree.
func parseTop(id repository.ObjectID, data []byte) (*entry, error) {
	if err := version.CheckJSONFormat("snapshot "+id.String(), data, patchedFormat); err != nil {
		return nil, err
	}
	var l struct {
		Self *entry `json:"self"`
	}
	if json.Unmarshal(data, &l) != nil || l.Self == nil || l.Self.Kind != kindDirectory {
		return nil, fmt.Errorf("%w: snapshot %s is not a tree of files", repository.ErrDamaged, id)
	}
	l.Self.Object = id
	return l.Self, nil
}
