package metro

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	east = lab.East
	west = lab.West
	// aWhile is how long a test watches for something that must not happen.
	aWhile    = 2 * time.Second
	lookEvery = 100 * time.Millisecond
)

// scene is an application on shared storage, with steps that fail the test.
type scene struct {
	*WithT
	*app.App
	t *testing.T
}

func (s scene) ok(err error) {
	s.t.Helper()
	s.Expect(err).NotTo(HaveOccurred())
}

func (s scene) reaches(goals ...app.Goal) *dr.DRPlacementControl {
	s.t.Helper()
	drpc, err := s.Await(s.t.Context(), goals...)
	s.ok(err)
	return drpc
}

func (s scene) runsOn(site string) app.Records {
	s.t.Helper()
	records, err := s.AwaitWrites(s.t.Context(), site)
	s.ok(err)
	return records
}

func (s scene) patch(object client.Object, patch string) error {
	return s.Hub.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func site(name string) *dr.DRCluster { return &dr.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: name}} }

// ask sets clusterFence, and waits until the condition Fenced answers with the reason.
func (s scene) ask(name string, state dr.FenceState, reason string) *dr.DRCluster {
	s.t.Helper()
	s.ok(s.patch(site(name), `{"spec":{"clusterFence":"`+string(state)+`"}}`))
	return s.shows(name, dr.ConditionFenced, reason)
}

func (s scene) shows(name, conditionType, reason string) *dr.DRCluster {
	s.t.Helper()
	var list dr.DRClusterList
	err := app.Until(s.t.Context(), s.Hub, &list, func() bool {
		c := meta.FindStatusCondition(list.Items[0].Status.Conditions, conditionType)
		return c != nil && c.Reason == reason && c.ObservedGeneration == list.Items[0].Generation
	}, app.Named("", name))
	s.Expect(err).NotTo(HaveOccurred(), "waiting for %s %s: %+v", conditionType, reason, list.Items)
	return &list.Items[0]
}

func (s scene) warns(name, reason string) {
	s.t.Helper()
	var events corev1.EventList
	s.ok(app.Until(s.t.Context(), s.Hub, &events, func() bool { return len(events.Items) > 0 },
		client.MatchingFields{"involvedObject.name": name, "reason": reason, "type": corev1.EventTypeWarning}))
}

// fences lists the NetworkFences on a site.
func (s scene) fences(name string) []metav1.PartialObjectMetadata {
	s.t.Helper()
	list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "csiaddons.openshift.io/v1alpha1", Kind: "NetworkFenceList"}}
	s.ok(s.Client(name).List(s.t.Context(), &list))
	return list.Items
}

// isSilent checks that nothing is added to the volume, and returns its records.
func (s scene) isSilent(dir string) app.Records {
	s.t.Helper()
	records, err := app.ReadRecords(dir)
	s.ok(err)
	s.Consistently(app.ReadRecords, aWhile, lookEvery).WithArguments(dir).Should(Equal(records))
	return records
}
