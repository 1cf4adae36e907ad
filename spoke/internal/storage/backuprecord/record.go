// Package backuprecord writes and finds the records of backups. An intent is written before any data, so that a failed backup can
// be cleaned up. The record is written after all the data, so a backup exists exactly if its record does.
package backuprecord

import (
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/envelope"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

var (
	recordFormat = envelope.Format[Record]{Magic: "LBBR", Version: 1, Valid: (*Record).valid}
	intentFormat = envelope.Format[intent]{Magic: "LBBI", Version: 1}
)

// Record is all that is needed to restore one backup. It has either Objects or a Dump.
type Record struct {
	lifeboatv1.CatalogEntry
	// Objects is a stream in the repository of the backup's own namespace.
	Objects *snapshot.Snapshot `json:"objects,omitempty"`
	// Volumes are the PVCs that had a volume. Those that had none are only objects.
	Volumes []Volume `json:"volumes,omitempty"`
	Dump    *Dump    `json:"dump,omitempty"`
}

// Volume is the data of one PVC, in the repository of that PVC's namespace.
type Volume struct {
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	UID       types.UID      `json:"uid"`
	RunAs     identity.RunAs `json:"runAs,omitzero"`
	// Node is where it was mounted. Volumes that shared a node are restored to one.
	Node string `json:"node,omitempty"`
	// Origin describes the static PV that held the data, if it was one.
	Origin pvc.Origin `json:"origin,omitzero"`
	// Zone is the one that the volume was confined to, if any.
	Zone string `json:"zone,omitempty"`
	// Scheduling says where its workload can run.
	Scheduling scheduling.Constraints `json:"scheduling,omitzero"`
	// Data is nil if it could not be backed up, and Missing then says why.
	Data    *snapshot.Snapshot `json:"data,omitempty"`
	Missing string             `json:"missing,omitempty"`
}

// Dump is a database's dump, a stream in the repository of the backup's own namespace.
type Dump struct {
	// Namespace is where the database ran.
	Namespace string              `json:"namespace"`
	Database  lifeboatv1.Database `json:"database"`
	Data      snapshot.Snapshot   `json:"data"`
}

// intent names the namespaces whose repositories a backup may have written.
type intent struct {
	Namespaces []string `json:"namespaces"`
}

func (r *Record) valid() bool {
	for _, volume := range r.Volumes {
		if volume.Namespace == "" || volume.Name == "" || (volume.Data == nil) == (volume.Missing == "") {
			return false
		}
	}
	if r.Dump != nil && (r.Dump.Namespace == "" || len(r.Dump.Database.LoadCommand) == 0) {
		return false
	}
	return (r.Objects == nil) != (r.Dump == nil) &&
		(r.Run.Phase == lifeboatv1.PhaseCompleted || r.Run.Phase == lifeboatv1.PhasePartiallyFailed)
}
