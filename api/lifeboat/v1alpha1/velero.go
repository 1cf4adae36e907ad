package v1alpha1

// BucketFormat says which program's backups a bucket holds.
// +kubebuilder:validation:Enum=Lifeboat;Velero
type BucketFormat string

// The formats.
const (
	FormatLifeboat BucketFormat = "Lifeboat"
	// FormatVelero is that of one of Velero's BackupStorageLocations. Lifeboat only reads it.
	FormatVelero BucketFormat = "Velero"
)

const (
	// SecretVeleroPassword is the entry of Velero's Secret velero-repo-credentials.
	SecretVeleroPassword = "repository-password"
	// DefaultVeleroPassword is what Velero puts there unless that Secret was made before its first volume was saved.
	DefaultVeleroPassword = "static-passw0rd"
	// VeleroNamespace is the namespace in the StoredBackup of each of Velero's backups, which no hub has made.
	VeleroNamespace = "velero"
)

// IsVelero reports whether the bucket is Velero's.
func (l Location) IsVelero() bool { return l.Format == FormatVelero }

// ReadOnlyBy names the setting for which nothing is written to the bucket, or is empty.
func (l Location) ReadOnlyBy() string {
	switch {
	case l.IsVelero():
		return "spec.format Velero"
	case l.AsOf != nil:
		return "spec.asOf"
	}
	return ""
}
