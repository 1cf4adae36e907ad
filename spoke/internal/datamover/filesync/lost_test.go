package filesync_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

func TestTheNextUploadStoresAgainWhatWasLost(t *testing.T) {
	t.Parallel()
	cut := func(path string) error { return os.Truncate(path, 100) }
	garble := func(path string) error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, noise(7, len(data)), 0o644)
	}
	for name, test := range map[string]struct {
		prefix string
		harm   func(string) error
	}{
		"missing data": {"p", os.Remove}, "short data": {"p", cut},
		"missing metadata": {"q", os.Remove}, "short metadata": {"q", cut}, "corrupt metadata": {"q", garble},
		"missing index": {"xn", os.Remove}, "short index": {"xn", cut},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, f, source := NewWithT(t), newFixture(t), t.TempDir()
			for _, twin := range []string{"a", "b/c"} {
				put(t, source, twin+"/large", noise(1, 2*mib+1))
				put(t, source, twin+"/small", []byte("small"))
			}
			// The files count as settled, so the next upload takes the incremental path.
			f.ahead.Store(int64(2 * time.Minute))
			r, dump := f.open(), noise(2, mib/8)
			first := upload(t, r, source, nil).Snapshot
			firstDump, err := r.WriteStream(t.Context(), "dump", bytes.NewReader(dump))
			must(t, err)
			for _, blob := range f.blobs(test.prefix) {
				must(t, test.harm(blob))
			}

			r = f.open()
			second := upload(t, r, source, &first).Snapshot
			g.Expect(r.WriteStream(t.Context(), "dump", bytes.NewReader(dump))).To(HaveField("Root", firstDump.Root))

			r = f.open()
			must(t, r.Verify(t.Context(), firstDump))
			for _, s := range []snapshot.Snapshot{second, first} {
				standby := t.TempDir()
				restore(t, r, standby, s)
				expectTree(t, standby, describe(t, source))
			}
			g.Expect(upload(t, r, source, &second).Uploaded).To(BeNumerically("<", mib/16), "what is whole is left alone")
		})
	}
}

// meanwhile is an empty part of a stream, at which something else happens.
type meanwhile func()

func (do meanwhile) Read([]byte) (int, error) {
	do()
	return 0, io.EOF
}

// maintainFor lets days pass, with a round of maintenance on each.
func (f *fixture) maintainFor(days int) {
	for range days {
		f.ahead.Add(int64(25 * time.Hour))
		must(f.t, f.open().Maintain(f.t.Context()))
	}
}

func TestAnUploadOfAWeekLosesNothing(t *testing.T) {
	t.Parallel()
	g, f := NewWithT(t), newFixture(t)
	r := f.open()
	old, err := r.WriteStream(t.Context(), "old", bytes.NewReader(noise(9, 3*mib)))
	must(t, err)
	oldRoot, err := r.RootOf(old)
	must(t, err)

	w, err := r.NewWriter(t.Context(), false)
	must(t, err)
	defer w.Close(t.Context())
	w.Source = "new"
	g.Expect(w.Reuse(t.Context(), oldRoot)).To(BeTrue())
	must(t, f.open().Sweep(t.Context(), func(snapshot.Snapshot) bool { return false }))
	chunks, err := r.Chunks(t.Context(), oldRoot, old.Size)
	must(t, err)
	size := old.Size
	for day := range byte(7) {
		id, err := w.WriteChunk(t.Context(), repository.Data, noise(day, 1000))
		must(t, err)
		chunks, size = append(chunks, repository.Chunk{Start: size, Length: 1000, Object: id}), size+1000
		f.maintainFor(1)
	}
	g.Expect(f.manifests()).To(HaveEach(HaveField("Source", "new")))
	root, err := w.Join(t.Context(), repository.Data, chunks)
	must(t, err)
	committed, err := w.Commit(t.Context(), snapshot.Snapshot{Root: root.String(), Source: "new", Size: size}, repository.Root{})
	must(t, err)
	g.Expect(f.manifests()).To(ConsistOf(committed))
	f.maintainFor(3)
	must(t, f.open().Verify(t.Context(), committed))
}

func TestALongUploadThatLostDataIsNotCommitted(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*fixture){
		"suspended for a week": func(f *fixture) {
			must(f.t, f.open().Sweep(f.t.Context(), func(snapshot.Snapshot) bool { return false }))
			f.maintainFor(7)
		},
		"a pack deleted": func(f *fixture) {
			must(f.t, os.Remove(f.blobs("p")[0]))
			f.ahead.Add(int64(2 * time.Hour))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, f, dump := NewWithT(t), newFixture(t), noise(1, 4*mib)
			r := f.open()
			g.Expect(r.WriteStream(t.Context(), "dump", bytes.NewReader(dump))).Error().To(Succeed())
			_, err := r.WriteStream(t.Context(), "dump", io.MultiReader(bytes.NewReader(dump), meanwhile(func() { lose(f) })))
			g.Expect(err).To(MatchError(ContainSubstring("nothing was committed")))

			again, err := f.open().WriteStream(t.Context(), "dump", bytes.NewReader(dump))
			must(t, err)
			must(t, f.open().Verify(t.Context(), again))
		})
	}
}

func TestUploadsGoOnAfterTheFormatIsLost(t *testing.T) {
	t.Parallel()
	for _, harm := range []string{"kopia.repository gone", "kopia.repository cut", "kopia.blobcfg gone", "kopia.blobcfg cut"} {
		t.Run(harm, func(t *testing.T) {
			t.Parallel()
			g, f, source, standby := NewWithT(t), newFixture(t), t.TempDir(), t.TempDir()
			put(t, source, "file", []byte("data"))
			first := upload(t, f.open(), source, nil).Snapshot
			if name, how, _ := strings.Cut(harm, " "); how == "gone" {
				must(t, os.Remove(filepath.Join(f.objects, name)))
			} else {
				must(t, os.Truncate(filepath.Join(f.objects, name), 20))
			}

			s := connect(t, f.server.Endpoint(), f.server.AccessKey, f.server.SecretKey)
			id, err := repository.Ensure(t.Context(), s, namespace)
			must(t, err)
			g.Expect(repository.Ensure(t.Context(), s, namespace)).To(Equal(id))
			f.Blobs = repository.Direct(s, namespace, id)
			r := f.open()
			second, err := filesync.Upload(t.Context(), r, source, filesync.UploadOptions{Previous: &first})
			must(t, err)
			restore(t, r, standby, second.Snapshot)
			expectTree(t, standby, describe(t, source))
		})
	}
}
