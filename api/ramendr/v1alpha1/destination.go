package v1alpha1

import "cmp"

// Destination is the cluster that the spec's action names, or empty with no action. A dry run has one too.
func (d *DRPlacementControl) Destination() string {
	switch d.Spec.Action {
	case ActionFailover:
		return d.Spec.FailoverCluster
	case ActionRelocate, ActionFailback:
		return cmp.Or(d.Spec.PreferredCluster, d.Status.PreferredDecision.ClusterName)
	default:
		return ""
	}
}
