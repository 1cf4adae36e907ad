package filesync

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// fileSystem says how far a volume's timestamps can be trusted.
type fileSystem int

const (
	// onServer is NFS, SMB, CephFS, FUSE and whatever is not known. Its timestamps come from another clock.
	onServer fileSystem = iota
	// onNode has the node's clock, but nothing is known of how it dates writes through mmap.
	onNode
	// onDisk has the node's clock. Once a file is flushed, the next write through mmap moves its times.
	onDisk
	// inMemory has the node's clock. It never writes pages back, so a write through mmap may never move a time.
	inMemory
)

const zfsMagic = 0x2fc12fc1

func fileSystemOf(top location) fileSystem {
	var stat unix.Statfs_t
	if unix.Fstatfs(top.dir, &stat) != nil {
		return onServer
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC:
		return onDisk
	case unix.TMPFS_MAGIC, unix.RAMFS_MAGIC:
		return inMemory
	case unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return onNode
	}
	return onServer
}

// flush is called before a file that is in use is read, so that no later change to its content goes without a new ctime.
func (f fileSystem) flush(file *os.File) error {
	// A write sets the times first and copies its data afterwards. This seek waits for the lock that it holds meanwhile.
	_, _ = file.Seek(0, unix.SEEK_DATA)
	// A mapped page moves the times only when it turns from clean to dirty.
	var err error
	if f == onDisk {
		err = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT)
	} else {
		err = unix.Fdatasync(int(file.Fd()))
	}
	// These come from a file system that has nothing to flush, or does not let a reader do it.
	for _, refusal := range []error{unix.EINVAL, unix.EROFS, unix.EBADF, unix.EACCES, errors.ErrUnsupported} {
		if errors.Is(err, refusal) {
			return nil
		}
	}
	return err
}

// settlesAt is the time, by our clock, from which a change to the tree gets another ctime than the scan has seen.
func (f fileSystem) settlesAt(s scan) time.Time {
	if f == onServer || s.newest.After(s.ended) {
		return s.ended.Add(s.tick())
	}
	return s.newest.Add(s.tick())
}

// unchangedSince is the time, by our clock, since which a tree is as it was read. The read ended at
// readAt, and a scan from before it is the same as one from after it.
func (f fileSystem) unchangedSince(s scan, readAt time.Time) time.Time {
	since := s.newest.Add(s.tick())
	if f == onServer {
		since = since.Add(settleTime)
	}
	return earlier(since, readAt)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
