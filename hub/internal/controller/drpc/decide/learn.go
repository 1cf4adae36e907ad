package decide

import (
	"cmp"
	"fmt"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// learn brings the ledger up to date with what the clusters know. It starts a new lineage only if none exists, and adopts
// epochs that this hub never issued, as after a restore of the hub.
func (s *situation) learn() conditions.Condition {
	if s.ledger.Lineage == "" {
		if wait := s.findLineage(); !wait.IsZero() {
			return wait
		}
	}
	if s.ledger.Live == nil {
		s.adoptLateGroup()
	}
	if s.ledger.HeldGeneration != s.DRPC.Generation {
		s.ledger.HeldGeneration = 0
	}
	if orders := s.knownOrders(); s.outdatedBy(orders) {
		s.adopt(orders)
	}
	s.learnSavedPoint()
	if s.held() && !s.confirmed() {
		live := s.ledger.Live
		return conditions.Stalled(dr.ReasonSpecDisagrees, "the clusters report that the application went live on %s in epoch %d, which this hub "+
			"did not know, and %s. Nothing is ordered until you have checked where it runs. %s", live.Cluster, live.Epoch.Number,
			cmp.Or(s.disagreement(s.knownOrders()), "the spec or the placement said otherwise"), s.choices())
	}
	s.ledger.HeldGeneration = 0
	return noWait
}

// confirmed reports whether a person has seen the live epoch, and wants the spec as it is.
func (s *situation) confirmed() bool {
	return s.ledger.Live != nil && s.DRPC.Annotations[dr.ConfirmAnnotation] == s.ledger.Live.Epoch.ID
}

// choices tells a person how to end a wait on the spec. It offers the annotation because an edit that changes nothing does not
// raise the generation.
func (s *situation) choices() string {
	live := s.ledger.Live
	confirm := fmt.Sprintf("set the annotation %s=%s", dr.ConfirmAnnotation, live.Epoch.ID)
	leave := fmt.Sprintf("To leave it on %s, set action Failover with failoverCluster %[1]s", live.Cluster)
	switch target := s.target(); target {
	case "":
		return leave
	case live.Cluster:
		return fmt.Sprintf("To leave it on %s, %s", live.Cluster, confirm)
	default:
		return fmt.Sprintf("%s. To carry out the spec's %s to %s, %s", leave, s.DRPC.Spec.Action, target, confirm)
	}
}

// inheritedAction does not carry out an action that was already in the spec when a running application was first protected, as
// is common in manifests written for Ramen. Protection starts anyway.
func (s *situation) inheritedAction() conditions.Condition {
	if s.ledger.InheritedGeneration != s.DRPC.Generation || s.confirmed() {
		s.ledger.InheritedGeneration = 0
	}
	if s.ledger.InheritedGeneration == 0 {
		return noWait
	}
	return conditions.Stalled(dr.ReasonSpecDisagrees, "the application is protected where it runs, on %s, and the spec's action is older than that. %s",
		s.ledger.Live.Cluster, s.choices())
}

func (s *situation) findLineage() conditions.Condition {
	lineage, holder, answers := "", "", 0
	for _, name := range s.survivors() {
		cluster := s.Clusters[name]
		if !cluster.answered() {
			if cluster.Ready {
				return s.noAnswer(name)
			}
			continue
		}
		answers++
		if cluster.Report == nil {
			continue
		}
		order := cluster.Report.Spec.Order
		if order.Lineage == "" {
			return conditions.Stalled(dr.ReasonForeignGroup, "cluster %s has Ramen's VolumeReplicationGroup %s, which Lifeboat does not take over: "+
				"disable DR in Ramen first", name, s.groupName())
		}
		if order.Step == dr.StepRelease || (lineage != "" && lineage != order.Lineage) {
			return s.foreignGroup(name)
		}
		lineage, holder = order.Lineage, name
	}
	if len(s.Clusters) == 0 {
		// Clusters are observed only once the stored ledger names them.
		return conditions.False(dr.ReasonOrderSent, "asking the clusters of the policy")
	}
	if answers == 0 {
		return conditions.False(dr.ReasonWaitingForCluster, "no cluster of the policy answers: check their links and agents")
	}
	if lineage == "" {
		lineage = s.RandomID
	} else if decided := s.Placement.Decided; len(decided) == 1 && s.Clusters[decided[0]].Absent {
		// The application runs unprotected elsewhere, so this group is a leftover.
		return s.foreignGroup(holder)
	}
	s.ledger.Lineage = lineage
	return noWait
}

func (s *situation) foreignGroup(cluster string) conditions.Condition {
	return conditions.Stalled(dr.ReasonForeignGroup, "cluster %s has a VolumeReplicationGroup %s from another protection of the application: "+
		"if that has ended, delete the group there, which leaves its volumes", cluster, s.groupName())
}

func (s *situation) groupName() string {
	return cmp.Or(s.ledger.Namespace, s.DRPC.Namespace) + "/" + s.DRPC.Name
}

// knownOrders lists every order of this lineage that a work, a report or a store shows.
func (s *situation) knownOrders() []dr.Order {
	var orders []dr.Order
	for _, name := range s.members() {
		cluster := s.Clusters[name]
		if cluster.Sent != nil && cluster.Sent.Order.Lineage == s.ledger.Lineage {
			orders = append(orders, cluster.Sent.Order)
		}
		if cluster.Report != nil && !cluster.foreign(s.ledger.Lineage) {
			orders = append(orders, cluster.Report.Spec.Order)
			if later := cluster.Report.Status.Superseded; later != nil {
				orders = append(orders, dr.Order{Lineage: s.ledger.Lineage, Epoch: later.Epoch, Live: later})
			}
		}
	}
	return orders
}

func (s *situation) outdatedBy(orders []dr.Order) bool {
	newest := s.ledger.Epoch()
	for _, order := range orders {
		if order.Epoch.Number >= newest.Number && order.Epoch != newest || newer(order.Live, s.ledger.Live) {
			return true
		}
	}
	return false
}

func newer(a, b *dr.Promotion) bool {
	return a != nil && (b == nil || a.Epoch.Number > b.Epoch.Number)
}

// adopt accepts the newest live promotion that any cluster knows. It then issues an epoch above all known ones, which keeps
// that primary and voids every other order.
func (s *situation) adopt(orders []dr.Order) {
	highest, live := s.ledger.Epoch().Number, s.ledger.Live
	for _, order := range orders {
		highest = max(highest, order.Epoch.Number)
		if newer(order.Live, live) {
			live = order.Live.DeepCopy()
		}
	}
	if live == nil {
		return
	}
	if s.ledger.Live != nil && (s.ledger.Live.Cluster != live.Cluster || live.Cause == dr.CauseRollback && live.Epoch != s.ledger.Live.Epoch) {
		s.ledger.LastSync = ""
	}
	s.ledger.Live, s.ledger.Placed, s.ledger.Run, s.ledger.ConfirmedDepartures = live, false, nil, nil
	s.ledger.Pending = &dr.PendingPromotion{
		Promotion:  dr.Promotion{Epoch: dr.Epoch{Number: highest + 1, ID: s.RandomID}, Cluster: live.Cluster, Cause: dr.CauseKeep},
		Stage:      dr.StagePromoting,
		Undeployed: true,
	}
	if s.disagreement(orders) != "" {
		s.ledger.HeldGeneration = s.DRPC.Generation
	}
}

// disagreement says what suggests a primary other than the adopted one, if anything does.
func (s *situation) disagreement(orders []dr.Order) string {
	live, spec := s.ledger.Live, s.DRPC.Spec
	expected, source := s.expectedPrimary()
	switch target := s.target(); {
	case target != "" && target != live.Cluster:
		return fmt.Sprintf("the spec asks for a %s to %s", spec.Action, target)
	case spec.Action == "" && expected != "" && expected != live.Cluster:
		return source + expected
	case len(s.Placement.Decided) > 0 && !s.Placement.names(live.Cluster):
		return "the placement names " + strings.Join(s.Placement.Decided, " and ")
	}
	for _, order := range orders {
		mayHaveGoneLive := order.Step == dr.StepPromote && order.Saved == nil && order.Epoch.Number >= live.Epoch.Number && order.Epoch != live.Epoch
		rival := order.Live != nil && order.Live.Epoch.Number == live.Epoch.Number && order.Live.Epoch != live.Epoch
		if mayHaveGoneLive || rival {
			return fmt.Sprintf("another promotion, of epoch %d, may have gone live too", order.Epoch.Number)
		}
	}
	return ""
}
