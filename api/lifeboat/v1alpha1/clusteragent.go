package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// ClusterAgentName is the name of a spoke's one ClusterAgent.
	ClusterAgentName = "lifeboat"
	// ConditionAgentReady on a ManagedCluster says whether the hub hears its agent.
	ConditionAgentReady = "LifeboatAgentReady"
	// ConditionDirectLinkReady on a ManagedCluster with a direct link says whether the hub reaches its API server.
	ConditionDirectLinkReady = "LifeboatDirectLinkReady"
	// ConditionKlusterletReady on a ManagedCluster with a klusterlet says whether that applies the hub's orders.
	ConditionKlusterletReady = "LifeboatKlusterletReady"
	// AnnotationKubeconfigSecret on a ManagedCluster asks for a direct link. It
	// names a Secret in the hub manager's namespace with the entry SecretKubeconfig.
	AnnotationKubeconfigSecret = "lifeboat.io/kubeconfig-secret"
	// SecretKubeconfig is the entry that holds a direct link's kubeconfig.
	SecretKubeconfig = "kubeconfig"
	// HeartbeatInterval is how often an agent shows that it is alive.
	HeartbeatInterval = 5 * time.Second
)

// StoreOrder gives an agent access to one BackupBucket.
type StoreOrder struct {
	// Name of the BackupBucket.
	Name string `json:"name"`

	Location `json:",inline"`

	// Revision changes with the location, the credentials and the key, and
	// reveals none of them.
	Revision string `json:"revision"`
	// SealedTo is the public key that Sealed is encrypted to.
	SealedTo string `json:"sealedTo"`
	// Sealed holds the credentials, and for the keeper the bucket's key, encrypted with age.
	Sealed []byte `json:"sealed"`
	// Keys are those that the agent has asked for and may have.
	// +optional
	Keys *SealedKeys `json:"keys,omitempty"`
	// Keeper is set for the one agent that looks after the bucket.
	// +optional
	Keeper *KeeperOrder `json:"keeper,omitempty"`
	// Repair lists points that are damaged in the bucket, and that the agent may find whole in another.
	// +optional
	Repair []DamagedPoints `json:"repair,omitempty"`
}

// ClusterAgentSpec is the hub's order to an agent.
type ClusterAgentSpec struct {
	// ClusterName is the name of this cluster's ManagedCluster.
	// +kubebuilder:validation:MinLength=1
	ClusterName string `json:"clusterName"`
	// BandwidthLimit is that of the cluster's DRCluster.
	// +optional
	BandwidthLimit Bandwidth `json:"bandwidthLimit,omitempty"`
	// Stores are the buckets that the agent may use.
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=name
	// +optional
	Stores []StoreOrder `json:"stores,omitempty"`
	// Pins come with every lease, and cover the stores that are leased.
	// +kubebuilder:validation:MaxItems=3000
	// +optional
	Pins []Pin `json:"pins,omitempty"`
	// KeyCopies are to be kept for a hub that has lost its own. One that leaves this list stays until a KeyOrder drops it.
	// +listType=map
	// +listMapKey=name
	// +optional
	KeyCopies []KeyCopy `json:"keyCopies,omitempty"`
	// +optional
	KeyOrders []KeyOrder `json:"keyOrders,omitempty"`
	// Hubs are the hub that sent this order and those before it, newest first. Only a save that one of them has signed is restored from this cluster.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Hubs []HubID `json:"hubs,omitempty"`
	// ChallengeAnswer repeats the annotation lifeboat.io/hub-challenge, which shows that the hub is alive.
	// +optional
	ChallengeAnswer string `json:"challengeAnswer,omitempty"`
}

// StoreProbe is the outcome of an agent's last try of a store.
type StoreProbe struct {
	// Name of the BackupBucket.
	Name string `json:"name"`
	// Revision of the order that was tried.
	Revision string `json:"revision"`
	// Key is the fingerprint of the bucket's key, once the agent has stored all that its applications need of it.
	// +optional
	Key string `json:"key,omitempty"`
	// Reason is Ready, or why the probe failed.
	Reason BucketReason `json:"reason"`
	// Message gives the cause of a failure and its remedy.
	// +optional
	Message string `json:"message,omitempty"`
}

// ClusterAgentStatus is what an agent says about itself.
type ClusterAgentStatus struct {
	// PublicKey is the age recipient that the hub seals secrets to.
	// +optional
	PublicKey string `json:"publicKey,omitempty"`
	// SealFormat is the newest format of sealed secrets that the agent opens. One that names none can't work without a bucket's whole key.
	// +optional
	SealFormat int32 `json:"sealFormat,omitempty"`
	// RestoreFormat is the newest format of a restore's order that the agent obeys. It is 1 if it is absent.
	// +optional
	RestoreFormat int32 `json:"restoreFormat,omitempty"`
	// ClusterID is the UID of the namespace kube-system, by which the hub knows an agent on its own cluster.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`
	// Version of the agent.
	// +optional
	Version string `json:"version,omitempty"`
	// Heartbeat is the agent's clock at its last report. The hub only looks at
	// whether it changes.
	// +optional
	Heartbeat *metav1.MicroTime `json:"heartbeat,omitempty"`
	// Probes hold an entry for each store that has been tried.
	// +listType=map
	// +listMapKey=name
	// +optional
	Probes []StoreProbe `json:"probes,omitempty"`
	// StoresInUse are the stores that VolumeReplicationGroups here write to. The
	// hub does not take them away, even if it knows nothing of those groups.
	// +listType=set
	// +optional
	StoresInUse []string `json:"storesInUse,omitempty"`
	// Keeping holds an entry for each store that the agent looks after.
	// +listType=map
	// +listMapKey=name
	// +optional
	Keeping []KeeperReport `json:"keeping,omitempty"`
	// KeysWanted are the keys that the agent's work lacks. The hub sends only those for work that it has ordered.
	// +listType=map
	// +listMapKey=name
	// +optional
	KeysWanted []KeyRequest `json:"keysWanted,omitempty"`
	// KeysHeld hold an entry for each copy of a key that the agent has stored, the most recently sent first.
	// +optional
	KeysHeld []HeldKey `json:"keysHeld,omitempty"`
	// StoresHubSaves means that the agent writes and reads the hub's saves, which one of an earlier release does not.
	// +optional
	StoresHubSaves bool `json:"storesHubSaves,omitempty"`
}

// ClusterAgent carries the hub's order to a spoke's agent, and the agent's reply.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'lifeboat'",message="metadata.name must be lifeboat: a cluster has one ClusterAgent"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Heartbeat",type=date,JSONPath=`.status.heartbeat`
type ClusterAgent struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ClusterAgentSpec `json:"spec"`
	// +optional
	Status ClusterAgentStatus `json:"status,omitzero"`
}

// ClusterAgentList is a list of ClusterAgents.
// +kubebuilder:object:root=true
type ClusterAgentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ClusterAgent `json:"items"`
}
