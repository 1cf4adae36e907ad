package volume

import (
	"cmp"
	"slices"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// reinstateWindow is how long a deleted PVC is put back after a relocation was withdrawn. A GitOps tool
// that polls may prune the PVC late, for the PlacementDecision that the relocation cleared.
const reinstateWindow = 10 * time.Minute

func (v *Volume) checkRival(Goal) Decision {
	if v.Rival != "" {
		return v.block(dr.ReasonPVCConflict, "it belongs to %s", v.Rival)
	}
	return Decision{}
}

func (v *Volume) checkLimit(Goal) Decision {
	if v.Crowded {
		return v.block(dr.ReasonTooManyPVCs, "spec.pvcSelector matches more than %d PVCs, which is the limit: split the application", dr.MaxPVCs)
	}
	return Decision{}
}

// checkDisplaced refuses to guess which of two volumes of one name an action should take.
func (v *Volume) checkDisplaced(goal Goal) Decision {
	if !v.Displaced || goal.Order.Step == dr.StepServe {
		return Decision{}
	}
	return v.block(dr.ReasonPVCConflict, "it was deleted and made anew as the action began, and PersistentVolume %s holds its earlier "+
		"data: withdraw the action, after setting %s=true on that PV if you want to keep it", v.PV.Name, parkedAnnotation)
}

// protect sets the PV to Retain before it adds the PVC's finalizer, so that the data is safe first.
func (v *Volume) protect(goal Goal) Decision {
	if !v.Selected {
		return v.noteDeselection()
	}
	annotations, chosen := v.Annotations, v.chooseMethod(goal)
	if !v.Protected() {
		if decision := first(goal, v.checkLimit, v.checkRival, v.as(chosen).supported); !decision.Settled() {
			return decision
		}
		deferred := deferredPolicyOf(v.PV)
		annotations = Annotations{
			Lineage: goal.Order.Lineage, ReinstateUntil: deferred.After,
			ReclaimPolicy: cmp.Or(v.inheritedPolicy, deferred.Policy, corev1.PersistentVolumeReclaimRetain),
		}
	}
	retained := v.PV.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
	if !retained {
		annotations.ReclaimPolicy = v.PV.Spec.PersistentVolumeReclaimPolicy
	}
	if v.RunAs != nil && chosen != dr.MethodShared {
		annotations.RunAs, annotations.Node, annotations.Scheduling = *v.RunAs, v.Node, v.Scheduling
	}
	if chosen == dr.MethodStorage && (!v.Mirrored() || v.group != nil && !v.groupToJoin.IsZero()) {
		annotations.Group = v.groupToJoin
	}
	annotations.Leaving = false
	annotations.Method, annotations.Claim, annotations.Parked, annotations.Replica = chosen, portableClaim(v.Claim), false, nil
	noFinalizer := !slices.Contains(v.PV.Finalizers, Finalizer) && v.PV.DeletionTimestamp == nil
	if noFinalizer || !retained || !sameAnnotations(annotations, v.Annotations) {
		return annotate(annotations)
	}
	if !v.claimHasFinalizer() && !v.terminating() {
		return do(AddClaimFinalizer)
	}
	return Decision{}
}

// noteDeselection stores the labels of a PVC that was deselected so shortly before an action that it
// is still taken along. With its old labels it would be protected again on the other cluster.
func (v *Volume) noteDeselection() Decision {
	if !v.Protected() || !v.Mountable() || v.Claim.Name != v.Name {
		return Decision{}
	}
	annotations := v.Annotations
	if annotations.Claim = portableClaim(v.Claim); sameAnnotations(annotations, v.Annotations) {
		return Decision{}
	}
	return annotate(annotations)
}

// chooseMethod prefers a mirror to the mover. A mirror that has begun is never given up,
// and a protected volume gets none in the middle of an action.
func (v *Volume) chooseMethod(goal Goal) dr.Method {
	switch {
	case goal.Shared:
		return dr.MethodShared
	case v.ReplicationClass != "" && (!v.Protected() || goal.Order.Step == dr.StepServe):
		return dr.MethodStorage
	case v.Protected():
		return v.Annotations.Method
	default:
		return dr.MethodMover
	}
}

// stayPrimary keeps a protected volume bound and writable, in the steps Serve and Hold.
func (v *Volume) stayPrimary(goal Goal, m method) Decision {
	switch {
	case v.Annotations.Reinstate && goal.Order.Step == dr.StepServe:
		annotations := v.Annotations
		annotations.Reinstate, annotations.ReinstateUntil = false, goal.Now.Add(reinstateWindow)
		return annotate(annotations)
	case v.reinstating(goal) && v.Displaced:
		// Another PVC has the name, so this one can't be put back. The PV is kept for a person to look at.
		return v.park(goal)
	case v.reinstating(goal) && len(v.Users) == 0:
		return first(goal, v.awaitMover, v.bindAsApplication)
	case v.Claim == nil || (v.terminating() && v.Replication == nil && goal.Order.Step == dr.StepHold):
		return Decision{}
	case v.terminating() && len(v.Users) == 0 && goal.Order.Step == dr.StepServe && !v.labelled():
		return v.finalizeClaim(FinalizeClaim)
	case v.mirrorIs(replicationv1.Secondary):
		return v.block(dr.ReasonVolumeNotWhole, "its %s %s is secondary, and promoting it could expose stale data: "+
			"if this cluster has the newest data, set its replicationState to primary", v.replicationKind(), v.Replication.Name)
	default:
		return first(goal, v.awaitBound, m.serve, v.notePeerHandle, v.hastenMirror)
	}
}

// hastenMirror has a VolumeReplication made anew if the policy's interval has become shorter than its class's, since
// that class can't be changed. The storage goes on mirroring meanwhile, and takes the new schedule with the next promotion call.
func (v *Volume) hastenMirror(goal Goal) Decision {
	if v.slowMirror && v.group == nil && v.Mirrored() && v.ReplicationClass != "" && !v.terminating() && goal.Order.Step == dr.StepServe {
		return do(AbandonMirror)
	}
	return Decision{}
}

// keep undoes a withdrawn action: it makes the volume usable again as it is, under the application's name.
func (v *Volume) keep(goal Goal, m method) Decision {
	if !v.Protected() || v.Annotations.Parked {
		return Decision{} // The action did not stop these, and the step Serve will protect them.
	}
	if goal.Action == dr.ActionRelocate && !v.Annotations.Reinstate {
		annotations := v.Annotations
		annotations.Reinstate = true
		return annotate(annotations)
	}
	if v.mirrorIs(replicationv1.Secondary) && v.reportsSync() {
		annotations := v.Annotations
		annotations.PromotedAt = slices.MaxFunc([]time.Time{goal.Now.Truncate(time.Second), v.Replication.Status.LastSyncTime.Add(time.Second)}, time.Time.Compare)
		return annotate(annotations)
	}
	if v.Displaced {
		return Decision{}
	}
	if v.Claim != nil && IsAgentClaim(v.Claim) && v.Moving {
		return v.awaitMover(goal)
	}
	return first(goal, v.bindAsApplication, m.serve)
}

// depart ends a departed volume's protection, once the hub has confirmed that this
// cluster is still primary and no point needs the volume.
func (v *Volume) depart(goal Goal, m method) Decision {
	switch {
	case !v.Departed(goal):
		return Decision{}
	case v.confirmed(goal.Order) && goal.Unrecorded && (goal.Announced || !v.labelled() || !v.Regrouping()):
		return first(goal, v.noteLeaving, m.release)
	case v.group != nil && v.Replication != nil:
		return Decision{} // If its PVC went, the group would lose the volume, and the peer its copy.
	case v.terminating() && len(v.Users) == 0:
		return v.finalizeClaim(FinalizeClaim)
	default:
		return Decision{}
	}
}

// checkForeignReplication blocks on a VolumeReplication that Lifeboat did not make.
func (v *Volume) checkForeignReplication() Decision {
	if v.Replication != nil && v.Replication.Labels[LineageLabel] == "" {
		return v.block(dr.ReasonPVCConflict, "VolumeReplication %s is not Lifeboat's: end the protection that made it", v.Replication.Name)
	}
	return Decision{}
}
