package v1alpha1

import "cmp"

const (
	// ConditionPolicyInForce is False on a DRPlacementControl until a change of its policy is complete, and absent otherwise.
	ConditionPolicyInForce = "PolicyInForce"
	// ConditionNextPolicyReady on the primary's VolumeReplicationGroup says whether spec.next could take over without a gap.
	ConditionNextPolicyReady = "NextPolicyReady"

	// ReasonChangingPolicy means that a change of policy needs only time.
	ReasonChangingPolicy Reason = "ChangingPolicy"
	// ReasonPolicyRefused means that the application stays under its earlier policy until a person acts.
	ReasonPolicyRefused Reason = "PolicyRefused"
)

// PolicyChange is a copy of the policy that an application is about to change to.
type PolicyChange struct {
	Policy      string          `json:"policy"`
	Clusters    []PolicyCluster `json:"clusters"`
	Replication Replication     `json:"replication"`
	// Surveyed means that no new cluster has PVCs of the application's, so each may become a standby.
	// +optional
	Surveyed bool `json:"surveyed,omitempty"`
}

// LeavingCluster is in neither the application's policy nor its next one, and still has its VolumeReplicationGroup.
type LeavingCluster struct {
	PolicyCluster `json:",inline"`

	// Teardown is empty while the cluster may hold an old copy of the application.
	// +optional
	Teardown Teardown `json:"teardown,omitempty"`
}

// NextPolicy tells a cluster of both policies what is to come.
type NextPolicy struct {
	// +optional
	Async Replication `json:"async,omitzero"`
	// NewStores are those of s3Profiles that only the next policy has. They get points, but don't count yet.
	// +optional
	NewStores []string `json:"newStores,omitempty"`
}

// PolicyInForce names the policy that protects the application. The spec may name its next one.
func (d *DRPlacementControl) PolicyInForce() string {
	if d.Status.Protection == nil {
		return d.Spec.DRPolicyRef.Name
	}
	return cmp.Or(d.Status.Protection.Policy, d.Spec.DRPolicyRef.Name)
}

// Groups lists the sets of clusters that share their stores for the application: its policy's, its next one's, and each leaving cluster by itself.
func (p *Protection) Groups() [][]PolicyCluster {
	if p == nil {
		return nil
	}
	groups := [][]PolicyCluster{p.Clusters}
	if p.Next != nil {
		groups = append(groups, p.Next.Clusters)
	}
	for _, leaving := range p.Leaving {
		groups = append(groups, []PolicyCluster{leaving.PolicyCluster})
	}
	return groups
}
