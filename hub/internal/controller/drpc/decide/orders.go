package decide

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// orders lists the orders that differ from those sent, the primary's first.
func (s *situation) orders() []Order {
	if s.ledger.Lineage == "" || s.ledger.Teardown == dr.TeardownRemoving {
		return nil
	}
	var orders []Order
	for _, member := range s.ledger.Clusters {
		spec := s.groupSpec(member)
		at := len(orders)
		if spec.ReplicationState == dr.Primary {
			at = 0
		}
		orders = slices.Insert(orders, at, Order{Cluster: member.Name, Spec: spec})
	}
	orders = slices.Concat(orders, s.joiningOrders(), s.leavingOrders())
	return slices.DeleteFunc(orders, func(order Order) bool { return !s.mustSend(order.Cluster, order.Spec) })
}

func (s *situation) mustSend(name string, spec dr.VolumeReplicationGroupSpec) bool {
	cluster := s.Clusters[name]
	switch {
	case cluster.foreign(s.ledger.Lineage):
		return false
	case s.ledger.Teardown != "" && (cluster.Lost || !s.involved(name)):
		return false
	case cluster.Report != nil && cluster.Report.Spec.Order.Epoch.Number > spec.Order.Epoch.Number:
		return false
	case cluster.Sent == nil && !s.OutOfReach.IsZero() && spec.Order.Step != dr.StepRelease:
		return false
	case cluster.Sent == nil:
		// Until the cluster has answered, a ManifestWork could overwrite someone else's VolumeReplicationGroup.
		return cluster.answered()
	case cluster.Sent.Order.Lineage == s.ledger.Lineage && cluster.Sent.Order.Epoch.Number > spec.Order.Epoch.Number:
		// The order of a void epoch stands until the next one is live.
		return false
	default:
		return !equality.Semantic.DeepEqual(*cluster.Sent, spec)
	}
}

func (s *situation) groupSpec(member dr.PolicyCluster) dr.VolumeReplicationGroupSpec {
	spec := dr.VolumeReplicationGroupSpec{
		PVCSelector:      s.DRPC.Spec.PVCSelector,
		ReplicationState: dr.Secondary,
		Async:            s.ledger.Replication.ForAgent(),
		MirrorInGroups:   s.DRPC.Annotations[dr.MirrorGroupsAnnotation] == "true",
		Accept:           s.DRPC.Spec.Accept,
		Requester:        dr.Requester{Namespace: s.DRPC.Namespace, Admin: s.Admin},
		Order:            s.order(member.Name),
	}
	if s.ledger.Replication.Synchronous() {
		spec.Sync = &dr.Synchronous{}
	}
	if s.DRPC.Spec.ProtectsObjects() {
		spec.Overrides = s.DRPC.Spec.OverridesFor(member.Name)
		spec.ProtectedNamespaces = s.DRPC.Spec.ProtectedNamespaces
		spec.KubeObjectProtection = s.DRPC.Spec.KubeObjectProtection.ForAgent()
	}
	spec.Order.LocalStore, spec.Order.Peer = member.S3ProfileName, s.peerMirroring(spec.Order.Step)
	spec.Order.PointFormat = s.pointFormat(spec.Order.Step)
	spec.S3Profiles = storesOf(s.ledger.Clusters)
	if spec.Next = s.nextPolicyFor(member.Name); spec.Next != nil {
		spec.S3Profiles = append(spec.S3Profiles, spec.Next.NewStores...)
	}
	switch spec.Order.Step {
	case dr.StepServe, dr.StepHold, dr.StepPromote, dr.StepKeep:
		spec.ReplicationState = dr.Primary
	case dr.StepRelease:
		if s.ledger.Live != nil && s.ledger.Live.Cluster == member.Name {
			spec.ReplicationState = dr.Primary
		}
	}
	spec.Action = s.actionOf(spec.Order.Epoch)
	if sent := s.Clusters[member.Name].Sent; sent != nil && !s.OutOfReach.IsZero() {
		// Only what follows from the ledger may change. An edited hook, for one, would run in a namespace that is out of reach.
		kept := *sent.DeepCopy()
		kept.Order, kept.ReplicationState, kept.Action, kept.Async, kept.S3Profiles = spec.Order, spec.ReplicationState, spec.Action, spec.Async, spec.S3Profiles
		kept.Next = spec.Next
		return kept
	}
	return spec
}

func storesOf(clusters []dr.PolicyCluster) (stores []string) {
	for _, cluster := range clusters {
		if !slices.Contains(stores, cluster.S3ProfileName) {
			stores = append(stores, cluster.S3ProfileName)
		}
	}
	return stores
}

// order gives a cluster the live epoch's order, unless the pending one needs it.
// So a failover's source hears nothing until the target is live.
func (s *situation) order(cluster string) dr.Order {
	live, pending := s.ledger.Live, s.ledger.Pending
	order := dr.Order{Lineage: s.ledger.Lineage, Live: live, Step: dr.StepSurvey}
	if live != nil {
		order.Epoch, order.Step = live.Epoch, dr.StepStandby
		if cluster == live.Cluster {
			order.Step, order.ConfirmedDepartures = dr.StepServe, s.ledger.ConfirmedDepartures
		}
	}
	switch {
	case s.ledger.Teardown != "":
		order.Epoch, order.Step = s.ledger.Epoch(), dr.StepRelease
	case pending == nil:
	case cluster == pending.Cluster:
		order.Epoch = pending.Epoch
		if pending.Stage == dr.StagePromoting {
			order.Step, order.Point, order.NewestKnown = promotionStep(pending), pending.BasePoint, pending.NewestKnown
			order.InPlace = order.Step == dr.StepPromote && cluster == live.Cluster
		}
	case cluster == live.Cluster && pending.Cause == dr.CauseRelocate:
		order.Epoch, order.Step = pending.Epoch, dr.StepDrain
		if pending.Stage == dr.StageChecking {
			order.Step = dr.StepHold
		}
	}
	if live != nil && cluster == live.Cluster && s.ledger.Teardown == "" {
		order = s.withRollback(order)
	}
	order.KeepOldCopy = order.Step == dr.StepStandby && s.leavesCleanUpToUser()
	if order.Step == dr.StepStandby && s.hasYetToFollow(cluster) {
		order.PrimarySilent = !s.Clusters[live.Cluster].Ready || s.Clusters[live.Cluster].Lost
		order.PrimarySynced = s.ledger.Starting && s.mirrorsSynced()
	}
	if order.Step == dr.StepStandby && s.lacksPrimarySync() {
		order.PrimarySilent = true // The standby then reports how old its mirrors are.
	}
	return order
}

// pointFormat keeps the live primary from writing points that a standby could not restore. While a standby is silent, its last word holds.
func (s *situation) pointFormat(step dr.Step) (format int32) {
	if step != dr.StepServe && step != dr.StepHold && step != dr.StepDrain {
		return 0
	}
	var sent int32
	if spec := s.Clusters[s.ledger.Live.Cluster].Sent; spec != nil && spec.Order.Lineage == s.ledger.Lineage {
		sent = spec.Order.PointFormat
	}
	if step == dr.StepDrain {
		return sent // A change would reopen a drain whose final point is stored.
	}
	readers := s.standbys()
	if s.ledger.Next != nil && s.ledger.Next.Surveyed {
		readers = append(readers, dr.ClusterNames(s.joining())...)
	}
	for i, name := range readers {
		read := sent
		if cluster := s.Clusters[name]; cluster.Report != nil && !cluster.foreign(s.ledger.Lineage) {
			read = cluster.Report.Status.PointFormat
		}
		if i == 0 || read < format {
			format = read
		}
	}
	return format
}

// mirrorsSynced reports whether the live primary has mirrors, and has reported a sync of each.
func (s *situation) mirrorsSynced() bool {
	mirrors := s.mirroredPVCs()
	return s.primaryReport() != nil && len(mirrors) > 0 && !slices.ContainsFunc(mirrors, func(pvc dr.ProtectedPVC) bool { return pvc.LastSyncTime == nil })
}

// hasYetToFollow reports whether a cluster may still have volumes from when it was primary. Only its order carries the
// primary's state, so an outage does not rewrite every other standby's order.
func (s *situation) hasYetToFollow(cluster string) bool {
	live, report := s.ledger.Live, s.Clusters[cluster].Report
	if live == nil || live.BasePoint == "" {
		return false
	}
	return report == nil || report.Status.Outcome.Step != dr.StepStandby || report.Status.Outcome.Result != dr.Done ||
		report.Status.Outcome.Epoch.Number < live.Epoch.Number
}

func promotionStep(pending *dr.PendingPromotion) dr.Step {
	if pending.Cause == dr.CauseKeep && pending.Saved == nil {
		return dr.StepKeep
	}
	return dr.StepPromote
}

// actionOf names the action that an epoch belongs to. Withdrawing belongs to a
// relocation if that had already undeployed the application.
func (s *situation) actionOf(epoch dr.Epoch) dr.Action {
	promotion := s.ledger.Live
	if pending := s.ledger.Pending; pending != nil && pending.Epoch == epoch {
		if (pending.Cause == dr.CauseKeep || pending.Cause == dr.CauseRollback) && pending.Undeployed {
			return dr.ActionRelocate
		}
		promotion = &pending.Promotion
	}
	if promotion == nil {
		return ""
	}
	return map[dr.Cause]dr.Action{dr.CauseFailover: dr.ActionFailover, dr.CauseRelocate: dr.ActionRelocate}[promotion.Cause]
}
