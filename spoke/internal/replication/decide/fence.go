package decide

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// pruneGrace is how long a relocation leaves it to a GitOps tool to remove the pods, once a PVC is terminating.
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
	case step == dr.StepDrain && Done(o.Group):
		return false // No pod can have the volumes, and the newer epoch is most likely that of this relocation.
	case step == dr.StepPromote:
		return newer.Epoch.Number > o.order().Epoch.Number
	default:
		return true
	}
}

// fence ends the uploads of a primary that a store shows to be superseded. Stopping stops its application.
func (d *decision) fence() {
	newer := d.report.Superseded
	d.plan.CancelSync, d.plan.Memory.Fenced = true, true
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
	// The newer epoch is reported first, so that a restarted agent does not start the application again.
	case o.fenced(o.storedNewerEpoch()) || o.Memory.Fenced:
		if o.Namespaces.All(workload.Dormant) {
			return refusing, nil // There are no objects to salvage or to start.
		}
		return refusing, stopped
	case step == dr.StepStandby || (step == dr.StepPromote && !Done(o.Group)):
		return o.stoppingOldCopy()
	case step != dr.StepDrain || Done(o.Group):
		return nil, nil
	case o.ownsObjects():
		return refusing, new(workload.Drained(o.order().Epoch))
	case o.savesPresent():
		return refusing, stopped // The placement stays, so the GitOps tool removes nothing.
	}
	if due, stuck := o.pruneDeadline(); stuck && !due.After(o.Now) {
		return refusing, stopped
	}
	return nil, nil
}

// stoppingOldCopy does not wait for a GitOps tool, which may never prune, and may even heal.
func (o Observed) stoppingOldCopy() (*Stop, *workload.State) {
	goal := o.goal()
	superseded := func(v *volume.Volume) bool { return v.Superseded(goal) }
	inUse := o.anyVolume(func(v *volume.Volume) bool { return (superseded(v) && v.Running) || len(v.PodsUsingDeletedPVC) > 0 })
	switch {
	case o.ownsObjects() && o.objectsUnsalvaged():
		return &Stop{RefusePods: true}, new(workload.Stopped)
	case o.keepsCopy():
		return &Stop{RefusePods: true}, nil
	case o.ownsObjects() && inUse:
		return &Stop{}, nil // The application's objects are gone or going, so these pods are someone else's.
	// New pods must be refused even if none runs now, as between the runs of a CronJob.
	case !o.ownsObjects() && (inUse || (!o.StopSucceeded && o.anyVolume(superseded))):
		return &Stop{RefusePods: true}, new(workload.Stopped)
	default:
		return nil, nil
	}
}

// pruneDeadline says until when pods may run on while a PVC is held terminating. Argo CD deletes nothing further until that PVC has gone.
func (o Observed) pruneDeadline() (due time.Time, stuck bool) {
	var deletions []time.Time
	for _, v := range o.Volumes.Volumes {
		for _, claim := range []*corev1.PersistentVolumeClaim{v.Claim, v.DeletedPVC} {
			if claim != nil && claim.DeletionTimestamp != nil {
				deletions = append(deletions, claim.DeletionTimestamp.Time)
			}
		}
	}
	if len(deletions) == 0 || !o.anyVolume(func(v *volume.Volume) bool { return v.Running }) {
		return due, false
	}
	return slices.MinFunc(deletions, time.Time.Compare).Add(pruneGrace), true
}

// stillStopped tells the hub that it must wait for this cluster to start the application, once the epoch is live.
func (o Observed) stillStopped() conditions.Condition {
	if !o.Namespaces.Any(workload.Stopped) {
		return conditions.Condition{}
	}
	return conditions.False(dr.ReasonRestoring, "the application is stopped until this cluster is told to serve")
}

// podsRefused finds an admission policy of an earlier protection that would keep the application from its volumes.
func (o Observed) podsRefused(volumes []recoverypoint.Volume) conditions.Condition {
	for _, policy := range o.OtherPolicies {
		for _, v := range volumes {
			if policy.Refuses(types.NamespacedName{Namespace: v.Claim.Namespace, Name: v.Claim.Name}) {
				return conditions.Stalled(dr.ReasonPVCConflict, "an earlier protection has stopped the pods of PVC %s here: "+
					"delete ValidatingAdmissionPolicy %s, and start or delete its workloads", v.Claim.Name, policy.Name)
			}
		}
	}
	return conditions.Condition{}
}

// awaitPods says which of a stopped application's pods are left.
func (o Observed) awaitPods() conditions.Condition {
	pods := o.Running.PodNames()
	if len(pods) == 0 {
		return conditions.Condition{}
	}
	return conditions.False(dr.ReasonWaitingForPods, "waiting for pod %s to stop", strings.Join(pods[:min(len(pods), 5)], ", "))
}
