package metro

import (
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// A fence holds for a whole site, so the steps take turns, each from where the last left the application.
func TestMetro(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	fleet, err := app.Connect(lab.ForTest(t, lab.Options{}))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	shop := fleet.New("shop")
	shop.StorageClass, shop.Policy = "shared", "metro"

	for _, step := range []struct {
		name string
		play func(scene)
	}{
		{"plain storage is refused", plainStorageIsRefused},
		{"a node outside the ranges voids the fence", aNodeOutsideTheRangesVoidsTheFence},
		{"a fence alone stops the writes", aFenceAloneStopsTheWrites},
		{"failover waits for the fence", failoverWaitsForTheFence},
		{"a fenced cluster is no target", aFencedClusterIsNoTarget},
		{"unfence and relocate back", unfenceAndRelocateBack},
		{"manual fencing", manualFencing},
		{"deletion lifts no fence", deletionLiftsNoFence},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.play(scene{NewWithT(t), shop, t}) }) {
			t.FailNow()
		}
	}
}

func plainStorageIsRefused(s scene) {
	ctx := s.t.Context()
	s.App = s.New("plain")
	s.StorageClass, s.Policy = "standard", "metro"
	s.ok(s.Deploy(ctx))
	drpc := s.reaches(app.IsFalse(dr.ConditionProtected, dr.ReasonUnsupportedPVC))
	s.Expect(meta.FindStatusCondition(drpc.Status.Conditions, dr.ConditionProtected).Message).
		To(And(ContainSubstring(s.PVC()), ContainSubstring("ramendr.openshift.io/storageid")))
	s.ok(s.Unprotect(ctx))
	s.ok(s.AwaitUnprotected(ctx))

	s.Expect(s.patch(&dr.DRPolicy{ObjectMeta: metav1.ObjectMeta{Name: "metro"}}, `{"spec":{"schedulingInterval":"5m"}}`)).
		To(MatchError(ContainSubstring("schedulingInterval is immutable")))
}

// An application of its own, since a writer that outlives a fence skips numbers.
func aFenceAloneStopsTheWrites(s scene) {
	ctx := s.t.Context()
	s.App = s.New("bystander")
	s.StorageClass, s.Policy = "shared", "metro"
	s.ok(s.Deploy(ctx))
	s.runsOn(east)
	s.reaches(app.Settled(dr.PhaseDeployed))
	dir, err := s.Volume(ctx, east)
	s.ok(err)

	s.ok(s.patch(site(east), `{"metadata":{"annotations":{"`+dr.FenceDriverAnnotation+`":"other.example.com"}}}`))
	s.Expect(s.ask(east, dr.Fenced, "FenceError").Fenced()).To(BeFalse())
	s.warns(east, "FenceError")
	s.runsOn(east)
	s.ok(s.patch(site(east), `{"metadata":{"annotations":{"`+dr.FenceDriverAnnotation+`":"shared.lab.lifeboat.io"}}}`))
	operations := s.shows(east, dr.ConditionFenced, "Fenced").Status.Fencing.Operations

	s.ok(s.Hub.Delete(ctx, &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: west, Name: operations[len(operations)-1].Name}}))
	records := s.isSilent(dir)
	s.Expect(s.fences(west)).To(HaveLen(len(operations)), "a vanished work removes no fence")

	s.ask(east, dr.Unfenced, "Clean")
	s.Expect(s.fences(west)).To(BeEmpty())
	s.Eventually(func() bool {
		now, err := app.ReadRecords(dir)
		return err != nil || len(now) > len(records)
	}, app.Timeout, lookEvery).Should(BeTrue(), "the site writes again")
}

func failoverWaitsForTheFence(s scene) {
	ctx := s.t.Context()
	s.ok(s.Deploy(ctx))
	s.runsOn(east)
	s.reaches(app.Settled(dr.PhaseDeployed))
	dir, err := s.Volume(ctx, east)
	s.ok(err)

	// East runs on, and with its agent frozen nothing but the fence can stop it.
	s.ok(s.Lab.Process(east, lab.Lifeboat).Freeze())
	s.ok(s.Lab.Cut(east))
	s.ok(s.Failover(ctx, west))
	s.reaches(app.At(dr.ProgressionWaitForFencing))
	s.Consistently(s.Decision, aWhile, lookEvery).WithArguments(ctx).Should(ConsistOf(east))
	s.runsOn(east)

	s.Expect(s.ask(east, dr.Fenced, "Fenced").Status.Phase).To(Equal(dr.ClusterFenced))
	atFence, err := app.ReadRecords(dir)
	s.ok(err)
	s.reaches(app.Is(dr.PhaseFailedOver))
	s.runsOn(west)

	s.ask(east, dr.Unfenced, "OldCopyMayRun")
	s.warns(east, "OldCopyMayRun")
	s.Consistently(func(g Gomega) {
		records, err := app.ReadRecords(dir)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(records.Extends(atFence)).To(BeTrue())
		g.Expect(records.From(east)).To(Equal(atFence.From(east)))
	}, aWhile, lookEvery).Should(Succeed())
	_, err = s.AwaitPod(ctx, east)
	s.ok(err)
	s.ask(east, dr.Fenced, "Fenced")
}

func aFencedClusterIsNoTarget(s scene) {
	ctx := s.t.Context()
	s.ok(s.Lab.Process(east, lab.Lifeboat).Thaw())
	s.ok(s.Lab.Heal(east))
	s.reaches(app.At(dr.ProgressionCompleted))
	s.ok(s.Failover(ctx, east))
	s.reaches(app.IsFalse(dr.ConditionAvailable, dr.ReasonClusterFenced))
	s.ok(s.Relocate(ctx, east))
	s.reaches(app.IsFalse(dr.ConditionAvailable, dr.ReasonClusterFenced))
	s.Expect(s.Decision(ctx)).To(ConsistOf(west))
}

func unfenceAndRelocateBack(s scene) {
	onWest := s.runsOn(west)
	s.Expect(s.ask(east, dr.Unfenced, "Clean").Status.Phase).To(Equal(dr.ClusterUnfenced))
	s.Expect(s.fences(west)).To(BeEmpty())
	s.reaches(app.Settled(dr.PhaseRelocated))
	records := s.runsOn(east)
	s.Expect(records.Extends(onWest)).To(BeTrue())
	s.Expect(records.Runs()).To(HaveLen(3), "%s", records)
	s.Expect(records.From(west).Newest().Last).To(BeTrue(), "%s", records)
}

func manualFencing(s scene) {
	ctx := s.t.Context()
	dir, err := s.Volume(ctx, east)
	s.ok(err)
	s.ok(s.Lab.Kill(east))
	s.ok(s.Failover(ctx, west))
	s.reaches(app.At(dr.ProgressionWaitForFencing))
	last := s.isSilent(dir)

	s.ask(east, dr.ManuallyFenced, "Fenced")
	s.reaches(app.Is(dr.PhaseFailedOver))
	s.Expect(s.runsOn(west).Extends(last)).To(BeTrue())
	s.Expect(s.fences(west)).To(BeEmpty())
	s.Expect(s.ask(east, dr.ManuallyUnfenced, "Clean").MayBeFenced()).To(BeFalse())
}

func deletionLiftsNoFence(s scene) {
	ctx := s.t.Context()
	s.ask(east, dr.Fenced, "Fenced")
	s.ok(s.Hub.Delete(ctx, site(east)))
	s.Expect(s.shows(east, dr.ConditionClean, "DeletionHeld").Fenced()).To(BeTrue())
	s.warns(east, "DeletionHeld")

	s.ok(s.patch(site(east), `{"spec":{"clusterFence":"ManuallyUnfenced"}}`))
	var list dr.DRClusterList
	s.ok(app.Until(ctx, s.Hub, &list, func() bool { return len(list.Items) == 0 }, app.Named("", east)))
	s.Expect(s.fences(west)).To(BeEmpty())
}
