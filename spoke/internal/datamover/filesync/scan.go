package filesync

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"time"

	"golang.org/x/sys/unix"
)

// scan sums up the metadata of a tree. Every write, rename, link or change of attributes moves
// the ctime of a file or of its directory, and no program can set a ctime back.
type scan struct {
	began, ended time.Time
	digest       [sha256.Size]byte
	// newest is the latest ctime, by the file system's clock.
	newest time.Time
	// size is the sum of the files' sizes.
	size int64
	// incomplete means that a file vanished during the scan, or has no ctime.
	incomplete bool
}

// same reports whether nothing has changed between two scans, other than in the tick of the first one's newest ctime.
func (s scan) same(later scan) bool {
	return !s.incomplete && !later.incomplete && s.digest == later.digest
}

// tick is how long after a change another may get the same ctime.
func (s scan) tick() time.Duration {
	if s.newest.Nanosecond() == 0 {
		// Some file systems keep only seconds, or even seconds.
		return 2 * time.Second
	}
	// The kernel's coarse clock moves at least 100 times a second.
	return 20 * time.Millisecond
}

// scanTree reads no file's content, and makes no request to the store.
func scanTree(ctx context.Context, top location) (scan, error) {
	s := scanner{scan: scan{began: time.Now()}, hash: sha256.New()}
	err := s.visit(ctx, top)
	s.hash.Sum(s.digest[:0])
	s.ended = time.Now()
	return s.scan, err
}

type scanner struct {
	scan
	hash  hash.Hash
	facts []byte
}

func (s *scanner) visit(ctx context.Context, p location) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	stat, err := p.freshStat()
	if err != nil {
		return liveError(p, err)
	}
	if kindOf(stat.Mode) == kindDirectory {
		if stat, err = s.directory(ctx, p); err != nil {
			return err
		}
	}
	s.add(p, stat)
	return nil
}

// directory returns the directory's stat from after it was listed, so that the stat covers the listing.
func (s *scanner) directory(ctx context.Context, p location) (*unix.Statx_t, error) {
	dir, names, err := p.list()
	if err != nil {
		return nil, liveError(p, err)
	}
	defer func() { _ = dir.Close() }()
	for _, name := range names {
		child := p.child(dir, name)
		if child.unreadableLostAndFound() {
			continue
		}
		if err := s.visit(ctx, child); changedMeanwhile(err) {
			s.incomplete = true
		} else if err != nil {
			return nil, err
		}
	}
	stat, err := location{dir: int(dir.Fd())}.freshStat()
	if err != nil {
		return nil, liveError(p, err)
	}
	return stat, nil
}

// changedMeanwhile reports whether a name could not be read because the application removed or replaced
// it. NFS says ESTALE of a file that another client has removed.
func changedMeanwhile(err error) bool {
	return errors.Is(err, errVanished) || errors.Is(err, errReplaced) || errors.Is(err, unix.ESTALE)
}

func (s *scanner) add(p location, stat *unix.Statx_t) {
	s.facts = append(append(s.facts[:0], p.path...), 0)
	for _, fact := range [...]uint64{
		stat.Ino, stat.Size, uint64(stat.Mode), uint64(stat.Uid), uint64(stat.Gid), uint64(stat.Nlink),
		uint64(stat.Ctime.Sec), uint64(stat.Ctime.Nsec), uint64(stat.Mtime.Sec), uint64(stat.Mtime.Nsec),
	} {
		s.facts = binary.BigEndian.AppendUint64(s.facts, fact)
	}
	_, _ = s.hash.Write(s.facts) // It never fails.
	s.incomplete = s.incomplete || stat.Mask&unix.STATX_CTIME == 0
	if changed := ctimeOf(stat); changed.After(s.newest) {
		s.newest = changed
	}
	if kindOf(stat.Mode) == kindFile {
		s.size += int64(stat.Size)
	}
}

func ctimeOf(stat *unix.Statx_t) time.Time { return time.Unix(stat.Ctime.Sec, int64(stat.Ctime.Nsec)) }
