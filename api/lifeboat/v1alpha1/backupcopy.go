package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionCopied on a Backup says whether it has been copied to every bucket of its spec.copyTo.
const ConditionCopied = "Copied"

// BucketNames name BackupBuckets.
// +listType=set
// +kubebuilder:validation:MaxItems=8
// +kubebuilder:validation:items:MaxLength=253
// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
type BucketNames []string

// CopyResult is how far a Backup has been copied to one bucket.
type CopyResult struct {
	Bucket string `json:"bucket"`
	// Backup names the copy, once that exists.
	// +optional
	Backup string `json:"backup,omitempty"`
	// Done means that the copy was made. It is not made again if it is deleted afterwards.
	// +optional
	Done bool `json:"done,omitempty"`
	// Failure says why there is no copy, with the remedy.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// CopySource is the data that a copy is made from.
type CopySource struct {
	// Bucket names the original's BackupBucket.
	Bucket string       `json:"bucket"`
	Stored StoredBackup `json:"stored"`
}

// CopyStatus is the state of a Backup that has spec.copyOf.
type CopyStatus struct {
	From CopySource `json:"from"`
	// Taken is when the original was taken. A schedule's tiers go by it.
	Taken metav1.Time `json:"taken"`
	// Cluster is where the copying runs or ran.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// Failures counts the tries that have failed.
	// +optional
	Failures int32 `json:"failures,omitempty"`
	// LastFailure is the cause of the last one.
	// +optional
	LastFailure string `json:"lastFailure,omitempty"`
	// RetryTime is when the next try is due.
	// +optional
	RetryTime *metav1.Time `json:"retryTime,omitempty"`
}

// CopyOrder asks for a backup to be copied into the task's bucket, as a new backup.
type CopyOrder struct {
	From   CopySource   `json:"from"`
	Stored StoredBackup `json:"stored"`
	// Name goes into the record, for a hub that imports it.
	Name string `json:"name"`
	// Tenant means that the backup may hold no namespace but Stored's.
	// +optional
	Tenant bool `json:"tenant,omitempty"`
}

// WorkCluster is where the Backup's own task runs. For a copy, that need not be the cluster that was backed up.
func (b *Backup) WorkCluster() string {
	if b.Status.Copy != nil {
		return b.Status.Copy.Cluster
	}
	return b.Status.Cluster
}

// Taken is when the backup was asked for, by the hub's clock. An imported backup is older than its object, so its end is used.
func (b *Backup) Taken() metav1.Time {
	switch status := &b.Status; {
	case status.Copy != nil:
		return status.Copy.Taken
	case status.Stored != nil && status.Stored.ID != string(b.UID) && status.CompletionTime != nil:
		return *status.CompletionTime
	}
	return b.CreationTimestamp
}
