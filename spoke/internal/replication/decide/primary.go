package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// serve is the live primary's step, also while it is checked for a relocation.
func (d *decision) serve() {
	d.requeue(min(Interval(d.Group), time.Minute)) // No watch shows that a missing VolumeSnapshotClass has come.
	d.plan.Goal.Unrecorded, d.plan.Goal.Announced = d.departuresUnrecorded(), d.regroupingAnnounced()
	volumes := d.advance((*volume.Volume).Next)
	if d.plan.Outdated() {
		return
	}
	starting, protected := d.startApplication(), recorded(d.volumesWhere((*volume.Volume).Protected))
	d.report.Unstarted, d.report.Pending = cmp.Or(starting, d.podsRefused(protected)), cmp.Or(starting, volumes)
	d.report.Unreplicated = cmp.Or(firstOf(d.report.Members, (*volume.Volume).Unpaired), d.syncRegularly(d.report.Pending))
	d.report.Unreplicated = d.withUncaptured(cmp.Or(d.report.Unreplicated, firstOf(d.report.Members, (*volume.Volume).NotReplicating), d.Volumes.Regrouping()))
	d.report.Unreplicated = withUngrouped(d.report.Unreplicated, d.Volumes.Ungrouped())
	d.report.Warning, d.report.NextPolicy = d.notes(), d.nextPolicyReady()
	d.checkRollback(starting, volumes)
	if d.order().Step == dr.StepHold {
		if !volumes.Stalled {
			volumes = conditions.Condition{} // Draining will wait for whatever this is.
		}
		if d.report.Pending = cmp.Or(starting, volumes); d.report.Pending.IsZero() {
			d.report.Pending = d.checkRelocation()
		}
	}
}

// withUngrouped keeps another fault's reason, by which the hub judges a failover. A missing group may be its cause, so the message has both.
func withUngrouped(fault, ungrouped conditions.Condition) conditions.Condition {
	if fault.Stalled && ungrouped.Stalled {
		fault.Message = ungrouped.Message + ". Also: " + fault.Message
	}
	return cmp.Or(fault, ungrouped)
}

// startApplication brings the live primary's objects into service: it restores them after a promotion, and undoes a stop.
func (d *decision) startApplication() conditions.Condition {
	namespaces, inService := d.Namespaces, workload.Unmanaged
	if d.ownsObjects() {
		if gone := d.namespaceGone(); !gone.IsZero() {
			return gone
		}
		if inService = workload.Serving; namespaces.Any(workload.Unmanaged) && !namespaces.Any(workload.Dormant) {
			if checking := d.run(CheckNamespaces, dr.ReasonWaitingForSync); !checking.IsZero() {
				return checking
			}
		}
	}
	restored := namespaces.Any(workload.Dormant, workload.Retiring, workload.Restoring)
	if restored {
		if restoring := d.run(RestoreObjects, dr.ReasonRestoring); !restoring.IsZero() {
			d.noteCopy(workload.Restoring)
			// The cause comes last, since it may end with a command to copy.
			switch {
			// The annotation would also skip the Recipe's later groups.
			case restoring.Stalled && d.Group.Spec.KubeObjectProtection.Recipe() != nil:
				restoring.Message = "no new point is made until the restore succeeds. Correct the Recipe on this cluster, " +
					"or remove recipeRef and recipeParameters to restore the rest at once, or fix the cause: " + restoring.Message
			case restoring.Stalled:
				restoring.Message = fmt.Sprintf("no new point is made until all objects are restored. To go on without them, annotate each namespace with %s=%s, "+
					"or else fix the cause: %s", namespaces.Annotation, workload.Stopped, restoring.Message)
			}
			return restoring
		}
		d.noteCopy(workload.Stopped) // A final point holds the objects as they were stopped.
	}
	if restored || namespaces.Any(workload.Stopped) {
		if starting := d.run(StartWorkloads, dr.ReasonRestoring); !starting.IsZero() {
			return starting
		}
	}
	d.noteCopy(inService)
	return conditions.Condition{}
}

// namespaceGone keeps an application that was deleted from pushing out the points that hold it.
func (d *decision) namespaceGone() conditions.Condition {
	gone := slices.Concat(d.Namespaces.Missing, d.Namespaces.Terminating)
	if len(gone) == 0 {
		return conditions.Condition{}
	}
	return conditions.Stalled(dr.ReasonNamespaceNotFound,
		"namespace %s does not exist here, so the last point stays as it is: fail over to get it back, or deploy the application", gone[0])
}

// checkRelocation finds what would fail a relocation, before the application is stopped for it.
func (d *decision) checkRelocation() conditions.Condition {
	members := d.report.Members
	leftBehind := cmp.Or(d.uncaptured(), firstOf(members, (*volume.Volume).OnUnknownNode))
	switch mirrors := cmp.Or(firstOf(members, (*volume.Volume).Unpaired), firstOf(members, (*volume.Volume).NeverSynced),
		firstOf(members, (*volume.Volume).NotReplicating), d.Volumes.Regrouping(), d.mirrorsOverdue()); {
	case !mirrors.IsZero():
		return mirrors
	case len(members) == 0 && len(d.Volumes.Unprotected) > 0:
		return conditions.Stalled(dr.ReasonNoPVCs, "spec.pvcSelector matches no bound PVC, so a relocation would leave the data of PVC %s behind: "+
			"label the application's PVCs, or withdraw the action", strings.Join(d.Volumes.Unprotected, ", "))
	case !leftBehind.IsZero():
		return leftBehind
	// The final point has the machines as they were halted, and an older agent does not know how to start them.
	case d.ownsObjects() && len(d.Volumes.Machines) > 0 && d.order().PointFormat < recoverypoint.Format:
		return conditions.Stalled(dr.ReasonTargetNotReady, "the standby's agent has not said that it can start %s again, and an older one would leave it stopped: "+
			"upgrade that agent and the hub, or withdraw the action", d.Volumes.Machines[0])
	case d.ownsObjects():
		return d.run(ListObjects, dr.ReasonActionUnderWay)
	default:
		return conditions.Condition{}
	}
}

// mirrorsOverdue holds a relocation whose last writes would never arrive. Any further sync ends the wait, so a wrong clock only delays it.
func (d *decision) mirrorsOverdue() conditions.Condition {
	oldest, first := summarizeMirrors(d.report.Members).CaptureTime.Time, &d.plan.Memory.FirstSync
	if first.IsZero() {
		*first = oldest
	}
	if oldest.IsZero() || oldest.After(*first) || d.Now.Sub(oldest) < dr.LateAfter(d.Group.Spec.Async.SchedulingInterval.Duration()) {
		return conditions.Condition{}
	}
	return conditions.False(dr.ReasonSyncOverdue, "the application runs on until its mirrors sync again, which they have not since %s: "+
		"check the storage's mirroring, or withdraw the action", oldest.UTC().Format(time.RFC3339))
}

// drain waits for the application to stop, by GitOps or by Stopping, and commits the final point of a relocation or a rollback.
func (d *decision) drain() {
	if d.ownsObjects() && d.haltsFor(d.namespaceGone()) {
		return
	}
	if due, stuck := d.pruneDeadline(); stuck {
		d.requeue(due.Sub(d.Now))
	}
	// A mirror may have begun since the rollback was checked, and must not be demoted.
	if d.listMembers(); d.savesPresent() && d.haltsFor(firstOf(d.report.Members, (*volume.Volume).WithoutHistory)) {
		return
	}
	volumes := d.advance((*volume.Volume).Next)
	if d.haltsFor(cmp.Or(d.awaitPods(), volumes)) {
		d.syncWhileRunning()
		return
	}
	d.report.Point, d.report.Pending = d.commitFinalPoint()
}

// keep withdraws an action: the volumes go back to the application as they are, and the new epoch starts from the newest point.
func (d *decision) keep() {
	if d.listMembers(); !Done(d.Group) {
		d.report.Pending = d.advance((*volume.Volume).Next)
	}
	d.syncWhileRunning()
	live := d.order().Live
	d.report.Point, d.report.Unstarted = live.BasePoint, d.stillStopped()
	if sync := cmp.Or(d.report.OffSite, d.Group.Status.LastGroupSync); sync != nil && sync.ID.Epoch() == live.Epoch {
		d.report.Point = sync.ID
	}
}
