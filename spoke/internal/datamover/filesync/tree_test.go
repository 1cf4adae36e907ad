package filesync_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

func TestATreeGivesEachRangeOfAPatchedFileOrAStream(t *testing.T) {
	t.Parallel()
	g, p := NewWithT(t), newPatched(t)
	want, err := os.ReadFile(p.file)
	must(t, err)
	tree, size := filesync.Tree{Repository: p.open(), Snapshot: p.second}, int64(len(want))
	stream, err := tree.WriteStream(t.Context(), "dump", bytes.NewReader(want))
	must(t, err)
	for _, r := range [][2]int64{{0, 9 * mib}, {0, mib}, {mib - 1, 2}, {mib, 2*mib + 7}, {size - 1, 5}, {size, 5}, {size + mib, 5}} {
		var file, dump bytes.Buffer
		g.Expect(tree.Copy(t.Context(), &file, "db/table", r[0], r[1])).To(Equal(size))
		must(t, tree.CopyStream(t.Context(), &dump, stream, r[0], r[1]))
		part := want[min(r[0], size):min(r[0]+r[1], size)]
		g.Expect(bytes.Equal(file.Bytes(), part) && bytes.Equal(dump.Bytes(), part)).To(BeTrue(), "offset and length %v", r)
	}

	for _, pack := range p.patchPacks {
		must(t, os.Remove(pack))
	}
	var got bytes.Buffer
	_, err = filesync.Tree{Repository: p.open(), Snapshot: p.second}.Copy(t.Context(), &got, "db/table", 0, size)
	g.Expect(err).To(MatchError(repository.ErrDamaged))
	g.Expect(got.Len()).To(BeZero())
}

func TestATreeFollowsPathsOnlyWithinTheVolume(t *testing.T) {
	t.Parallel()
	g, r, dir := NewWithT(t), newFixture(t).open(), t.TempDir()
	file := put(t, dir, "a/b/file", []byte("text"))
	put(t, dir, "empty", nil)
	must(t, errors.Join(os.Link(file, filepath.Join(dir, "hard")), unix.Mkfifo(filepath.Join(dir, "pipe"), 0o600), os.Chmod(file, os.ModeSetuid|0o640)))
	for link, target := range map[string]string{"near": "a/b", "a/up": "../near/file", "out": "../x", "absolute": "/etc/passwd", "loop": "loop", "dangling": "gone"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	tree := filesync.Tree{Repository: r, Snapshot: upload(t, r, dir, nil).Snapshot}
	cat := func(path string) (string, error) {
		var text bytes.Buffer
		_, err := tree.Copy(t.Context(), &text, path, 0, mib)
		return text.String(), err
	}
	for _, path := range []string{"a/b/file", "/a//b/./file", "a/b/file/", "near/../b/file", "a/up", "hard"} {
		g.Expect(cat(path)).To(Equal("text"), path)
	}
	g.Expect(cat("empty")).To(BeEmpty())
	for path, cause := range map[string]string{
		"": "is a directory", "near": "is a directory", "pipe": "special file", "out": "out of the volume", "../a": "out of the volume", "absolute": "absolute path",
		"loop": "a loop", "dangling": `has no "gone"`, "empty/x": "not a directory", "a/b/file\n": `did you mean "file"?`, "/data/a": "begins at the volume's root",
	} {
		_, err := cat(path)
		g.Expect(err).To(MatchError(ContainSubstring(cause)), path)
	}
	_, err := tree.List(t.Context(), "a/c")
	g.Expect(err).To(BeAssignableToTypeOf(download.NotFoundError("")))
	g.Expect(tree.List(t.Context(), "near")).To(HaveExactElements(And(HaveField("Target", "a/b"), HaveField("Mode", "lrwxrwxrwx"))))
	g.Expect(tree.List(t.Context(), "near/")).To(HaveExactElements(And(HaveField("Name", "file"), HaveField("Mode", "-rwSr-----"), HaveField("Size", int64(4)))))
}
