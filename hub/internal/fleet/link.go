package fleet

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// UsesKlusterlet reports whether a klusterlet applies the cluster's works. A direct link leaves them to one
// that OCM calls available, since two appliers would undo each other's finalizers and status.
func UsesKlusterlet(cluster *clusterv1.ManagedCluster) bool {
	conditions := cluster.Status.Conditions
	return !HasDirectLink(cluster) || meta.IsStatusConditionTrue(conditions, clusterv1.ManagedClusterConditionJoined) &&
		meta.IsStatusConditionTrue(conditions, clusterv1.ManagedClusterConditionAvailable)
}

// Link says whether orders reach the cluster. It uses OCM's Available condition until the hub manager has probed the link
// itself.
func Link(cluster *clusterv1.ManagedCluster) conditions.Condition {
	of := func(conditionType string) conditions.Condition {
		return conditions.Of(cluster.Status.Conditions, conditionType)
	}
	direct, klusterlet := of(lifeboatv1.ConditionDirectLinkReady), of(lifeboatv1.ConditionKlusterletReady)
	if direct.Status == metav1.ConditionFalse {
		return direct
	}
	return cmp.Or(klusterlet, direct, of(clusterv1.ManagedClusterConditionAvailable))
}

// LinkFault says why orders are known not to reach the cluster, or is empty.
func LinkFault(cluster *clusterv1.ManagedCluster) string {
	if link := Link(cluster); link.Status == metav1.ConditionFalse {
		return cmp.Or(link.Message, "Its link is down")
	}
	return ""
}

// The faults of a direct link that are no sign of life. With any other, the cluster may well be up.
const (
	// ReasonUnreachable means that the link gets no answer.
	ReasonUnreachable = "DirectLinkDown"
	// ReasonNotLinked means that hub restore has created the cluster, and that it has yet to join this hub.
	ReasonNotLinked = "DirectLinkNotMade"
)

// SilenceOf is nil while the cluster's agent is heard, or the hub still waits for its first heartbeat. The zero cluster does not exist.
func SilenceOf(cluster *clusterv1.ManagedCluster) *dr.Silence {
	if cluster.Name == "" {
		return &dr.Silence{}
	}
	ready := meta.FindStatusCondition(cluster.Status.Conditions, lifeboatv1.ConditionAgentReady)
	if ready == nil || ready.Status != metav1.ConditionFalse {
		return nil
	}
	silence := &dr.Silence{}
	if !ready.LastTransitionTime.IsZero() {
		silence.Since = ready.LastTransitionTime.DeepCopy()
	}
	// On a pull link OCM calls a dead cluster available for minutes, so only a direct link tells.
	switch link := conditions.Of(cluster.Status.Conditions, lifeboatv1.ConditionDirectLinkReady); {
	case link.IsTrue():
		silence.Cause = "its API server is up, and only its agent is silent"
	case link.Status == metav1.ConditionFalse && link.Reason != ReasonUnreachable && link.Reason != ReasonNotLinked:
		silence.Cause = "the hub's link to it needs repair"
	}
	return silence
}
