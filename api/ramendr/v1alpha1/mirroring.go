package v1alpha1

// ReasonNoPeerClass means that a mirrored volume's VolumeReplicationClass has no counterpart on the peer.
const ReasonNoPeerClass Reason = "NoPeerClass"

// ReasonNotGrouped means that a volume is not mirrored in a group, although MirrorGroupsAnnotation asks for that.
const ReasonNotGrouped Reason = "NotGrouped"

// MirrorGroupsAnnotation is Ramen's. With the value "true" on a DRPlacementControl, its mirrored PVCs are synced together.
const MirrorGroupsAnnotation = "drplacementcontrol.ramendr.openshift.io/is-cg-enabled"

// MirrorClass is a StorageClass whose volumes a cluster can mirror under a policy.
type MirrorClass struct {
	// StorageClass is empty for volumes that have none.
	// +optional
	StorageClass string `json:"storageClass,omitempty"`
	Provisioner  string `json:"provisioner"`
	// StorageID is the StorageClass's label ramendr.openshift.io/storageid.
	// +optional
	StorageID string `json:"storageID,omitempty"`
	// ReplicationID is the VolumeReplicationClass's label ramendr.openshift.io/replicationid.
	// +optional
	ReplicationID string `json:"replicationID,omitempty"`
	// GroupReplicationID is the VolumeGroupReplicationClass's label ramendr.openshift.io/groupreplicationid.
	// A class with it mirrors volumes in a group, and one without it mirrors them one by one.
	// +optional
	GroupReplicationID string `json:"groupReplicationID,omitempty"`
}

// PairsWith reports whether a class of another cluster is the other end of this one's mirror.
// Classes with one storage ID lead to the same storage, which does not mirror to itself.
func (c MirrorClass) PairsWith(peer MirrorClass) bool {
	return c.StorageClass == peer.StorageClass && c.Provisioner == peer.Provisioner && c.ReplicationID == peer.ReplicationID &&
		c.GroupReplicationID == peer.GroupReplicationID && (c.StorageID == "" || c.StorageID != peer.StorageID)
}

// Mirroring is what a cluster reports of its storage's mirroring.
type Mirroring struct {
	// Classes are those that fit the policy's interval and selector.
	// +optional
	Classes []MirrorClass `json:"classes,omitempty"`
	// NextClasses are those that fit the next policy's.
	// +optional
	NextClasses []MirrorClass `json:"nextClasses,omitempty"`
	// Resyncing means that a standby has begun all its resyncs, and needs a sync from after that to know them finished.
	// +optional
	Resyncing bool `json:"resyncing,omitempty"`
}

// PeerMirroring is what the hub tells a primary of its standbys' mirroring.
type PeerMirroring struct {
	// Classes are the primary's own classes that have a counterpart on every standby.
	// +optional
	Classes []MirrorClass `json:"classes,omitempty"`
	// Resyncing passes on that a standby has begun its resyncs.
	// +optional
	Resyncing bool `json:"resyncing,omitempty"`
}
