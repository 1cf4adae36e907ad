package backup

import (
	"testing"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// FuzzCatalogEntry requires that no annotation has an imported Backup run, or refer to other data than its spec does.
func FuzzCatalogEntry(f *testing.F) {
	f.Add(`{"stored":{"namespace":"shop","id":"a"},"name":"one","namespaces":["shop"],` +
		`"run":{"phase":"PartiallyFailed","startTime":"2026-01-02T03:04:05Z","progress":{"objects":1},"warnings":["w"]}}`)
	f.Fuzz(func(t *testing.T, note string) {
		backup := &lifeboatv1.Backup{Spec: lifeboatv1.BackupSpec{Imported: &lifeboatv1.StoredBackup{Namespace: "shop", ID: "a"}}}
		backup.Annotations = map[string]string{lifeboatv1.AnnotationCatalogEntry: note}
		if status := imported(backup, time.Now()); !status.Phase.Final() || *status.Stored != *backup.Spec.Imported {
			t.Fatalf("got %+v", status)
		}
	})
}
