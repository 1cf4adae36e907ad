package application

import (
	"k8s.io/apimachinery/pkg/api/equality"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// AwaitsPrimary reports whether the application is to stay on a primary that the hub can't reach, so that waiting for it to run is pointless.
func AwaitsPrimary(drpc *dr.DRPlacementControl) bool {
	ledger := drpc.Status.Protection
	if drpc.Status.ObservedGeneration != drpc.Generation || ledger == nil || ledger.Pending == nil || underWay(drpc) {
		return false
	}
	return drpc.Status.Progression == dr.ProgressionCompleted || unmet(drpc, dr.ConditionAvailable).is(dr.ReasonClusterLost)
}

// NothingToAbort reports whether a protected application has no action, and no withdrawal that could be waited for.
func NothingToAbort(drpc *dr.DRPlacementControl) bool {
	if _, err := primary(drpc); err != nil || drpc.Status.ObservedGeneration != drpc.Generation || !equality.Semantic.DeepEqual(drpc.Spec, Stay(drpc)) {
		return false
	}
	ledger := drpc.Status.Protection
	return ledger.Pending == nil && !ledger.Starting || ledger.HeldGeneration != 0 || AwaitsPrimary(drpc)
}
