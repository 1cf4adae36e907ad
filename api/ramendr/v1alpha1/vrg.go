package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// ReplicationState is the role that a cluster is ordered to.
// +kubebuilder:validation:Enum=primary;secondary
type ReplicationState string

// The roles.
const (
	Primary   ReplicationState = "primary"
	Secondary ReplicationState = "secondary"
)

// Step is what an agent is ordered to do.
// +kubebuilder:validation:Enum=Survey;Serve;Hold;Drain;Promote;Keep;Standby;Release
type Step string

// The steps.
const (
	// StepSurvey reports the PVCs that the selector matches and the points in the stores, and touches nothing.
	StepSurvey Step = "Survey"
	// StepServe protects the volumes of the live primary.
	StepServe Step = "Serve"
	// StepHold serves, but lets no PVC go: a relocation is about to begin.
	StepHold Step = "Hold"
	// StepDrain waits for the pods to go, demotes, and commits the final point.
	StepDrain Step = "Drain"
	// StepPromote restores a point and makes its volumes usable.
	StepPromote Step = "Promote"
	// StepKeep makes the last live primary's own volumes usable again.
	StepKeep Step = "Keep"
	// StepStandby follows the live primary, and cleans up after having been one.
	StepStandby Step = "Standby"
	// StepRelease ends protection and leaves the data.
	StepRelease Step = "Release"
)

// Order is the hub's instruction to one cluster. The API server refuses one
// that goes back in time, whoever sends it.
// +kubebuilder:validation:XValidation:rule="self.lineage == oldSelf.lineage || oldSelf.step == 'Survey'",message="order.lineage is immutable once protection has begun"
// +kubebuilder:validation:XValidation:rule="self.epoch.number > oldSelf.epoch.number || self.epoch == oldSelf.epoch",message="order.epoch never returns to a lower epoch"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.live) || (has(self.live) && self.live.epoch.number >= oldSelf.live.epoch.number)",message="order.live never returns to a lower epoch"
type Order struct {
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{1,32}$`
	// +kubebuilder:validation:MaxLength=32
	Lineage string `json:"lineage"`
	// Epoch is the epoch that this order belongs to.
	Epoch Epoch `json:"epoch"`
	Step  Step  `json:"step"`
	// Live is the last promotion that went live. Only its base point and its
	// epoch's points are eligible.
	// +optional
	Live *Promotion `json:"live,omitempty"`
	// Point is the only point that a promotion may start from.
	// +optional
	Point PointID `json:"point,omitempty"`
	// NewestKnown is the point that lastGroupSyncTime stands for. A promotion takes no older one unless that is named.
	// +optional
	NewestKnown PointID `json:"newestKnown,omitempty"`
	// InPlace means that the cluster to promote is the live primary itself, which has lost its volumes or is rolled back.
	// +optional
	InPlace bool `json:"inPlace,omitempty"`
	// Rollback is the one that the order is part of.
	// +optional
	Rollback *RollbackOrder `json:"rollback,omitempty"`
	// Saved tells a promotion in place that a point holds all that it overwrites.
	// +optional
	Saved *SavedPoint `json:"saved,omitempty"`
	// LocalStore is the store at this cluster's site.
	// +optional
	LocalStore string `json:"localStore,omitempty"`
	// ConfirmedDepartures are the PersistentVolumes that may leave protection.
	// +optional
	ConfirmedDepartures []types.UID `json:"confirmedDepartures,omitempty"`
	// PrimarySilent tells a standby that the live primary does not answer, so that it keeps what may be the last copy.
	// +optional
	PrimarySilent bool `json:"primarySilent,omitempty"`
	// PrimarySynced tells a standby that every mirror has synced since the live promotion, while the
	// primary can't say so with a recovery point because it has yet to restore its objects.
	// +optional
	PrimarySynced bool `json:"primarySynced,omitempty"`
	// KeepOldCopy tells a former primary to leave its stopped objects in place until someone begins to delete them.
	// +optional
	KeepOldCopy bool `json:"keepOldCopy,omitempty"`
	// PointFormat tells the live primary the newest version of a recovery point that every standby reads. Absent means 1.
	// +optional
	PointFormat int32 `json:"pointFormat,omitempty"`
	// Peer is absent until every standby has reported its classes.
	// +optional
	Peer *PeerMirroring `json:"peer,omitempty"`
}

// Requester is the hub namespace that an order comes from.
type Requester struct {
	Namespace string `json:"namespace"`
	// Admin means that it is an admin namespace. The work of any other runs under that namespace's identity.
	// +optional
	Admin bool `json:"admin,omitempty"`
}

// Synchronous has no settings.
// +kubebuilder:pruning:PreserveUnknownFields
type Synchronous struct{}

// VolumeReplicationGroupSpec is written by the hub.
// It keeps unknown fields, so that a group of Ramen's loses none.
// +kubebuilder:pruning:PreserveUnknownFields
// +structType=atomic
type VolumeReplicationGroupSpec struct {
	PVCSelector      metav1.LabelSelector `json:"pvcSelector"`
	ReplicationState ReplicationState     `json:"replicationState"`
	// S3Profiles are the stores that hold the recovery points.
	S3Profiles []string `json:"s3Profiles"`
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Async Replication `json:"async,omitzero"`
	// Next is set while the application changes its policy.
	// +optional
	Next *NextPolicy `json:"next,omitempty"`
	// Sync means that the clusters share their storage, and that nothing is replicated.
	// +optional
	Sync *Synchronous `json:"sync,omitempty"`
	// MirrorInGroups asks for one VolumeGroupReplication for the mirrored PVCs of each namespace and storage.
	// +optional
	MirrorInGroups bool `json:"mirrorInGroups,omitempty"`
	// ProtectedNamespaces replace the group's own namespace as the application's.
	// +optional
	ProtectedNamespaces []string `json:"protectedNamespaces,omitempty"`
	// +optional
	KubeObjectProtection *KubeObjectProtection `json:"kubeObjectProtection,omitempty"`
	// Accept lists the gaps that the application's owner has accepted.
	// +optional
	Accept lifeboatv1.Gaps `json:"accept,omitempty"`
	// Overrides are those for this cluster.
	// +optional
	Overrides lifeboatv1.Overrides `json:"overrides,omitzero"`
	// Action is the action that the order is part of.
	// +optional
	Action Action `json:"action,omitempty"`
	// Requester is absent from the orders of an earlier release.
	// +optional
	Requester Requester `json:"requester,omitzero"`
	// Order is absent from a group that Lifeboat did not make, which it leaves alone.
	// +optional
	Order Order `json:"order,omitzero"`
}

// VolumeReplicationGroup is one application's volumes on one cluster: the hub's
// order in its spec, and the agent's report in its status.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=vrg
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="desiredState",type=string,JSONPath=`.spec.replicationState`
// +kubebuilder:printcolumn:name="currentState",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="epoch",type=integer,JSONPath=`.spec.order.epoch.number`
// +kubebuilder:printcolumn:name="step",type=string,JSONPath=`.spec.order.step`
// +kubebuilder:printcolumn:name="result",type=string,JSONPath=`.status.outcome.result`
// +kubebuilder:printcolumn:name="message",type=string,JSONPath=`.status.outcome.message`,priority=1
type VolumeReplicationGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec VolumeReplicationGroupSpec `json:"spec"`
	// +optional
	Status VolumeReplicationGroupStatus `json:"status,omitzero"`
}

// Namespaces are those of the application.
func (g *VolumeReplicationGroup) Namespaces() []string {
	if len(g.Spec.ProtectedNamespaces) > 0 {
		return g.Spec.ProtectedNamespaces
	}
	return []string{g.Namespace}
}

// LocalFirst lists the group's stores, beginning with this site's own.
func (g *VolumeReplicationGroup) LocalFirst() []string {
	stores := slices.Clone(g.Spec.S3Profiles)
	if at := slices.Index(stores, g.Spec.Order.LocalStore); at > 0 {
		stores[0], stores[at] = stores[at], stores[0]
	}
	return stores
}

// Tenant is the namespace under whose identity the group's work runs, or empty for an administrator's group.
// Without a requester, a group counts as a tenant's unless it names namespaces that only an administrator can.
func (g *VolumeReplicationGroup) Tenant() string {
	switch requester := g.Spec.Requester; {
	case requester.Admin:
		return ""
	case requester.Namespace != "":
		return requester.Namespace
	case slices.ContainsFunc(g.Namespaces(), func(name string) bool { return name != g.Namespace }):
		return ""
	}
	return g.Namespace
}

// VolumeReplicationGroupList is a list of VolumeReplicationGroups.
// +kubebuilder:object:root=true
type VolumeReplicationGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []VolumeReplicationGroup `json:"items"`
}
