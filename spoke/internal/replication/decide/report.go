package decide

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// maxPoints is the API's limit for status.recoveryPoints. Only many rollbacks make a history that long.
const maxPoints = 400

// Report is what the hub is told. A condition that is zero means that nothing is wrong.
type Report struct {
	// Pending says why the order is not carried out yet.
	Pending conditions.Condition
	// Unreplicated is about the volumes' data, Unrecorded about the point's record in each store,
	// and Unstarted about the application's objects on the primary.
	Unreplicated, Unrecorded, Unstarted conditions.Condition
	// NextPolicy is True once the next policy could take over. It is zero if there is none.
	NextPolicy conditions.Condition

	// Point is the base point of a promotion or a withdrawal, the final point of a relocation, or one that a blocked promotion offers.
	Point dr.PointID
	// OffSite is the newest point that is whole in a store away from this site, if a failover would take it.
	OffSite *dr.Point
	// Held is a point that a standby's volumes have whole, and Warning what they lack of it, or what a primary's points leave out.
	Held    *dr.Point
	Warning string
	Catalog []dr.Point
	Survey  dr.Survey
	// Followed is the newest point that a standby has found.
	Followed *recoverypoint.Record

	Members, Departed []*volume.Volume
	// Resyncing means that a standby's resyncs have all begun.
	Resyncing bool
	// CopyKept means that the old copy is stopped and saved, and is left for the user to delete.
	CopyKept   bool
	Superseded *dr.Promotion
	Transfer   *dr.Transfer

	RollbackCheck *dr.RollbackCheck
}

// Status puts a report into the group's status.
func (o Observed) Status(r Report) dr.VolumeReplicationGroupStatus {
	group, order, before := o.Group, o.order(), o.Group.Status.DeepCopy()
	r.Superseded = cmp.Or(r.Superseded, o.storedNewerEpoch())
	serving := order.Step == dr.StepServe || order.Step == dr.StepHold
	status := dr.VolumeReplicationGroupStatus{
		ObservedGeneration: group.Generation,
		State:              r.state(group, serving),
		Outcome:            r.outcome(order),
		Survey:             r.Survey,
		Transfer:           r.Transfer,
		Mirroring:          &dr.Mirroring{Classes: o.MirrorClasses, NextClasses: o.Next.MirrorClasses, Resyncing: r.Resyncing},
		Superseded:         r.Superseded,
		OwedHooks:          before.OwedHooks,
		OwedScaleUp:        before.OwedScaleUp,
		FollowsRecipe:      group.Spec.KubeObjectProtection.Recipe() != nil,
		PointFormat:        recoverypoint.Format,
		KnowsGroups:        true,
		KnowsRollback:      true,
		RollbackCheck:      r.RollbackCheck,
		RecoveryPoints:     o.knownPoints(),
		Conditions:         before.Conditions,
	}
	if order.Step != dr.StepStandby && order.Step != dr.StepPromote {
		status.LastGroupSync = cmp.Or(r.OffSite, before.LastGroupSync)
	}
	if order.Step != dr.StepStandby && order.Step != dr.StepRelease {
		status.ProtectedPVCs = protectedPVCs(r.Members)
	}
	if order.Step == dr.StepStandby {
		status.HeldPoint, status.RecoveryPoints = cmp.Or(r.Held, before.HeldPoint), r.Catalog
		if status.PointPVCs = before.PointPVCs; r.Followed != nil {
			status.PointPVCs = pvcsOf(r.Followed)
		}
		// A mirror's every sync would cost the standby a write, and the hub needs this only when the primary can't tell it.
		if order.PrimarySilent && r.Followed != nil && !r.Followed.HasPast() {
			status.MirroredPoint = new(r.Followed.Point)
		}
	}
	status.RecoveryPoints = status.RecoveryPoints[:min(len(status.RecoveryPoints), maxPoints)]
	if order.Step == dr.StepPromote && !r.Pending.IsZero() {
		status.HeldPoint = before.HeldPoint // An agent that restarts must not overwrite it with an older one.
	}
	if serving {
		status.Workloads = before.Workloads
	}
	if order.Step == dr.StepServe {
		for _, v := range r.Departed {
			status.Departures = append(status.Departures, v.PV.UID)
		}
	}

	ready := conditions.True(dr.ReasonReady, "")
	replicated, started, recorded := cmp.Or(r.Unreplicated, r.Pending), r.Unstarted, cmp.Or(r.Unrecorded, r.Pending)
	if !serving {
		idle := conditions.False(dr.ReasonNotServing, "only the live primary replicates")
		if replicated, started, recorded = idle, cmp.Or(r.Pending, r.Unstarted), idle; order.Step == dr.StepStandby {
			replicated = cmp.Or(r.Pending, r.Unreplicated)
		}
	}
	cmp.Or(r.Pending, ready).Set(&status.Conditions, dr.ConditionDataReady, group.Generation)
	cmp.Or(replicated, conditions.True(dr.ReasonReady, "%s", r.Warning)).Set(&status.Conditions, dr.ConditionDataProtected, group.Generation)
	cmp.Or(started, ready).Set(&status.Conditions, dr.ConditionClusterDataReady, group.Generation)
	cmp.Or(recorded, ready).Set(&status.Conditions, dr.ConditionClusterDataProtected, group.Generation)
	if group.Spec.Next == nil {
		meta.RemoveStatusCondition(&status.Conditions, dr.ConditionNextPolicyReady)
	} else {
		cmp.Or(r.NextPolicy, r.Pending, ready).Set(&status.Conditions, dr.ConditionNextPolicyReady, group.Generation)
	}
	return status
}

func (r Report) state(group *dr.VolumeReplicationGroup, serving bool) dr.State {
	switch {
	case serving && r.Superseded == nil:
		return dr.PrimaryState
	case !r.Pending.IsZero():
		return dr.UnknownState
	case group.Spec.ReplicationState == dr.Primary:
		return dr.PrimaryState
	default:
		return dr.SecondaryState
	}
}

func (r Report) outcome(order dr.Order) dr.Outcome {
	outcome := dr.Outcome{Epoch: order.Epoch, Step: order.Step, Result: dr.Done, Point: r.Point}
	if !r.Pending.IsZero() {
		outcome.Result, outcome.Reason, outcome.Message = dr.Working, dr.Reason(r.Pending.Reason), r.Pending.Message
		if r.Pending.Stalled {
			outcome.Result = dr.Blocked
		}
	}
	if r.CopyKept && outcome.Result != dr.Blocked {
		outcome.Result, outcome.Reason, outcome.Message = dr.Working, dr.ReasonWaitingForCleanUp, string(AwaitCleanUp)
	}
	return outcome
}

func protectedPVCs(members []*volume.Volume) (pvcs []dr.ProtectedPVC) {
	for _, v := range members[:min(len(members), dr.MaxPVCs)] {
		pvc := dr.ProtectedPVC{Name: v.Name, Namespace: v.Namespace, StorageClassName: v.PV.Spec.StorageClassName, Method: v.Annotations.Method}
		pvc.Grouped = !v.Annotations.Group.IsZero()
		if sync := v.LastSync(); sync != nil {
			pvc.LastSyncTime = &sync.Time
		}
		pvcs = append(pvcs, pvc)
	}
	return pvcs
}

func pvcsOf(point *recoverypoint.Record) (names []string) {
	for _, v := range point.Volumes {
		names = append(names, v.Claim.Namespace+"/"+v.Claim.Name)
	}
	slices.Sort(names)
	return names
}
