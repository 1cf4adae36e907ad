package filesync_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/kopia/kopia/fs/localfs"
	"github.com/kopia/kopia/repo"
	kopiasnapshot "github.com/kopia/kopia/snapshot"
	kopiaupload "github.com/kopia/kopia/snapshot/upload"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// uploadByKopia makes the calls of `kopia snapshot create`, and returns the ID of the manifest.
func (f *fixture) uploadByKopia(dir string) (id string) {
	source, err := localfs.Directory(dir)
	must(f.t, err)
	must(f.t, repo.WriteSession(f.t.Context(), f.openStock(), repo.WriteSessionOptions{}, func(ctx context.Context, w repo.RepositoryWriter) error {
		made, err := kopiaupload.NewUploader(w).Upload(ctx, source, nil, kopiasnapshot.SourceInfo{Host: "default", UserName: "default", Path: dir})
		if err == nil {
			_, err = kopiasnapshot.SaveSnapshot(ctx, w, made)
			id = string(made.ID)
		}
		return err
	}))
	return id
}

func TestAStockSnapshotIsRestored(t *testing.T) {
	t.Parallel()
	g, f, source, restored := NewWithT(t), newFixture(t), t.TempDir(), t.TempDir()
	put(t, source, "dir/chunks", noise(1, 17*mib+7))
	put(t, source, "dir/empty", nil)
	must(t, unix.Chmod(put(t, source, "small", []byte("text")), 0o4751))
	must(t, os.Symlink("dir/chunks", filepath.Join(source, "link")))
	must(t, os.Chmod(source, 0o750))
	manifest, r := f.uploadByKopia(source), f.open()

	stock, err := filesync.OpenStock(t.Context(), r, manifest, false)
	must(t, err)
	restore(t, r, restored, stock)
	expectTree(t, restored, describe(t, source))

	// A mover that was killed leaves a part, over which the next one writes.
	overwrite(t, filepath.Join(restored, "dir/chunks"), 5*mib, noise(2, 100))
	restore(t, r, restored, stock)
	expectTree(t, restored, describe(t, source))

	g.Expect(filesync.OpenStock(t.Context(), r, manifest, true)).Error().To(MatchError(ContainSubstring("not that of a block device")))
	g.Expect(filesync.OpenStock(t.Context(), r, "0123", false)).Error().To(MatchError(repository.ErrDamaged))
}

func TestSingleFilesOfAStockSnapshotAreRead(t *testing.T) {
	t.Parallel()
	g, f, source, content := NewWithT(t), newFixture(t), t.TempDir(), noise(1, 9*mib+7)
	put(t, source, "dir/chunks", content)
	put(t, source, "dir/empty", nil)
	must(t, os.Symlink("dir/chunks", filepath.Join(source, "link")))
	device := t.TempDir()
	put(t, device, "sda", content)
	ofFiles, ofDevice, r := f.uploadByKopia(source), f.uploadByKopia(device), f.open()
	tree := func(manifest string, block bool) filesync.Tree {
		stock, err := filesync.OpenStock(t.Context(), r, manifest, block)
		must(t, err)
		return filesync.Tree{Repository: r, Snapshot: stock}
	}
	files, block := tree(ofFiles, false), tree(ofDevice, true)

	g.Expect(files.List(t.Context(), "/dir")).To(HaveExactElements(HaveField("Size", int64(len(content))), HaveField("Name", "empty")))
	g.Expect(block.List(t.Context(), "")).To(HaveExactElements(HaveField("Name", "disk.img")))
	for _, c := range []struct {
		from           filesync.Tree
		path           string
		whole          []byte
		offset, length int64
	}{
		{files, "/dir/chunks", content, 0, 9*mib + 7}, {files, "link", content, 3*mib + 1, 5 * mib}, {files, "dir/empty", nil, 0, 0}, {block, "disk.img", content, mib, 8 * mib},
	} {
		var got bytes.Buffer
		g.Expect(c.from.Copy(t.Context(), &got, c.path, c.offset, max(c.length, 1))).To(BeEquivalentTo(len(c.whole)), c.path)
		g.Expect(bytes.Equal(got.Bytes(), c.whole[c.offset:c.offset+c.length])).To(BeTrue(), c.path)
	}
}
