package volume

import (
	"slices"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// NotReplicating says so if the storage reports that the peer's copy of a mirror is broken. Its last sync time stays as it was then.
// A driver that can't tell reports Unknown, and a dead mirror shows only once its sync is overdue.
func (v *Volume) NotReplicating() conditions.Condition {
	if !v.Mirrored() || stateOf(v.Replication) != mirrorPromoted {
		return conditions.Condition{}
	}
	replicating := meta.FindStatusCondition(v.Replication.Status.Conditions, replicationv1.ConditionReplicating)
	if replicating == nil || replicating.Status != metav1.ConditionFalse || replicating.ObservedGeneration != v.Replication.Generation {
		return conditions.Condition{}
	}
	return v.block(dr.ReasonStorageFailed, "the storage does not mirror it to the peer (%s): check the peer's storage, and see VolumeReplication %s",
		replicating.Message, v.Replication.Name).Condition
}

// Promotable says what would stop the promotion of a wanted mirrored or shared volume, which a standby has no objects for at rest.
func (v *Volume) Promotable(goal Goal) conditions.Condition {
	if v.Wanted == nil || v.Wanted.Method == dr.MethodMover {
		return conditions.Condition{}
	}
	if v.pvNameTaken() {
		return conditions.Condition{} // The standby is about to discard the mover's volume of that name.
	}
	if class := v.Wanted.PV.Spec.StorageClassName; class != "" && v.storageClass == nil && v.Wanted.PV.Annotations[provisionedByAnnotation] != "" {
		return v.block(dr.ReasonTargetNotReady, "this cluster has no StorageClass %q, which gives the volume its secrets here: create it", class).Condition
	}
	return storageVolume{v}.checkWanted(goal, v.as(goal.storageMethod())).Condition
}

// ClaimInNamespace reports whether the named PVC has a waiting PVC in its own namespace, which holds its room in the quota.
func (s Set) ClaimInNamespace(namespace, name string) bool {
	return slices.ContainsFunc(s.Volumes, func(v *Volume) bool {
		return v.Namespace == namespace && v.Name == name && v.Claim != nil && v.Claim.Namespace == namespace
	})
}
