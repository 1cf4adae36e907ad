package filesync

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	topPath = "."
	// selinuxLabel is set by the cluster that mounts a volume, so it is neither uploaded nor restored.
	selinuxLabel = "security.selinux"
)

// location is a name in an open directory. The *at system calls on it follow no symlink and have no limit on path length.
type location struct {
	dir  int
	name string
	// path is relative to the top directory.
	path string
}

type inode struct {
	major, minor uint32
	number       uint64
	// born distinguishes files that have had the same inode number.
	born unix.StatxTimestamp
}

func inodeOf(stat *unix.Statx_t) inode {
	return inode{stat.Dev_major, stat.Dev_minor, stat.Ino, stat.Btime}
}

// openTop returns the location of dir itself. The caller closes the file.
func openTop(dir string) (*os.File, location, error) {
	top, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, location{}, err
	}
	p := location{dir: int(top.Fd()), name: ".", path: topPath}
	// Without /proc, every file would seem to have vanished.
	if _, err := os.Stat(p.procPath()); err != nil {
		return nil, p, errors.Join(fmt.Errorf("cannot reach %s through /proc: %w", dir, err), top.Close())
	}
	return top, p, nil
}

// child is a name in the directory at p, which is open as dir.
func (p location) child(dir *os.File, name string) location {
	if p.path == topPath {
		return location{int(dir.Fd()), name, name}
	}
	return location{int(dir.Fd()), name, p.path + "/" + name}
}

// procPath is a path to p, for the system calls that have no *at variant.
func (p location) procPath() string { return "/proc/self/fd/" + strconv.Itoa(p.dir) + "/" + p.name }

func (p location) stat() (*unix.Statx_t, error) { return statAt(p.dir, p.name) }

func statOpen(file *os.File) (*unix.Statx_t, error) { return statAt(int(file.Fd()), "") }

// freshStat asks a file server, rather than the node's cache of what it last said.
func (p location) freshStat() (*unix.Statx_t, error) {
	return statx(p.dir, p.name, unix.AT_STATX_FORCE_SYNC)
}

func statAt(dir int, name string) (*unix.Statx_t, error) {
	return statx(dir, name, unix.AT_STATX_SYNC_AS_STAT)
}

func statx(dir int, name string, sync int) (*unix.Statx_t, error) {
	var stat unix.Statx_t
	return &stat, unix.Statx(dir, name, sync|unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &stat)
}

func (p location) open(flags int) (*os.File, error) {
	for {
		fd, err := unix.Openat(p.dir, p.name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
		if err == nil {
			return os.NewFile(uintptr(fd), p.path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

// list opens a directory, and returns the sorted names in it.
func (p location) list() (*os.File, []string, error) {
	dir, err := p.open(unix.O_RDONLY | unix.O_DIRECTORY)
	if err != nil {
		return nil, nil, err
	}
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, nil, errors.Join(err, dir.Close())
	}
	slices.Sort(names)
	return dir, names, nil
}

func (p location) readlink() ([]byte, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(p.dir, p.name, target)
	return target[:max(n, 0)], err
}

// xattrs returns the extended attributes, sorted by name.
func (p location) xattrs() ([]xattr, error) {
	path := p.procPath()
	names, err := sized(func(buffer []byte) (int, error) { return unix.Llistxattr(path, buffer) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	var all []xattr
	for name := range bytes.SplitSeq(names, []byte{0}) {
		if len(name) == 0 || string(name) == selinuxLabel {
			continue
		}
		value, err := sized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, string(name), buffer) })
		if errors.Is(err, unix.ENODATA) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, xattr{name, value})
	}
	slices.SortFunc(all, func(a, b xattr) int { return bytes.Compare(a.Name, b.Name) })
	return all, err
}

// sized asks for the size of a value and then for the value, which may have grown meanwhile.
func sized(get func([]byte) (int, error)) ([]byte, error) {
	for {
		size, err := get(nil)
		if err != nil || size == 0 {
			return nil, err
		}
		value := make([]byte, size)
		if size, err = get(value); !errors.Is(err, unix.ERANGE) {
			return value[:max(size, 0)], err
		}
	}
}

// unreadableLostAndFound reports whether p is the lost+found that mkfs creates, and we may not read it.
func (p location) unreadableLostAndFound() bool {
	if p.path != "lost+found" {
		return false
	}
	stat, err := p.stat()
	if err != nil || stat.Uid != 0 || kindOf(stat.Mode) != kindDirectory {
		return false
	}
	dir, err := p.open(unix.O_RDONLY | unix.O_DIRECTORY)
	if err == nil {
		_ = dir.Close()
	}
	return errors.Is(err, unix.EACCES)
}
