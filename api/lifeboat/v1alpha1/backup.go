package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Conditions of a Backup or a Restore, besides ConditionScheduled.
const (
	// ConditionFailed is True once it has ended without all that was asked for.
	ConditionFailed = "Failed"
	// ConditionCleaned says why a Backup that is being deleted still has data.
	ConditionCleaned = "Cleaned"
)

const (
	// BackupFinalizer is on a Backup from before its work starts until its data is clean or need not be.
	BackupFinalizer = "lifeboat.io/backup-protection"
	// AnnotationBackupID holds a Backup's UID, and so tells a copy of the object from the original.
	AnnotationBackupID = "lifeboat.io/backup-id"
)

// Phase is how far a Backup or a Restore has come.
type Phase string

// The phases. The last five are final, and never change.
const (
	PhaseNew              Phase = "New"
	PhaseQueued           Phase = "Queued"
	PhaseReadyToStart     Phase = "ReadyToStart"
	PhaseInProgress       Phase = "InProgress"
	PhaseCompleted        Phase = "Completed"
	PhasePartiallyFailed  Phase = "PartiallyFailed"
	PhaseFailed           Phase = "Failed"
	PhaseCancelled        Phase = "Cancelled"
	PhaseFailedValidation Phase = "FailedValidation"
)

// Final reports whether the phase is an end.
func (p Phase) Final() bool {
	return p == PhaseCompleted || p == PhasePartiallyFailed || p == PhaseFailed || p == PhaseCancelled || p == PhaseFailedValidation
}

// Admitted reports whether the phase lies between the queue and an end.
func (p Phase) Admitted() bool { return p == PhaseReadyToStart || p == PhaseInProgress }

// Restorable reports whether a backup that ended so has a record.
func (p Phase) Restorable() bool { return p == PhaseCompleted || p == PhasePartiallyFailed }

// CleanPolicy says what deleting a Backup does to its data.
// +kubebuilder:validation:Enum=Retain;Delete;OnFailure
type CleanPolicy string

// The clean policies.
const (
	CleanRetain    CleanPolicy = "Retain"
	CleanDelete    CleanPolicy = "Delete"
	CleanOnFailure CleanPolicy = "OnFailure"
)

// Deletes reports whether the data of a backup that has ended in that phase goes with it.
func (p CleanPolicy) Deletes(phase Phase) bool {
	return p == CleanDelete || (p == CleanOnFailure && phase != PhaseCompleted)
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Patterns are names with *, ? and [a-z].
// +kubebuilder:validation:MaxItems=256
// +kubebuilder:validation:items:MaxLength=253
type Patterns []string

// Filter picks objects. Excludes win over includes, and no includes means all.
type Filter struct {
	// +optional
	IncludedNamespaces Patterns `json:"includedNamespaces,omitempty"`
	// +optional
	ExcludedNamespaces Patterns `json:"excludedNamespaces,omitempty"`
	// IncludedKinds are written as for kubectl and in any case, or as patterns:
	// Secret, cm, deployments.v1.apps, all, *.example.com.
	// +optional
	IncludedKinds Patterns `json:"includedKinds,omitempty"`
	// +optional
	ExcludedKinds Patterns `json:"excludedKinds,omitempty"`
	// LabelSelector picks objects by their labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	// IncludeClusterResources takes all cluster-scoped objects if true, and none if false.
	// Otherwise it takes those that the namespaces' objects depend on, and all if every namespace is included.
	// +optional
	IncludeClusterResources *bool `json:"includeClusterResources,omitempty"`
}

// Database asks for a dump from one member of a database.
type Database struct {
	// Members picks the database's pods.
	Members metav1.LabelSelector `json:"members"`
	// Secondary picks the members that are preferred for the dump.
	// +optional
	Secondary *metav1.LabelSelector `json:"secondary,omitempty"`
	// Primary picks the member that takes writes. The default is any that is not a secondary.
	// +optional
	Primary *metav1.LabelSelector `json:"primary,omitempty"`
	// Container is where the commands run. The default is the pod's first.
	// +optional
	Container string `json:"container,omitempty"`
	// DumpCommand writes the dump to its standard output.
	// +kubebuilder:validation:MinItems=1
	DumpCommand []string `json:"dumpCommand"`
	// LoadCommand reads the dump from its standard input, on the primary.
	// +kubebuilder:validation:MinItems=1
	LoadCommand []string `json:"loadCommand"`
}

// Contents says what a backup holds.
type Contents struct {
	Filter `json:",inline"`

	// Hooks run around the capture.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Hooks []Hook `json:"hooks,omitempty"`
	// Database makes this the backup of a database: a dump, and no objects or volumes.
	// +optional
	Database *Database `json:"database,omitempty"`
	// Accept lists the gaps with which the backup and its restores are still Completed.
	// +optional
	Accept Gaps `json:"accept,omitempty"`
}

// StoredBackup is where a backup lies in its bucket.
type StoredBackup struct {
	// Namespace is the hub namespace in which it was made.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// ID is the UID of the Backup that made it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-a-z0-9]+$`
	ID string `json:"id"`
}

// BackupSpec says what to back up, from where and to where.
type BackupSpec struct {
	// Cluster is the ManagedCluster to back up.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// DRPCRef replaces cluster by wherever that DRPlacementControl's application runs.
	// +optional
	DRPCRef *LocalReference `json:"drpcRef,omitempty"`
	// Bucket names the BackupBucket.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Bucket string `json:"bucket,omitempty"`

	Contents `json:",inline"`

	// CleanPolicy says whether deleting this object deletes the data. It may be changed at any time.
	// +kubebuilder:default=Retain
	// +optional
	CleanPolicy CleanPolicy `json:"cleanPolicy,omitempty"`
	// TTL is how long after its end the backup is deleted, with its data. Without one, or with less than a second, it never expires.
	// +optional
	TTL *Duration `json:"ttl,omitempty"`
	// Cancel stops the backup.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
	// Imported names a backup that the bucket holds already. Nothing runs for it.
	// +optional
	Imported *StoredBackup `json:"imported,omitempty"`
	// CopyTo names further BackupBuckets. Each gets a copy, which is a Backup of its own. It may be changed at any time.
	// +optional
	CopyTo BucketNames `json:"copyTo,omitempty"`
	// CopyOf makes this the copy of a Backup in another bucket. Nothing is captured for it.
	// +optional
	CopyOf *LocalReference `json:"copyOf,omitempty"`
}

// Progress is how far a backup or a restore has come.
type Progress struct {
	// Step says what is being done or awaited.
	// +optional
	Step string `json:"step,omitempty"`
	// +optional
	Objects int64 `json:"objects,omitempty"`
	// +optional
	VolumesDone int32 `json:"volumesDone,omitempty"`
	// +optional
	VolumesTotal int32 `json:"volumesTotal,omitempty"`
	// +optional
	BytesDone int64 `json:"bytesDone,omitempty"`
	// +optional
	BytesTotal int64 `json:"bytesTotal,omitempty"`
}

// Run is what an agent says of a task.
type Run struct {
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// Message gives the cause and the remedy of a phase other than Completed.
	// +optional
	Message string `json:"message,omitempty"`
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// LockedUntil is how long nobody can delete a backup from a bucket with immutableFor.
	// +optional
	LockedUntil *metav1.Time `json:"lockedUntil,omitempty"`
	// +optional
	Progress Progress `json:"progress,omitzero"`
	// Volumes are the PVCs whose data a backup holds, as NAMESPACE/NAME. The list may be shorter than progress.volumesDone, which counts all.
	// +optional
	Volumes []string `json:"volumes,omitempty"`
	// Member is the database's pod that is dumped or loaded.
	// +optional
	Member *PodContainer `json:"member,omitempty"`
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Warnings []string `json:"warnings,omitempty"`
}

// BackupStatus says where a backup stands.
type BackupStatus struct {
	Run `json:",inline"`

	// Cluster is where it runs or ran.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// RequestedBy is absent for a backup that a bucket's catalog has imported.
	// +optional
	RequestedBy Requester `json:"requestedBy,omitzero"`
	// Namespaces are those that the patterns came to.
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// Arrival orders the backups that were created in one second.
	// +optional
	Arrival int64 `json:"arrival,omitempty"`
	// QueuePosition counts from 1 among the backups that wait for the cluster.
	// +optional
	QueuePosition int32 `json:"queuePosition,omitempty"`
	// WaitingFor says what keeps a queued backup from starting.
	// +optional
	WaitingFor string `json:"waitingFor,omitempty"`
	// Stored is set before any data is written.
	// +optional
	Stored *StoredBackup `json:"stored,omitempty"`
	// Task takes the backup.
	// +optional
	Task *TaskReference `json:"task,omitempty"`
	// Cleaning deletes the data of a Backup that is being deleted.
	// +optional
	Cleaning KeeperTask `json:"cleaning,omitzero"`
	// Verify reads all of the data, on request.
	// +optional
	Verify VerifyStatus `json:"verify,omitzero"`
	// Copy is set if this is the copy of another Backup.
	// +optional
	Copy *CopyStatus `json:"copy,omitempty"`
	// Copies has an entry for each bucket of spec.copyTo.
	// +listType=map
	// +listMapKey=bucket
	// +optional
	Copies []CopyResult `json:"copies,omitempty"`
	// KeptBy names the tiers of its schedule's keep that keep it. Its ttl does not delete it meanwhile.
	// +optional
	KeptBy []Tier `json:"keptBy,omitempty"`
	// +optional
	ExpirationTime *metav1.Time `json:"expirationTime,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Backup is one backup of a cluster's objects and volumes, or of a database.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.cluster`
// +kubebuilder:printcolumn:name="Bucket",type=string,JSONPath=`.spec.bucket`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Verified",type=string,JSONPath=`.status.conditions[?(@.type=="Verified")].status`
// +kubebuilder:printcolumn:name="Kept by",type=string,JSONPath=`.status.keptBy`,priority=1
// +kubebuilder:printcolumn:name="Position",type=integer,JSONPath=`.status.queuePosition`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is fixed, but for cleanPolicy, ttl, copyTo and cancel.
	// +kubebuilder:validation:XValidation:rule="!has(self.copyTo) || !has(self.bucket) || !(self.bucket in self.copyTo)",message="copyTo names the Backup's own bucket: name only other buckets"
	// +kubebuilder:validation:XValidation:rule="has(self.copyOf) ? has(oldSelf.copyOf) && self.copyOf == oldSelf.copyOf : !has(oldSelf.copyOf)",message="copyOf cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster : !has(oldSelf.cluster)",message="cluster cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.drpcRef) ? has(oldSelf.drpcRef) && self.drpcRef == oldSelf.drpcRef : !has(oldSelf.drpcRef)",message="drpcRef cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.bucket) ? has(oldSelf.bucket) && self.bucket == oldSelf.bucket : !has(oldSelf.bucket)",message="bucket cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.includedNamespaces) ? has(oldSelf.includedNamespaces) && self.includedNamespaces == oldSelf.includedNamespaces : !has(oldSelf.includedNamespaces)",message="includedNamespaces cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.excludedNamespaces) ? has(oldSelf.excludedNamespaces) && self.excludedNamespaces == oldSelf.excludedNamespaces : !has(oldSelf.excludedNamespaces)",message="excludedNamespaces cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.includedKinds) ? has(oldSelf.includedKinds) && self.includedKinds == oldSelf.includedKinds : !has(oldSelf.includedKinds)",message="includedKinds cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.excludedKinds) ? has(oldSelf.excludedKinds) && self.excludedKinds == oldSelf.excludedKinds : !has(oldSelf.excludedKinds)",message="excludedKinds cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.labelSelector) ? has(oldSelf.labelSelector) && self.labelSelector == oldSelf.labelSelector : !has(oldSelf.labelSelector)",message="labelSelector cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.includeClusterResources) ? has(oldSelf.includeClusterResources) && self.includeClusterResources == oldSelf.includeClusterResources : !has(oldSelf.includeClusterResources)",message="includeClusterResources cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.hooks) ? has(oldSelf.hooks) && self.hooks == oldSelf.hooks : !has(oldSelf.hooks)",message="hooks cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.database) ? has(oldSelf.database) && self.database == oldSelf.database : !has(oldSelf.database)",message="database cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.imported) ? has(oldSelf.imported) && self.imported == oldSelf.imported : !has(oldSelf.imported)",message="imported cannot be changed: create another Backup"
	// +kubebuilder:validation:XValidation:rule="has(self.accept) ? has(oldSelf.accept) && self.accept == oldSelf.accept : !has(oldSelf.accept)",message="accept cannot be changed: create another Backup"
	Spec BackupSpec `json:"spec"`
	// +optional
	Status BackupStatus `json:"status,omitzero"`
}

// BackupList is a list of Backups.
// +kubebuilder:object:root=true
type BackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Backup `json:"items"`
}
