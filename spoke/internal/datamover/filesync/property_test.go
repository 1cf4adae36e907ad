package filesync_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

var (
	names   = rapid.SampledFrom([]string{"a", "b", "c", "_", "\xff", "\xfe", "new\nline", ".kopiaignore", "ü *"})
	offsets = rapid.SampledFrom([]int64{0, 1, 100, 4096, 9000, mib - 1, mib, 2*mib + 5})
)

func pathsIn(t tester, dir string, test func(fs.FileMode) bool) (paths []string) {
	must(t, filepath.WalkDir(dir, func(path string, found fs.DirEntry, err error) error {
		if err == nil && test(found.Type()) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// edit makes one random change. The kernel refuses some, such as moving a directory into itself.
func edit(t *rapid.T, dir, outside string) {
	pick := func(test func(fs.FileMode) bool) string {
		if paths := pathsIn(t, dir, test); len(paths) > 0 {
			return paths[rapid.IntRange(0, len(paths)-1).Draw(t, "path")]
		}
		return ""
	}
	vacant := func() string {
		path := filepath.Join(pick(fs.FileMode.IsDir), names.Draw(t, "name"))
		must(t, os.RemoveAll(path))
		return path
	}
	anything := func(fs.FileMode) bool { return true }
	notLink := func(mode fs.FileMode) bool { return mode&fs.ModeSymlink == 0 }
	data := func() []byte { return noise(rapid.Byte().Draw(t, "seed"), int(offsets.Draw(t, "size"))) }

	switch rapid.SampledFrom([]string{
		"create", "link", "overwrite", "mkdir", "create", "rename", "truncate", "remove", "symlink", "chmod", "xattr", "touch", "chown", "fifo",
	}).Draw(t, "edit") {
	case "create":
		must(t, os.WriteFile(vacant(), data(), 0o644))
	case "mkdir":
		must(t, os.Mkdir(vacant(), 0o755))
	case "symlink":
		must(t, os.Symlink(rapid.SampledFrom([]string{outside, outside + "/file", "a", "../\xff"}).Draw(t, "target"), vacant()))
	case "fifo":
		must(t, unix.Mkfifo(vacant(), 0o640))
	case "link":
		_ = os.Link(pick(func(mode fs.FileMode) bool { return !mode.IsDir() }), vacant())
	case "rename":
		_ = os.Rename(pick(anything), vacant())
	case "remove":
		vacant()
	case "overwrite":
		if path := pick(fs.FileMode.IsRegular); path != "" && unix.Access(path, unix.W_OK) == nil {
			overwrite(t, path, offsets.Draw(t, "offset"), data())
		}
	case "truncate":
		_ = os.Truncate(pick(fs.FileMode.IsRegular), offsets.Draw(t, "size"))
	case "chmod":
		mode := rapid.SampledFrom([]uint32{0o700, 0o4755, 0o2750, 0o1777, 0o444}).Draw(t, "mode")
		path := pick(notLink)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			mode |= 0o700
		}
		must(t, unix.Chmod(path, mode))
	case "chown":
		_ = os.Lchown(pick(anything), rapid.IntRange(0, 2).Draw(t, "uid"), rapid.IntRange(0, 2).Draw(t, "gid"))
	case "touch":
		when := unix.NsecToTimespec(rapid.Int64Range(-1e18, 4e18).Draw(t, "mtime"))
		must(t, unix.UtimesNanoAt(unix.AT_FDCWD, pick(anything), []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW))
	case "xattr":
		_ = unix.Lsetxattr(pick(notLink), rapid.SampledFrom(xattrNames).Draw(t, "xattr"), rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "value"), 0)
	}
}

// fuse is a context that ends after it has been consulted a number of times, as every step of an apply does.
type fuse struct {
	context.Context
	left *atomic.Int64
	end  context.CancelFunc
}

func (f fuse) Value(key any) any {
	if f.left.Add(-1) < 0 {
		go f.end()
	}
	return f.Context.Value(key)
}

// TestRandomTreesAndEditsRoundTrip prints its seed when it fails.
func TestRandomTreesAndEditsRoundTrip(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// All files count as settled, so that every upload relies on the one before.
	f.ahead.Store(int64(time.Hour))
	r, outside, scratch := f.open(), t.TempDir(), t.TempDir()
	put(t, outside, "file", []byte("not to be touched"))
	untouched, interruptions := describe(t, outside), 0

	rapid.Check(t, func(t *rapid.T) {
		source, standby := filepath.Join(scratch, "source"), filepath.Join(scratch, "standby")
		for _, dir := range []string{source, standby} {
			must(t, os.RemoveAll(dir))
			must(t, os.Mkdir(dir, 0o755))
		}
		var (
			previous *snapshot.Snapshot
			history  []snapshot.Snapshot
			trees    []map[string]string
			known    []snapshot.Snapshot
		)
		for range rapid.IntRange(2, 5).Draw(t, "rounds") {
			for range rapid.IntRange(1, 12).Draw(t, "edits") {
				edit(t, source, outside)
			}
			uploaded := upload(t, r, source, previous).Snapshot
			previous, history, trees = &uploaded, append(history, uploaded), append(trees, describe(t, source))

			switch rapid.SampledFrom([]string{"interrupt", "follow", "diverge"}).Draw(t, "standby") {
			case "diverge":
				for range rapid.IntRange(1, 6).Draw(t, "stray edits") {
					edit(t, standby, outside)
				}
				known = nil
			case "interrupt":
				ctx, cancel := context.WithCancel(t.Context())
				var left atomic.Int64
				left.Store(rapid.Int64Range(0, 40).Draw(t, "fuse"))
				if _, err := filesync.Restore(fuse{ctx, &left, cancel}, r, standby, uploaded, filesync.RestoreOptions{Known: known}); err != nil {
					interruptions++
				}
				cancel()
				if len(known) > 0 {
					known = append(known, uploaded)
				}
			}
			// A failover may name an earlier point.
			target := len(history) - 1 - rapid.IntRange(0, len(history)-1).Draw(t, "points back")
			if warnings := restore(t, r, standby, history[target], known...).Warnings; len(warnings) > 0 {
				t.Fatalf("warnings: %q", warnings)
			}
			expectTree(t, standby, trees[target])
			known = []snapshot.Snapshot{history[target]}
		}
		expectTree(t, outside, untouched)
	})
	t.Logf("%d applies were interrupted", interruptions)
	if interruptions == 0 {
		t.Error("no apply was interrupted")
	}
}
