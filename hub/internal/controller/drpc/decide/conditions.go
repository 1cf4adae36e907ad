package decide

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func (s *situation) setConditions(status *dr.DRPlacementControlStatus, wait conditions.Condition) {
	// set stores the problem, or if there is none, True with the given reason and message.
	set := func(conditionType string, problem conditions.Condition, reason dr.Reason, message string) {
		condition := cmp.Or(problem, conditions.True(reason, "%s", message))
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: conditionType, Status: condition.Status, Reason: condition.Reason, Message: condition.Message,
			ObservedGeneration: s.DRPC.Generation, LastTransitionTime: metav1.NewTime(s.Now),
		})
	}
	if wait.IsZero() && s.deleting() {
		wait = conditions.False(dr.ReasonCleaningUp, "removing works and views")
	}
	if s.ledger == nil || s.ledger.Live == nil || s.ledger.Pending != nil && (s.held() || !s.keepsUnreachablePrimary()) || s.ledger.Teardown != "" {
		set(dr.ConditionAvailable, wait, "", "")
		problem := conditions.False(dr.ReasonActionUnderWay, "see the condition Available")
		if s.ledger != nil {
			if s.held() {
				problem.Reason = string(dr.ReasonSpecDisagrees)
			}
			problem = cmp.Or(s.OutOfReach, problem)
		}
		set(dr.ConditionPeerReady, problem, "", "")
		set(dr.ConditionProtected, problem, "", "")
		set(dr.ConditionWorkloadsReady, problem, "", "")
		status.ReadyStandbys = nil
		return
	}
	primary := s.ledger.Live.Cluster
	set(dr.ConditionAvailable, wait, dr.Reason(status.Phase), "the application is placed on "+primary+s.cleanUpNote())
	peers, problem := s.readyPeers()
	if !s.OutOfReach.IsZero() {
		peers, problem = nil, s.OutOfReach
	}
	status.ReadyStandbys = peers
	set(dr.ConditionPeerReady, problem, dr.ReasonSuccess, s.peerMessage(cmp.Or(peers...)))
	set(dr.ConditionProtected, cmp.Or(s.OutOfReach, s.orLate(s.protectionProblem(), status)), dr.ReasonProtected, s.protectedMessage())
	set(dr.ConditionWorkloadsReady, s.workloadsReady(status.ExpectedWorkloads), "", "")
}

// readyPeers lists the standbys that hold a whole point of the live epoch, or says why none does.
func (s *situation) readyPeers() (ready []string, first conditions.Condition) {
	for _, name := range s.standbys() {
		problem := s.peerProblem(name)
		if first = cmp.Or(first, problem); problem.IsZero() {
			ready = append(ready, name)
		}
	}
	if len(ready) > 0 {
		return ready, noWait
	}
	return nil, cmp.Or(first, conditions.False(dr.ReasonClusterLost, "every other cluster of the policy is declared lost"))
}

func (s *situation) peerProblem(name string) conditions.Condition {
	if cluster := s.Clusters[name]; !cluster.Ready || cluster.LinkFault != "" {
		return s.noAnswer(name)
	}
	if wait := cmp.Or(s.invalidOverrides(name), s.keepsVoidOrder(name), s.awaitFollowing(name), s.unpaired()); !wait.IsZero() {
		return wait
	}
	if s.promisedPoint().Epoch() != s.ledger.Live.Epoch {
		if problem := s.protectionProblem(); problem.Reason == string(dr.ReasonNotCrashConsistent) {
			return problem
		}
		return conditions.False(dr.ReasonWaitingForSync, "no recovery point of epoch %d has reached %s yet", s.ledger.Live.Epoch.Number, name)
	}
	lack := s.targetLacks(name)
	if lack.Reason == string(dr.ReasonVolumeNotWhole) {
		return lack // A failover would wait, which matters more than that a mirror has yet to sync.
	}
	return cmp.Or(s.unfenceable(name), s.mirrorMissing(), s.awaitWarmStandby(name), lack, s.pvcMissing(name))
}

func (s *situation) protectionProblem() conditions.Condition {
	primary, report := s.ledger.Live.Cluster, s.primaryReport()
	if report == nil || !s.Clusters[primary].Ready {
		return s.noAnswer(primary)
	}
	return cmp.Or(recipeIgnored(primary, report), groupsIgnored(primary, report), s.unmetCondition(primary, report, dr.ConditionDataProtected),
		s.unmetCondition(primary, report, dr.ConditionClusterDataProtected), s.Damage.problem())
}

// unmetCondition returns a condition of a cluster's report if it is not True.
func (s *situation) unmetCondition(name string, report *dr.VolumeReplicationGroup, conditionType string) conditions.Condition {
	switch condition := meta.FindStatusCondition(report.Status.Conditions, conditionType); {
	case condition == nil:
		return s.noAnswer(name)
	case condition.Status != metav1.ConditionTrue:
		return conditions.False(condition.Reason, "on %s: %s", name, condition.Message)
	default:
		return noWait
	}
}

// protectedMessage also says what the primary leaves out of its points.
func (s *situation) protectedMessage() string {
	if report := s.primaryReport(); report != nil {
		if condition := meta.FindStatusCondition(report.Status.Conditions, dr.ConditionDataProtected); condition != nil && condition.Message != "" {
			return "the application on " + s.ledger.Live.Cluster + " is replicated, but note: " + condition.Message
		}
	}
	return "every volume on " + s.ledger.Live.Cluster + " is replicated"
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
