package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionReady says whether the agents that use a BackupBucket can write,
// read and delete in it.
const ConditionReady = "Ready"

// The entries of the Secrets that a BackupBucket names.
const (
	SecretAccessKeyID     = "AWS_ACCESS_KEY_ID"
	SecretSecretAccessKey = "AWS_SECRET_ACCESS_KEY"
	SecretSessionToken    = "AWS_SESSION_TOKEN"
	SecretCredentialsFile = "cloud"
	SecretBucketKey       = "key"
)

// SecretReference names a Secret on the hub.
type SecretReference struct {
	// Name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Namespace of the Secret. The default is the one that the hub manager runs in.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// CredentialsFile locates credentials in an AWS shared credentials file, as Velero's Secret has one.
type CredentialsFile struct {
	// Key is the Secret's entry that holds the file. The default is cloud.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
	// Profile is the file's section. The default is its only one, or else default.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Profile string `json:"profile,omitempty"`
}

// DefaultRegion is the region of a bucket that names none.
const DefaultRegion = "us-east-1"

// Provider says who runs a store, and where.
type Provider struct {
	// Type names the provider, such as aws. Every provider is spoken to in S3.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Type string `json:"type,omitempty"`
	// Region of the bucket. The default is us-east-1.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9]*$`
	// +optional
	Region string `json:"region,omitempty"`
}

// Location says how to reach a bucket.
type Location struct {
	// Provider of the store.
	// +optional
	Provider Provider `json:"provider,omitzero"`
	// Bucket is the name of the bucket in the store.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][-._A-Za-z0-9]*$')",message="bucket must be a bare bucket name of letters, digits, dots, hyphens and underscores"
	Bucket string `json:"bucket"`
	// Prefix is the directory of the bucket below which Lifeboat's keys go, such as
	// fleets/production. Slashes around it don't count. It can't be changed.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^/?([.]*[-_=@A-Za-z0-9][-._=@A-Za-z0-9]*(/|$))*$')",message="prefix must be names of letters, digits and -._=@ with one slash between them, such as fleets/production"
	// +kubebuilder:validation:XValidation:rule="!self.matches('(^|/)lifeboat/v[0-9]+(/|$)')",message="prefix must not lead into lifeboat/v1 or another directory of Lifeboat's own: give only what comes before that"
	// +optional
	Prefix string `json:"prefix,omitempty"`
	// Endpoint is the store's URL, without the bucket's name. It may have a path. Without one the store is Amazon S3.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (isURL(self) && self.matches('^https?://[^/@?#]+(/[^?#]*)?$'))",message="endpoint must be an http or https URL with no credentials or query, such as https://s3.example.com"
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// CACertificates are PEM certificates to trust besides the system's, in base64.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CACertificates []byte `json:"caCertificates,omitempty"`
}

// KeyPrefix begins each of the location's keys. It is empty, or ends with a slash.
func (l Location) KeyPrefix() string {
	return strings.TrimLeft(strings.TrimRight(l.Prefix, "/")+"/", "/")
}

// BackupBucketSpec describes a bucket and how to get into it.
// +kubebuilder:validation:XValidation:rule="(has(self.prefix) ? self.prefix : \"\") == (has(oldSelf.prefix) ? oldSelf.prefix : \"\")",message="prefix can't be changed, since what is stored would be left behind: make another BackupBucket"
type BackupBucketSpec struct {
	Location `json:",inline"`

	// SecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
	// and with AWS_SESSION_TOKEN if they are temporary. Or it has an AWS credentials file in its entry cloud, as Velero's has.
	SecretRef SecretReference `json:"secretRef"`
	// CredentialsFile picks another entry of that Secret, or another profile.
	// +optional
	CredentialsFile CredentialsFile `json:"credentialsFile,omitzero"`
	// KeySecretRef names a Secret whose entry "key", of 16 bytes or more,
	// protects the bucket's content. Without it the hub generates one.
	// +optional
	KeySecretRef *SecretReference `json:"keySecretRef,omitempty"`
	// Create asks the keeper to make the bucket if it does not exist.
	// +optional
	Create bool `json:"create,omitempty"`
	// Keeper pins the ManagedCluster that looks after the bucket. Without it the hub chooses.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')",message="keeper must be the name of a ManagedCluster"
	// +optional
	Keeper string `json:"keeper,omitempty"`
}

// BackupBucketStatus says whether the bucket is usable, and who looks after it.
type BackupBucketStatus struct {
	// KeySecretRef names the Secret that holds the bucket's key. Keep a copy
	// outside the hub: nothing in the bucket can be restored without it.
	// +optional
	KeySecretRef *SecretReference `json:"keySecretRef,omitempty"`
	// Keeper is the one cluster that may delete from the bucket.
	// +optional
	Keeper *Assignment `json:"keeper,omitempty"`
	// LongestLease bounds every lease on the bucket. A hub manager that starts
	// waits that long before it grants one.
	// +optional
	LongestLease metav1.Duration `json:"longestLease,omitzero"`
	// Chores say how retention and maintenance are going.
	// +listType=map
	// +listMapKey=name
	// +optional
	Chores []Chore `json:"chores,omitempty"`
	// StoreID is kept in the bucket. BackupBuckets that have the same one share a lease.
	// +optional
	StoreID string `json:"storeID,omitempty"`
	// Verification is what the keeper has found when it checked the stored data.
	// +optional
	Verification Verification `json:"verification,omitzero"`
	// Marking says how far those findings have been copied to the Backups.
	// +optional
	Marking MarkingStatus `json:"marking,omitzero"`
	// Catalog says how far the import of the bucket's backups has come.
	// +optional
	Catalog CatalogStatus `json:"catalog,omitzero"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BackupBucket is an S3 bucket that holds recovery points.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Bucket",type=string,JSONPath=`.spec.bucket`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Keeper",type=string,JSONPath=`.status.keeper.cluster`
// +kubebuilder:printcolumn:name="Maintained",type=string,JSONPath=`.status.conditions[?(@.type=="Maintained")].status`
// +kubebuilder:printcolumn:name="Verified",type=string,JSONPath=`.status.conditions[?(@.type=="Verified")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.endpoint`,priority=1
// +kubebuilder:printcolumn:name="Prefix",type=string,JSONPath=`.spec.prefix`,priority=1
// +kubebuilder:printcolumn:name="Key",type=string,JSONPath=`.status.keySecretRef.name`,priority=1
type BackupBucket struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BackupBucketSpec `json:"spec"`
	// +optional
	Status BackupBucketStatus `json:"status,omitzero"`
}

// BackupBucketList is a list of BackupBuckets.
// +kubebuilder:object:root=true
type BackupBucketList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BackupBucket `json:"items"`
}
