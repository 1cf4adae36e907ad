package filesync

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// patchedFile is an open file that is being made equal to an entry.
type patchedFile struct {
	file *os.File
	// direct, if set, is the same file opened past the page cache. Only a new one is, since the kernel does not keep reads in step with such writes.
	direct *os.File
	// oldSize is the file's size before patching.
	oldSize int64
	sparse  bool
	// writing serializes writes, so that workers sleep here instead of spinning on the kernel's inode lock.
	writing sync.Mutex
}

func openForPatching(p location, have *unix.Statx_t) (*os.File, error) {
	if have == nil {
		return p.open(unix.O_RDWR | unix.O_CREAT | unix.O_EXCL)
	}
	unlock(p, have, 0o600)
	return p.open(unix.O_RDWR)
}

func (f *patchedFile) resize(want *entry) error {
	// Writing gives a small new file its size.
	if f.oldSize == want.Size || f.oldSize == 0 && want.Size <= segmentSize && !want.Sparse {
		return nil
	}
	if !want.Sparse && want.Size > f.oldSize {
		// Writing into preallocated space is faster. If there is no space, the writes will report that.
		_ = unix.Fallocate(int(f.file.Fd()), 0, f.oldSize, want.Size-f.oldSize)
	}
	return f.file.Truncate(want.Size)
}

func (f *patchedFile) close() error {
	if f.direct == nil {
		return f.file.Close()
	}
	return errors.Join(f.direct.Close(), f.file.Close())
}

// write turns have, which is at offset in the file, into want. It returns how many bytes it wrote.
func (f *patchedFile) write(offset int64, have, want, buffer []byte) (int64, error) {
	ranges := diff(have, want, f.sparse)
	if f.direct != nil && len(want) == segmentSize && ranges[0] == (blockRange{write, 0, segmentSize}) {
		// This saves a copy and the final flush. It needs aligned memory, as the buffer is, and EINVAL says that it needs more.
		if n, err := f.direct.WriteAt(buffer[:copy(buffer, want)], offset); !errors.Is(err, unix.EINVAL) {
			return int64(n), err
		}
	}
	f.writing.Lock()
	written, err := patch(f.file, offset, have, want, ranges)
	f.writing.Unlock()
	if written == segmentSize {
		// Start writeback now, to shorten the final sync.
		_ = unix.SyncFileRange(int(f.file.Fd()), offset, segmentSize, unix.SYNC_FILE_RANGE_WRITE)
	}
	return written, err
}
