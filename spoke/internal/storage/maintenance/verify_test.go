package maintenance

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// volume makes a directory with a file of several chunks, one level down.
func (b *bench) volume() (dir string, data []byte) {
	dir, data = b.t.TempDir(), make([]byte, 2<<20+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	b.Expect(os.Mkdir(filepath.Join(dir, "sub"), 0o700)).To(Succeed())
	b.Expect(os.WriteFile(filepath.Join(dir, "sub", `"obj":"a"`), data, 0o600)).To(Succeed())
	return dir, data
}

func (b *bench) uploadDir(dir, source string) (uploaded *snapshot.Snapshot) {
	b.inRepository(func(r *repository.Repository) {
		result, err := filesync.Upload(b.t.Context(), r, dir, filesync.UploadOptions{Source: source})
		b.Expect(err).NotTo(HaveOccurred())
		uploaded = &result.Snapshot
	})
	return uploaded
}

func (b *bench) backUp(dir, id string) lifeboatv1.StoredBackup {
	location := backuprecord.Location{Store: b.store, Stored: lifeboatv1.StoredBackup{Namespace: shop.Namespace, ID: id}}
	record := &backuprecord.Record{Objects: b.uploadDir(dir, location.SourcePrefix()+"data")}
	record.Run.Phase = lifeboatv1.PhaseCompleted
	b.Expect(location.Commit(b.t.Context(), record)).To(Succeed())
	return location.Stored
}

// blobs lists the keys of the shop's repository whose names begin so.
func (b *bench) blobs(start string) (keys []string) {
	objects, err := b.store.List(b.t.Context(), objectstore.Root+"shop/repos/")
	b.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		if strings.HasPrefix(filepath.Base(object.Key), start) {
			keys = append(keys, object.Key)
		}
	}
	b.Expect(keys).NotTo(BeEmpty())
	return keys
}

func (b *bench) change(keys []string, how func([]byte) []byte) {
	for _, key := range keys {
		data, err := b.store.Get(b.t.Context(), key, 32<<20)
		b.Expect(err).NotTo(HaveOccurred())
		b.Expect(b.store.Put(b.t.Context(), key, how(data))).To(Succeed())
	}
}

func flip(data []byte) []byte {
	for i := 0; i < len(data); i += 50 {
		data[i]++
	}
	return data
}

func (b *bench) lose(keys ...string) { b.Expect(b.store.Delete(b.t.Context(), keys...)).To(Succeed()) }

// check makes a whole check due, and runs it.
func (b *bench) check() *lifeboatv1.Verification {
	b.keeper.verifier.checkAt = time.Time{}
	return b.recheck()
}

func (b *bench) recheck() *lifeboatv1.Verification {
	b.keeper.verify(b.t.Context(), b.order)
	found := b.keeper.Report().Verification
	b.Expect(found.Failure).To(BeEmpty())
	return found
}

func (b *bench) damageOf(stored lifeboatv1.StoredBackup, read bool) string {
	answers, err := b.keeper.verifier.verify(b.t.Context(), lifeboatv1.VerifyOrder{Backups: []lifeboatv1.StoredBackup{stored}, Read: read})
	b.Expect(answers, err).To(HaveLen(1))
	return answers[0].Damage
}

func (b *bench) expectRestores(s snapshot.Snapshot, data []byte) {
	b.inRepository(func(r *repository.Repository) {
		dir := b.t.TempDir()
		b.Expect(filesync.Restore(b.t.Context(), r, dir, s, filesync.RestoreOptions{})).Error().NotTo(HaveOccurred())
		b.Expect(os.ReadFile(filepath.Join(dir, "sub", `"obj":"a"`))).To(Satisfy(func(got []byte) bool { return bytes.Equal(got, data) }))
	})
}

// sampleAll has the next sample read everything, as after a keeper has been away for a cycle.
func (b *bench) sampleAll() {
	b.change(b.blobs("lifeboat.verified"), func([]byte) []byte { return []byte("2001-01-01T00:00:00Z") })
}

var harms = map[string]func(*bench){
	"a lost pack":         func(b *bench) { b.lose(b.blobs("p")...) },
	"a short pack":        func(b *bench) { b.change(b.blobs("p"), func(data []byte) []byte { return data[:len(data)/2] }) },
	"a corrupt pack":      func(b *bench) { b.change(b.blobs("p"), flip); b.sampleAll() },
	"lost directories":    func(b *bench) { b.lose(b.blobs("q")...) },
	"corrupt directories": func(b *bench) { b.change(b.blobs("q"), flip) },
}

func TestADamagedBackupIsFoundAndHealedByTheNext(t *testing.T) {
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			dir, _ := b.volume()
			first := b.backUp(dir, "first")
			b.Expect(b.check()).To(And(HaveField("Time", Not(BeNil())), HaveField("DamagedBackups", BeZero())))
			harm(b)
			b.Expect(b.check().DamagedBackups).To(BeEquivalentTo(1))
			b.keeper.verifier = newVerifier(b.store, b.keeper.verifier.records)
			b.check()
			b.Expect(b.damageOf(first, false)).To(ContainSubstring("the pack"), "a new keeper finds it too")

			b.backUp(dir, "second")
			b.Expect(b.recheck().DamagedBackups).To(BeZero())
			b.Expect(b.damageOf(first, true)).To(BeEmpty())
			b.Expect(b.runChores()).To(succeed)
		})
	}
}

func TestARepairDuringTheChoresShowsWhenTheyEnd(t *testing.T) {
	b := newBench(t)
	dir, _ := b.volume()
	b.backUp(dir, "first")
	b.lose(b.blobs("p")...)
	b.keeper.chores = []chore{{lifeboatv1.ChoreRetention, func(context.Context, lifeboatv1.KeeperOrder) (work, error) {
		b.Expect(b.keeper.Report().Verification.DamagedBackups).To(BeEquivalentTo(1))
		b.backUp(dir, "second")
		return nil, nil
	}}}
	b.order.RetentionInterval.Duration = time.Hour
	b.keeper.Follow(b.order, nil)
	// The keeper takes a task only once it pauses, and this one ends it.
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		b.keeper.tasks <- task{ctx: ctx, done: make(chan error, 1), do: func(context.Context, *Keeper) error { stop(); return nil }}
	}()
	b.keeper.Run(ctx)
	b.Expect(b.keeper.Report().Verification.DamagedBackups).To(BeZero())
}

func TestARequestReadsEverything(t *testing.T) {
	b := newBench(t)
	dir, _ := b.volume()
	first := b.backUp(dir, "first")
	b.lose(b.blobs("x")...)
	b.Expect(b.damageOf(first, true)).To(BeEmpty(), "the indexes are rebuilt from the packs")
	b.change(b.blobs("p"), flip)
	b.Expect(b.damageOf(first, true)).To(ContainSubstring("is corrupt"))
	b.Expect(b.runChores()).To(succeed, "lost file data does not stop maintenance")
	b.lose(objectstore.Root + "shop/backups/first/record")
	b.check()
	b.Expect(b.damageOf(first, false)).To(Equal("its record is missing"))
}

func TestAPointIsRepairedFromTheOtherStore(t *testing.T) {
	const record = objectstore.Root + "shop/points/web/one/1-a/1"
	for name, harm := range map[string]func(*bench){
		"a corrupt pack":    harms["a corrupt pack"],
		"all packs":         func(b *bench) { b.lose(slices.Concat(b.blobs("p"), b.blobs("q"))...) },
		"a lost record":     func(b *bench) { b.lose(record) },
		"a corrupt record":  func(b *bench) { b.change([]string{record}, flip) },
		"a lost repository": func(b *bench) { b.lose(b.blobs("kopia.repository")...) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			peer := benchOn(t, "another key of 16 bytes")
			dir, data := b.volume()
			for _, site := range []*bench{b, peer} {
				site.commit(shop, site.uploadDir(dir, "dr/web/data"), 1)
			}
			b.Expect(b.check().DamagedPoints).To(BeEmpty())
			harm(b)
			damaged := b.check().DamagedPoints
			b.Expect(damaged).To(ConsistOf(And(HaveField("Points", ConsistOf("1-a-1")), HaveField("Newest", true))))

			b.Expect(Repair(t.Context(), b.store, []objectstore.Store{peer.store}, damaged[0])).To(Succeed())
			b.Expect(b.recheck().DamagedPoints).To(BeEmpty())
			b.Expect(b.runChores()).To(succeed)
			repaired, err := shop.Read(t.Context(), b.store, dr.NewPointID(epoch, 1))
			b.Expect(err).NotTo(HaveOccurred())
			b.expectRestores(*repaired.Volumes[0].Data, data)
		})
	}
}

func TestFailedMaintenanceFailsUntilItsCauseIsGone(t *testing.T) {
	b := newBench(t)
	dir, _ := b.volume()
	b.commit(shop, b.uploadDir(dir, "dr/web/data"), 1)
	b.lose(b.blobs("q")...)
	for range 2 {
		b.Expect(b.runChores()).To(ContainElement(HaveField("Failure", ContainSubstring("no space is freed"))))
	}
	b.check()
	b.Expect(shop.DamageReported(t.Context(), b.store)).To(BeTrue())
	b.commit(shop, b.uploadDir(dir, "dr/web/data"), 2)
	b.Expect(b.runChores()).To(succeed)
}

func TestALostManifestIsReplaced(t *testing.T) {
	b := newBench(t)
	dir, _ := b.volume()
	b.uploadDir(dir, "dr/web/data")
	before := b.blobs("q")
	// The tree is unchanged, so the new pack has no directory.
	b.commit(shop, b.uploadDir(dir, "dr/web/data"), 1)
	b.backUp(dir, "first")
	b.lose(slices.DeleteFunc(b.blobs("q"), func(key string) bool { return slices.Contains(before, key) })...)
	for range 2 {
		b.order.MaintenanceInterval.Duration = 0
		b.Expect(b.runChores()).To(succeed)
		b.Expect(b.manifests()).To(HaveLen(3))
	}
}

func TestEveryKindOfFileIsWholeAndIsCopied(t *testing.T) {
	b, peer := newBench(t), benchOn(t, "another key of 16 bytes")
	dir, data := b.volume()
	at := func(name string) string { return filepath.Join(dir, name) }
	b.Expect([]error{
		os.WriteFile(at("empty"), nil, 0o600), os.WriteFile(at("\xff"), nil, 0o600), os.Truncate(at("\xff"), 3<<20), os.Link(at("\xff"), at("link")),
		os.Mkdir(at("bare"), 0o700), os.Symlink("nowhere", at("symlink")), unix.Mkfifo(at("fifo"), 0o600),
	}).To(HaveEach(Succeed()))
	uploaded := b.uploadDir(dir, "dr/web/data")
	b.commit(shop, uploaded, 1)
	peer.commit(shop, peer.uploadDir(dir, "dr/web/data"), 1)
	b.Expect(b.check().DamagedPoints).To(BeEmpty())

	b.lose(slices.Concat(b.blobs("p"), b.blobs("q"))...)
	b.Expect(Repair(t.Context(), b.store, []objectstore.Store{peer.store}, b.check().DamagedPoints[0])).To(Succeed())
	b.expectRestores(*uploaded, data)
}

func TestAPointThatDiffersInTheOtherStoreIsReplaced(t *testing.T) {
	b, peer := newBench(t), benchOn(t, "another key of 16 bytes")
	dir, data := b.volume()
	b.commit(shop, b.uploadDir(dir, "dr/web/data"), 1)
	data[0]++
	b.Expect(os.WriteFile(filepath.Join(dir, "sub", `"obj":"a"`), data, 0o600)).To(Succeed())
	peer.commit(shop, peer.uploadDir(dir, "dr/web/data"), 1)
	b.lose(b.blobs("p")...)

	b.Expect(Repair(t.Context(), b.store, []objectstore.Store{peer.store}, b.check().DamagedPoints[0])).To(Succeed())
	b.Expect(b.recheck().DamagedPoints).To(BeEmpty())
	repaired, err := shop.Read(t.Context(), b.store, dr.NewPointID(epoch, 1))
	b.Expect(err).NotTo(HaveOccurred())
	b.expectRestores(*repaired.Volumes[0].Data, data)
}

func TestThePointsOfALostNamespaceAreMissed(t *testing.T) {
	b := newBench(t)
	b.commit(shop, nil, 1)
	b.Expect(b.check().DamagedPoints).To(BeEmpty())
	b.lose(objectstore.Root + "shop/points/web/one/1-a/1")
	b.Expect(b.check().DamagedPoints).To(ConsistOf(And(HaveField("Newest", true), HaveField("Gone", true))))
}

func TestWhatAnotherKeeperExpiredIsNotMissed(t *testing.T) {
	b := newBench(t)
	b.commit(shop, nil, 1, 2, 3)
	b.Expect(b.check().DamagedPoints).To(BeEmpty())
	b.commit(shop, nil, 4)
	b.Expect(shop.Delete(t.Context(), b.store, dr.NewPointID(epoch, 1))).To(Succeed())
	b.Expect(b.check().DamagedPoints).To(BeEmpty())
}

func TestMaintenanceRebuildsACorruptIndex(t *testing.T) {
	b := newBench(t)
	dir, data := b.volume()
	uploaded := b.uploadDir(dir, "dr/web/data")
	b.commit(shop, uploaded, 1)
	corrupt := b.blobs("xn")
	b.change(corrupt, flip)

	unreadable := objectstore.Root + "shop/backups/first/record"
	b.Expect(b.store.Put(t.Context(), unreadable, []byte("rubbish"))).To(Succeed())
	b.Expect(b.runChores()).To(ContainElement(HaveField("Failure", ContainSubstring("once every record"))))
	b.Expect(b.blobs("xn")).To(ContainElements(corrupt))

	b.lose(unreadable)
	b.Expect(b.runChores()).To(succeed)
	b.Expect(b.blobs("xn")).NotTo(ContainElement(BeElementOf(corrupt)))
	b.expectRestores(*uploaded, data)
}

func TestALostIndexIsRebuiltThoughALaterOneNamesItsPack(t *testing.T) {
	b := newBench(t)
	dir, _ := b.volume()
	first, indexes := b.backUp(dir, "first"), b.blobs("xn")
	b.change(b.blobs("p"), func(data []byte) []byte { data[1000]++; return data })
	b.Expect(b.damageOf(first, true)).To(ContainSubstring("is corrupt"))
	b.change(b.blobs("p"), func(data []byte) []byte { data[1000]--; return data })
	b.lose(indexes...)
	b.Expect(b.damageOf(first, true)).To(BeEmpty())
}

func TestDamageToASnapshotWithoutARecordDoesNotStopMaintenance(t *testing.T) {
	b := newBench(t)
	dir, _ := b.volume()
	b.uploadDir(dir, "backup/failed/data")
	lost := b.blobs("q")
	// Only the top directory is new, so the pack with this manifest does not have the directory below.
	b.Expect(os.WriteFile(filepath.Join(dir, "new"), nil, 0o600)).To(Succeed())
	damaged := b.uploadDir(dir, "backup/failed/data")
	b.lose(lost...)
	b.Expect(b.runChores()).To(succeed)
	b.Expect(b.manifests()).To(ConsistOf(damaged.Manifest))
}
