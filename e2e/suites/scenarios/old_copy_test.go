package scenarios

import (
	"strings"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/gitops"
)

// startByHand is start for an application that follows a placement, but that no GitOps tool deploys or prunes.
func (s *scene) startByHand() app.Records {
	s.t.Helper()
	s.install(east, s.Manifests())
	s.protect()
	return s.safeRecords(east, dr.PhaseDeployed)
}

// failOverByHand is failOver to west for such an application.
func (s *scene) failOverByHand(safe app.Records) app.Records {
	s.t.Helper()
	s.must(s.Failover(s.ctx, west))
	s.await(app.Is(dr.PhaseFailedOver), app.IsTrue(dr.ConditionAvailable))
	s.install(west, s.Manifests())
	return s.continues(west, safe)
}

func (s *scene) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: s.named(s.Name)}
}

func (s *scene) awaitScaledToZero(site string) {
	s.t.Helper()
	var list appsv1.DeploymentList
	s.until("zero replicas", site, &list, func() bool { return len(list.Items) == 1 && *list.Items[0].Spec.Replicas == 0 }, app.Named(s.Namespace, s.Name))
	s.must(s.AwaitNoPods(s.ctx, site))
}

// admitPod asks a site whether it would admit a pod that mounts a PVC.
func (s *scene) admitPod(site, pvc string) error {
	return s.Client(site).Create(s.ctx, &corev1.Pod{ObjectMeta: s.named("newcomer"), Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "main", Image: "bash:5"}},
		Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pvc},
		}}},
	}}, client.DryRunAll)
}

func anUnprunedCopyIsStoppedUntilTheMoveBack(s *scene) {
	onWest := s.failOverByHand(s.startByHand())
	s.awaitScaledToZero(east)
	s.await(app.Settled(dr.PhaseFailedOver))
	s.Eventually(s.admitPod).WithArguments(east, s.PVC()).Should(MatchError(ContainSubstring("ValidatingAdmissionPolicy")))
	s.Expect(s.admitPod(east, "unprotected")).To(Succeed())

	scale := func(replicas int32) {
		deployment := s.deployment()
		s.edit(east, deployment, func() { deployment.Spec.Replicas = &replicas })
	}
	scale(1)
	s.Consistently(s.pods).WithArguments(east).Should(BeEmpty(), "a copy that is scaled up again must get no pod")
	scale(0) // Lifeboat itself must scale it up for the move back.
	onWest = s.undisturbed(onWest)

	s.must(s.Relocate(s.ctx, east))
	s.must(s.AwaitDecision(s.ctx))
	s.must(s.Client(west).Delete(s.ctx, s.deployment()))
	s.relocated(east, onWest)
}

// waitInDrain starts a relocation to west that cannot go on, since nobody prunes the application.
func (s *scene) waitInDrain() app.Records {
	s.t.Helper()
	safe := s.startByHand()
	s.must(s.Relocate(s.ctx, west))
	s.awaitGroup(east, ordered(dr.StepDrain))
	return safe
}

// goesOnSyncing checks that east commits new points, and stays in the step with its pod running.
func (s *scene) goesOnSyncing(step dr.Step, earlier app.Records) {
	s.t.Helper()
	points := func() []string { return s.labStore(west).records(s) }
	// The first new point may come from a sync that began before the order.
	for range 2 {
		stored := points()
		s.Eventually(points).Should(ContainElement(Not(BeElementOf(stored))), "no new point in step %s", step)
	}
	s.Consistently(s.pods).WithArguments(east).Should(HaveLen(1))
	s.awaitGroup(east, ordered(step))
	s.Expect(s.writes(east).Runs()).To(HaveLen(len(earlier.Runs())), "the pod was replaced or stopped")
}

// fencesItselfAfterAFailover fails over while east is cut off, so that only the stores can tell it.
func (s *scene) fencesItselfAfterAFailover(safe app.Records) (onWest app.Records) {
	s.t.Helper()
	s.during(func() {
		onWest = s.failOverByHand(safe)
		s.fencesItself()
		s.Consistently(s.pods).WithArguments(east).Should(BeEmpty())
	})
	return onWest
}

func aDrainingSiteSyncsAndFencesItself(s *scene) {
	safe := s.waitInDrain()
	s.goesOnSyncing(dr.StepDrain, safe)
	onWest := s.fencesItselfAfterAFailover(safe)
	s.await(app.Settled(dr.PhaseFailedOver))
	s.undisturbed(onWest)
}

// The hub never hears that east has carried out the order Keep, and so gives it no other.
func aKeepingSiteSyncsAndFencesItself(s *scene) {
	safe := s.waitInDrain()
	lift := s.breakView(east)
	s.must(s.Withdraw(s.ctx))
	s.awaitGroup(east, ordered(dr.StepKeep))
	s.goesOnSyncing(dr.StepKeep, safe)
	onWest := s.fencesItselfAfterAFailover(safe)
	lift()
	s.await(app.Settled(dr.PhaseFailedOver))
	s.undisturbed(onWest)
}

// Argo CD deletes the later wave, and then waits for its PVC, which Lifeboat holds until every pod has stopped.
func anApplicationInSyncWavesRelocates(s *scene) {
	database := s.sibling("database")
	source, drpc := s.Source(), s.NewDRPC()
	source.Data = map[string]string{
		"database.yaml": database.Manifests(),
		"frontend.yaml": strings.ReplaceAll(s.Manifests(), "\nmetadata:\n", "\nmetadata:\n  annotations: {"+gitops.WaveAnnotation+": '1'}\n"),
	}
	drpc.Spec.PVCSelector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{s.Name, database.Name}},
	}}
	s.create(source, s.NewPlacement(), drpc)
	earlier := database.writes(east)
	s.await(app.Settled(dr.PhaseDeployed), protects(s.PVC(), database.PVC()), app.SyncedAfter(time.Now()))

	s.relocate(west)
	s.Expect(database.pods(east)).To(BeEmpty())
	moved := database.writes(west)
	s.Expect(moved.Extends(earlier)).To(BeTrue(), "%v does not start with %v", moved, earlier)
	s.Expect(moved.From(east).Newest().Last).To(BeTrue(), "the last writes are missing from %v", moved)
	s.gone(east, &appsv1.DeploymentList{}, s.Namespace, database.Name)
}
