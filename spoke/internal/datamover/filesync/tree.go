package filesync

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// maxLinks is how many symbolic links a path may lead through, as on Linux.
const maxLinks = 40

// Tree reads single files of a snapshot, with no volume. Its paths begin at the volume's root.
// A path that is not there gives a download.NotFoundError.
type Tree struct {
	*repository.Repository
	Snapshot snapshot.Snapshot
}

// List describes what is in a directory, or else the one file.
func (t Tree) List(ctx context.Context, name string) ([]download.Entry, error) {
	// As with ls -l, a link is shown as itself unless a slash follows it.
	found, err := t.find(ctx, name, false)
	if err != nil {
		return nil, err
	}
	children := entries{found}
	if found.Kind == kindDirectory {
		if children, err = loadEntries(ctx, t.Repository, found); err != nil {
			return nil, err
		}
	}
	listed := make([]download.Entry, len(children))
	for i, e := range children {
		listed[i] = download.Entry{Name: e.Name, Mode: e.modeString(), UID: e.UID, GID: e.GID, Size: e.Size, Modified: e.Modified}
		if !utf8.ValidString(e.Name) {
			listed[i].RawName = []byte(e.Name)
		}
		if e.Kind == kindSymlink {
			target, err := t.Read(ctx, e.Object)
			if err != nil {
				return nil, err
			}
			listed[i].Target = string(target)
		}
	}
	return listed, nil
}

// Copy writes up to length bytes of a file from offset, and returns the file's size.
func (t Tree) Copy(ctx context.Context, to io.Writer, name string, offset, length int64) (size int64, _ error) {
	found, err := t.find(ctx, name, true)
	switch {
	case err != nil:
		return 0, err
	case found.Kind == kindDirectory:
		return 0, fmt.Errorf("%q is a directory: list it with backup ls, and name one file", name)
	case found.Kind != kindFile:
		return 0, fmt.Errorf("%q is a special file (%s), which has no content", name, found.Kind)
	}
	return found.Size, t.CopyFile(ctx, to, t.Snapshot, found.Object, found.Size, offset, length)
}

// find follows symbolic links within the volume, and the path's last name only with followLast.
func (t Tree) find(ctx context.Context, name string, followLast bool) (*entry, error) {
	top, err := loadTop(ctx, t.Repository, t.Snapshot)
	if err != nil {
		return nil, err
	}
	// The root of a block volume of Velero's is the image itself.
	if clean := path.Clean("/" + name); top.Kind == kindFile && (clean == "/" || clean == "/"+imageName) {
		top.Name = imageName
		return top, nil
	}
	trail, rest, links := entries{top}, strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next, dir := rest[0], trail[len(trail)-1]
		switch rest = rest[1:]; {
		case next == "" || next == ".":
			continue
		case dir.Kind != kindDirectory:
			return nil, download.NotFoundError(fmt.Sprintf("%q is not a directory", trail.path()))
		case next == ".." && len(trail) == 1:
			return nil, download.NotFoundError(fmt.Sprintf("%q leads out of the volume", name))
		case next == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		children, err := loadEntries(ctx, t.Repository, dir)
		if err != nil {
			return nil, err
		}
		child := children.find(next)
		if child == nil {
			return nil, notIn(trail, next, children)
		}
		if child.Kind != kindSymlink || (len(rest) == 0 && !followLast) {
			trail = append(trail, child)
			continue
		}
		target, err := t.Read(ctx, child.Object)
		switch links++; {
		case err != nil:
			return nil, err
		case links > maxLinks:
			return nil, fmt.Errorf("%q leads through a loop of symbolic links", name)
		case path.IsAbs(string(target)):
			return nil, fmt.Errorf("%q is a symbolic link to an absolute path, which depends on where a pod mounts the volume: "+
				"see its target with backup ls, and give that from the volume's root", path.Join(trail.path(), next))
		}
		rest = slices.Concat(strings.Split(string(target), "/"), rest)
	}
	return trail[len(trail)-1], nil
}

// path joins the names of a trail of directories that begins with the top one.
func (es entries) path() string {
	joined := "/"
	for _, e := range es[1:] {
		joined = path.Join(joined, e.Name)
	}
	return joined
}

func notIn(trail entries, name string, children entries) error {
	remedy := "list the directory with backup ls"
	if i := slices.IndexFunc(children, func(e *entry) bool { return strings.EqualFold(e.Name, strings.TrimSpace(name)) }); i >= 0 {
		remedy = fmt.Sprintf("did you mean %q?", children[i].Name)
	} else if len(trail) == 1 {
		remedy = "a path begins at the volume's root, without the directory at which a pod mounts it. List that with backup ls"
	}
	return download.NotFoundError(fmt.Sprintf("directory %q has no %q: %s", trail.path(), name, remedy))
}

var typeLetters = map[kind]byte{
	kindFile: '-', kindDirectory: 'd', kindSymlink: 'l', kindFifo: 'p', kindSocket: 's', kindCharDevice: 'c', kindBlockDevice: 'b',
}

// modeString is the first column of ls -l.
func (e *entry) modeString() string {
	text := []byte(e.Mode.fileMode().Perm().String())
	text[0] = typeLetters[e.Kind]
	// Setuid, setgid and sticky take the place of an x, and are capitals where there is none.
	for i, letter := range []byte("sst") {
		if at := 3 * (i + 1); e.Mode&(0o4000>>i) != 0 {
			if text[at] == '-' {
				letter -= 'a' - 'A'
			}
			text[at] = letter
		}
	}
	return string(text)
}
