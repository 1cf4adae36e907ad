package decide

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// unnamedPolicy stands for a policy in force whose name is not known. No DRPolicy can have this name.
const unnamedPolicy = "(earlier)"

// changePolicy takes the application towards the policy that its spec names, and returns what that waits for. The policy in
// force goes on protecting it, and alone serves its actions, until the next one does as well. Only then do clusters leave.
func (s *situation) changePolicy() conditions.Condition {
	if s.ledger == nil || s.deleting() {
		return noWait
	}
	wait := s.prepareNext()
	return cmp.Or(wait, s.releaseLeaving())
}

func (s *situation) prepareNext() conditions.Condition {
	wanted := s.DRPC.Spec.DRPolicyRef.Name
	if next := s.ledger.Next; next != nil && (next.Policy != wanted || s.Policy != nil && !slices.Equal(next.Clusters, s.Policy.Status.Clusters)) {
		s.abandonNext()
	}
	switch {
	case wanted == s.policyName():
		return noWait
	case s.Policy != nil && s.OutOfReach.IsZero() && s.runsOutsidePolicy():
		// A new hub has taken the policy from a spec that was ahead of the clusters.
		s.abandonNext()
		s.ledger.Next = &dr.PolicyChange{Policy: wanted, Clusters: s.Policy.Status.Clusters, Replication: *s.Policy.Spec.Replication.DeepCopy()}
		s.ledger.Leaving = slices.DeleteFunc(s.ledger.Leaving, func(leaving dr.LeavingCluster) bool { return hasCluster(s.ledger.Next.Clusters, leaving.Name) })
		s.adoptNext()
		return noWait
	case s.ledger.Pending != nil || s.ledger.Starting || s.held() || s.rollback.Withdrawable():
		s.abandonNext()
		return s.staysUnder(conditions.False(dr.ReasonChangingPolicy, "waiting for the application to be at rest"))
	case s.Policy == nil:
		return s.staysUnder(s.PolicyProblem)
	}
	if obstacle := cmp.Or(s.OutOfReach, s.policyUnfit()); !obstacle.IsZero() {
		s.abandonNext()
		return s.staysUnder(obstacle)
	}
	if s.ledger.Next == nil {
		s.ledger.Next = &dr.PolicyChange{Policy: wanted, Clusters: s.Policy.Status.Clusters}
	}
	s.ledger.Next.Replication = *s.Policy.Spec.Replication.DeepCopy()
	if s.ledger.Live != nil {
		if wait := cmp.Or(s.surveyJoining(), s.awaitNext()); !wait.IsZero() {
			return s.staysUnder(wait)
		}
	}
	s.adoptNext()
	return noWait
}

// runsOutsidePolicy reports whether only the spec's policy has the live primary.
func (s *situation) runsOutsidePolicy() bool {
	live := s.ledger.Live
	return live != nil && !hasCluster(s.ledger.Clusters, live.Cluster) && hasCluster(s.Policy.Status.Clusters, live.Cluster)
}

// staysUnder words a wait of the change. One that needs a person is a refusal.
func (s *situation) staysUnder(wait conditions.Condition) conditions.Condition {
	if wait.Stalled {
		return conditions.Stalled(dr.ReasonPolicyRefused, "it can't change to DRPolicy %s, and stays under %s: %s", s.DRPC.Spec.DRPolicyRef.Name, s.ledger.Policy, wait.Message)
	}
	return conditions.False(wait.Reason, "changing to DRPolicy %s: %s", s.DRPC.Spec.DRPolicyRef.Name, wait.Message)
}

// policyUnfit says why the application can't change to the spec's policy.
func (s *situation) policyUnfit() conditions.Condition {
	clusters := s.Policy.Status.Clusters
	for _, leaving := range s.ledger.Leaving {
		if hasCluster(clusters, leaving.Name) && s.Clusters[leaving.Name].Lost {
			return conditions.Stalled(dr.ReasonPolicyRefused, "cluster %s is declared lost: if it is back, clear spec.lost of its DRCluster", leaving.Name)
		} else if hasCluster(clusters, leaving.Name) {
			return conditions.False(dr.ReasonChangingPolicy, "waiting for cluster %s to be released before it joins again", leaving.Name)
		}
	}
	if s.ledger.Live == nil {
		return noWait
	}
	const afresh = "Set spec.drPolicyRef back, or unprotect the application and protect it anew"
	primary, refuse := s.ledger.Live.Cluster, func(format string, args ...any) conditions.Condition {
		return conditions.Stalled(dr.ReasonPolicyRefused, format, args...)
	}
	joins := slices.ContainsFunc(clusters, func(c dr.PolicyCluster) bool { return !hasCluster(s.ledger.Clusters, c.Name) })
	dropsOwnStore := slices.ContainsFunc(s.ledger.Clusters, func(c dr.PolicyCluster) bool {
		return c.Name == primary && !slices.Contains(storesOf(clusters), c.S3ProfileName)
	})
	switch mirrors := s.mirroredPVCs(); {
	case !hasCluster(clusters, primary):
		return refuse("the new one lacks %s, where the application runs. Move it first, or set spec.drPolicyRef back", primary)
	case s.Policy.Spec.Synchronous() != s.ledger.Replication.Synchronous():
		return refuse("only one of the two is for shared storage. %s", afresh)
	case joins && len(mirrors) > 0:
		return refuse("the storage mirrors PVC %s, and Lifeboat can't point a mirror at another cluster. %s", mirrors[0].Name, afresh)
	case dropsOwnStore && slices.ContainsFunc(s.DRPC.Spec.Overrides, func(o dr.ClusterOverrides) bool { return o.Cluster == primary }):
		return refuse("the new one lacks the bucket of %s, whose key opens what the overrides there have replaced. Move the application first, or set spec.drPolicyRef back", primary)
	}
	// On shared storage, a cluster that no policy holds could be unfenced with its old copy still writing.
	for _, name := range s.members() {
		if s.ledger.Replication.Synchronous() && !hasCluster(clusters, name) {
			if wait := s.awaitStandby(name); !wait.IsZero() {
				return wait
			}
		}
	}
	return noWait
}

func hasCluster(clusters []dr.PolicyCluster, name string) bool {
	return slices.ContainsFunc(clusters, func(c dr.PolicyCluster) bool { return c.Name == name })
}

func (s *situation) mirroredPVCs() []dr.ProtectedPVC {
	cluster := s.Clusters[s.ledger.Live.Cluster]
	if cluster.Report == nil || cluster.foreign(s.ledger.Lineage) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(cluster.Report.Status.ProtectedPVCs), func(pvc dr.ProtectedPVC) bool { return pvc.Method != dr.MethodStorage })
}

// joining lists the clusters that only the next policy has, unless they are declared lost.
func (s *situation) joining() []dr.PolicyCluster {
	if s.ledger == nil || s.ledger.Next == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.ledger.Next.Clusters), func(c dr.PolicyCluster) bool {
		return hasCluster(s.ledger.Clusters, c.Name) || s.Clusters[c.Name].Lost
	})
}

// surveyJoining keeps a cluster from becoming a standby while it has an application of the same name.
func (s *situation) surveyJoining() conditions.Condition {
	if s.ledger.Next.Surveyed {
		return noWait
	}
	for _, member := range s.joining() {
		if _, observed := s.Clusters[member.Name]; !observed {
			return conditions.False(dr.ReasonChangingPolicy, "asking cluster %s", member.Name)
		}
		if cluster := s.Clusters[member.Name]; cluster.Report != nil && !cluster.foreign(s.ledger.Lineage) && cluster.Report.Spec.Order.Live != nil {
			continue // It has been a member, and takes no order of an earlier epoch.
		}
		if _, wait := s.await(member.Name, dr.Epoch{}, dr.StepSurvey); !wait.IsZero() {
			return wait
		}
		if pvcs := s.Clusters[member.Name].Report.Status.ProtectedPVCs; len(pvcs) > 0 {
			return conditions.Stalled(dr.ReasonPolicyRefused, "cluster %s has a PVC %s/%s of its own: save what it holds and delete it", member.Name, pvcs[0].Namespace, pvcs[0].Name)
		}
	}
	s.ledger.Next.Surveyed = true
	return noWait
}

// awaitNext waits until the next policy protects the application.
func (s *situation) awaitNext() conditions.Condition {
	primary := s.ledger.Live.Cluster
	report, wait := s.reportOnNext(primary)
	if !wait.IsZero() {
		return wait
	}
	if wait := s.nextMirrorClasses(); !wait.IsZero() {
		return wait
	}
	if wait := s.unmetCondition(primary, report, dr.ConditionNextPolicyReady); !wait.IsZero() {
		wait.Stalled = wait.Reason == string(dr.ReasonPolicyRefused)
		return wait
	}
	hasStandby := len(s.joining()) > 0 || slices.ContainsFunc(s.standbys(), func(name string) bool { return hasCluster(s.ledger.Next.Clusters, name) })
	if !hasStandby && len(s.standbys()) > 0 {
		return conditions.Stalled(dr.ReasonPolicyRefused, "every other cluster of it is declared lost")
	}
	// A standby is given up only for one that is ready, and a new one counts only once it is.
	dropsStandby := slices.ContainsFunc(s.standbys(), func(name string) bool { return !hasCluster(s.ledger.Next.Clusters, name) })
	for _, member := range s.ledger.Next.Clusters {
		joins := hasCluster(s.joining(), member.Name)
		if joins || dropsStandby && len(s.joining()) == 0 && slices.Contains(s.standbys(), member.Name) {
			if wait := s.awaitNextStandby(member.Name); !wait.IsZero() {
				return wait
			}
		}
	}
	return noWait
}

// reportOnNext returns the report of a cluster of both policies, once that is about the next one as the ledger has it.
func (s *situation) reportOnNext(name string) (*dr.VolumeReplicationGroup, conditions.Condition) {
	report := s.Clusters[name].current(s.ledger.Lineage)
	switch {
	case report == nil || !s.Clusters[name].Ready || report.Spec.Order.Epoch != s.ledger.Live.Epoch || !equality.Semantic.DeepEqual(report.Spec.Next, s.nextPolicyFor(name)):
		return nil, s.noAnswer(name)
	case meta.FindStatusCondition(report.Status.Conditions, dr.ConditionNextPolicyReady) == nil:
		return nil, conditions.Stalled(dr.ReasonPolicyRefused, "the agent on %s is too old to change a policy: upgrade it", name)
	}
	return report, noWait
}

// nextMirrorClasses checks that each cluster could promote the mirrors under the next policy.
func (s *situation) nextMirrorClasses() conditions.Condition {
	mirrors := s.mirroredPVCs()
	for _, name := range s.survivors() {
		if len(mirrors) == 0 || !hasCluster(s.ledger.Next.Clusters, name) {
			continue
		}
		report, wait := s.reportOnNext(name)
		if !wait.IsZero() {
			return wait
		}
		mirroring := cmp.Or(report.Status.Mirroring, &dr.Mirroring{})
		for _, pvc := range mirrors {
			serves := func(class dr.MirrorClass) bool {
				return class.StorageClass == pvc.StorageClassName && (class.GroupReplicationID != "") == pvc.Grouped
			}
			lacks := func(class dr.MirrorClass) bool {
				return serves(class) && !slices.Contains(mirroring.NextClasses, class)
			}
			if !slices.ContainsFunc(mirroring.NextClasses, serves) || slices.ContainsFunc(mirroring.Classes, lacks) {
				return conditions.Stalled(dr.ReasonPolicyRefused, "PVC %s is mirrored, and cluster %s has no replication class for it with the interval %s and "+
					"the new selector: create one like the present one", pvc.Name, name, s.ledger.Next.Replication.SchedulingInterval)
			}
		}
	}
	return noWait
}

func (s *situation) awaitNextStandby(name string) conditions.Condition {
	cluster := s.Clusters[name]
	switch {
	case !cluster.Ready || cluster.LinkFault != "":
		return s.noAnswer(name)
	case cluster.Fencing:
		return fencedOff(name)
	}
	if wait := cmp.Or(s.invalidOverrides(name), s.awaitStandby(name)); !wait.IsZero() {
		return wait
	}
	report := cluster.current(s.ledger.Lineage)
	return cmp.Or(s.unfenceable(name), s.awaitWarmStandby(name), s.overridesUnchecked(name), recipeIgnored(name, report),
		s.unmetCondition(name, report, dr.ConditionClusterDataReady))
}

// adoptNext puts the next policy in force.
func (s *situation) adoptNext() {
	next := s.ledger.Next
	for _, member := range s.ledger.Clusters {
		if !hasCluster(next.Clusters, member.Name) {
			s.leave(member, s.ledger.Live != nil)
			s.ledger.FormerClusters = append(s.ledger.FormerClusters, member.Name)
		}
	}
	s.ledger.FormerClusters = slices.DeleteFunc(s.ledger.FormerClusters, func(name string) bool { return hasCluster(next.Clusters, name) })
	s.ledger.Policy, s.ledger.Clusters, s.ledger.Replication, s.ledger.Next = next.Policy, next.Clusters, next.Replication, nil
}

// abandonNext lets go of the clusters that had begun to join.
func (s *situation) abandonNext() {
	if next := s.ledger.Next; next != nil {
		for _, member := range next.Clusters {
			if !hasCluster(s.ledger.Clusters, member.Name) {
				s.leave(member, false)
			}
		}
		s.ledger.Next = nil
	}
}

func (s *situation) policyName() string {
	if s.ledger == nil || s.ledger.Policy == "" {
		return s.DRPC.Spec.DRPolicyRef.Name
	}
	return s.ledger.Policy
}

// ofOtherPolicy reports whether a cluster is of the policy that the spec asks for, or was of an earlier one.
func (s *situation) ofOtherPolicy(name string) bool {
	if s.ledger == nil {
		return false
	}
	changing := s.policyName() != s.DRPC.Spec.DRPolicyRef.Name && s.Policy != nil
	return changing && hasCluster(s.Policy.Status.Clusters, name) || hasCluster(s.joining(), name) || slices.Contains(s.ledger.FormerClusters, name)
}

// nextPolicyFor is nil for a cluster that is not of both policies, which must not get the other's buckets.
func (s *situation) nextPolicyFor(cluster string) *dr.NextPolicy {
	next := s.ledger.Next
	if next == nil || !next.Surveyed || !hasCluster(next.Clusters, cluster) || !hasCluster(s.ledger.Clusters, cluster) {
		return nil
	}
	present := storesOf(s.ledger.Clusters)
	return &dr.NextPolicy{Async: next.Replication, NewStores: slices.DeleteFunc(storesOf(next.Clusters), func(name string) bool { return slices.Contains(present, name) })}
}

// joiningOrders are under the next policy from the start.
func (s *situation) joiningOrders() (orders []Order) {
	for _, member := range s.joining() {
		spec := s.groupSpec(member)
		spec.Async, spec.S3Profiles = s.ledger.Next.Replication, storesOf(s.ledger.Next.Clusters)
		if !s.ledger.Next.Surveyed {
			spec.Action, spec.Order = "", dr.Order{Lineage: s.ledger.Lineage, Step: dr.StepSurvey, LocalStore: member.S3ProfileName}
		}
		orders = append(orders, Order{Cluster: member.Name, Spec: spec})
	}
	return orders
}

// despiteAmendment lets a report stand while its cluster takes up an order in which only the policy has changed. So the
// conditions go on saying that the application is protected, as it is.
func (s *situation) despiteAmendment() *situation {
	steady := *s
	steady.Clusters = maps.Clone(s.Clusters)
	for name, cluster := range s.Clusters {
		report := cluster.Report
		if report != nil && report.Status.ObservedGeneration != report.Generation &&
			(report.Spec.Next != nil || meta.FindStatusCondition(report.Status.Conditions, dr.ConditionNextPolicyReady) != nil) {
			cluster.Report = report.DeepCopy()
			cluster.Report.Status.ObservedGeneration = report.Generation
			steady.Clusters[name] = cluster
		}
	}
	return &steady
}

func (s *situation) setPolicyCondition(status *dr.DRPlacementControlStatus) {
	if s.policyWait.IsZero() {
		meta.RemoveStatusCondition(&status.Conditions, dr.ConditionPolicyInForce)
		return
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: dr.ConditionPolicyInForce, Status: metav1.ConditionFalse, Reason: s.policyWait.Reason, Message: s.policyWait.Message,
		ObservedGeneration: s.DRPC.Generation, LastTransitionTime: metav1.NewTime(s.Now),
	})
}
