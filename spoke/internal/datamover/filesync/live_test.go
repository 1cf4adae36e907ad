package filesync_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

func uploadInUse(t tester, r *repository.Repository, dir string, previous *snapshot.Snapshot) filesync.UploadResult {
	t.Helper()
	uploaded, err := filesync.Upload(t.Context(), r, dir, filesync.UploadOptions{Source: "shop/data", Previous: previous, InUse: true})
	must(t, err)
	return uploaded
}

// onPack calls do whenever a pack of data is uploaded. A file larger than a pack makes that happen in the middle of a read.
func (f *fixture) onPack(do func()) {
	f.intercept.Store(new(func(id string) error {
		if id[0] == 'p' {
			do()
		}
		return nil
	}))
}

func (f *fixture) manifests() (all []snapshot.Snapshot) {
	must(f.t, f.open().Sweep(f.t.Context(), func(s snapshot.Snapshot) bool { all = append(all, s); return true }))
	return all
}

// mapDirty maps a file and writes to it, so that further writes to that page move no timestamp.
func mapDirty(t *testing.T, path string) []byte {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	page, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	t.Cleanup(func() { must(t, unix.Munmap(page)) })
	page[0]++
	return page
}

func TestAChangeDuringAReadIsReadAgain(t *testing.T) {
	t.Parallel()
	// The read has passed directory a when a change is made.
	type change func(t *testing.T, dir string, mapped []byte) error
	throughMmap := func(_ *testing.T, _ string, mapped []byte) error { mapped[0]++; return nil }
	for name, test := range map[string]struct {
		change   change
		inMemory bool
	}{
		"a move between directories": {change: func(_ *testing.T, dir string, _ []byte) error { return os.Rename(dir+"/z/mail", dir+"/a/mail") }},
		"a directory removed":        {change: func(_ *testing.T, dir string, _ []byte) error { return os.RemoveAll(dir + "/a") }},
		"a file made and deleted": {change: func(t *testing.T, dir string, _ []byte) error {
			return os.Remove(put(t, dir, "a/lock", nil))
		}},
		"a write with the mtime put back": {change: func(t *testing.T, dir string, _ []byte) error {
			overwrite(t, dir+"/a/table", 1, []byte("2"))
			return nil
		}},
		"a write through mmap":          {change: throughMmap},
		"a write through mmap on tmpfs": {change: throughMmap, inMemory: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, f, source, standby := NewWithT(t), newFixture(t), t.TempDir(), t.TempDir()
			if test.inMemory {
				needs.Capability(t, "mount a volume in memory", unix.Mount("none", source, "tmpfs", 0, "size=16m"))
				t.Cleanup(func() { must(t, unix.Unmount(source, unix.MNT_DETACH)) })
			}
			mapped := mapDirty(t, put(t, source, "a/table", []byte("11")))
			put(t, source, "m", noise(1, 11*mib))
			put(t, source, "z/mail", []byte("mail"))
			var changed time.Time
			f.onPack(sync.OnceFunc(func() {
				changed = time.Now()
				if err := test.change(t, source, mapped); err != nil {
					t.Error(err)
				}
			}))
			uploaded := uploadInUse(t, f.open(), source, nil)
			g.Expect(uploaded.Unchanged.From).To(BeTemporally(">", changed))
			g.Expect(uploaded.Unchanged.Until).To(BeTemporally(">=", uploaded.Unchanged.From))
			g.Expect(uploaded.Changed).To(BeTrue())
			g.Expect(uploaded.Uploaded).To(BeNumerically("<", 12*mib))
			g.Expect(f.manifests()).To(ConsistOf(uploaded.Snapshot))
			restore(t, f.open(), standby, uploaded.Snapshot)
			expectTree(t, standby, describe(t, source))
		})
	}
}

func TestATreeThatIsNeverAtRestGetsNoPeriod(t *testing.T) {
	t.Parallel()
	g, f, source, standby := NewWithT(t), newFixture(t), t.TempDir(), t.TempDir()
	journal, wasRead := put(t, source, "journal", nil), opened(t, put(t, source, "idle", []byte("idle")))
	f.ahead.Store(int64(2 * time.Minute))
	// Every read makes a request to the store, and the tree also changes between the reads.
	var writes atomic.Int64
	write := func(string) error { return os.WriteFile(journal, fmt.Append(nil, writes.Add(1)), 0o644) }
	f.intercept.Store(&write)
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() { wait.Until(func() { _ = write("") }, time.Millisecond, ctx.Done()) })
	uploaded := uploadInUse(t, f.open(), source, nil)
	stop()
	writer.Wait()
	f.intercept.Store(nil)
	g.Expect(uploaded.Unchanged).To(BeZero())
	g.Expect(f.manifests()).To(ConsistOf(uploaded.Snapshot))
	restore(t, f.open(), standby, uploaded.Snapshot)
	g.Expect(filepath.Join(standby, "journal")).To(BeARegularFile())

	g.Expect(wasRead()).To(BeTrue())
	g.Expect(uploadInUse(t, f.open(), source, &uploaded.Snapshot).Unchanged).NotTo(BeZero())
	g.Expect(wasRead()).To(BeFalse(), "the next upload is incremental all the same")
}

func TestIdleVolumesOverlapAndAreNotReadAgain(t *testing.T) {
	t.Parallel()
	g, f, data, log := NewWithT(t), newFixture(t), t.TempDir(), t.TempDir()
	put(t, log, "journal", []byte("1"))
	wasRead := opened(t, put(t, data, "table", []byte("1")))
	f.ahead.Store(int64(2 * time.Minute))
	r := f.open()
	first, second := uploadInUse(t, r, data, nil), uploadInUse(t, r, log, nil)
	g.Expect(second.Unchanged).NotTo(BeZero())
	g.Expect(second.Changed).To(BeFalse())
	g.Expect(second.Unchanged.From).To(BeTemporally("<=", first.Unchanged.Until))
	g.Expect(wasRead()).To(BeTrue())

	g.Expect(uploadInUse(t, r, data, &first.Snapshot).Unchanged.From).To(Equal(first.Unchanged.From))
	g.Expect(wasRead()).To(BeFalse())
	put(t, log, "journal", []byte("2"))
	g.Expect(uploadInUse(t, r, log, &second.Snapshot).Unchanged.From).To(BeTemporally(">", first.Unchanged.Until))
	g.Expect(upload(t, r, data, nil).Unchanged).To(BeZero(), "nothing was checked")
}
