package drpc

import (
	"testing"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestOnlyAMoveIsUrgent(t *testing.T) {
	for name, test := range map[string]struct {
		action   dr.Action
		observed int64
		ledger   *dr.Protection
		want     bool
	}{
		"new":                {},
		"being deployed":     {"", 1, &dr.Protection{Run: &dr.ActionRun{}}, false},
		"just asked for":     {dr.ActionFailover, 0, &dr.Protection{}, true},
		"being promoted":     {dr.ActionFailover, 1, &dr.Protection{Pending: &dr.PendingPromotion{}}, true},
		"being started":      {dr.ActionRelocate, 1, &dr.Protection{Run: &dr.ActionRun{Action: dr.ActionRelocate}}, true},
		"failed over before": {dr.ActionFailover, 1, &dr.Protection{}, false},
	} {
		drpc := &dr.DRPlacementControl{}
		drpc.Generation, drpc.Spec.Action, drpc.Status.ObservedGeneration, drpc.Status.Protection = 1, test.action, test.observed, test.ledger
		if got := isMoving(drpc); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
