package volume

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/kubevirt"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

const (
	// Finalizer is on protected PVs and PVCs, and on the group itself.
	Finalizer = "lifeboat.io/protection"
	// LineageLabel names the lineage that an object belongs to.
	LineageLabel = "lifeboat.io/lineage"

	protectionAnnotation = "lifeboat.io/protection"
	// parkedAnnotation is an annotation of its own, since a person may set it.
	parkedAnnotation = "lifeboat.io/parked"
	// waitsForAnnotation ties a waiting PVC to the application's.
	waitsForAnnotation = "lifeboat.io/waits-for"
	// volumeAnnotation ties a VolumeReplication to its PV.
	volumeAnnotation = "lifeboat.io/volume"

	ramenOwnerLabel = "ramendr.openshift.io/owner-name"

	// InUseFinalizer is how Kubernetes keeps a PVC while a pod uses it.
	InUseFinalizer = "kubernetes.io/pvc-protection"

	replicationClaimFinalizer = "replication.storage.openshift.io/pvc-protection"
	groupClaimFinalizer       = "replication.storage.openshift.io/vgr-protection"

	// groupedFormat is the version of the annotations of a volume in a mirror group. A release that knows no groups must refuse those.
	groupedFormat = 2
)

// Annotations are the agent's state for one volume. They are stored on the PV because it outlasts
// its PVC, the group and the namespace.
type Annotations struct {
	// FormatVersion is set when they are written.
	FormatVersion int `json:"formatVersion,omitempty"`

	Lineage string    `json:"-"`
	Method  dr.Method `json:"method"`
	// Claim is the application's PVC, ready to be created again.
	Claim *corev1.PersistentVolumeClaim `json:"claim"`
	// ReclaimPolicy is the PV's own. While the PV is protected, its spec says Retain.
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy"`
	// RestoredFrom is the epoch that was live when the volume was restored.
	RestoredFrom dr.Epoch `json:"restoredFrom,omitzero"`
	// PromotedAt is when a mirror was last made primary after being secondary, or when its group last changed. Earlier syncs are not of this data.
	PromotedAt time.Time `json:"restoredAt,omitzero"`
	// PeerHandle is the volume handle of the peer's copy, if the driver reports one.
	PeerHandle string  `json:"peerHandle,omitempty"`
	Resync     *Resync `json:"resync,omitempty"`
	// Group is the one in which the storage mirrors the volume, or is to. GroupMembers is a digest of
	// the volumes that it was last seen to have.
	Group        recoverypoint.MirrorGroup `json:"group,omitzero"`
	GroupMembers string                    `json:"groupMembers,omitempty"`
	// GroupAskedAt is when csi-addons was first seen to ask the storage for a change to the group that is still to be made.
	GroupAskedAt time.Time `json:"groupAskedAt,omitzero"`
	// Leaving means that the departed volume is being taken out of its group. That can't be undone, so it
	// goes on when an action begins and the hub takes back its confirmation.
	Leaving bool `json:"leaving,omitempty"`
	// Repromoted means that a demoted mirror was made primary again, only to be salvaged.
	Repromoted bool `json:"repromoted,omitempty"`
	// DroppedAt is a recovery point which showed that the primary no longer has this volume. No older point may be restored on it.
	DroppedAt dr.PointID `json:"droppedAt,omitempty"`
	// Reinstate means that a deleted PVC is put back. The step Serve turns it into
	// ReinstateUntil, since only then does the PlacementDecision name this cluster again.
	Reinstate      bool      `json:"reinstate,omitempty"`
	ReinstateUntil time.Time `json:"reinstateUntil,omitzero"`
	// RunAs is the identity of the pod that last used the volume.
	RunAs identity.RunAs `json:"runAs,omitzero"`
	// Node is where that pod ran.
	Node string `json:"node,omitempty"`
	// Scheduling says where that workload can run.
	Scheduling scheduling.Constraints `json:"scheduling,omitzero"`
	// RestoredRoot is the root of the snapshot that it held when it was last promoted.
	RestoredRoot string `json:"restoredRoot,omitempty"`
	// PatchedIn is the repository of that snapshot, if it has patches.
	PatchedIn string `json:"patchedIn,omitempty"`
	// Unwritten is the epoch of a drain or promotion during which all of the volume's
	// content was in a recovery point. For a mirror it is the live epoch under which its resync may go ahead.
	Unwritten dr.Epoch `json:"unwritten,omitzero"`
	Replica   *Replica `json:"replica,omitempty"`
	// SavedIn is the point that a rollback saved before it overwrote the volume. It counts only while that point's epoch is live.
	SavedIn dr.PointID `json:"savedIn,omitempty"`
	// Parked means that the volume is a standby's copy, with nothing left to resync or salvage.
	Parked bool `json:"-"`
}

func readAnnotations(pv *corev1.PersistentVolume) (Annotations, error) {
	annotations := Annotations{Lineage: pv.Labels[LineageLabel], Parked: pv.Annotations[parkedAnnotation] == "true"}
	if annotations.Lineage == "" {
		return Annotations{}, nil
	}
	malformed := json.Unmarshal([]byte(pv.Annotations[protectionAnnotation]), &annotations)
	if err := version.CheckFormat("the annotation "+protectionAnnotation+" of PersistentVolume "+pv.Name, annotations.FormatVersion, groupedFormat); err != nil {
		return Annotations{}, err
	}
	if malformed != nil || annotations.Claim == nil ||
		(annotations.Replica != nil && annotations.Replica.Whole && len(annotations.Replica.Known) == 0) {
		return Annotations{}, fmt.Errorf("the annotation %s of PersistentVolume %s is damaged: remove its label %s to protect it afresh",
			protectionAnnotation, pv.Name, LineageLabel)
	}
	// A person's annotation does not make a half-copied mirror whole.
	annotations.Parked = annotations.Parked && annotations.Resync == nil
	return annotations, nil
}

func writeAnnotations(pv *corev1.PersistentVolume, annotations Annotations) error {
	if annotations.FormatVersion = 0; !annotations.Group.IsZero() {
		annotations.FormatVersion = groupedFormat
	}
	encoded, err := json.Marshal(annotations)
	if err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&pv.ObjectMeta, LineageLabel, annotations.Lineage)
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, protectionAnnotation, string(encoded))
	delete(pv.Annotations, reclaimAnnotation)
	delete(pv.Annotations, parkedAnnotation)
	if annotations.Parked {
		pv.Annotations[parkedAnnotation] = "true"
	}
	return nil
}

// sameAnnotations compares them in their stored form.
func sameAnnotations(a, b Annotations) bool {
	encodedA, errA := json.Marshal(a)
	encodedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(encodedA, encodedB) && a.Lineage == b.Lineage && a.Parked == b.Parked
}

func removeProtection(pv *corev1.PersistentVolume) {
	controllerutil.RemoveFinalizer(pv, Finalizer)
	delete(pv.Labels, LineageLabel)
	delete(pv.Annotations, MirrorAnnotation)
	delete(pv.Annotations, protectionAnnotation)
	delete(pv.Annotations, parkedAnnotation)
}

// portableMeta drops what belongs to one cluster's binding, and the agent's own keys.
func portableMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	local := func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		switch domain {
		case "lifeboat.io", "volume.kubernetes.io", "replication.storage.openshift.io":
			return !strings.HasPrefix(key, "volume.kubernetes.io/provisioner-deletion-secret")
		default:
			return key == "pv.kubernetes.io/bind-completed" || key == "pv.kubernetes.io/bound-by-controller" ||
				key == "volume.beta.kubernetes.io/storage-provisioner"
		}
	}
	portable := metav1.ObjectMeta{Name: meta.Name, Namespace: meta.Namespace, Labels: maps.Clone(meta.Labels), Annotations: maps.Clone(meta.Annotations)}
	delete(portable.Labels, LineageLabel)
	delete(portable.Labels, pvc.MirrorGroupLabel)
	maps.DeleteFunc(portable.Labels, func(key, _ string) bool { return strings.HasPrefix(key, moverlabels.GroupLabelPrefix) })
	maps.DeleteFunc(portable.Annotations, local)
	return portable
}

func portableClaim(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	portable := &corev1.PersistentVolumeClaim{ObjectMeta: portableMeta(claim.ObjectMeta), Spec: *claim.Spec.DeepCopy()}
	portable.Spec.VolumeName = ""
	// Any other PVC keeps its data source, which can't be changed and which a GitOps tool will apply again.
	if kubevirt.Populated(claim) {
		kubevirt.MarkPopulated(portable)
		portable.Spec.DataSource, portable.Spec.DataSourceRef = nil, nil
	}
	return portable
}

func portablePV(pv *corev1.PersistentVolume, policy corev1.PersistentVolumeReclaimPolicy) *corev1.PersistentVolume {
	portable := &corev1.PersistentVolume{ObjectMeta: portableMeta(pv.ObjectMeta), Spec: *pv.Spec.DeepCopy()}
	portable.Spec.ClaimRef, portable.Spec.PersistentVolumeReclaimPolicy = nil, policy
	return portable
}
