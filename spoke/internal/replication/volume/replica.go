package volume

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// maxKnown bounds how many interrupted applies are tracked before content is compared instead.
const maxKnown = 4

// Replica is what a standby's volume holds. Once a PV has one, it may be overwritten.
type Replica struct {
	// Known is the snapshot that the volume held, then those whose apply has begun
	// since. If it is empty, only the content can tell.
	Known []snapshot.Snapshot `json:"known,omitempty"`
	// Whole means that the volume holds Known[0], flushed, and no apply has begun since.
	Whole bool `json:"whole,omitempty"`
	// Writer is the user whose mover wrote it, where the owners depend on that.
	Writer string `json:"writer,omitempty"`
	// Warning says what the last apply could not set.
	Warning string `json:"warning,omitempty"`
}

func sameTree(a, b snapshot.Snapshot) bool { return a.Repository == b.Repository && a.Root == b.Root }

// begin returns the notes that must be stored before target is applied, or nil if they are.
func (r *Replica) begin(target snapshot.Snapshot) *Replica {
	if r == nil {
		return &Replica{}
	}
	switch noted := slices.ContainsFunc(r.Known, func(s snapshot.Snapshot) bool { return sameTree(s, target) }); {
	case !r.Whole && (noted || len(r.Known) == 0):
		return nil
	case len(r.Known) >= maxKnown:
		return &Replica{}
	default:
		return &Replica{Warning: r.Warning, Writer: r.Writer, Known: append(slices.Clone(r.Known), target)}
	}
}

// Restore makes a waiting volume hold what Wanted has. Call it only once no volume
// of the group has writes left to salvage.
func (v *Volume) Restore(goal Goal) Decision {
	switch {
	case !v.ByMover() || v.restored(goal):
		return Decision{}
	case v.Wanted == nil && goal.Order.Step == dr.StepPromote:
		return Decision{}
	case v.Wanted == nil || (v.outgrown() && !v.Expandable && !v.holdsWanted()) || v.misfit(goal):
		return v.discard()
	default:
		return first(goal, v.waitingClaim, v.adopt, v.grow, v.apply)
	}
}

func (v *Volume) waitingClaim(goal Goal) Decision {
	switch {
	case v.Protected() && (v.Claim == nil || v.terminating()):
		return first(goal, v.idle, v.bindAside)
	case v.Protected() && v.Claim.Namespace != v.Namespace && v.DeletedPVC == nil && goal.Order.Step == dr.StepStandby:
		// The quota has room again. A waiting volume takes it, so that it is there for a failover.
		return first(goal, v.idle, v.bindAside)
	case v.Protected():
		return v.bound(goal)
	case v.terminating():
		return v.wait(dr.ReasonRestoring, "its waiting PVC %s is being deleted", v.Claim.Name)
	default:
		return v.provision()
	}
}

// adopt marks a new waiting volume. One that binds on first use has no PV until a mover has run.
func (v *Volume) adopt(goal Goal) Decision {
	if v.PV == nil || v.Protected() || v.unchecked() {
		return Decision{}
	}
	return mark(Annotations{
		Lineage: goal.Order.Lineage, Method: dr.MethodMover, Claim: v.Wanted.Claim, Parked: true, Replica: &Replica{},
		ReclaimPolicy: v.PV.Spec.PersistentVolumeReclaimPolicy, Scheduling: v.Wanted.Scheduling,
	})
}

func (v *Volume) outgrown() bool {
	return v.PV != nil && v.PV.Spec.Capacity.Storage().Cmp(*v.Wanted.Claim.Spec.Resources.Requests.Storage()) < 0
}

func (v *Volume) grow(Goal) Decision {
	if v.outgrown() && v.Expandable && v.Claim.Spec.Resources.Requests.Storage().Cmp(*v.Wanted.Claim.Spec.Resources.Requests.Storage()) < 0 {
		return do(GrowClaim)
	}
	return Decision{}
}

func (v *Volume) holdsWanted() bool {
	replica := v.Annotations.Replica
	return replica != nil && replica.Whole && sameTree(replica.Known[0], *v.Wanted.Data) && !v.needsRoot(replica)
}

// Empty reports whether a wanted volume has no point to build on.
func (v *Volume) Empty() bool {
	return v.Wanted != nil && (v.Annotations.Replica == nil || len(v.Annotations.Replica.Known) == 0)
}

// apply notes on the PV that it is no longer whole before a mover may write to it.
func (v *Volume) apply(Goal) Decision {
	if v.holdsWanted() {
		return Decision{}
	}
	marks, target := v.Annotations, *v.Wanted.Data
	if v.Protected() {
		if marks.Replica = v.Annotations.Replica.begin(target); v.needsRoot(v.Annotations.Replica) {
			marks.Replica = &Replica{}
		}
		if marks.Replica != nil {
			return mark(marks)
		}
	}
	switch {
	case v.Restored == nil || !sameTree(v.Restored.Known[0], target) || v.needsRoot(v.Restored):
		decision := v.wait(dr.ReasonRestoring, "applying the recovery point")
		decision.Work = WorkRestore
		return decision
	case !v.Protected():
		return v.wait(dr.ReasonRestoring, "waiting for its PersistentVolume")
	default:
		marks.Replica = v.Restored
		return mark(marks)
	}
}

// discard ends the protection of a volume that the newest point has no use for.
// Only a replica goes by its reclaim policy: any other stays retained.
func (v *Volume) discard() Decision {
	if decision := v.unclaim(); !decision.Settled() || !v.Protected() {
		return decision
	}
	if v.Annotations.Replica != nil {
		return do(Return)
	}
	return do(Unmark)
}

// unclaim takes the agent's own PVC away.
func (v *Volume) unclaim() Decision {
	switch {
	case v.Claim == nil || !ours(v.Claim):
		return Decision{}
	case !v.terminating():
		return do(DeleteClaim)
	case v.claimGuarded():
		return do(DropClaim)
	default:
		return Decision{}
	}
}

// restored reports whether a promotion has handed the volume over with the wanted content.
func (v *Volume) restored(goal Goal) bool {
	return v.Protected() && !v.Annotations.Parked && v.Wanted != nil && v.Wanted.Data != nil &&
		v.Annotations.Unwritten == goal.Order.Epoch && v.Annotations.RestoredRoot == v.Wanted.Data.Root
}

// handOver gives a whole replica the application's name. Its first write fails
// if an apply has begun since the volume was observed.
func (v *Volume) handOver(goal Goal) Decision {
	switch {
	case v.restored(goal):
		return first(goal, v.idle, v.bindAsApplication)
	case !v.Annotations.Parked || !v.holdsWanted():
		return v.wait(dr.ReasonRestoring, "it does not hold the recovery point yet")
	default:
		return mark(Annotations{
			Lineage: goal.Order.Lineage, Method: dr.MethodMover, Claim: v.Wanted.Claim, RunAs: v.Wanted.RunAs,
			ReclaimPolicy: v.Annotations.ReclaimPolicy, RestoredRoot: v.Wanted.Data.Root, Unwritten: goal.Order.Epoch,
			Reinstate: v.mayBePruned(goal), Node: v.Wanted.Node, Scheduling: v.Wanted.Scheduling,
		})
	}
}
