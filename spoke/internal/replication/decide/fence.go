package decide

import (
	"strings"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// pruneGrace is how long a relocation leaves it to a GitOps tool that has begun to remove the application.
const pruneGrace = 5 * time.Second

// epochToWatch returns the epoch under which this cluster may run the application, or follows it.
func (o Observed) epochToWatch() (_ *dr.Epoch, writeMarker bool) {
	order := o.order()
	switch step := order.Step; {
	case o.Group.DeletionTimestamp != nil || step == dr.StepSurvey || step == dr.StepRelease:
		return nil, false
	case step == dr.StepPromote && Done(o.Group):
		// The hub may have made it live, and a GitOps tool may deploy here, although the order to serve never arrives.
		return &order.Epoch, false
	case step == dr.StepPromote, step == dr.StepDrain && Done(o.Group):
		return nil, false // No pod can have the volumes.
	default:
		return &order.Live.Epoch, step != dr.StepStandby && order.Live.Epoch.Number > 1
	}
}

// newerEpoch is the latest promotion above the live one that the status or a store shows.
func (o Observed) newerEpoch() *dr.Promotion {
	known := o.storedNewerEpoch()
	if o.NewerEpoch != nil && (known == nil || known.Epoch.Number < o.NewerEpoch.Epoch.Number) {
		return o.NewerEpoch
	}
	return known
}

func (o Observed) storedNewerEpoch() *dr.Promotion {
	if newer, live := o.Group.Status.Superseded, o.order().Live; newer != nil && live != nil && newer.Epoch.Number > live.Epoch.Number {
		return newer
	}
	return nil
}

// fenced reports whether a promotion that the hub's order does not know of forbids this cluster to run the application.
func (o Observed) fenced(newer *dr.Promotion) bool {
	switch step := o.order().Step; {
	case newer == nil || step == dr.StepStandby:
		return false
	case step == dr.StepPromote:
		return newer.Epoch.Number > o.order().Epoch.Number
	default:
		return true
	}
}

// fence ends the uploads of a primary that a store shows to be superseded. Stopping stops its application.
func (d *decision) fence() {
	newer := d.report.Superseded
	d.plan.CancelSync = true
	d.report.Pending = conditions.Stalled(dr.ReasonSuperseded,
		"a store shows that the application went live on %s in epoch %d, so this copy is stopped until the hub is heard from", newer.Cluster, newer.Epoch.Number)
	d.report.Unstarted = d.report.Pending
	if d.plan.Stop == nil {
		d.requeue(time.Millisecond)
	}
}

// Stopping says whether the application must be stopped on this cluster, and which state is noted on its namespaces first.
func (o Observed) Stopping() (*Stop, *workload.State) {
	stopped, refusing := new(workload.Stopped), &Stop{RefusePods: true}
	switch step := o.order().Step; {
	case o.Group.DeletionTimestamp != nil || step == dr.StepSurvey || step == dr.StepRelease:
		return nil, nil
	// The newer epoch is in the status first, so that a restarted agent does not start the application again.
	case o.fenced(o.storedNewerEpoch()):
		return refusing, stopped
	case step == dr.StepStandby || (step == dr.StepPromote && !Done(o.Group)):
		return o.stoppingOldCopy()
	case step != dr.StepDrain || Done(o.Group):
		return nil, nil
	case o.ownsObjects():
		return &Stop{}, new(workload.Drained(o.order().Epoch))
	case o.pruneStuck() && o.Now.Sub(o.Since) >= pruneGrace:
		return refusing, stopped
	default:
		return nil, nil
	}
}

// stoppingOldCopy does not wait for a GitOps tool, which may never prune, and may even heal.
func (o Observed) stoppingOldCopy() (*Stop, *workload.State) {
	goal := o.goal()
	superseded := func(v *volume.Volume) bool { return v.Superseded(goal) }
	inUse := o.anyVolume(func(v *volume.Volume) bool { return (superseded(v) && v.Running) || len(v.PodsUsingDeletedPVC) > 0 })
	switch {
	case o.ownsObjects() && o.objectsUnsalvaged():
		return &Stop{RefusePods: true}, new(workload.Stopped)
	case o.ownsObjects() && inUse:
		return &Stop{}, nil // The application's objects are gone or going, so these pods are someone else's.
	// A relocation's source has stopped already. After any other change of primary, new pods must be refused even if none runs now.
	case !o.ownsObjects() && (inUse || (!o.Stopped && o.order().Live.Cause != dr.CauseRelocate && o.anyVolume(superseded))):
		return &Stop{RefusePods: true}, new(workload.Stopped)
	default:
		return nil, nil
	}
}

// pruneStuck reports whether pods run on while a PVC is held terminating. Argo CD deletes nothing further until that PVC has gone.
func (o Observed) pruneStuck() bool {
	return o.anyVolume(func(v *volume.Volume) bool { return v.Running }) &&
		o.anyVolume(func(v *volume.Volume) bool {
			return v.DeletedPVC != nil || (v.Claim != nil && v.Claim.DeletionTimestamp != nil)
		})
}

// awaitPods says which of a stopped application's pods are left.
func (o Observed) awaitPods() conditions.Condition {
	pods := o.Running.PodNames()
	if len(pods) == 0 {
		return conditions.Condition{}
	}
	return conditions.False(dr.ReasonWaitingForPods, "waiting for pod %s to stop", strings.Join(pods[:min(len(pods), 5)], ", "))
}
