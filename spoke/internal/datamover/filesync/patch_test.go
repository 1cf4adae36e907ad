package filesync_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const page = 8 << 10

func patchOn(t tester, r *repository.Repository, dir string, previous snapshot.Snapshot) filesync.UploadResult {
	t.Helper()
	uploaded, err := filesync.Upload(t.Context(), r, dir, filesync.UploadOptions{Source: "shop/data", Previous: &previous, Patch: true})
	must(t, err)
	return uploaded
}

// patched is a volume with one large file, of which a page in every MiB has changed between two uploads.
type patched struct {
	*fixture
	source, file  string
	whole, second snapshot.Snapshot
	uploaded      int64
	// wholePacks and patchPacks are the packs of data of the two uploads.
	wholePacks, patchPacks []string
}

func newPatched(t *testing.T) patched {
	p := patched{fixture: newFixture(t), source: t.TempDir()}
	// The file counts as settled, so that an upload may take it from the one before.
	p.ahead.Store(int64(2 * time.Minute))
	p.file = put(t, p.source, "db/table", noise(1, 4*mib+100))
	p.whole, p.wholePacks = upload(t, p.open(), p.source, nil).Snapshot, p.blobs("p")
	p.scatter(2)
	second := patchOn(t, p.open(), p.source, p.whole)
	p.second, p.uploaded = second.Snapshot, second.Uploaded
	p.patchPacks = slices.DeleteFunc(p.blobs("p"), func(pack string) bool { return slices.Contains(p.wholePacks, pack) })
	return p
}

func (p patched) scatter(seed byte) {
	for i := range 4 {
		overwrite(p.t, p.file, int64(i*mib+int(seed)*page), noise(seed*4+byte(i), page))
	}
}

func (p patched) expectRestores(r *repository.Repository, s snapshot.Snapshot) {
	p.t.Helper()
	standby := p.t.TempDir()
	restore(p.t, r, standby, s)
	expectTree(p.t, standby, describe(p.t, p.source))
}

func TestOnlyChangedPagesAreUploadedAndFetched(t *testing.T) {
	t.Parallel()
	g, p, standby := NewWithT(t), newPatched(t), t.TempDir()
	g.Expect(p.second.Patched).To(BeTrue())
	g.Expect(p.uploaded).To(BeNumerically("<", 16*page))
	p.expectRestores(p.open(), p.second)

	restore(t, p.open(), standby, p.whole)
	for _, pack := range p.wholePacks {
		must(t, os.Rename(pack, filepath.Join(t.TempDir(), "away")))
	}
	g.Expect(restore(t, p.open(), standby, p.second, p.whole).Written).To(BeEquivalentTo(4 * page))
	expectTree(t, standby, describe(t, p.source))
}

func TestAnUploadWithoutPatchesReplacesThemAndCostsTheStandbyNothing(t *testing.T) {
	t.Parallel()
	g, p, standby := NewWithT(t), newPatched(t), t.TempDir()
	r := p.open()
	g.Expect(patchOn(t, r, p.source, p.second).Snapshot).To(And(HaveField("Root", p.second.Root), HaveField("Patched", true)))
	restore(t, r, standby, p.second)
	byRoot := snapshot.Snapshot{Repository: p.second.Repository, Root: p.second.Root}
	g.Expect(patchOn(t, r, standby, byRoot).Snapshot.Root).To(Equal(p.second.Root), "a salvage knows an unwritten copy by this")
	third := upload(t, r, p.source, &p.second).Snapshot
	g.Expect(third).To(And(HaveField("Patched", false), HaveField("Root", upload(t, r, p.source, nil).Snapshot.Root)))
	g.Expect(restore(t, r, standby, third, p.second).Written).To(BeZero())
	expectTree(t, standby, describe(t, p.source))
}

func TestStockKopiaRefusesPatchesAndKeepsTheirData(t *testing.T) {
	t.Parallel()
	g, p := NewWithT(t), newPatched(t)
	g.Expect(p.restoreByKopia(p.second, t.TempDir())).To(MatchError(ContainSubstring("length")))
	must(t, p.restoreByKopia(p.whole, t.TempDir()))

	must(t, p.open().Sweep(t.Context(), func(s snapshot.Snapshot) bool { return s.Root == p.second.Root }))
	p.maintainFor(7)
	p.expectRestores(p.open(), p.second)
	p.scatter(3)
	g.Expect(patchOn(t, p.open(), p.source, p.second).Uploaded).To(BeNumerically("<", 16*page), "the page hashes are kept too")
}

func TestNoPatchRestsOnWhatIsLost(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]func(patched) []string{
		"the chunks":  func(p patched) []string { return p.wholePacks },
		"the patches": func(p patched) []string { return p.patchPacks },
		"the hashes":  func(p patched) []string { return p.blobs("q") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, p := NewWithT(t), newPatched(t)
			for _, pack := range lost(p) {
				must(t, os.Remove(pack))
			}
			g.Expect(p.open().Check(t.Context(), []snapshot.Snapshot{p.second}, repository.Existence)).To(ConsistOf(MatchError(repository.ErrDamaged)))
			overwrite(t, p.file, mib+50*page, noise(9, page))
			third := patchOn(t, p.open(), p.source, p.second).Snapshot
			p.expectRestores(p.open(), third)
		})
	}
}

func TestPatchesAreCopiedAndHealedBetweenStores(t *testing.T) {
	t.Parallel()
	g, p, other := NewWithT(t), newPatched(t), newFixture(t)
	copied, err := other.open().CopyFrom(t.Context(), p.open(), p.second, repository.CopyOptions{})
	must(t, err)
	p.expectRestores(other.open(), copied)

	for _, pack := range slices.Concat(p.patchPacks, p.blobs("q")) {
		must(t, os.Remove(pack))
	}
	must(t, p.open().Heal(t.Context(), p.second, other.open(), copied))
	p.expectRestores(p.open(), p.second)

	p.scatter(3)
	g.Expect(patchOn(t, other.open(), p.source, copied).Uploaded).To(BeNumerically("<", 16*page))
}

// TestRandomWritesRoundTripAsPatches prints its seed when it fails.
func TestRandomWritesRoundTripAsPatches(t *testing.T) {
	t.Parallel()
	r, source, standby, fresh := newFixture(t).open(), t.TempDir(), t.TempDir(), t.TempDir()
	file := put(t, source, "file", noise(1, mib+5*page+100))
	last := upload(t, r, source, nil).Snapshot
	restore(t, r, standby, last)
	held, patches := last, 0

	// All runs go on with one file, so that patches pile up and are merged.
	rapid.Check(t, func(t *rapid.T) {
		for range rapid.IntRange(1, 3).Draw(t, "writes") {
			offset := int64(rapid.IntRange(0, mib/page+5).Draw(t, "page"))*page + rapid.SampledFrom([]int64{0, 1, page - 1}).Draw(t, "offset")
			data := make([]byte, rapid.SampledFrom([]int{1, page, 3 * page}).Draw(t, "size"))
			if seed := rapid.Byte().Draw(t, "seed"); seed > 0 {
				data = noise(seed, len(data))
			}
			overwrite(t, file, offset, data)
		}
		if last = patchOn(t, r, source, last).Snapshot; last.Patched {
			patches++
		}
		switch rapid.SampledFrom([]string{"follow", "lag", "begin"}).Draw(t, "standby") {
		case "follow":
			restore(t, r, standby, last, held)
			held = last
			expectTree(t, standby, describe(t, source))
		case "begin":
			must(t, os.RemoveAll(filepath.Join(fresh, "file")))
			restore(t, r, fresh, last)
			expectTree(t, fresh, describe(t, source))
		}
	})
	NewWithT(t).Expect(patches).To(BeNumerically(">", 10))
}
