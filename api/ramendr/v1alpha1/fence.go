package v1alpha1

import "strings"

// Annotations of a DRCluster that say how to fence it. The class takes the place of the others.
const (
	FenceClassAnnotation           = "lifeboat.io/network-fence-class"
	FenceDriverAnnotation          = "drcluster.ramendr.openshift.io/storage-driver"
	FenceClusterIDAnnotation       = "drcluster.ramendr.openshift.io/storage-clusterid"
	FenceSecretNameAnnotation      = "drcluster.ramendr.openshift.io/storage-secret-name"
	FenceSecretNamespaceAnnotation = "drcluster.ramendr.openshift.io/storage-secret-namespace"
)

// FenceStorage names the storage that a NetworkFence addresses.
type FenceStorage struct {
	// +optional
	Class string `json:"class,omitempty"`
	// +optional
	Driver string `json:"driver,omitempty"`
	// +optional
	ClusterID string `json:"clusterID,omitempty"`
	// +optional
	SecretName string `json:"secretName,omitempty"`
	// +optional
	SecretNamespace string `json:"secretNamespace,omitempty"`
}

// FenceStage is how far a FenceOperation has come.
type FenceStage string

// The stages. A withdrawn operation, Releasing or Recalling, never counts again.
const (
	FenceRequested FenceStage = "Requested"
	FenceSucceeded FenceStage = "Succeeded"
	// FenceReleasing ties the NetworkFence to its work, so that deleting the work removes it.
	FenceReleasing FenceStage = "Releasing"
	FenceRecalling FenceStage = "Recalling"
)

// FenceOperation is one NetworkFence. Its status names no generation, so each
// is made for one request and never changed.
type FenceOperation struct {
	// Name is that of the NetworkFence, its work and its view.
	Name string `json:"name"`
	// Peer is the cluster that has the NetworkFence.
	Peer    string       `json:"peer"`
	State   FenceState   `json:"state"`
	CIDRs   []string     `json:"cidrs"`
	Storage FenceStorage `json:"storage"`
	Stage   FenceStage   `json:"stage"`
}

// FenceLedger is stored before any work carries it.
type FenceLedger struct {
	// Blocked are the ranges that the storage may be blocking.
	// +optional
	Blocked []string `json:"blocked,omitempty"`
	// Operations are the NetworkFences that may exist.
	// +optional
	Operations []FenceOperation `json:"operations,omitempty"`
}

// Empty reports whether there is nothing to undo.
func (l *FenceLedger) Empty() bool { return len(l.Blocked) == 0 && len(l.Operations) == 0 }

// FenceStorage reads the cluster's annotations, and names those that are missing.
func (c *DRCluster) FenceStorage() (storage FenceStorage, missing []string) {
	if class := c.Annotations[FenceClassAnnotation]; class != "" {
		return FenceStorage{Class: class}, nil
	}
	read := func(key string) string {
		if c.Annotations[key] == "" {
			missing = append(missing, key)
		}
		return c.Annotations[key]
	}
	storage = FenceStorage{
		Driver: read(FenceDriverAnnotation), ClusterID: read(FenceClusterIDAnnotation),
		SecretName: read(FenceSecretNameAnnotation), SecretNamespace: read(FenceSecretNamespaceAnnotation),
	}
	return storage, missing
}

// FencingLacks says what must be set before Lifeboat can fence the cluster. It is empty if nothing must.
func (c *DRCluster) FencingLacks() string {
	var lacks []string
	if len(c.Spec.CIDRs) == 0 {
		lacks = append(lacks, "spec.cidrs")
	}
	if _, missing := c.FenceStorage(); len(missing) > 0 {
		lacks = append(lacks, "either the annotation "+FenceClassAnnotation+" or "+strings.Join(missing, ", "))
	}
	return strings.Join(lacks, ", and ")
}
