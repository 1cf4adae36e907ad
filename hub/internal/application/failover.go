package application

import (
	"fmt"
	"regexp"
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
	// Maybe means that a point exists, and it is in doubt or the standby has not confirmed that it can use it.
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

// Ready reports whether the application would come back whole, if need be after a fence.
func (f Failover) Ready() bool { return f.Possible == Yes || f.Possible == AfterFencing }

// FailoverTo assesses a failover to the target, or if that is empty, to the first usable standby. Of the reasons for which
// Protected is False it heeds only those about what the points hold. The others include a dead primary, which is exactly
// when one fails over.
func FailoverTo(drpc *dr.DRPlacementControl, sites Sites, target string) Failover {
	sites, standbys := sites.Including(drpc), Standbys(drpc)
	switch {
	case drpc.DeletionTimestamp != nil:
		return Failover{Possible: No, Why: "its protection is being removed"}
	case len(standbys) == 0:
		return Failover{Possible: No, Why: "it is not protected yet"}
	case target == "":
		standbys = slices.Concat(drpc.Status.ReadyStandbys, standbys)
		target = standbys[max(0, slices.IndexFunc(standbys, func(name string) bool { return sites[name].Obstacle() == "" }))]
	}
	possible, why := assess(drpc, sites, target)
	return Failover{Possible: possible, Target: target, Why: why}
}

var (
	// failoverBlockers are the reasons of PeerReady under which a failover would wait for ever.
	failoverBlockers = []dr.Reason{
		dr.ReasonVolumeNotWhole, dr.ReasonClusterLost, dr.ReasonForeignGroup, dr.ReasonWaitingForLink, dr.ReasonNoPeerClass, dr.ReasonNamespaceNotAllowed,
	}
	// missingData are the reasons under which a failover would go through without some of the application's data.
	missingData = []dr.Reason{dr.ReasonDataNotCaptured, dr.ReasonUnsupportedPVC, dr.ReasonTooManyPVCs}
	// doubtfulData are those under which the newest point may not be as the application wrote it.
	doubtfulData = []dr.Reason{
		dr.ReasonNotCrashConsistent, dr.ReasonOwnersChanged, dr.ReasonDataDamaged, dr.ReasonObjectsFailed, dr.ReasonNoPVCs, dr.ReasonPVCConflict,
		dr.ReasonNotGrouped,
	}
)

// protectionFault finds one of the reasons in Protected or in the primary's last report. A primary that falls silent
// takes the cause out of Protected, and leaves its points as they were.
func protectionFault(drpc *dr.DRPlacementControl, reasons []dr.Reason) *Wait {
	reported := drpc.Status.ResourceConditions.Conditions
	for _, wait := range []*Wait{
		unmet(drpc, dr.ConditionProtected), unmetIn(reported, dr.ConditionDataProtected), unmetIn(reported, dr.ConditionClusterDataProtected),
	} {
		if wait.is(reasons...) {
			return wait
		}
	}
	return nil
}

func assess(drpc *dr.DRPlacementControl, sites Sites, target string) (Answer, string) {
	status, peer := &drpc.Status, unmet(drpc, dr.ConditionPeerReady)
	primary, shared := status.Protection.Live.Cluster, status.Protection.Replication.Synchronous()
	missing, doubtful := protectionFault(drpc, missingData), protectionFault(drpc, doubtfulData)
	switch obstacle := sites[target].Obstacle(); {
	case obstacle != "":
		return No, fmt.Sprintf("cluster %s %s", target, obstacle)
	case peer.is(failoverBlockers...):
		return No, peer.Message
	case missing != nil:
		return No, missing.Message
	case !shared && status.LastGroupSyncTime == nil && len(status.RecoveryPoints) == 0:
		return No, fmt.Sprintf("no recovery point is known to have left %s", primary)
	case doubtful != nil:
		return Maybe, doubtful.Message
	case peer.is(dr.ReasonActionUnderWay):
		return Maybe, "an action is under way"
	case peer != nil:
		return Maybe, peer.Message
	case !meta.IsStatusConditionTrue(status.Conditions, dr.ConditionPeerReady):
		return Maybe, "the standby has not reported yet"
	case len(status.ReadyStandbys) > 0 && !slices.Contains(status.ReadyStandbys, target):
		return Maybe, fmt.Sprintf("cluster %s is ready for it, and %s is not", status.ReadyStandbys[0], target)
	case shared && !sites[primary].Fenced:
		return AfterFencing, fmt.Sprintf("cluster %s shares its storage, and must be fenced first", primary)
	default:
		return Yes, ""
	}
}

// FailingOverTo reports whether a failover to the cluster has been ordered, and is not live yet.
func FailingOverTo(drpc *dr.DRPlacementControl, cluster string) bool {
	return drpc.Spec.Action == dr.ActionFailover && Target(drpc) == cluster && underWay(drpc)
}

// Offered reports whether a failover waits for a person to consent to this very point, whose loss the hub's message states.
func Offered(drpc *dr.DRPlacementControl, point dr.PointID) bool {
	wait := unmet(drpc, dr.ConditionAvailable)
	if !wait.is(dr.ReasonOlderPoint, dr.ReasonNotCrashConsistent) || drpc.Status.ObservedGeneration != drpc.Generation {
		return false
	}
	return slices.ContainsFunc(offer.FindAllStringSubmatch(wait.Message, -1), func(match []string) bool { return match[1] == string(point) })
}

var offer = regexp.MustCompile(`--point (\d+-[0-9a-f]+-\d+)`)
