package volume

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Move is one write. Each is safe to repeat, and to be the last before a crash.
type Move string

// The moves.
const (
	// AnnotatePV retains the PV and writes Decision.Marks on it.
	AnnotatePV Move = "mark the PV"
	// Unmark ends the PV's protection and leaves it retained.
	Unmark Move = "unmark the PV"
	// Return ends the PV's protection and gives it its own reclaim policy back.
	Return Move = "return the PV"
	// ReturnLater does the same, but defers the policy until Decision.Marks.ReinstateUntil.
	ReturnLater Move = "return the PV later"
	// LoosenPV takes only the finalizer off.
	LoosenPV Move = "loosen the PV"
	CreatePV Move = "create the PV"
	// Reserve makes a released PV wait for the claim Decision.Claim.
	Reserve Move = "reserve the PV"

	CreateClaim Move = "create the PVC"
	// CreateWaitingClaim has a volume provisioned that is to receive recovery points.
	CreateWaitingClaim Move = "create the waiting PVC"
	GrowClaim          Move = "expand the PVC"
	TouchClaim         Move = "touch the PVC"
	GuardClaim         Move = "guard the PVC"
	// LoosenClaim takes only the agent's finalizer off.
	LoosenClaim Move = "loosen the PVC"
	DeleteClaim Move = "delete the PVC"
	// DropClaim lets a deleted PVC go once Kubernetes finds it unused.
	DropClaim Move = "let the PVC go"
	// EvictClaim lets a deleted PVC go now, since its name or its PV is needed.
	EvictClaim     Move = "evict the PVC"
	EvictTombstone Move = "evict the deleted PVC"

	PromoteMirror Move = "promote the mirror"
	DemoteMirror  Move = "demote the mirror"
	// ResyncMirror demotes, and lets the storage discard diverged writes.
	ResyncMirror Move = "resync the mirror"
	// NotePeerHandle copies the handle of the peer's copy from the VolumeReplication to the PV's marks.
	NotePeerHandle Move = "note the peer's volume handle"
	// DeleteMirror deletes the VolumeReplication. On a primary that ends mirroring.
	DeleteMirror Move = "delete the VolumeReplication"
	// AbandonMirror removes the VolumeReplication without telling the storage, so
	// that the peer keeps its copy.
	AbandonMirror Move = "abandon the VolumeReplication"
)

// Work is what a volume needs a mover for.
type Work string

// The kinds of work.
const (
	WorkRestore Work = "apply"
	WorkSalvage Work = "salvage"
)

// Decision is the next thing to do for a volume. The zero value means that the
// volume is as its goal asks.
type Decision struct {
	Move        Move
	Annotations Annotations
	Claim       types.NamespacedName
	// Work is what must run in the background meanwhile.
	Work Work

	// Condition says what the volume waits for. It is stalled if someone must step in.
	Condition conditions.Condition
	// Recheck is when to look again, should no event come.
	Recheck time.Duration
}

// Settled reports whether there is nothing to do and nothing to wait for.
func (d Decision) Settled() bool { return d.Move == "" && d.Condition.IsZero() }

func do(move Move) Decision { return Decision{Move: move} }

func mark(marks Annotations) Decision { return Decision{Move: AnnotatePV, Annotations: marks} }

func (v *Volume) wait(reason dr.Reason, format string, args ...any) Decision {
	return Decision{Condition: conditions.False(reason, "PVC %s: %s", v.Name, fmt.Sprintf(format, args...))}
}

func (v *Volume) block(reason dr.Reason, format string, args ...any) Decision {
	decision := v.wait(reason, format, args...)
	decision.Condition.Stalled = true
	return decision
}

// first returns the decision of the first stage that is not settled.
func first(goal Goal, stages ...func(Goal) Decision) Decision {
	for _, stage := range stages {
		if decision := stage(goal); !decision.Settled() {
			return decision
		}
	}
	return Decision{}
}

// Next decides what to do for the volume.
func (v *Volume) Next(goal Goal) Decision {
	switch step := goal.Order.Step; {
	case step == dr.StepRelease:
		return v.release(goal)
	case goal.Deleting:
		return v.forsake()
	case step == dr.StepSurvey:
		return v.unrivalled(goal)
	case step == dr.StepStandby && v.ByMover():
		return v.retire(goal)
	case step == dr.StepStandby:
		return v.standBy(goal)
	case step == dr.StepPromote:
		return v.restore(goal)
	case !v.Member(goal):
		return v.depart(goal)
	case step == dr.StepKeep:
		return v.keep(goal)
	case step == dr.StepDrain:
		return first(goal, v.unambiguous, v.guard, v.drain)
	default:
		return first(goal, v.unambiguous, v.guard, v.serve)
	}
}
