package volume

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// moverVolume is copied through the object stores, by mover pods. Each cluster has a disk of
// its own. On a standby it is bound to the agent's PVC, and is patched with every new recovery point.
type moverVolume struct{ *Volume }

func (v moverVolume) supported(Goal) Decision {
	if reason := Unmovable(v.Claim, v.SnapshotClass); reason != "" {
		return v.block(dr.ReasonUnsupportedPVC, "%s, or a VolumeReplicationClass with a counterpart on the peer", reason)
	}
	return Decision{}
}

// Unmovable says why a mover can't read the claim, and what it needs. It is empty if one can.
func Unmovable(claim *corev1.PersistentVolumeClaim, snapshotClass string) string {
	if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) && snapshotClass == "" {
		return "no mover can mount a ReadWriteOncePod volume beside its pod: it needs a VolumeSnapshotClass for its driver"
	}
	return ""
}

func (v moverVolume) serve(Goal) Decision { return v.checkForeignReplication() }

func (v moverVolume) record() recoverypoint.Volume {
	return recoverypoint.Volume{
		Method: dr.MethodMover, Claim: v.Annotations.Claim, RunAs: v.Annotations.RunAs, Node: v.Annotations.Node,
		Origin: pvc.OriginOf(v.Annotations.Claim, v.PV), Zone: pvc.ZoneOf(v.PV), Scheduling: v.Annotations.Scheduling,
	}
}

func (v moverVolume) notReadyForPoint() conditions.Condition {
	switch {
	case !v.Mountable():
		return v.wait(dr.ReasonWaitingForPods, "no mover can mount it while it is being deleted").Condition
	case v.Unreadable() != "":
		return v.wait(dr.ReasonUnsupportedPVC, "%s", v.Unreadable()).Condition
	default:
		return conditions.Condition{}
	}
}

// Unreadable says why a mover can't read the application's volume. It is empty if one can.
func (v *Volume) Unreadable() string {
	if v.AmbiguousNode {
		return pvc.WhichNode(v.PV)
	}
	return Unmovable(v.Claim, v.SnapshotClass)
}

// drain sets the volume aside, and then records that the final point will have all of its writes.
func (v moverVolume) drain(goal Goal) Decision {
	if decision := v.setAside(goal); !decision.Settled() || v.Annotations.Unwritten == goal.Order.Epoch {
		return decision
	}
	annotations := v.Annotations
	// A rollback promotes in the epoch of its drain, and must not take the volume for one that it has restored.
	annotations.Unwritten, annotations.RestoredRoot, annotations.PatchedIn = goal.Order.Epoch, "", ""
	return annotate(annotations)
}

// setAside moves the PV from the application's PVC to the agent's. The former stays, as Volume.DeletedPVC.
func (v moverVolume) setAside(goal Goal) Decision {
	if v.Aside() {
		return v.awaitBound(goal)
	}
	if decision := first(goal, v.awaitUnused, v.awaitMover); !decision.Settled() {
		return decision
	}
	switch {
	case v.Claim == nil || v.Claim.Name != v.Name:
		return v.bindAside(goal)
	case v.terminating():
		return v.reserve(goal, v.asideKey(goal, true))
	default:
		return v.holdClaim(goal)
	}
}

// standBy parks a volume that was the application's, once its writes are in a recovery point.
func (v moverVolume) standBy(goal Goal) Decision {
	if !v.Protected() || v.Annotations.Parked {
		if decision := v.finalizeDeletedPVC(goal); !decision.Settled() || !v.Surplus {
			return decision
		}
		return v.discard()
	}
	if decision := v.setAside(goal); !decision.Settled() {
		return decision
	}
	if v.needsSalvage(goal) && !goal.Salvaged {
		decision := v.wait(dr.ReasonSalvaging, "keeping what it holds as a salvaged recovery point")
		decision.Work = WorkSalvage
		return decision
	}
	return v.park(goal)
}

// finalizeDeletedPVC lets the application's terminating PVC go, once its workloads have gone.
func (v moverVolume) finalizeDeletedPVC(goal Goal) Decision {
	switch {
	case v.DeletedPVC == nil || !hasRemovableFinalizer(v.DeletedPVC):
		return Decision{}
	case goal.Order.Step == dr.StepPromote && !v.Surplus:
		return Decision{} // It keeps the name taken until the volume is promoted.
	case goal.CopyRemains:
		return v.awaitRemoval(goal)
	default:
		return v.vacateDeletedPVC(goal)
	}
}

func (v moverVolume) needsSalvage(goal Goal) bool {
	unwritten := v.Annotations.Unwritten == goal.Order.Epoch || v.Annotations.Unwritten == goal.Order.Live.Epoch
	return !v.Annotations.Parked && !v.Surplus && !unwritten && !v.saved(goal)
}

func (v moverVolume) salvageable() bool {
	return v.Annotations.Replica == nil && !v.Surplus && v.Aside()
}

func (v moverVolume) hasOldWrites(goal Goal) bool { return !v.Annotations.Parked && !v.restored(goal) }

func (v moverVolume) obstacle(goal Goal) Decision {
	if !v.restored(goal) && !v.staysAsItIs(goal) {
		if decision := v.standBy(goal); !decision.Settled() {
			return decision
		}
	}
	return v.Unobstructed()
}

// promote gives a complete replica the application's name. Its first write fails
// if a restore has begun since the volume was observed.
func (v moverVolume) promote(goal Goal) Decision {
	switch {
	case v.restored(goal):
		return first(goal, v.awaitMover, v.bindAsApplication)
	case !v.Annotations.Parked || !v.holdsWanted():
		return v.wait(dr.ReasonRestoring, "it does not hold the recovery point yet")
	default:
		annotations := Annotations{
			Lineage: goal.Order.Lineage, Method: dr.MethodMover, Claim: v.Wanted.Claim, RunAs: v.Wanted.RunAs,
			ReclaimPolicy: v.Annotations.ReclaimPolicy, RestoredRoot: v.Wanted.Data.Root, Unwritten: goal.Order.Epoch,
			Reinstate: v.mayBePruned(goal), Node: v.Wanted.Node, Scheduling: v.Wanted.Scheduling, SavedIn: goal.savedPoint(),
		}
		if v.Wanted.Data.Patched {
			annotations.PatchedIn = v.Wanted.Data.Repository
		}
		return annotate(annotations)
	}
}

func (v moverVolume) promotedBy(goal Goal) bool { return v.Annotations.Unwritten == goal.Order.Epoch }

// restored reports whether this promotion has given the volume to the application, with the wanted content.
func (v moverVolume) restored(goal Goal) bool {
	return v.Protected() && !v.Annotations.Parked && v.Wanted != nil && v.Wanted.Data != nil &&
		v.promotedBy(goal) && v.Annotations.RestoredRoot == v.Wanted.Data.Root
}

func (v moverVolume) release(goal Goal) Decision { return first(goal, v.deleteOwnClaim, v.unprotect) }

// discard ends the protection of a volume that the newest recovery point has no use for.
// Only a replica gets its reclaim policy back: any other volume stays retained.
func (v moverVolume) discard() Decision {
	if decision := v.deleteOwnClaim(Goal{}); !decision.Settled() || !v.Protected() {
		return decision
	}
	if v.Annotations.Replica != nil {
		return do(UnprotectWithPolicy)
	}
	return do(Unprotect)
}

// deleteOwnClaim removes the PVC that the agent made for itself.
func (v moverVolume) deleteOwnClaim(Goal) Decision {
	switch {
	case v.Claim == nil || !IsAgentClaim(v.Claim):
		return Decision{}
	case !v.terminating():
		return do(DeleteClaim)
	case v.claimHasFinalizer():
		return do(FinalizeClaim)
	default:
		return Decision{}
	}
}
