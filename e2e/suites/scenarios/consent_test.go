package scenarios

import (
	"crypto/rand"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

var offeredPoint = regexp.MustCompile(`--point (\S+)$`)

// offer is the point that a waiting failover's message ends with, if any.
func offer(status *dr.DRPlacementControlStatus) dr.PointID {
	if available := meta.FindStatusCondition(status.Conditions, dr.ConditionAvailable); available != nil {
		if match := offeredPoint.FindStringSubmatch(available.Message); match != nil {
			return dr.PointID(match[1])
		}
	}
	return ""
}

// failOverFromOneStore consents to an older point if it is asked to, since the primary may have died between its two stores.
func (s *scene) failOverFromOneStore(to string, safe app.Records) {
	s.t.Helper()
	s.must(s.Failover(s.ctx, to))
	drpc := s.await(app.Goal{Name: "a failover, or an offer", Holds: func(status *dr.DRPlacementControlStatus) bool {
		return status.Phase == dr.PhaseFailedOver || offer(status) != ""
	}})
	s.failOverTo(to, offer(&drpc.Status))
	s.continues(to, safe)
}

func theStandbyServesWithoutRecords(s *scene) {
	ofEast, ofWest := s.lastingStores()
	s.start()
	safe := s.safeRecords(east, dr.PhaseDeployed)
	s.during(func() {
		newest, promised := path.Base(slices.Max(ofWest.records(s))), s.await().Status.Protection.LastSync
		s.awaitGroup(west, func(group *dr.VolumeReplicationGroup) bool {
			return strings.HasSuffix(string(group.Status.HeldPoint.ID), "-"+newest)
		})
		ofWest.lose(s, ofWest.records(s)...)
		ofEast.lose(s, ofEast.records(s)[1:]...)
		s.failOver(west, safe)
		s.Expect(s.await().Status.Protection.Live.BasePoint.Before(promised)).To(BeFalse())
	})
}

func theStandbyServesItsObjectsToo(s *scene) {
	s.WithoutGitOps()
	theStandbyServesWithoutRecords(s)
}

// outgrowTheStandby gives the application more objects than a standby keeps a copy of, so that a failover needs a store.
func (s *scene) outgrowTheStandby() {
	s.t.Helper()
	for _, name := range []string{"noise-1", "noise-2"} {
		noise := make([]byte, 600<<10)
		_, _ = rand.Read(noise) // It never fails.
		s.must(s.Client(east).Create(s.ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Labels: s.Labels()}, BinaryData: map[string][]byte{"noise": noise},
		}))
	}
	grown := time.Now()
	s.awaitGroup(west, func(group *dr.VolumeReplicationGroup) bool {
		return group.Status.HeldPoint != nil && group.Status.HeldPoint.CaptureTime.After(grown)
	})
}

// Without its objects, the standby's own point is of no use.
func anOlderPointNeedsConsent(s *scene) {
	s.WithoutGitOps()
	ofEast, ofWest := s.lastingStores()
	safe := s.start()
	s.outgrowTheStandby()
	older := ofWest.records(s)
	// The second sync begins only once both stores have the first.
	s.safeRecords(east, dr.PhaseDeployed)
	s.safeRecords(east, dr.PhaseDeployed)
	s.during(func() {
		for _, st := range []store{ofEast, ofWest} {
			st.lose(s, slices.DeleteFunc(st.records(s), func(key string) bool { return key <= slices.Max(older) })...)
		}
		s.must(s.Failover(s.ctx, west))
		s.refused(dr.ReasonOlderPoint, "lastGroupSyncTime")
		s.Expect(s.pods(west)).To(BeEmpty())

		s.failOverTo(west, offer(&s.await(app.Is(dr.PhaseWaitForUser)).Status))
		s.continues(west, safe)
	})
}

func pointsOutliveTheirApplication(s *scene) {
	s.WithoutGitOps()
	safe := s.start()
	s.unprotect()
	s.must(s.Client(east).Delete(s.ctx, s.namespace()))
	s.gone(east, &corev1.NamespaceList{}, "", s.Namespace)

	s.create(s.NewDRPC())
	s.refused(dr.ReasonPointsExist, dr.StartAfreshAnnotation)
	s.failOver(east, safe)
	s.await(app.Settled(dr.PhaseFailedOver))
}
