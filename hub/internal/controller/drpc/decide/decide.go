package decide

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Plan is what to do next. Its parts must be carried out in the order that they
// are declared, and none unless Status was stored under an optimistic lock.
type Plan struct {
	Status dr.DRPlacementControlStatus
	// Undeploy clears the placement's decision.
	Undeploy bool
	Orders   []Order
	// DeployTo is the cluster that the decision must be changed to name.
	DeployTo string
	// Dismiss are the clusters that have left the policy, and whose works and views must go.
	Dismiss []string
	// Remove takes away the works, the views and the finalizer.
	Remove bool
	// Finished is the action that Status is the first to report as finished.
	Finished *dr.ActionTime
}

// Order is a group's spec that must be sent to a cluster.
type Order struct {
	Cluster string
	Spec    dr.VolumeReplicationGroupSpec
}

// Decide returns the next step for one DRPlacementControl.
func Decide(facts Facts) Plan {
	facts.DRPC = withoutDryAction(facts.DRPC)
	s := situation{Facts: facts, ledger: facts.DRPC.Status.Protection.DeepCopy(), rollback: facts.DRPC.Status.Rollback.DeepCopy()}
	s.forgetSurvey()
	wait := s.advance()
	s.adoptStandbySync()
	s.timeCleanUp(wait)
	s.noteRollbackEnd()
	s.policyWait = s.changePolicy()

	var plan Plan
	if s.ledger != nil && !s.held() {
		plan.Undeploy, plan.DeployTo = s.placementChange()
		plan.Orders = s.orders()
	}
	plan.Dismiss = s.dismissed()
	plan.Remove = s.deleting() && (s.ledger == nil || s.ledger.Teardown == dr.TeardownRemoving)
	plan.Status, plan.Finished = s.status(wait)
	s.recordHistory(&plan.Status)
	return plan
}

// situation holds the facts, and the next ledger (status.protection) while it is computed from them.
type situation struct {
	Facts
	ledger *dr.Protection
	// adopted is a point of the stores or of a standby that this decision takes for the last sync, since no primary reports one.
	adopted *dr.Point
	// policyWait is what a change of policy waits for.
	policyWait conditions.Condition
	// rollback is the next status.rollback.
	rollback *dr.RollbackStatus
}

// advance updates the ledger as far as the facts allow, and returns what it then waits for.
func (s *situation) advance() conditions.Condition {
	if s.ledger == nil {
		if s.deleting() {
			return noWait
		}
		if refusal := s.refusal(); !refusal.IsZero() {
			return refusal
		}
		s.ledger = &dr.Protection{Policy: s.DRPC.Spec.DRPolicyRef.Name, Namespace: s.Namespace, Clusters: s.Policy.Status.Clusters, Replication: *s.Policy.Spec.Replication.DeepCopy(), Run: s.newRun("")}
	}
	if s.ledger.Teardown != "" {
		return s.release()
	}
	s.copyPolicy()
	if wait := s.learn(); !wait.IsZero() && (s.ledger.Lineage != "" || !s.deleting()) {
		return wait
	}
	if s.deleting() {
		return s.windDown()
	}
	if refusal := s.refusal(); !refusal.IsZero() {
		return refusal
	}
	if s.ledger.Live == nil {
		if wait := s.deploy(); !wait.IsZero() {
			return wait
		}
	}
	if wait := s.inheritedAction(); !wait.IsZero() {
		return wait
	}
	return s.move()
}

// copyPolicy copies changes of the DRPolicy into the ledger. It ignores a policy that now has other clusters or another kind
// of storage, which must not take a running application's clusters away.
func (s *situation) copyPolicy() {
	if s.Policy == nil {
		return
	}
	sameName := func(a, b dr.PolicyCluster) bool { return a.Name == b.Name }
	alike := slices.EqualFunc(s.ledger.Clusters, s.Policy.Status.Clusters, sameName) && s.Policy.Spec.Synchronous() == s.ledger.Replication.Synchronous()
	// An earlier release stored no name, and the spec may have been given another before this hub manager started.
	if s.ledger.Policy == "" && alike && s.Policy.Spec.SchedulingInterval == s.ledger.Replication.SchedulingInterval {
		s.ledger.Policy = s.DRPC.Spec.DRPolicyRef.Name
	} else if s.ledger.Policy == "" {
		s.ledger.Policy = unnamedPolicy
	}
	if alike && s.ledger.Policy == s.DRPC.Spec.DRPolicyRef.Name {
		s.ledger.Clusters = s.Policy.Status.Clusters
		s.ledger.Replication = *s.Policy.Spec.Replication.DeepCopy()
	}
}

// placementChange says how the placement's decision must change, if at all.
func (s *situation) placementChange() (undeploy bool, deployTo string) {
	live, pending := s.ledger.Live, s.ledger.Pending
	switch {
	case !s.Placement.Usable || live == nil || s.ledger.Teardown != "":
		return false, ""
	case pending != nil && pending.Undeployed:
		return len(s.Placement.Decided) > 0 && (pending.Cause == dr.CauseRelocate || !s.Placement.names(live.Cluster)), ""
	case s.ledger.Placed || s.Placement.names(live.Cluster):
		return false, ""
	default:
		return false, live.Cluster
	}
}

func (s *situation) deleting() bool { return s.DRPC.DeletionTimestamp != nil }

func (s *situation) held() bool { return s.ledger.HeldGeneration != 0 }

func (s *situation) newRun(action dr.Action) *dr.ActionRun {
	return &dr.ActionRun{Action: action, StartTime: metav1.NewMicroTime(s.Now)}
}

// members lists the policy's clusters, lost ones included.
func (s *situation) members() []string {
	switch {
	case s.ledger != nil:
		return dr.ClusterNames(s.ledger.Clusters)
	case s.Policy != nil:
		return dr.ClusterNames(s.Policy.Status.Clusters)
	default:
		return nil
	}
}

// survivors lists the clusters that are not declared lost.
func (s *situation) survivors() []string {
	return slices.DeleteFunc(s.members(), func(name string) bool { return s.Clusters[name].Lost })
}

// standbys lists the survivors other than the live primary.
func (s *situation) standbys() []string {
	return slices.DeleteFunc(s.survivors(), func(name string) bool { return name == s.ledger.Live.Cluster })
}
