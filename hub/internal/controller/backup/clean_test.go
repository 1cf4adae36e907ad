package backup

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func completed(uid string) lifeboatv1.Backup {
	backup := lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "nightly", UID: types.UID(uid)}}
	backup.Status.Phase, backup.Status.Stored = lifeboatv1.PhaseCompleted, &lifeboatv1.StoredBackup{Namespace: "shop", ID: "original"}
	return backup
}

func TestWhenDeletingCleans(t *testing.T) {
	failed := func(b *lifeboatv1.Backup) { b.Status.Phase = lifeboatv1.PhaseFailed }
	for name, test := range map[string]struct {
		policy lifeboatv1.CleanPolicy
		change func(*lifeboatv1.Backup)
		want   bool
	}{
		"Retain":               {lifeboatv1.CleanRetain, failed, false},
		"no policy":            {"", failed, false},
		"Delete":               {lifeboatv1.CleanDelete, nil, true},
		"OnFailure, succeeded": {lifeboatv1.CleanOnFailure, nil, false},
		"OnFailure, failed":    {lifeboatv1.CleanOnFailure, failed, true},
		"never started":        {lifeboatv1.CleanDelete, func(b *lifeboatv1.Backup) { b.Status.Stored = nil }, false},
		"a copied status":      {lifeboatv1.CleanDelete, func(b *lifeboatv1.Backup) { b.UID = "copy" }, false},
		"imported":             {lifeboatv1.CleanDelete, func(b *lifeboatv1.Backup) { b.UID, b.Spec.Imported = "import", b.Status.Stored }, true},
	} {
		backup := completed("original")
		if backup.Spec.CleanPolicy = test.policy; test.change != nil {
			test.change(&backup)
		}
		if got := mustClean(&backup); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestDataInUseIsNotCleaned(t *testing.T) {
	f := &fleet.Fleet{Backups: []lifeboatv1.Backup{completed("original"), completed("import")}, Restores: make([]lifeboatv1.Restore, 1)}
	backup := &f.Backups[0]
	f.Restores[0].Status.Stored = backup.Status.Stored
	if !isShared(backup, f) || activeRestore(backup, f) == nil {
		t.Error("another Backup and a running Restore were overlooked")
	}
	f.Backups[1].DeletionTimestamp, f.Restores[0].Status.Phase = &metav1.Time{}, lifeboatv1.PhaseCompleted
	if isShared(backup, f) || activeRestore(backup, f) != nil {
		t.Error("a deleted Backup or an ended Restore holds the data")
	}
}

func TestACopyIsRefusedUnlessItImports(t *testing.T) {
	backup := completed("copy")
	backup.Annotations = map[string]string{lifeboatv1.AnnotationBackupID: "original"}
	if faults := copied(&backup); !strings.Contains(faults.String(), "id: original") {
		t.Errorf("got %q", faults)
	}
	if backup.Spec.Imported = backup.Status.Stored; len(copied(&backup)) > 0 {
		t.Error("the remedy is refused")
	}
}
