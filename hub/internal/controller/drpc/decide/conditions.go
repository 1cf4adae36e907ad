package decide

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func (s *situation) setConditions(status *dr.DRPlacementControlStatus, wait *Wait) {
	set := func(conditionType string, lack *Wait, reason dr.Reason, message string) {
		condition := metav1.Condition{
			Type: conditionType, Status: metav1.ConditionTrue, Reason: string(reason), Message: message,
			ObservedGeneration: s.DRPC.Generation, LastTransitionTime: metav1.NewTime(s.Now),
		}
		if lack != nil {
			condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, string(lack.Reason), lack.Message
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	if wait == nil && s.deleting() {
		wait = waitFor(dr.ReasonCleaningUp, "removing works and views")
	}
	if s.ledger == nil || s.ledger.Live == nil || s.ledger.Pending != nil || s.ledger.Teardown != "" {
		set(dr.ConditionAvailable, wait, "", "")
		lack := waitFor(dr.ReasonActionUnderWay, "see the condition Available")
		set(dr.ConditionPeerReady, lack, "", "")
		set(dr.ConditionProtected, lack, "", "")
		return
	}
	primary := s.ledger.Live.Cluster
	set(dr.ConditionAvailable, wait, dr.Reason(status.Phase), "the application is placed on "+primary)
	peer, lack := s.readyPeer()
	set(dr.ConditionPeerReady, lack, dr.ReasonSuccess, s.peerMessage(peer))
	set(dr.ConditionProtected, s.protectionLack(), dr.ReasonProtected, "every volume on "+primary+" is replicated")
}

// readyPeer finds a standby that holds a whole point of the live epoch.
func (s *situation) readyPeer() (string, *Wait) {
	var first *Wait
	for _, name := range s.standbys() {
		lack := s.peerLack(name)
		if lack == nil {
			return name, nil
		}
		first = cmp.Or(first, lack)
	}
	return "", cmp.Or(first, waitFor(dr.ReasonClusterLost, "every other cluster of the policy is declared lost"))
}

func (s *situation) peerLack(name string) *Wait {
	if cluster := s.Clusters[name]; !cluster.Ready || cluster.LinkFault != "" {
		return s.silence(name)
	}
	if wait := cmp.Or(s.awaitStandby(name), s.unpaired()); wait != nil {
		return wait
	}
	if sync := s.lastSync(); sync == nil || sync.ID.Epoch() != s.ledger.Live.Epoch {
		return waitFor(dr.ReasonWaitingForSync, "no recovery point of epoch %d has reached %s yet", s.ledger.Live.Epoch.Number, name)
	}
	return s.awaitWarmth(name)
}

func (s *situation) protectionLack() *Wait {
	primary, report := s.ledger.Live.Cluster, s.primaryReport()
	if report == nil || !s.Clusters[primary].Ready {
		return s.silence(primary)
	}
	return cmp.Or(s.conditionLack(primary, report, dr.ConditionDataProtected), s.conditionLack(primary, report, dr.ConditionClusterDataProtected))
}

// conditionLack passes on a condition of a cluster's report that does not hold.
func (s *situation) conditionLack(name string, report *dr.VolumeReplicationGroup, conditionType string) *Wait {
	switch condition := meta.FindStatusCondition(report.Status.Conditions, conditionType); {
	case condition == nil:
		return s.silence(name)
	case condition.Status != metav1.ConditionTrue:
		return waitFor(dr.Reason(condition.Reason), "on %s: %s", name, condition.Message)
	default:
		return nil
	}
}

// peerMessage also says what the peer's movers could not reproduce.
func (s *situation) peerMessage(peer string) string {
	message := fmt.Sprintf("cluster %s holds a whole recovery point", peer)
	if report := s.Clusters[peer].Report; report != nil {
		if condition := meta.FindStatusCondition(report.Status.Conditions, dr.ConditionDataProtected); condition != nil && condition.Message != "" {
			message += ", with a difference: " + condition.Message
		}
	}
	return message
}
