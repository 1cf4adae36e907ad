package decide

import dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"

// withoutDryAction hides a dry run's action from the whole decision. The API
// server sees to it that no action is left when the dry run ends.
func withoutDryAction(drpc *dr.DRPlacementControl) *dr.DRPlacementControl {
	if !drpc.Spec.DryRun {
		return drpc
	}
	hidden := *drpc
	hidden.Spec.Action = ""
	return &hidden
}
