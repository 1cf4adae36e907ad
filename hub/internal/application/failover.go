package application

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Answer says whether a failover would succeed now.
type Answer string

// The answers.
const (
	Yes Answer = "Yes"
	// AfterFencing means that it waits until the primary is cut off from the shared storage.
	AfterFencing Answer = "AfterFencing"
	// Maybe means that a point exists, and the standby has not confirmed that it can use it.
	Maybe Answer = "Maybe"
	No    Answer = "No"
)

// Failover says whether a failover would succeed now.
type Failover struct {
	Possible Answer `json:"possible"`
	// Target is the standby that the answer is about, if there is one.
	Target string `json:"target,omitempty"`
	// Why explains every answer but Yes.
	Why string `json:"why,omitempty"`
}

// FailoverTo assesses a failover to the target, or if that is empty, to the first usable standby. It ignores Protected, and
// trusts a known recovery point over PeerReady: both conditions may be False only because the primary is dead, which is
// exactly when one fails over.
func FailoverTo(drpc *dr.DRPlacementControl, sites Sites, target string) Failover {
	standbys := Standbys(drpc)
	switch {
	case drpc.DeletionTimestamp != nil:
		return Failover{Possible: No, Why: "its protection is being removed"}
	case len(standbys) == 0:
		return Failover{Possible: No, Why: "it is not protected yet"}
	case target == "":
		target = standbys[max(0, slices.IndexFunc(standbys, func(name string) bool { return sites[name].Obstacle() == "" }))]
	}
	possible, why := assess(drpc, sites, target)
	return Failover{Possible: possible, Target: target, Why: why}
}

// failoverBlockers are the reasons of PeerReady under which a failover would wait for ever.
var failoverBlockers = []dr.Reason{dr.ReasonVolumeNotWhole, dr.ReasonClusterLost, dr.ReasonForeignGroup, dr.ReasonWaitingForLink, dr.ReasonNoPeerClass}

func assess(drpc *dr.DRPlacementControl, sites Sites, target string) (Answer, string) {
	ledger, peer := drpc.Status.Protection, unmet(drpc, dr.ConditionPeerReady)
	primary := ledger.Live.Cluster
	switch obstacle := sites[target].Obstacle(); {
	case obstacle != "":
		return No, fmt.Sprintf("cluster %s %s", target, obstacle)
	case peer != nil && slices.Contains(failoverBlockers, peer.Reason):
		return No, peer.Message
	case ledger.Replication.Synchronous() && !sites[primary].Fenced:
		return AfterFencing, fmt.Sprintf("cluster %s shares its storage, and must be fenced first", primary)
	case ledger.Replication.Synchronous() || meta.IsStatusConditionTrue(drpc.Status.Conditions, dr.ConditionPeerReady):
		return Yes, ""
	case drpc.Status.LastGroupSyncTime == nil && len(drpc.Status.RecoveryPoints) == 0:
		return No, fmt.Sprintf("no recovery point is known to have left %s", primary)
	case peer == nil:
		return Maybe, "the standby has not reported yet"
	case peer.Reason == dr.ReasonWaitingForCluster && sites[target].Heard && sites[primary].Silent:
		return Yes, ""
	case peer.Reason == dr.ReasonActionUnderWay:
		return Maybe, "an action is under way"
	default:
		return Maybe, peer.Message
	}
}
