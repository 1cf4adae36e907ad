// Package decide is the VolumeReplicationGroup's decision function. It does no I/O:
// Decide maps what was observed on this cluster and in the stores to writes, jobs and a report.
package decide

import (
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// Decide returns the next step towards the group's order, which must have passed Validate.
func Decide(o Observed) Plan {
	d := &decision{Observed: o, plan: Plan{Memory: o.Memory, Goal: o.goal()}}
	d.plan.Report = &d.report
	d.report = Report{Superseded: o.newerEpoch(), Transfer: o.Transfer}
	d.plan.WatchEpoch, d.plan.WriteEpochMarker = o.epochToWatch()
	d.plan.Stop, d.plan.CopyState = o.Stopping()

	switch step := o.order().Step; {
	case step == dr.StepRelease:
		d.release()
	case o.Group.DeletionTimestamp != nil:
		d.report.Pending = d.advance((*volume.Volume).Next)
	case step == dr.StepSurvey:
		d.survey()
	case step == dr.StepStandby:
		d.standBy()
	case o.fenced(d.report.Superseded):
		d.fence()
	case (step == dr.StepPromote || step == dr.StepDrain) && Done(o.Group):
		d.plan.Report = nil // The hub may have stored the reported point, so nothing may change until its next order.
	case step == dr.StepPromote:
		d.promote()
	case !Final(o.Group) && o.overwrittenAfter() != "":
		d.refuseOverwritten()
	case !Final(o.Group) && d.haltsFor(d.lostVolumes()):
		d.report.Unstarted = d.report.Pending
	case step == dr.StepKeep:
		d.keep()
	case step == dr.StepDrain:
		d.drain()
	default:
		d.serve()
	}
	return d.plan
}

// decision is a plan in the making.
type decision struct {
	Observed
	plan   Plan
	report Report
}

// advance plans each volume's next write, and returns what the volumes wait for. A stalled one comes first.
func (d *decision) advance(next func(*volume.Volume, volume.Goal) volume.Decision) (pending conditions.Condition) {
	d.listMembers()
	for i, decided := range d.Volumes.Decide(d.plan.Goal, next) {
		if decided.Move != "" {
			d.plan.Moves = append(d.plan.Moves, Move{d.Volumes.Volumes[i], decided})
		}
		d.requeue(decided.Recheck)
		if pending.IsZero() || (decided.Condition.Stalled && !pending.Stalled) {
			pending = decided.Condition
		}
	}
	return pending
}

func (d *decision) listMembers() {
	d.report.Members = d.volumesWhere(func(v *volume.Volume) bool { return v.Member(d.plan.Goal) })
	d.report.Departed = d.volumesWhere(func(v *volume.Volume) bool { return v.Departed(d.plan.Goal) })
}

func (d *decision) volumesWhere(holds func(*volume.Volume) bool) []*volume.Volume {
	return slices.DeleteFunc(slices.Clone(d.Volumes.Volumes), func(v *volume.Volume) bool { return !holds(v) })
}

// haltsFor puts what is pending in the report. It returns true if the order can't go on in
// this reconcile: something is pending, or a write is planned that the next step must see.
func (d *decision) haltsFor(pending conditions.Condition) bool {
	d.report.Pending = pending
	return d.plan.Outdated() || !pending.IsZero()
}

// run plans a job unless it is done, and says until then what is awaited.
func (d *decision) run(job Job, reason dr.Reason) conditions.Condition {
	state := d.Jobs[job]
	if state.Done {
		return conditions.Condition{}
	}
	d.plan.Jobs = append(d.plan.Jobs, job)
	switch cause := dr.Reason(state.Failure.Reason); {
	case state.Failure.IsZero():
		return conditions.False(reason, "%s", job)
	case cause == dr.ReasonRecipeInvalid || cause == dr.ReasonHookFailed:
		return conditions.Stalled(cause, "%s: %s", job, state.Failure.Message)
	default:
		return conditions.Stalled(dr.ReasonObjectsFailed, "%s: %s", job, state.Failure.Message)
	}
}

func (d *decision) noteCopy(state workload.State) { d.plan.CopyState = &state }

// requeue asks for a reconcile after a delay, should no event come sooner. Zero asks for none.
func (d *decision) requeue(after time.Duration) {
	d.plan.RequeueAfter = controller.Sooner(d.plan.RequeueAfter, max(after, 0))
}

// dueOrRequeue reports whether a time has come, and otherwise asks for a reconcile then.
func (d *decision) dueOrRequeue(due time.Time) bool {
	d.requeue(due.Sub(d.Now))
	return !due.After(d.Now)
}

// release ends the protection. It leaves a primary's application running, and takes Lifeboat's notes away.
func (d *decision) release() {
	var pending conditions.Condition
	if (d.Namespaces.Any(workload.Stopped) || d.Group.Status.OwedScaleUp) && d.Group.Spec.ReplicationState == dr.Primary && d.report.Superseded == nil {
		pending = d.run(StartWorkloads, dr.ReasonCleaningUp)
	} else if d.Namespaces.Any(workload.Stopped, workload.Retiring) {
		pending = d.run(AdmitPods, dr.ReasonCleaningUp)
	}
	if !d.haltsFor(pending) {
		d.noteCopy(workload.Unmanaged)
		d.report.Pending = d.advance((*volume.Volume).Next)
	}
}

// firstOf returns the first thing that a check finds with one of the volumes.
func firstOf(volumes []*volume.Volume, check func(*volume.Volume) conditions.Condition) conditions.Condition {
	for _, v := range volumes {
		if found := check(v); !found.IsZero() {
			return found
		}
	}
	return conditions.Condition{}
}
