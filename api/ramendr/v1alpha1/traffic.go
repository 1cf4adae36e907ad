package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// ConditionTrafficPublished means that the DNSEndpoint and the webhook's receiver have the live primary. It is Unknown
// until the application is ready there, False for a fault, and absent without spec.traffic.
const ConditionTrafficPublished = "TrafficPublished"

// Reasons for which TrafficPublished is False.
const (
	ReasonTrafficInvalid    Reason = "TrafficInvalid"
	ReasonTrafficNotAllowed Reason = "TrafficNotAllowed"
	ReasonHostnameTaken     Reason = "HostnameTaken"
	ReasonNoExternalDNS     Reason = "NoExternalDNS"
	ReasonWebhookFailed     Reason = "WebhookFailed"
)

// Traffic says how clients find the application. It follows a move once the application is ready on its new cluster.
// +kubebuilder:validation:XValidation:rule="(has(self.hostnames) && size(self.hostnames) > 0) || has(self.webhook)",message="traffic needs hostnames, a webhook or both"
type Traffic struct {
	// Hostnames go into a DNSEndpoint of the application's name, for an external-dns that watches the hub.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=255
	// +optional
	Hostnames []string `json:"hostnames,omitempty"`
	// Clusters has the application's addresses on each cluster of its policy.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=cluster
	// +optional
	Clusters []ClusterAddresses `json:"clusters,omitempty"`
	// RecordTTL is how many seconds resolvers may keep a record. The default is 60.
	// +kubebuilder:validation:Minimum=1
	// +optional
	RecordTTL int32 `json:"recordTTL,omitempty"`
	// Webhook is called whenever the cluster, its addresses or the host names change.
	// +optional
	Webhook *TrafficWebhook `json:"webhook,omitempty"`
}

// ClusterAddresses are where clients reach the application while it runs on one cluster.
type ClusterAddresses struct {
	// Cluster is one of the DRPolicy's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Cluster string `json:"cluster"`
	// Addresses are IP addresses, for A and AAAA records, or one host name, for a CNAME.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=255
	Addresses []string `json:"addresses"`
}

// TrafficWebhook is a receiver of requests that are signed as Standard Webhooks says.
type TrafficWebhook struct {
	// URL gets a POST. Redirects are not followed.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`
	// SecretRef names a Secret in this namespace. Its entry secret is the signing secret, and an optional ca.crt has the receiver's CA.
	SecretRef lifeboatv1.LocalReference `json:"secretRef"`
}

// TrafficGrant is what the applications of one tenant may name in spec.traffic.
type TrafficGrant struct {
	// Namespace is the tenant's on the hub.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Hostnames are whole names. One that begins with "*." stands for all below that domain.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=255
	// +optional
	Hostnames []string `json:"hostnames,omitempty"`
	// WebhookURLs are whole URLs.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=2048
	// +optional
	WebhookURLs []string `json:"webhookURLs,omitempty"`
}

// TrafficStatus is where the hub sends the application's traffic. It is stored before it is published.
type TrafficStatus struct {
	// Cluster is where the application was last ready.
	Cluster string `json:"cluster"`
	// PreviousCluster is where traffic went before.
	// +optional
	PreviousCluster string `json:"previousCluster,omitempty"`
	// Lineage and Epoch are those of the live primary at Time.
	Lineage string `json:"lineage"`
	Epoch   int64  `json:"epoch"`
	// Time is when the cluster, the host names or the addresses last changed.
	Time metav1.MicroTime `json:"time"`
	// +optional
	Hostnames []string `json:"hostnames,omitempty"`
	// +optional
	Addresses []string `json:"addresses,omitempty"`
	// Delivered is a digest of the URL that has accepted this.
	// +optional
	Delivered string `json:"delivered,omitempty"`
}
