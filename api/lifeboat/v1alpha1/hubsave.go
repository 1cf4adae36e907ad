package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// ConditionHubSaved says whether a BackupBucket holds the hub's objects as they are now.
	ConditionHubSaved = "HubSaved"
	// AnnotationRestoredFrom marks an object that hub restore has created. Its value is the ID of the hub that saved it.
	AnnotationRestoredFrom = "lifeboat.io/restored-from"
	// AnnotationHubChallenge on a ClusterAgent asks whether its hub is alive. The hub repeats the value in spec.challengeAnswer.
	AnnotationHubChallenge = "lifeboat.io/hub-challenge"

	// HubSaveTimeLayout makes the name of a save from its time in UTC, so that names sort by age.
	HubSaveTimeLayout = "20060102-150405.000"
	// HubSavePartBytes keeps a task within the 500 KB of a ManifestWork.
	HubSavePartBytes = 256 << 10
	// MaxHubSaveParts bounds one save.
	MaxHubSaveParts = 64
	// MaxHubs is how many of its hubs a cluster remembers.
	MaxHubs = 16
)

// HubID names one installation of a hub. It is the Ed25519 public key that checks its saves, in hex.
// +kubebuilder:validation:Pattern=`^[0-9a-f]{64}$`
// +kubebuilder:validation:MaxLength=64
type HubID string

// StoredHubSave locates one save of a hub's objects in a bucket.
type StoredHubSave struct {
	Hub HubID `json:"hub"`
	// Name is the time at which the hub read its objects.
	// +kubebuilder:validation:Pattern=`^[0-9]{8}-[0-9]{6}[.][0-9]{3}$`
	Name string `json:"name"`
	// Parts is the number of objects in the bucket that make up the save.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	Parts int32 `json:"parts"`
}

// HubSavePart is a piece of a save, which the hub has encrypted and signed as a whole.
type HubSavePart struct {
	Save StoredHubSave `json:"save"`
	// Index counts from zero.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Index int32 `json:"index,omitempty"`
	// Data is absent in a request to read the part.
	// +optional
	Data []byte `json:"data,omitempty"`
}

// HubSaveOrder asks for one thing to be done with the hubs' saves in a bucket.
type HubSaveOrder struct {
	// Write stores a part. After the last one, older saves of the same hub are thinned out.
	// +optional
	Write *HubSavePart `json:"write,omitempty"`
	// Read fetches a part.
	// +optional
	Read *HubSavePart `json:"read,omitempty"`
	// List names the hubs whose saves are to be listed.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	List []HubID `json:"list,omitempty"`
}

// HubSaveResult is the answer to a HubSaveOrder.
type HubSaveResult struct {
	// Saves have all their parts. Each hub's newest comes first.
	// +optional
	Saves []StoredHubSave `json:"saves,omitempty"`
	// Data is that of the part that was read.
	// +optional
	Data []byte `json:"data,omitempty"`
}

// HubSaveVersion is a save, with what tells whether it is current.
type HubSaveVersion struct {
	StoredHubSave `json:",inline"`

	// Time is when the hub read its objects.
	Time metav1.MicroTime `json:"time"`
	// Digest changes with the objects, and with the clusters that can decrypt the save.
	Digest string `json:"digest"`
}

// HubSaveStatus says which save of the hub's objects a bucket holds.
type HubSaveStatus struct {
	KeeperTask `json:",inline"`

	// Stored is the newest save that is whole in the bucket.
	// +optional
	Stored *HubSaveVersion `json:"stored,omitempty"`
	// Writing is the save that is on its way.
	// +optional
	Writing *HubSaveVersion `json:"writing,omitempty"`
	// PartsWritten counts its parts that are in the bucket.
	// +optional
	PartsWritten int32 `json:"partsWritten,omitempty"`
}
