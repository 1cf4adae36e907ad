package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ExistingResourcePolicy says what a restore does with an object that exists.
// +kubebuilder:validation:Enum=None;Update
type ExistingResourcePolicy string

// The policies.
const (
	ExistingNone   ExistingResourcePolicy = "None"
	ExistingUpdate ExistingResourcePolicy = "Update"
)

// RestoreOptions say what of a backup is restored, and how.
type RestoreOptions struct {
	// Filter matches the names in the backup, before any mapping.
	Filter `json:",inline"`
	// IncludedObjects picks objects as KIND/NAME, written as for kubectl: deployment/web, pvc/data. A PVC
	// brings its data. Nothing else comes along but an object's namespace, and the CRD of a custom resource.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	IncludedObjects []string `json:"includedObjects,omitempty"`

	// NamespaceMapping gives namespaces of the backup new names.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	NamespaceMapping map[string]string `json:"namespaceMapping,omitempty"`
	// StorageClassMapping does the same for storage classes.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	StorageClassMapping map[string]string `json:"storageClassMapping,omitempty"`

	Overrides `json:",inline"`

	// ExistingResourcePolicy is None, which skips objects that exist, or Update.
	// Only Update loads a dump over a database. Neither touches the data of a PVC that exists.
	// +kubebuilder:default=None
	// +optional
	ExistingResourcePolicy ExistingResourcePolicy `json:"existingResourcePolicy,omitempty"`
	// ReplaceData gives the PVCs that exist the backup's data. Their workloads are stopped meanwhile,
	// and their present data is first saved in the Backup that status.undoBackup names.
	// +optional
	ReplaceData bool `json:"replaceData,omitempty"`
	// DryRun changes nothing, and lists what would happen.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// RestoreSpec says which backup to restore, and where.
// +kubebuilder:validation:XValidation:rule="has(self.backupName) || has(self.backupNamespace)",fieldPath=".backupName",reason=FieldValueRequired,message="name the Backup to restore"
type RestoreSpec struct {
	// BackupName names the Backup. A tenant who gives only BackupNamespace is told which backups of the platform hold their namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	BackupName string `json:"backupName,omitempty"`
	// BackupNamespace is the Backup's, by default the Restore's own. A tenant may name an admin namespace, and gets only their own part of that backup.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	BackupNamespace string `json:"backupNamespace,omitempty"`
	// Cluster is the ManagedCluster to restore to. The default is the backup's.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Cluster string `json:"cluster,omitempty"`

	RestoreOptions `json:",inline"`

	// Cancel stops the restore. What it has created stays.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
}

// Verdict is what a restore did with one object, or would do.
type Verdict string

// The verdicts.
const (
	VerdictCreated Verdict = "Created"
	VerdictUpdated Verdict = "Updated"
	VerdictSkipped Verdict = "Skipped"
	VerdictFailed  Verdict = "Failed"
)

// RestoredItem is one object of a restore.
type RestoredItem struct {
	// Kind has its group, as in Deployment.apps.
	Kind string `json:"kind"`
	// +optional
	Namespace string  `json:"namespace,omitempty"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	// +optional
	Reason string `json:"reason,omitempty"`
}

// MaxRestoredItems bounds the items that a result lists.
const MaxRestoredItems = 1000

// RestoreResult counts a restore's objects.
type RestoreResult struct {
	Created int64 `json:"created"`
	Updated int64 `json:"updated"`
	Skipped int64 `json:"skipped"`
	Failed  int64 `json:"failed"`
	// Items are the failures, and in a dry run the other objects too.
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Items []RestoredItem `json:"items,omitempty"`
	// Unlisted counts the items that did not fit.
	// +optional
	Unlisted int64 `json:"unlisted,omitempty"`
}

// RestoreStatus says where a restore stands.
type RestoreStatus struct {
	Run `json:",inline"`

	// +optional
	Cluster string `json:"cluster,omitempty"`
	// +optional
	RequestedBy Requester `json:"requestedBy,omitzero"`
	// Bucket and Stored are the backup's, as they were when the restore began.
	// +optional
	Bucket string `json:"bucket,omitempty"`
	// +optional
	Stored *StoredBackup `json:"stored,omitempty"`
	// Task does the restore.
	// +optional
	Task *TaskReference `json:"task,omitempty"`
	// +optional
	Result *RestoreResult `json:"result,omitempty"`
	// ReplacedPVCs have the backup's data in place of their own.
	// +optional
	ReplacedPVCs []ClaimReference `json:"replacedPVCs,omitempty"`
	// UndoBackup names the Backup of what they held. Restoring it with replaceData undoes the replacement.
	// +optional
	UndoBackup string `json:"undoBackup,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Restore brings a Backup back, on any cluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Backup",type=string,JSONPath=`.spec.backupName`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.cluster`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Created",type=integer,JSONPath=`.status.result.created`
// +kubebuilder:printcolumn:name="Skipped",type=integer,JSONPath=`.status.result.skipped`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.result.failed`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type Restore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is fixed, but for cancel.
	// +kubebuilder:validation:XValidation:rule="has(self.backupName) ? has(oldSelf.backupName) && self.backupName == oldSelf.backupName : !has(oldSelf.backupName)",message="backupName cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.backupNamespace) ? has(oldSelf.backupNamespace) && self.backupNamespace == oldSelf.backupNamespace : !has(oldSelf.backupNamespace)",message="backupNamespace cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster : !has(oldSelf.cluster)",message="cluster cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.includedNamespaces) ? has(oldSelf.includedNamespaces) && self.includedNamespaces == oldSelf.includedNamespaces : !has(oldSelf.includedNamespaces)",message="includedNamespaces cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.excludedNamespaces) ? has(oldSelf.excludedNamespaces) && self.excludedNamespaces == oldSelf.excludedNamespaces : !has(oldSelf.excludedNamespaces)",message="excludedNamespaces cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.includedKinds) ? has(oldSelf.includedKinds) && self.includedKinds == oldSelf.includedKinds : !has(oldSelf.includedKinds)",message="includedKinds cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.excludedKinds) ? has(oldSelf.excludedKinds) && self.excludedKinds == oldSelf.excludedKinds : !has(oldSelf.excludedKinds)",message="excludedKinds cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.labelSelector) ? has(oldSelf.labelSelector) && self.labelSelector == oldSelf.labelSelector : !has(oldSelf.labelSelector)",message="labelSelector cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.includeClusterResources) ? has(oldSelf.includeClusterResources) && self.includeClusterResources == oldSelf.includeClusterResources : !has(oldSelf.includeClusterResources)",message="includeClusterResources cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.namespaceMapping) ? has(oldSelf.namespaceMapping) && self.namespaceMapping == oldSelf.namespaceMapping : !has(oldSelf.namespaceMapping)",message="namespaceMapping cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.storageClassMapping) ? has(oldSelf.storageClassMapping) && self.storageClassMapping == oldSelf.storageClassMapping : !has(oldSelf.storageClassMapping)",message="storageClassMapping cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.registries) ? has(oldSelf.registries) && self.registries == oldSelf.registries : !has(oldSelf.registries)",message="registries cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.patches) ? has(oldSelf.patches) && self.patches == oldSelf.patches : !has(oldSelf.patches)",message="patches cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.existingResourcePolicy) ? has(oldSelf.existingResourcePolicy) && self.existingResourcePolicy == oldSelf.existingResourcePolicy : !has(oldSelf.existingResourcePolicy)",message="existingResourcePolicy cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="has(self.includedObjects) ? has(oldSelf.includedObjects) && self.includedObjects == oldSelf.includedObjects : !has(oldSelf.includedObjects)",message="includedObjects cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="(has(self.replaceData) && self.replaceData) == (has(oldSelf.replaceData) && oldSelf.replaceData)",message="replaceData cannot be changed: create another Restore"
	// +kubebuilder:validation:XValidation:rule="(has(self.dryRun) && self.dryRun) == (has(oldSelf.dryRun) && oldSelf.dryRun)",message="dryRun cannot be changed: create another Restore"
	Spec RestoreSpec `json:"spec"`
	// +optional
	Status RestoreStatus `json:"status,omitzero"`
}

// BackupKey names the Backup to restore.
func (r *Restore) BackupKey() types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(r.Spec.BackupNamespace, r.Namespace), Name: r.Spec.BackupName}
}

// RestoreList is a list of Restores.
// +kubebuilder:object:root=true
type RestoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Restore `json:"items"`
}
