package decide

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Observed is all that one reconcile knows of a group.
type Observed struct {
	// Since is when this process first saw the order.
	Now, Since time.Time
	Group      *dr.VolumeReplicationGroup
	Memory     Memory

	Namespaces    workload.Namespaces
	Volumes       volume.Set
	MirrorClasses []dr.MirrorClass
	// Next is zero unless the application changes its policy.
	Next NextPolicy
	// Running is what has yet to stop of the application. It is read only if Stopping asks for a stop.
	Running workload.Running
	// StopSucceeded is true once one has under this order.
	StopSucceeded bool
	// OtherPolicies refuse the pods of other lineages' stopped copies in the same namespaces.
	OtherPolicies []workload.Policy
	// Overflow is the namespace for a volume's second PVC, once a quota has refused something.
	Overflow string

	// NewerEpoch is the latest promotion that a store has shown, if one is above the order's.
	NewerEpoch *dr.Promotion
	Sync       Sync
	// OtherTakeover is when another application last came a step closer to running here. It is zero unless this one has just been promoted.
	OtherTakeover time.Time
	// Newest is the point that a standby follows.
	Newest Newest
	Target Target
	// Rollback is zero unless a serving primary is asked to check one.
	Rollback Rollback
	// Search looks for the point that a promotion starts from, which is Base once it is done. Offered is one that needs a person's consent.
	Search  JobState
	Base    recoverypoint.Found
	Offered dr.PointID
	// Survey is by store.
	Survey map[string]StoreSurvey
	// Restores are the movers that write a point to volumes, by the UID of the PVC.
	Restores map[types.UID]JobState
	Jobs     map[Job]JobState
	Transfer *dr.Transfer
}

// JobState is the state of work that runs beside the controller.
type JobState struct {
	Running, Done bool
	// Failure is that of the last attempt. It stands until one succeeds.
	Failure conditions.Condition
	// RetryIn is what is left of the back-off after a failure.
	RetryIn time.Duration
}

// Memory is what one decision hands to the next under the same order. Losing it only repeats work.
type Memory struct {
	// Held is the point that a standby's volumes have whole. It alone outlasts the order, for a promotion that reaches no store.
	Held recoverypoint.Found
	// Damaged are the copies of points that could not be restored, and Damage says why.
	Damaged []recoverypoint.Copy
	Damage  conditions.Condition
	// FailingStore could not serve a point's data, so a promotion asks it last.
	FailingStore string
	// NewerPoint appeared after a promotion's first search.
	NewerPoint dr.PointID
	// Reported is the point with which a promotion was done before its order was amended.
	Reported dr.PointID
	// PointInUse means that a standby's volumes are on their way to a point, which is kept until they have it.
	PointInUse bool
	// Fenced means that a newer epoch has been reported, or that it has been tried.
	Fenced bool
	// RestoreFailure stands until a standby's volumes hold a whole point again.
	RestoreFailure conditions.Condition
	// PeerResync is when the hub first said that the standby's resyncs had begun.
	PeerResync time.Time
	// FirstSync is the mirrors' oldest sync when a relocation first saw one.
	FirstSync time.Time
}

// Sync is how far the stores have come with a primary's points.
type Sync struct {
	// Newest is the point that the stores are being given, since Began.
	Newest *Point
	Began  time.Time
	Stores map[string]StoreState
	// Uploading means that movers are at work on Newest.
	Uploading bool
	// RetryAt is set if the last upload reached no store.
	RetryAt time.Time
	// Incomplete says what was wrong with the last upload, although it made a point.
	Incomplete conditions.Condition
	// Notes say what the last upload left out on purpose.
	Notes []string
	// StoresChanged means that the hub has changed a store since the last upload began.
	StoresChanged bool
}

// StoreState is one store's progress. Each goes at its own pace.
type StoreState struct {
	Held *Point
	// Failure stands until the store takes a point.
	Failure conditions.Condition
}

// Point is a recovery point that this cluster makes.
type Point struct {
	recoverypoint.Record
	// PVs are the UIDs of the record's volumes.
	PVs []types.UID
	// HasData means that files or objects are uploaded before the record.
	HasData bool
	// Final means that the application has stopped, so no later point can hold its writes.
	Final bool
	// Inconsistency says why the record is NotCrashConsistent, and what to do about it. It is not stored.
	Inconsistency string
	// writersGone is when the pods that wrote several of its mirrors were first seen to have gone, until all mirrors have synced since.
	writersGone time.Time
}

// Newest is what a standby has found in the stores.
type Newest struct {
	recoverypoint.Found
	// Catalog lists the points that can be named in a failover.
	Catalog []dr.Point
	// Unusable says why the point's objects, a newer point or the stores can't be read.
	Unusable conditions.Condition
	// None means that every store has answered, and none has a point.
	None bool
}

// Wanted lists the volumes of the point that a standby follows, or that a promotion starts from.
func (o Observed) Wanted() []recoverypoint.Volume {
	switch {
	case o.order().Step == dr.StepStandby:
		return o.Newest.Moved()
	case o.Base.Record == nil || !o.refuseBase().IsZero():
		return nil
	case o.order().InPlace:
		return o.Base.On(o.order().Live.Cluster)
	default:
		return o.Base.OnStandbyOf(o.order().Live.Cluster)
	}
}

// MoversRunning reports whether a mover is writing a point to a volume. The point must not change meanwhile.
func (o Observed) MoversRunning() bool {
	for _, restore := range o.Restores {
		if restore.Running {
			return true
		}
	}
	return false
}

// OverwritesOldWrites reports whether a promotion is about to take over a volume that was primary before.
// That can't be undone, so it must rest on a live read.
func (o Observed) OverwritesOldWrites() bool {
	return o.Base.Record != nil && o.anyVolume(func(v *volume.Volume) bool { return v.HasOldWrites(o.goal()) })
}

func (o Observed) order() dr.Order { return o.Group.Spec.Order }

// ownsObjects is false if a GitOps tool deploys the application.
func (o Observed) ownsObjects() bool { return o.Group.Spec.KubeObjectProtection != nil }

func (o Observed) anyVolume(holds func(*volume.Volume) bool) bool {
	return slices.ContainsFunc(o.Volumes.Volumes, holds)
}

func (o Observed) goal() volume.Goal {
	spec := o.Group.Spec
	return volume.Goal{
		Shared: spec.Sync != nil, Order: spec.Order, Role: spec.ReplicationState, Action: spec.Action,
		Deleting: o.Group.DeletionTimestamp != nil, Overflow: o.Overflow, Now: o.Now, KeepNewPVCs: o.keepsNewPVCs(),
	}
}
