package maintenance

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// copyOf is the copying of another bench's backup into this one's bucket.
func (b *bench) copyOf(from *bench, original lifeboatv1.StoredBackup, id string) backuprecord.Copy {
	return backuprecord.Copy{
		From: backuprecord.Location{Store: from.store, Stored: original}, Name: id,
		To:    backuprecord.Location{Store: b.store, Stored: lifeboatv1.StoredBackup{Namespace: shop.Namespace, ID: id}},
		Meter: func(string) func(int64, int64) { return func(int64, int64) {} },
	}
}

func (b *bench) mustCopy(from *bench, original lifeboatv1.StoredBackup, id string) *backuprecord.Record {
	record, err := b.copyOf(from, original, id).Run(b.t.Context())
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(b.damageOf(record.Stored, true)).To(BeEmpty())
	return record
}

func TestACopyReadsOnlyWhatTheEarlierOneLacks(t *testing.T) {
	near, far := newBench(t), benchOn(t, "another key of 16 bytes")
	dir, data := near.volume()
	first := far.mustCopy(near, near.backUp(dir, "one"), "first")
	far.expectRestores(*first.Objects, data)
	far.Expect(first.Objects.Source).To(Equal("backup/first/data"))

	// A pack that the copy has lost is fetched again.
	far.lose(far.blobs("p")...)
	far.expectRestores(*far.mustCopy(near, near.backUp(dir, "two"), "second").Objects, data)

	// With the original's unchanged chunks gone, only a copy that does not read them succeeds.
	unchanged := near.blobs("p")
	data[len(data)-1]++
	near.Expect(os.WriteFile(filepath.Join(dir, "sub", `"obj":"a"`), data, 0o600)).To(Succeed())
	changed := near.backUp(dir, "three")
	near.lose(unchanged...)
	far.expectRestores(*far.mustCopy(near, changed, "third").Objects, data)

	// With nothing to build on, the damage is reported, and no copy exists.
	fresh := benchOn(t, "a third key of 16 bytes").copyOf(near, changed, "damaged")
	near.Expect(fresh.Run(t.Context())).Error().To(MatchError(ContainSubstring("copy data from store")))
	near.Expect(fresh.To.Read(t.Context())).Error().To(HaveOccurred())
	near.Expect(near.copyOf(near, changed, "same").Run(t.Context())).Error().To(MatchError(ContainSubstring("under another name")))
}

func TestACopyIsLockedAsItsOwnBucketSays(t *testing.T) {
	plain := newBench(t)
	locked := plain.with(func(l *lifeboatv1.Location) { l.Bucket, l.ImmutableFor = "locked", new(lifeboatv1.Duration("1h")) })
	locked.Expect(locked.store.Create(t.Context())).To(Succeed())
	dir, _ := plain.volume()
	there := locked.mustCopy(plain, plain.backUp(dir, "one"), "there")
	locked.Expect(there.Run.LockedUntil.Time).To(BeTemporally("~", time.Now().Add(time.Hour), 10*time.Minute))
	plain.Expect(plain.mustCopy(locked, there.Stored, "back").Run.LockedUntil).To(BeNil())
}

func TestADumpIsCopiedIntoAnotherNamespace(t *testing.T) {
	near, far, ctx := newBench(t), benchOn(t, "another key of 16 bytes"), t.Context()
	job := far.copyOf(near, lifeboatv1.StoredBackup{Namespace: shop.Namespace, ID: "dump"}, "copy")
	job.To.Stored.Namespace = "admin"
	original := &backuprecord.Record{Dump: &backuprecord.Dump{Namespace: shop.Namespace, Database: lifeboatv1.Database{LoadCommand: []string{"psql"}}}}
	original.Run.Phase = lifeboatv1.PhaseCompleted
	near.inRepository(func(r *repository.Repository) {
		var err error
		original.Dump.Data, err = r.WriteStream(ctx, job.From.SourcePrefix()+"dump", strings.NewReader("rows"))
		near.Expect(err).NotTo(HaveOccurred())
	})
	near.Expect(job.From.Commit(ctx, original)).To(Succeed())

	job.Tenant = true
	far.Expect(job.Run(ctx)).Error().To(MatchError(ContainSubstring("copy it in an admin namespace")))
	job.Tenant = false
	copied, err := job.Run(ctx)
	far.Expect(err).NotTo(HaveOccurred())
	streams, err := job.To.Readable(ctx, "admin", copied.Dump.Data.Repository)
	far.Expect(err).NotTo(HaveOccurred())
	rows, err := streams.ReadStream(ctx, copied.Dump.Data)
	far.Expect(err).NotTo(HaveOccurred())
	far.Expect(io.ReadAll(rows)).To(BeEquivalentTo("rows"))
	far.Expect(streams.Close(ctx)).To(Succeed())
}
