package velero

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

const (
	uploaderKopia  = "kopia"
	labelBackupUID = "velero.io/backup-uid"
	maxPodVolumes  = 200_000
)

// uploadStatus is the status that Velero's two kinds of upload share.
type uploadStatus struct {
	Phase   string `json:"phase"`
	Message string `json:"message"`
	// SnapshotID names a kopia manifest. Some releases leave it out for a volume without files, and say so in Message.
	SnapshotID string `json:"snapshotID"`
	Progress   struct {
		TotalBytes int64 `json:"totalBytes"`
	} `json:"progress"`
}

// podVolumeBackup is the file system backup of one of a pod's volumes.
type podVolumeBackup struct {
	Metadata struct {
		Annotations struct {
			Claim string `json:"velero.io/pvc-name"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Pod    corev1.ObjectReference `json:"pod"`
		Volume string                 `json:"volume"`
		// UploaderType is empty in the releases that had only restic.
		UploaderType string `json:"uploaderType"`
	} `json:"spec"`
	Status uploadStatus `json:"status"`
}

type podVolumeBackups []podVolumeBackup

// UnmarshalJSON first counts the entries, which takes no memory.
func (p *podVolumeBackups) UnmarshalJSON(text []byte) error {
	var entries []struct{}
	if err := json.Unmarshal(text, &entries); err != nil {
		return err
	}
	if len(entries) > maxPodVolumes {
		return fmt.Errorf("it has more than %d volumes", maxPodVolumes)
	}
	return json.Unmarshal(text, (*[]podVolumeBackup)(p))
}

// claim is empty for a volume that has no PVC of its own name.
func (p podVolumeBackup) claim() string { return p.Metadata.Annotations.Claim }

func (p podVolumeBackup) hasData() bool {
	return p.Status.SnapshotID != "" && p.Status.Progress.TotalBytes > 0
}

// dataUpload is the upload of a PVC's CSI snapshot.
type dataUpload struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Namespace string `json:"sourceNamespace"`
		Claim     string `json:"sourcePVC"`
		DataMover string `json:"datamover"`
	} `json:"spec"`
	Status uploadStatus `json:"status"`
}

func (u dataUpload) uploader() string {
	if u.Spec.DataMover == "" || u.Spec.DataMover == "velero" {
		return uploaderKopia
	}
	return u.Spec.DataMover
}

// upload is one try at saving a PVC. With neither field set, the volume was empty.
type upload struct {
	// manifest names its kopia snapshot, and missing says why there is none to restore.
	manifest, missing string
}

// uploadOf takes the name of the program that has made the upload.
func uploadOf(status uploadStatus, uploader string) upload {
	switch {
	case status.Phase != completed:
		return upload{missing: "Velero's upload did not complete: " + broker.Printable(cmp.Or(status.Message, status.Phase, "it never began"))}
	case uploader != uploaderKopia:
		return upload{missing: fmt.Sprintf("Velero saved it with %.64q, and Lifeboat reads only kopia's repositories, so only Velero can restore it", uploader)}
	case status.SnapshotID == "" && !strings.Contains(status.Message, "empty"):
		return upload{missing: "Velero's upload names no snapshot"}
	}
	return upload{manifest: status.SnapshotID}
}

// plannedVolume is a PVC that had a volume. It has a manifest, or else Missing is set.
type plannedVolume struct {
	backuprecord.Volume
	manifest string
	block    bool
}

// volumePlan says what becomes of each volume of a backup. A PVC that it does not list comes back blank.
type volumePlan struct {
	// volumes are by namespace.
	volumes map[string][]plannedVolume
	faults  map[archive.Ref][]string
}

func claimRef(namespace, name string) archive.Ref {
	return archive.Ref{Kind: rewrite.Claim.Kind, Namespace: namespace, Name: name}
}

func planVolumes(s *summary, x *index) volumePlan {
	plan := volumePlan{volumes: map[string][]plannedVolume{}, faults: map[archive.Ref][]string{}}
	uploads := plan.matchUploads(s, x)
	for _, ref := range slices.SortedFunc(maps.Keys(x.claims), func(a, b archive.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		claim := x.claims[ref]
		saved, tried := uploads[ref]
		switch {
		case tried, claim.Spec.VolumeName == "":
		case claim.Annotations[annotationSnapshot] != "" || claim.Labels[annotationSnapshot] != "":
			saved.missing = "Velero took a CSI snapshot and did not move its data to the bucket, so only Velero can restore it"
		case s.Status.NativeSnapshots > 0:
			saved.missing = "Velero has at most a snapshot of it at the storage provider, so only Velero can restore it"
		case lifeboatv1.Excluded(claim) || coverage.OptedOut(coverage.Objects{Pods: x.pods[ref.Namespace]}.Workloads(), claim):
			plan.faults[ref] = append(plan.faults[ref], fmt.Sprintf("PVC %s/%s comes back blank, since its data was left out of Velero's backup on purpose: "+
				"if the application needs that data, stop it and restore another backup", ref.Namespace, ref.Name))
		default:
			saved.missing = "Velero saved the PVC and not its files"
		}
		if saved != (upload{}) {
			plan.volumes[ref.Namespace] = append(plan.volumes[ref.Namespace], plannedVolume{x.describe(claim, saved.missing), saved.manifest, pvc.Block(claim)})
		}
	}
	return plan
}

// matchUploads returns the best upload of each PVC, and notes a fault for each other volume that Velero has saved.
func (plan volumePlan) matchUploads(s *summary, x *index) map[archive.Ref]upload {
	uploads := map[archive.Ref]upload{}
	keep := func(claim archive.Ref, next upload) {
		// Velero tries again through each further pod that mounts the PVC.
		if best, tried := uploads[claim]; !tried || (best.manifest == "" && next != upload{}) {
			uploads[claim] = next
		}
	}
	lose := func(namespace, pod, volume string) {
		ref := archive.Ref{Kind: rewrite.Pod.Kind, Namespace: namespace, Name: pod}
		plan.faults[ref] = append(plan.faults[ref], fmt.Sprintf("the files in volume %.253s of pod %s/%s were not restored, since the backup has no lasting PVC "+
			"for it, as with an emptyDir: if the application needs them, restore it with Velero", broker.Printable(volume), namespace, pod))
	}
	for _, p := range s.podVolumes {
		if claim := claimRef(p.Spec.Pod.Namespace, p.claim()); x.claims[claim] != nil {
			keep(claim, uploadOf(p.Status, cmp.Or(p.Spec.UploaderType, "restic")))
		} else if p.hasData() {
			lose(p.Spec.Pod.Namespace, p.Spec.Pod.Name, p.Spec.Volume)
		}
	}
	for _, u := range x.uploads {
		switch claim := claimRef(u.Spec.Namespace, u.Spec.Claim); {
		case u.Labels[labelBackupUID] != string(s.UID): // A backup of Velero's own namespace holds those of earlier backups too.
		case x.ephemeral[claim] != "":
			lose(claim.Namespace, x.ephemeral[claim], claim.Name)
		default:
			keep(claim, uploadOf(u.Status, u.uploader()))
		}
	}
	return uploads
}

// describe works out from the backup's pods and PVs what a backup of Lifeboat's would have noted on the cluster.
func (x *index) describe(claim *corev1.PersistentVolumeClaim, missing string) backuprecord.Volume {
	use := volume.UseOf(claim, x.pods[claim.Namespace], x.namespaces[claim.Namespace])
	described := backuprecord.Volume{
		Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID, Missing: missing,
		Node: use.Node, RunAs: ptr.Deref(use.RunAs, identity.RunAs{}), Scheduling: use.Scheduling,
	}
	if pv := x.volumes[claim.Spec.VolumeName]; pv != nil {
		described.Origin, described.Zone = pvc.OriginOf(claim, pv), pvc.ZoneOf(pv)
	}
	return described
}
