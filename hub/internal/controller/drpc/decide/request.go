package decide

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// forceVolSyncAnnotation is Ramen's way to keep a volume from being mirrored.
const forceVolSyncAnnotation = "drplacementcontrol.ramendr.openshift.io/use-volsync-for-pvc-protection"

// target is the cluster that the spec's action asks for, or empty with no action.
func (s *situation) target() string {
	switch s.DRPC.Spec.Action {
	case dr.ActionFailover:
		return s.DRPC.Spec.FailoverCluster
	case dr.ActionRelocate, dr.ActionFailback:
		return s.home()
	default:
		return ""
	}
}

// home is where a relocation goes.
func (s *situation) home() string {
	home := cmp.Or(s.DRPC.Spec.PreferredCluster, s.DRPC.Status.PreferredDecision.ClusterName)
	if home == "" && s.ledger != nil && s.ledger.Live != nil {
		return s.ledger.Live.Cluster
	}
	return home
}

// refusal says why the spec can't be acted on. Nothing advances meanwhile.
func (s *situation) refusal() conditions.Condition {
	return cmp.Or(s.OutOfReach, s.primaryNotInPolicy(), unsupportedField(s.DRPC), invalidCleanUpWindow(s.DRPC), s.Refusal, s.unknownCluster(), s.overridesRefusal(), s.impossibleAction())
}

func unsupportedField(drpc *dr.DRPlacementControl) conditions.Condition {
	unsupported := func(field string) conditions.Condition {
		return conditions.Stalled(dr.ReasonUnsupportedField, "%s is not supported: remove it", field)
	}
	spec := drpc.Spec
	if _, err := metav1.LabelSelectorAsSelector(&spec.PVCSelector); err != nil {
		return conditions.Stalled(dr.ReasonInvalidSpec, "spec.pvcSelector is not valid (%v): delete this object and apply it with a valid one", err)
	}
	objects := cmp.Or(spec.KubeObjectProtection, &dr.KubeObjectProtection{})
	if _, err := metav1.LabelSelectorAsSelector(objects.KubeObjectSelector); err != nil {
		return conditions.Stalled(dr.ReasonInvalidSpec, "spec.kubeObjectProtection.kubeObjectSelector is not valid (%v): correct it", err)
	}
	switch {
	case spec.DryRun && (drpc.Status.Protection == nil || drpc.Status.Protection.Live == nil):
		return conditions.Stalled(dr.ReasonUnsupportedField, "spec.dryRun needs an application that is protected already: remove it together with spec.action")
	case !spec.VolSyncSpec.Empty():
		return unsupported("spec.volSyncSpec")
	case spec.RetainNamespaceSCCAcrossPeers:
		return unsupported("spec.retainNamespaceSCCAcrossPeers")
	case drpc.Annotations[forceVolSyncAnnotation] == "true":
		return unsupported("the annotation " + forceVolSyncAnnotation)
	default:
		return noWait
	}
}

// primaryNotInPolicy finds that a new hub was given another policy than the one under which the application runs.
func (s *situation) primaryNotInPolicy() conditions.Condition {
	if s.ledger == nil || s.ledger.Live == nil || slices.Contains(s.members(), s.ledger.Live.Cluster) || s.DRPC.Spec.Action == dr.ActionFailover && slices.Contains(s.members(), s.target()) {
		return noWait
	}
	return conditions.Stalled(dr.ReasonClusterNotInPolicy, "the application runs on %s, which is not in DRPolicy %q: set spec.drPolicyRef to a policy that has it", s.ledger.Live.Cluster, s.policyName())
}

func (s *situation) unknownCluster() conditions.Condition {
	spec, members := s.DRPC.Spec, s.members()
	for _, named := range []struct{ field, cluster string }{
		{"spec.failoverCluster", spec.FailoverCluster},
		{"spec.preferredCluster", spec.PreferredCluster},
	} {
		// A mistake in a field that a failover doesn't use must not block it.
		unused := spec.Action == dr.ActionFailover && named.field == "spec.preferredCluster"
		switch isTarget := named.cluster == s.target(); {
		case named.cluster == "", unused && !isTarget, slices.Contains(members, named.cluster), !isTarget && s.ofOtherPolicy(named.cluster):
		case spec.Action != dr.ActionFailover && hasCluster(s.joining(), named.cluster):
			return conditions.False(dr.ReasonChangingPolicy, "%s %s has yet to join the application: see the condition %s", named.field, named.cluster, dr.ConditionPolicyInForce)
		default:
			return conditions.Stalled(dr.ReasonClusterNotInPolicy, "%s %q is not in DRPolicy %q: set it to one of %s",
				named.field, named.cluster, s.policyName(), strings.Join(members, ", "))
		}
	}
	return noWait
}

func (s *situation) impossibleAction() conditions.Condition {
	spec, target := s.DRPC.Spec, s.target()
	if spec.Action == dr.ActionFailback && target != "" && target == spec.FailoverCluster {
		return conditions.Stalled(dr.ReasonFailbackRefused,
			"Failback would go to %s, which is also the failoverCluster: set spec.preferredCluster to the cluster to return to", target)
	}
	if s.ledger == nil || s.ledger.Live == nil {
		return noWait
	}
	source := s.ledger.Live.Cluster
	switch {
	case target == "" || target == source:
		return noWait
	case s.Clusters[target].Lost:
		return conditions.Stalled(dr.ReasonClusterLost, "cluster %s is declared lost: choose another, or clear spec.lost of its DRCluster", target)
	case s.Clusters[target].Fencing:
		return fencedOff(target)
	case spec.Action != dr.ActionFailover && s.Clusters[source].Fencing:
		return conditions.Stalled(dr.ReasonClusterFenced, "a relocation needs its source %s, which is fenced: use action Failover, or unfence it", source)
	case spec.Action != dr.ActionFailover && s.Clusters[source].Lost:
		return conditions.Stalled(dr.ReasonClusterLost, "a relocation needs its source %s, which is declared lost: use action Failover", source)
	case spec.Action == dr.ActionFailover && spec.RecoveryPoint != "" && spec.RecoveryPoint == s.ledger.UsedRecoveryPoint:
		return conditions.Stalled(dr.ReasonInvalidSpec,
			"spec.recoveryPoint %s is left from an earlier failover: remove it to start from the newest point", spec.RecoveryPoint)
	default:
		return noWait
	}
}

func fencedOff(cluster string) conditions.Condition {
	return conditions.Stalled(dr.ReasonClusterFenced, "cluster %s is fenced: choose another, or set spec.clusterFence of its DRCluster to Unfenced", cluster)
}
