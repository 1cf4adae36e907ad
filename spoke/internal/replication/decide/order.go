package decide

import (
	"cmp"
	"fmt"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// sharedInterval stands in for the interval that a synchronous policy lacks.
const sharedInterval = time.Minute

// Validate refuses an order that this release can't carry out.
func Validate(order dr.Order) error {
	switch order.Step {
	case dr.StepSurvey, dr.StepRelease:
		return nil
	case dr.StepServe, dr.StepHold, dr.StepDrain, dr.StepKeep, dr.StepPromote, dr.StepStandby:
		if order.Live == nil {
			return fmt.Errorf("spec.order.live is missing for step %s: only the hub should write this object", order.Step)
		}
		return nil
	default:
		return fmt.Errorf("the order has the step %q, so %w", order.Step, version.ErrNewer)
	}
}

// Done reports whether the status says that the current order was carried out.
func Done(group *dr.VolumeReplicationGroup) bool {
	return group.Status.ObservedGeneration == group.Generation && group.Status.Outcome.Result == dr.Done
}

// Final reports whether the group has reported a point that the hub may have stored, so that no failure may take it back.
func Final(group *dr.VolumeReplicationGroup) bool {
	step := group.Spec.Order.Step
	return Done(group) && group.DeletionTimestamp == nil && (step == dr.StepPromote || step == dr.StepDrain || step == dr.StepKeep)
}

// Irreversible reports whether acting on an outdated cache could not be undone.
// Serving is corrected by the next event, and a promotion only adds.
func Irreversible(group *dr.VolumeReplicationGroup) bool {
	step := group.Spec.Order.Step
	return group.DeletionTimestamp != nil || (step != dr.StepServe && step != dr.StepPromote && !Done(group))
}

// Urgent reports whether an application is down until the order is carried out.
func Urgent(group *dr.VolumeReplicationGroup) bool {
	step := group.Spec.Order.Step
	return (step == dr.StepPromote || step == dr.StepDrain || step == dr.StepKeep) && !Done(group)
}

// Interval is the time between points.
func Interval(group *dr.VolumeReplicationGroup) time.Duration {
	interval := group.Spec.Async.SchedulingInterval.Duration()
	if next := group.Spec.Next; next != nil {
		// A shorter interval must not find the data late when it takes over.
		interval = controller.Sooner(interval, next.Async.SchedulingInterval.Duration())
	}
	if protection := group.Spec.KubeObjectProtection; protection != nil {
		interval = controller.Sooner(interval, protection.CaptureInterval.Or(0))
	}
	return max(cmp.Or(interval, sharedInterval), time.Second)
}
