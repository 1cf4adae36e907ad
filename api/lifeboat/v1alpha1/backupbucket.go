package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionReady says whether the agents that use a BackupBucket can write,
// read and delete in it, or only read if it is read-only.
const ConditionReady = "Ready"

// The entries of the Secrets that a BackupBucket names.
const (
	SecretAccessKeyID     = "AWS_ACCESS_KEY_ID"
	SecretSecretAccessKey = "AWS_SECRET_ACCESS_KEY"
	SecretSessionToken    = "AWS_SESSION_TOKEN"
	SecretCredentialsFile = "cloud"
	SecretStorageAccount  = "AZURE_STORAGE_ACCOUNT"
	SecretStorageKey      = "AZURE_STORAGE_KEY"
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
	// Type names the provider, such as aws. With azure the store is Azure Blob, unless the Secret has only S3 credentials. Any other is spoken to in S3.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Type string `json:"type,omitempty"`
	// Region of the bucket. The default is us-east-1.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9]*$`
	// +optional
	Region string `json:"region,omitempty"`
}

// IsAzure reports whether the type is azure, in any letter case.
func (p Provider) IsAzure() bool { return strings.EqualFold(strings.TrimSpace(p.Type), "azure") }

// CredentialsSource says where the agents get a store's credentials.
// +kubebuilder:validation:Enum=Secret;WorkloadIdentity
type CredentialsSource string

// The sources.
const (
	// CredentialsSecret has the hub send those of the BackupBucket's Secret.
	CredentialsSecret CredentialsSource = "Secret"
	// CredentialsWorkloadIdentity has each agent use the cloud identity of its own pod.
	CredentialsWorkloadIdentity CredentialsSource = "WorkloadIdentity"
)

// Location says how to reach and use a bucket.
type Location struct {
	// Provider of the store.
	// +optional
	Provider Provider `json:"provider,omitzero"`
	// Bucket is the name of the bucket in the store, or of the container in Azure.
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
	// Format is Lifeboat by default. With Velero, the bucket and the prefix are those of a BackupStorageLocation: its backups
	// can be listed and restored, and nothing is ever written to it. It can't be changed.
	// +optional
	Format BucketFormat `json:"format,omitempty"`
	// Endpoint is the store's URL, without the bucket's name. It may have a path. Without one the store is Amazon S3, or the storage account's in Azure's public cloud.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (isURL(self) && self.matches('^https?://[^/@?#]+(/[^?#]*)?$'))",message="endpoint must be an http or https URL with no credentials or query, such as https://s3.example.com"
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// CACertificates are PEM certificates to trust besides the system's, in base64.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CACertificates []byte `json:"caCertificates,omitempty"`
	// Credentials is Secret by default. With WorkloadIdentity each agent uses its own pod's cloud identity, and secretRef is not needed.
	// +optional
	Credentials CredentialsSource `json:"credentials,omitempty"`
	// ImmutableFor is how long each new backup and recovery point is locked in the store, such as 30d. Nobody can shorten a lock.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9][0-9]*(s|h|d|w|m([0-9]|$))')",message="immutableFor must be a second or more: leave it out to lock nothing"
	// +optional
	ImmutableFor *Duration `json:"immutableFor,omitempty"`
	// AsOf shows a versioned bucket as it was at that time, such as 2027-01-31T08:00:00Z. Nothing is written to it meanwhile.
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$`
	// +kubebuilder:validation:Type=string
	// +optional
	AsOf *metav1.Time `json:"asOf,omitempty"`
}

// KeyPrefix begins each of the location's keys. It is empty, or ends with a slash.
func (l Location) KeyPrefix() string {
	return strings.TrimLeft(strings.TrimRight(l.Prefix, "/")+"/", "/")
}

// NamePattern is a name in which * stands for any characters and ? for one.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[-.a-z0-9*?]+$`
type NamePattern string

// BackupBucketSpec describes a bucket and how to get into it.
// +kubebuilder:validation:XValidation:rule="(has(self.prefix) ? self.prefix : \"\") == (has(oldSelf.prefix) ? oldSelf.prefix : \"\")",message="prefix can't be changed, since what is stored would be left behind: make another BackupBucket"
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) || (has(self.credentials) && self.credentials == 'WorkloadIdentity')",message="set secretRef to a Secret with the store's credentials, or credentials to WorkloadIdentity"
// +kubebuilder:validation:XValidation:rule="(has(self.format) && self.format == 'Velero') == (has(oldSelf.format) && oldSelf.format == 'Velero')",message="format can't be changed: delete the BackupBucket, which leaves the data alone, and create it again"
// +kubebuilder:validation:XValidation:rule="!has(self.format) || self.format != 'Velero' || !(has(self.immutableFor) || has(self.keyRecipients) || (has(self.create) && self.create))",message="nothing is written to a bucket with format Velero: remove create, immutableFor and keyRecipients"
type BackupBucketSpec struct {
	Location `json:",inline"`

	// SecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
	// and with AWS_SESSION_TOKEN if they are temporary. Or it has an AWS credentials file in its entry cloud, as Velero's has.
	// For Azure Blob it has AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY.
	// +optional
	SecretRef SecretReference `json:"secretRef,omitzero"`
	// CredentialsFile picks another entry of that Secret, or another profile.
	// +optional
	CredentialsFile CredentialsFile `json:"credentialsFile,omitzero"`
	// KeySecretRef names a Secret whose entry "key", of 16 bytes or more,
	// protects the bucket's content. Without it the hub generates one.
	// With format Velero it names a copy of Velero's Secret velero-repo-credentials, and without it Velero's default password is used.
	// +optional
	KeySecretRef *SecretReference `json:"keySecretRef,omitempty"`
	// KeyRecipients are age or SSH public keys. The keeper stores the bucket's key in the bucket, encrypted to each.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="self.all(r, r.matches('^[[:space:]]*(age1|ssh-ed25519 |ssh-rsa )'))",message="each of keyRecipients must be a public key, which begins with age1, ssh-ed25519 or ssh-rsa"
	// +optional
	KeyRecipients []string `json:"keyRecipients,omitempty"`
	// AllowedClusters may use and keep the bucket, besides the keeper and the clusters of the DRClusters and policies that name it. Each is a name or a pattern.
	// Without the list, a Backup or a Restore in an admin namespace may name any cluster.
	// +kubebuilder:validation:MaxItems=256
	// +optional
	AllowedClusters []NamePattern `json:"allowedClusters,omitempty"`
	// AllowedNamespaces are the hub namespaces whose Backups and Restores may use the bucket, besides admin namespaces and those with an application
	// whose policy names it. Each is a name or a pattern. Without the list, any tenant may also restore its own namespace.
	// +kubebuilder:validation:MaxItems=256
	// +optional
	AllowedNamespaces []NamePattern `json:"allowedNamespaces,omitempty"`
	// SkipHubSave keeps the hub from saving its own objects to this bucket, where the bucket's clusters could read them.
	// +optional
	SkipHubSave bool `json:"skipHubSave,omitempty"`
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
	// KeySecretRef names the Secret that holds the bucket's key. Nothing in the bucket can be restored without that key.
	// +optional
	KeySecretRef *SecretReference `json:"keySecretRef,omitempty"`
	// Key says where else the key is.
	// +optional
	Key KeyStatus `json:"key,omitzero"`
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
	// HubSave says which save of the hub's own objects the bucket holds.
	// +optional
	HubSave HubSaveStatus `json:"hubSave,omitzero"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BackupBucket is a bucket that holds recovery points and backups.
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
// +kubebuilder:printcolumn:name="Format",type=string,JSONPath=`.spec.format`,priority=1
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
