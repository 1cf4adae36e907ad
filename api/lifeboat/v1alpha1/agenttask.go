package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BackupOrder asks for one backup.
type BackupOrder struct {
	Stored StoredBackup `json:"stored"`
	// Name, Cluster and Schedule go into the record, for a hub that imports it.
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	// +optional
	Schedule string `json:"schedule,omitempty"`
	// Namespaces are all that may be read. The hub has resolved the patterns.
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// Tenant means that nothing outside those namespaces may be read, and that the work runs under the identity of Stored's namespace.
	// +optional
	Tenant bool `json:"tenant,omitempty"`

	Contents `json:",inline"`
}

// RestoreOrder asks for one restore.
type RestoreOrder struct {
	Stored StoredBackup `json:"stored"`
	// Tenant is the only namespace that may be restored or written to, and the work runs under its identity. Empty allows all.
	// +optional
	Tenant string `json:"tenant,omitempty"`
	// FromPlatform means that the backup is an admin namespace's, of which the tenant may see only their own part.
	// +optional
	FromPlatform bool `json:"fromPlatform,omitempty"`
	// Undo comes with replaceData.
	// +optional
	Undo *UndoOrder `json:"undo,omitempty"`

	RestoreOptions `json:",inline"`
}

// CleanOrder asks a bucket's keeper to delete a backup's record and data, whole or not.
type CleanOrder struct {
	Stored StoredBackup `json:"stored"`
}

// CatalogOrder asks for one page of the backups that a bucket holds, ordered by namespace and ID.
type CatalogOrder struct {
	// After is the last one of the page before.
	// +optional
	After *StoredBackup `json:"after,omitempty"`
}

// DrillOrder asks a standby for one run of a drill.
type DrillOrder struct {
	// Namespace and Name are those of the application's VolumeReplicationGroup.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Lineage must be the group's.
	Lineage string `json:"lineage"`
	// +optional
	Check *DrillCheck `json:"check,omitempty"`
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`
}

// AgentTaskSpec is one order of the hub's.
// +kubebuilder:validation:XValidation:rule="[has(self.backup), has(self.restore), has(self.copy), has(self.clean), has(self.catalog), has(self.drill), has(self.verify), has(self.download), has(self.hubSave)].exists_one(set, set)",message="set exactly one of backup, restore, copy, clean, catalog, drill, verify, download and hubSave"
type AgentTaskSpec struct {
	// Bucket names the BackupBucket.
	Bucket string `json:"bucket"`
	// Cancel stops the task. Its phase is final only once nothing of it runs.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
	// +optional
	Backup *BackupOrder `json:"backup,omitempty"`
	// +optional
	Restore *RestoreOrder `json:"restore,omitempty"`
	// +optional
	Copy *CopyOrder `json:"copy,omitempty"`
	// +optional
	Clean *CleanOrder `json:"clean,omitempty"`
	// +optional
	Catalog *CatalogOrder `json:"catalog,omitempty"`
	// +optional
	Drill *DrillOrder `json:"drill,omitempty"`
	// +optional
	Verify *VerifyOrder `json:"verify,omitempty"`
	// +optional
	Download *DownloadOrder `json:"download,omitempty"`
	// +optional
	HubSave *HubSaveOrder `json:"hubSave,omitempty"`
}

// CatalogEntry is a backup that a bucket holds.
type CatalogEntry struct {
	Stored  StoredBackup `json:"stored"`
	Name    string       `json:"name"`
	Cluster string       `json:"cluster"`
	// +optional
	Schedule string `json:"schedule,omitempty"`
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// Run is how it ended.
	Run Run `json:"run"`
}

// CatalogPage is the answer to a CatalogOrder.
type CatalogPage struct {
	// +optional
	Entries []CatalogEntry `json:"entries,omitempty"`
	// Next is what to ask after, unless this is the last page.
	// +optional
	Next *StoredBackup `json:"next,omitempty"`
}

// AgentTaskStatus is the agent's report.
type AgentTaskStatus struct {
	Run `json:",inline"`

	// Attempts counts the agents that have started the task.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`
	// OwedHooks run even if the agent dies first.
	// +kubebuilder:validation:MaxItems=10000
	// +optional
	OwedHooks []OwedHook `json:"owedHooks,omitempty"`
	// Replacement is finished or taken back even if the agent dies first.
	// +optional
	Replacement Replacement `json:"replacement,omitzero"`
	// Log has an entry for each of the last attempts.
	// +optional
	Log []AttemptLog `json:"log,omitempty"`
	// Download is set before the task ends if the answer is in the bucket, since the task's end deletes that.
	// +optional
	Download *DownloadAnswer `json:"download,omitempty"`
	// +optional
	Result *RestoreResult `json:"result,omitempty"`
	// +optional
	Catalog *CatalogPage `json:"catalog,omitempty"`
	// +optional
	Drill *DrillResult `json:"drill,omitempty"`
	// +optional
	Verified []VerifiedBackup `json:"verified,omitempty"`
	// +optional
	HubSave *HubSaveResult `json:"hubSave,omitempty"`
}

// AgentTask is work that the hub has given a spoke's agent, to be done once.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Bucket",type=string,JSONPath=`.spec.bucket`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.status.progress.step`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AgentTask struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec AgentTaskSpec `json:"spec"`
	// +optional
	Status AgentTaskStatus `json:"status,omitzero"`
}

// AgentTaskList is a list of AgentTasks.
// +kubebuilder:object:root=true
type AgentTaskList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []AgentTask `json:"items"`
}
