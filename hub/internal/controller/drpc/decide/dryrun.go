package decide

import dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"

// withoutDryAction hides the action of a dry run from the decision. The CRD's validation makes sure that no action is left
// when the dry run ends.
func withoutDryAction(drpc *dr.DRPlacementControl) *dr.DRPlacementControl {
	if !drpc.Spec.DryRun {
		return drpc
	}
	hidden := *drpc
	hidden.Spec.Action = ""
	return &hidden
}
