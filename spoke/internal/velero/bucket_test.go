package velero

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/formats"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3server"
	fixture "github.com/lifeboat-dr/lifeboat/e2e/harness/velero"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore/s3"
)

// scene is a copy of the bucket that Velero wrote.
type scene struct {
	*WithT
	fixture.Bucket
	t     *testing.T
	store objectstore.Store
}

func newScene(t *testing.T, password string) scene {
	t.Parallel()
	server := s3server.ForTest(t, s3server.Options{})
	s := scene{WithT: NewWithT(t), Bucket: fixture.Upload(t, server, "velero"), t: t}
	var err error
	s.store, err = s3.New("velero", lifeboatv1.Location{Format: lifeboatv1.FormatVelero, Bucket: s.Name, Prefix: fixture.Prefix, Endpoint: server.Endpoint()},
		credentials.Secrets{AccessKeyID: server.AccessKey, SecretAccessKey: server.SecretKey, Key: []byte("unused"), VeleroPassword: password})
	s.Expect(err).NotTo(HaveOccurred())
	return s
}

func keyOf(backup, file string) string { return fixture.Prefix + "/backups/" + backup + "/" + file }

// catalog reads every page.
func (s scene) catalog() (entries map[string]lifeboatv1.CatalogEntry, warnings chan string) {
	entries, warnings = map[string]lifeboatv1.CatalogEntry{}, make(chan string, 10)
	for after, more := (*lifeboatv1.StoredBackup)(nil), true; more; more = after != nil {
		page, err := Catalog(s.t.Context(), s.store, after, func(text string) { warnings <- text })
		s.Expect(err).NotTo(HaveOccurred())
		for _, entry := range page.Entries {
			s.Expect(entries).NotTo(HaveKey(entry.Name))
			entries[entry.Name] = entry
		}
		after = page.Next
	}
	return entries, warnings
}

func (s scene) volume(stored lifeboatv1.StoredBackup) backuprecord.Volume {
	backup, err := Open(s.t.Context(), s.store, stored)
	s.Expect(err).NotTo(HaveOccurred())
	record, err := backup.Record(s.t.Context(), func(string) bool { return true })
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(record.Volumes).To(HaveExactElements(HaveField("Name", "data-catalog-0"), HaveField("Name", "uploads")))
	return record.Volumes[0]
}

func TestEachUploadHasTheFilesOfItsTime(t *testing.T) {
	s := newScene(t, lifeboatv1.DefaultVeleroPassword)
	entries, _ := s.catalog()
	for backup, asIn := range map[string]string{"library-1": "library-1", "library-2": "library-2", "library-moved": "library-2", "library-partial": "library-2"} {
		saved, dir := s.volume(entries[backup].Stored), t.TempDir()
		s.Expect(saved.Missing).To(BeEmpty())
		s.Expect(saved.Data.Size).To(BeNumerically(">", 70000))
		s.Expect(saved.Data.Owner.UID).To(BeEquivalentTo(1000))
		from, err := backuprecord.Location{Store: s.store}.Readable(t.Context(), saved.Namespace, saved.Data.Repository)
		s.Expect(err).NotTo(HaveOccurred())
		restored, err := filesync.Restore(t.Context(), from, dir, *saved.Data, filesync.RestoreOptions{})
		s.Expect(err).NotTo(HaveOccurred())
		s.Expect(from.Close(t.Context())).To(Succeed())
		want := fixture.Files(t, asIn)
		if len(restored.Warnings) > 0 {
			// A file that has not got its owner does not get its setuid bit.
			want = strings.Replace(want, "mode 104755", "mode 100755", 1)
		}
		s.Expect(formats.Describe(dir)).To(Equal(want), backup)
	}
}

func TestAWrongPasswordIsNamedForEachVolume(t *testing.T) {
	s := newScene(t, "other")
	entries, _ := s.catalog()
	s.Expect(s.volume(entries["library-1"].Stored)).To(And(HaveField("Data", BeNil()), HaveField("Missing", ContainSubstring("velero-repo-credentials"))))
}

func TestTheStoreRefusesEveryChange(t *testing.T) {
	s := newScene(t, lifeboatv1.DefaultVeleroPassword)
	ctx, before, key := t.Context(), s.Digests(), "kopia/library/kopia.repository"
	_, lockErr := s.store.Lock(ctx, time.Now().Add(time.Hour), key)
	_, signErr := s.store.Presign(ctx, objectstore.Request{Method: http.MethodDelete, Key: key}, time.Minute)
	s.Expect([]error{
		s.store.Put(ctx, "new", nil), s.store.Replace(ctx, key, nil, time.Time{}), s.store.Delete(ctx, key), s.store.Create(ctx),
		s.store.Relay(ctx, key, objectstore.MD5Of(nil), http.NoBody, 0), lockErr, signErr,
	}).To(HaveEach(MatchError(objectstore.ErrReadOnly)))
	s.Expect(s.store.Probe(ctx, "east")).To(Succeed())
	s.Expect(s.Digests()).To(Equal(before))
}

func TestTheCatalogHasEachFinishedBackupOnce(t *testing.T) {
	s := newScene(t, lifeboatv1.DefaultVeleroPassword)
	add := func(name, status string) {
		s.Put(keyOf(name, objectstore.VeleroMetadata), []byte(`{"metadata":{"uid":"1"},"status":`+status+`}`))
	}
	for i := range pageEntries {
		add(fmt.Sprint("daily.", i), `{"phase":"Failed","failureReason":"it\nbroke"}`)
	}
	add("running", `{"phase":"WaitingForPluginOperations"}`)
	add("later", `{"phase":"Completed","version":2}`)
	add("broken", `{`)
	s.Put(keyOf("only-a-log", "only-a-log-logs.gz"), nil)

	entries, warnings := s.catalog()

	s.Expect(entries).To(HaveLen(pageEntries + 6))
	s.Expect(warnings).To(HaveLen(3))
	s.Expect(entries["daily.7"].Run).To(And(HaveField("Phase", lifeboatv1.PhaseFailed), HaveField("Message", ContainSubstring("it broke"))))
	s.Expect(entries["library-moved"].Run).To(And(HaveField("Phase", lifeboatv1.PhaseCompleted), HaveField("CompletionTime.Time", BeTemporally("==", time.Date(2027, 1, 2, 14, 0, 21, 0, time.UTC)))))
	s.Expect(entries["library-partial"].Run.Message).To(ContainSubstring("(pod volume backup failed"))
	s.Expect(entries["library-snapshots"].Run).To(And(HaveField("Phase", lifeboatv1.PhasePartiallyFailed), HaveField("Message", ContainSubstring("2 of its volumes are snapshots"))))
	s.Expect(entries["kiosk-1"].Run.Warnings).To(ConsistOf(ContainSubstring("emptyDir")))
}

func TestABackupThatHasChangedIsNotOpened(t *testing.T) {
	s := newScene(t, lifeboatv1.DefaultVeleroPassword)
	entries, _ := s.catalog()
	whole := fixture.Object(t, keyOf("library-1", "library-1.tar.gz"))
	pack := func(text string) []byte {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		s.Expect(packer.Write([]byte(text))).Error().NotTo(HaveOccurred())
		s.Expect(packer.Close()).To(Succeed())
		return packed.Bytes()
	}
	for _, c := range []struct {
		backup, file string
		content      []byte
		cause        string
	}{
		{"library-1", "library-1.tar.gz", whole[:len(whole)-4], "damaged"},
		{"library-1", "library-1.tar.gz", nil, "damaged"},
		{"library-2", "library-2-podvolumebackups.json.gz", pack(strings.Repeat(" ", maxListBytes+1)), "more than 64 MiB"},
		{"library-2", "library-2-podvolumebackups.json.gz", pack("[" + strings.Repeat("{},", maxPodVolumes) + "{}]"), "more than 200000 volumes"},
		{"library-moved", "library-moved-resource-list.json.gz", pack(`{"v1/Pod":[` + strings.Repeat(`"",`, maxListValues+1) + `""]}`), "more than 4000000 values"},
		{"kiosk-1", objectstore.VeleroMetadata, []byte(`{"metadata":{"uid":"a new one"},"status":{"phase":"Completed"}}`), "does not have this backup"},
	} {
		s.Put(keyOf(c.backup, c.file), c.content)
		s.Expect(Open(t.Context(), s.store, entries[c.backup].Stored)).Error().To(MatchError(ContainSubstring(c.cause)))
	}
}
