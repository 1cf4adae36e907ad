package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// survey is what the clusters have said of an application that is not protected yet.
type survey struct {
	// answered are the clusters that have, and hosts those of them with the application's PVCs.
	answered, hosts []string
	// silent are the clusters that have not, and are not declared lost.
	silent []string
	// stored is the newest lineage in any store, and unreached are the stores that no cluster could ask.
	stored    *dr.StoredLineage
	unreached []string
	// declined means that a person has chosen to do without the points in the stores.
	declined bool
}

// awaitSurvey waits for each cluster that is up.
func (s *situation) awaitSurvey() (found survey, _ conditions.Condition) {
	for _, member := range s.ledger.Clusters {
		if !s.Clusters[member.Name].Lost && !slices.Contains(found.unreached, member.S3ProfileName) {
			found.unreached = append(found.unreached, member.S3ProfileName)
		}
	}
	for _, name := range s.survivors() {
		cluster := s.Clusters[name]
		if !cluster.Ready {
			found.silent = append(found.silent, name)
			continue
		}
		if _, wait := s.await(name, dr.Epoch{}, dr.StepSurvey); !wait.IsZero() {
			return found, wait
		}
		report := cluster.Report.Status
		if found.answered = append(found.answered, name); len(report.ProtectedPVCs) > 0 {
			found.hosts = append(found.hosts, name)
		}
		if found.stored.Before(report.Survey.Lineage) {
			found.stored = report.Survey.Lineage
		}
		found.unreached = slices.DeleteFunc(found.unreached, func(store string) bool { return !slices.Contains(report.Survey.Unreached, store) })
	}
	if found.stored != nil && s.startsAfresh(found.stored.ID) {
		found.stored, found.declined = nil, true
	}
	return found, noWait
}

// startsAfresh reports whether a person has chosen to do without what a lineage holds.
func (s *situation) startsAfresh(lineage string) bool {
	return strings.EqualFold(strings.TrimSpace(s.DRPC.Annotations[dr.StartAfreshAnnotation]), lineage)
}

// awaitEveryone holds a first deployment while a cluster or a store may have data that nobody has seen.
func (s *situation) awaitEveryone(found survey) conditions.Condition {
	switch {
	case len(found.silent) > 0:
		return s.noAnswer(found.silent[0])
	case len(found.unreached) > 0 && len(found.answered) > 0 && !s.startsAfresh(s.ledger.Lineage) && !found.declined:
		return conditions.False(dr.ReasonStoreFailed, "store %s may hold recovery points of this application, and no cluster can read it: "+
			"see why in that BackupBucket's status. To go on without knowing, run: %s", strings.Join(found.unreached, " or "), s.afreshCommand(s.ledger.Lineage))
	default:
		return noWait
	}
}

// stillRuns reports whether the application runs on the cluster, and on the volumes, of which the stored points were made.
func (s *situation) stillRuns(found survey) bool {
	stored := found.stored
	if stored.Live == nil || (len(found.hosts) == 0 && s.DRPC.Spec.Action == dr.ActionFailover) {
		return false
	}
	report := s.Clusters[stored.Live.Cluster].current(s.ledger.Lineage)
	return report != nil && report.Status.Survey.Lineage != nil && report.Status.Survey.Lineage.ID == stored.ID && report.Status.Survey.Lineage.VolumesHere
}

// adoptStored takes up the points of an application that no cluster is known to run. It reports false if a person must decide.
func (s *situation) adoptStored(found survey) bool {
	live, target := found.stored.Live, s.target()
	switch {
	case live == nil || len(found.hosts) > 0:
		return false
	case slices.Contains(s.members(), live.Cluster) && !slices.Contains(found.answered, live.Cluster):
		// Its primary may be running, as after any loss of the hub.
		s.replaceLineage(found.stored.ID)
		s.adopt([]dr.Order{{Lineage: found.stored.ID, Epoch: live.Epoch, Live: live}})
		s.adoptLastSync(found)
	case s.DRPC.Spec.Action == dr.ActionFailover && len(found.silent) == 0 && slices.Contains(found.answered, target) && !s.Clusters[target].Fencing:
		// No cluster has the volumes, so even the last primary gets them from a point.
		s.replaceLineage(found.stored.ID)
		s.ledger.Live = live.DeepCopy()
		s.adoptLastSync(found)
		s.beginFailover(target).Undeployed = true
	default:
		return false
	}
	return true
}

// adoptLastSync promises the newest stored point, so that a person sees what a failover loses, and none takes an older one unasked.
// It promises nothing while a store away from the primary's site may have a newer one.
func (s *situation) adoptLastSync(found survey) {
	live, newest := found.stored.Live, found.stored.Newest
	unsure := slices.ContainsFunc(s.ledger.Clusters, func(member dr.PolicyCluster) bool {
		return member.Name != live.Cluster && slices.Contains(found.unreached, member.S3ProfileName)
	})
	if !unsure {
		s.promise(&newest)
	}
}

// pointsExist asks a person whether the stored points are of this application.
func (s *situation) pointsExist(found survey) conditions.Condition {
	stored := found.stored
	afresh := "To start afresh and leave them in the stores, run: " + s.afreshCommand(stored.ID)
	if stored.Live == nil {
		return conditions.Stalled(dr.ReasonPointsExist, "the stores hold recovery points under this name that can't be read: "+
			"check that each BackupBucket has the key with which they were written. %s", afresh)
	}
	restore := "set action Failover with a failoverCluster"
	if len(found.hosts) > 0 {
		restore = fmt.Sprintf("remove the PVCs on %s, which they are not of, and %s", strings.Join(found.hosts, " and "), restore)
	}
	return conditions.Stalled(dr.ReasonPointsExist, "the stores hold recovery points under this name, the newest of %s, when the application ran on %s. "+
		"To get that data back, %s. %s", stored.Newest.CaptureTime.UTC().Format(time.RFC3339), stored.Live.Cluster, restore, afresh)
}

func (s *situation) afreshCommand(lineage string) string {
	return fmt.Sprintf("kubectl annotate drpc %s -n %s --overwrite %s=%s", s.DRPC.Name, s.DRPC.Namespace, dr.StartAfreshAnnotation, lineage)
}

// adoptLateGroup takes up the lineage of a cluster that was silent when the survey began.
func (s *situation) adoptLateGroup() {
	for _, name := range s.survivors() {
		cluster := s.Clusters[name]
		if !cluster.foreign(s.ledger.Lineage) {
			continue
		}
		if order := cluster.Report.Spec.Order; order.Live != nil && order.Step != dr.StepRelease && (len(s.Placement.Decided) != 1 || s.Placement.names(order.Live.Cluster)) {
			s.replaceLineage(order.Lineage)
			return
		}
	}
}

func (s *situation) replaceLineage(lineage string) {
	if lineage != s.ledger.Lineage {
		s.ledger.SurveyLineage, s.ledger.Lineage = s.ledger.Lineage, lineage
	}
	s.forgetSurvey()
}

// forgetSurvey treats the groups of a replaced survey as absent, so that the adopted lineage's orders overwrite them.
func (s *situation) forgetSurvey() {
	if s.ledger == nil || s.ledger.SurveyLineage == "" {
		return
	}
	s.Clusters = maps.Clone(s.Clusters)
	for name, cluster := range s.Clusters {
		if cluster.Report != nil && cluster.Report.Spec.Order.Lineage == s.ledger.SurveyLineage {
			cluster.Report, cluster.Absent = nil, true
			s.Clusters[name] = cluster
		}
	}
}

// lostVolumes repeats that the live primary has none of the volumes that its points hold.
func (s *situation) lostVolumes() conditions.Condition {
	primary := s.ledger.Live.Cluster
	if report := s.Clusters[primary].current(s.ledger.Lineage); report != nil && report.Status.Outcome.Reason == dr.ReasonPointsExist {
		return conditions.Stalled(dr.ReasonPointsExist, "on %s: %s", primary, report.Status.Outcome.Message)
	}
	return noWait
}

// primaryGone reports whether the live primary can't have the application back.
func (s *situation) primaryGone() bool {
	return s.Clusters[s.ledger.Live.Cluster].Lost || !s.lostVolumes().IsZero()
}
