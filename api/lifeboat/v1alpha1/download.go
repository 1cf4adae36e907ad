package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DownloadLifetime is how long an answer, with its parts in the bucket, stays for a reader who has not deleted the request.
const DownloadLifetime = 10 * time.Minute

// LatestPoint stands for an application's newest recovery point.
const LatestPoint = "latest"

// ContentType is what a download reads.
// +kubebuilder:validation:Enum=Contents;Directory;File;Object;Dump;All;Log
type ContentType string

// The types.
const (
	// ContentContents lists the volumes and the objects, or the dump.
	ContentContents ContentType = "Contents"
	// ContentDirectory lists a directory of a volume.
	ContentDirectory ContentType = "Directory"
	// ContentFile is a file of a volume.
	ContentFile ContentType = "File"
	// ContentObject is one Kubernetes object.
	ContentObject ContentType = "Object"
	// ContentDump is a database's dump.
	ContentDump ContentType = "Dump"
	// ContentAll is all objects as a List, or the dump.
	ContentAll ContentType = "All"
	// ContentLog is the log of a Backup or a Restore.
	ContentLog ContentType = "Log"
)

// DownloadContent says what to read, and for whom.
type DownloadContent struct {
	// Type is Contents for a list of the volumes and objects, Directory or File for those of a volume, Object, Dump,
	// All for every object or the dump, or Log.
	Type ContentType `json:"type"`
	// Namespace is that of the PVC or the object. An object whose name is in only one namespace needs none.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Kind is the object's, written as for kubectl.
	// +kubebuilder:validation:MaxLength=320
	// +optional
	Kind string `json:"kind,omitempty"`
	// Name is that of the PVC or the object.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Name string `json:"name,omitempty"`
	// Path leads from the volume's root to the file or directory. It is percent-encoded as in a URL, since a file's name may be any bytes.
	// +kubebuilder:validation:MaxLength=12288
	// +optional
	Path string `json:"path,omitempty"`
	// Offset is the first byte to read.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4611686018427387904
	// +optional
	Offset int64 `json:"offset,omitempty"`
	// Length is the most bytes to read, by default and at most 512 MiB. Longer content takes further requests.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Length int64 `json:"length,omitempty"`
	// Recipient is the age public key to which the answer is encrypted.
	// +kubebuilder:validation:MaxLength=62
	// +kubebuilder:validation:Pattern=`^age1[a-z0-9]{58}$`
	Recipient string `json:"recipient"`
}

// DownloadRequestSpec says what to read from which backup, recovery point or restore.
// +kubebuilder:validation:XValidation:rule="[has(self.backupName), has(self.drpcName), has(self.restoreName)].exists_one(set, set)",message="set exactly one of backupName, drpcName and restoreName"
// +kubebuilder:validation:XValidation:rule="has(self.drpcName) == has(self.point)",message="drpcName and point go together"
type DownloadRequestSpec struct {
	// BackupName names a Backup.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	BackupName string `json:"backupName,omitempty"`
	// BackupNamespace is the Backup's, by default the request's own. A tenant may name an admin namespace, and gets only their own part of that backup.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	BackupNamespace string `json:"backupNamespace,omitempty"`
	// DRPCName names a DRPlacementControl.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	DRPCName string `json:"drpcName,omitempty"`
	// Point is the ID of one of its recovery points, or latest.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(latest|[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17})$`
	// +optional
	Point string `json:"point,omitempty"`
	// RestoreName names a Restore, which has only a log.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	RestoreName string `json:"restoreName,omitempty"`
	// Cluster is the ManagedCluster that reads the bucket. By default the hub chooses one that is alive.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Cluster string `json:"cluster,omitempty"`

	DownloadContent `json:",inline"`
}

// StoredPoint is where a recovery point lies in its application's buckets.
type StoredPoint struct {
	// Namespace, Name and Lineage are those of the application's VolumeReplicationGroup.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Lineage   string `json:"lineage"`
	// Buckets are asked together, and the first is preferred.
	Buckets []string `json:"buckets"`
	// ID is the point's. Without one it is the newest of the live epoch, or else that epoch's base point.
	// +optional
	ID string `json:"id,omitempty"`
	// EpochNumber, EpochID and BasePoint are the live epoch's.
	EpochNumber int64  `json:"epochNumber"`
	EpochID     string `json:"epochID"`
	// +optional
	BasePoint string `json:"basePoint,omitempty"`
	// NewestKnown is the newest point that the hub has heard of.
	// +optional
	NewestKnown string `json:"newestKnown,omitempty"`
}

// DownloadOrder asks for a part of a backup or of a recovery point.
type DownloadOrder struct {
	// +optional
	Stored *StoredBackup `json:"stored,omitempty"`
	// +optional
	Point *StoredPoint `json:"point,omitempty"`
	// Tenant is the only namespace that may be read. Empty allows all.
	// +optional
	Tenant string `json:"tenant,omitempty"`

	DownloadContent `json:",inline"`
}

// DownloadAnswer is a range of the content. That is compressed with gzip, and then encrypted to the recipient.
type DownloadAnswer struct {
	// NotFound means that the request has failed because there is no such content.
	// +optional
	NotFound bool `json:"notFound,omitempty"`
	// ID is that of the backup or the point that was read.
	// +optional
	ID string `json:"id,omitempty"`
	// Size is that of the whole content, and Length that of the range.
	// +optional
	Size int64 `json:"size,omitempty"`
	// +optional
	Length int64 `json:"length,omitempty"`
	// Sealed holds the range. With InBucket it holds the URLs of the range's parts instead.
	// +optional
	Sealed []byte `json:"sealed,omitempty"`
	// +optional
	InBucket bool `json:"inBucket,omitempty"`
}

// DownloadRequestStatus says where a request stands, and holds the answer.
type DownloadRequestStatus struct {
	Run `json:",inline"`

	// Bucket and Stored are the backup's, as they were when the request was taken up.
	// +optional
	Bucket string `json:"bucket,omitempty"`
	// +optional
	Stored *StoredBackup `json:"stored,omitempty"`
	// Task reads the bucket, and keeps the parts there.
	// +optional
	Task *TaskReference `json:"task,omitempty"`
	// PassedOver are the clusters that were asked and did not answer.
	// +optional
	PassedOver []PassedOverCluster `json:"passedOver,omitempty"`
	// +optional
	Answer *DownloadAnswer `json:"answer,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PassedOverCluster says why a cluster did not answer.
type PassedOverCluster struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// DownloadRequest asks for a listing, a file, an object or a log. Whoever may create one can read all that a Restore in
// its namespace could restore. The hub deletes it ten minutes after it has ended.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type DownloadRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is fixed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec cannot be changed: create another DownloadRequest"
	Spec DownloadRequestSpec `json:"spec"`
	// +optional
	Status DownloadRequestStatus `json:"status,omitzero"`
}

// DownloadRequestList is a list of DownloadRequests.
// +kubebuilder:object:root=true
type DownloadRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []DownloadRequest `json:"items"`
}
