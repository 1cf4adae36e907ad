package scenarios

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func overridesAreUndoneOnTheWayHome(s *scene) {
	const (
		manifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 1,
    containers: [{name: main, image: "east.test/web:1", command: [sleep, infinity], env: [{name: SITE, value: east}]}]}}}}`
		fewer = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d,
  template: {spec: {containers: [{name: main, env: [{name: SITE, value: west}], resources: {limits: {cpu: 0.5}}}]}}}}`
	)
	override := func(notes string, replicas int) {
		s.must(s.Edit(s.ctx, func(spec *dr.DRPlacementControlSpec) {
			spec.Overrides = []dr.ClusterOverrides{{Cluster: west, Overrides: lifeboatv1.Overrides{
				Registries: map[string]string{"east.test": "west.test", "docker.io": "west.test/hub"},
				Patches: []lifeboatv1.Patch{
					{Target: &lifeboatv1.PatchTarget{Kind: "ConfigMap", Name: notes}, Patch: "- {op: replace, path: /data/text, value: west}"},
					{Patch: fmt.Sprintf(fewer, replicas)},
				},
			}}}
		}))
	}
	web, ofWeb := &appsv1.Deployment{ObjectMeta: s.named("web")}, []client.ListOption{client.InNamespace(s.Namespace), client.MatchingLabels{"app": "web"}}
	// runs also checks that the Deployment has adopted a ReplicaSet, and made no other.
	runs := func(site, image string, replicas, revisions int) {
		s.t.Helper()
		var (
			pods corev1.PodList
			sets appsv1.ReplicaSetList
		)
		s.Eventually(func(g Gomega) {
			s.get(site, web)
			s.must(s.Client(site).List(s.ctx, &pods, ofWeb...))
			g.Expect(web.Status).To(And(HaveField("ObservedGeneration", web.Generation), HaveField("UpdatedReplicas", BeEquivalentTo(replicas))))
			g.Expect(pods.Items).To(And(HaveLen(replicas), HaveEach(HaveField("Spec.Containers", ConsistOf(And(
				HaveField("Image", image), HaveField("Env", ConsistOf(HaveField("Value", site)))))))))
		}).Should(Succeed())
		s.must(s.Client(site).List(s.ctx, &sets, ofWeb...))
		s.Expect(sets.Items).To(And(HaveLen(revisions), HaveEach(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", HavePrefix(site)))))))
	}
	s.WithoutGitOps()
	s.install(east, manifest)
	s.note(east, "mail", "east")
	s.note(east, "motto", "east")
	s.start()

	override("mial", 1)
	s.await(app.IsFalse(dr.ConditionPeerReady, dr.ReasonTargetNotReady), says(dr.ConditionPeerReady, "name: mial} matches no object"))
	override("mail", -1)
	s.await(app.IsFalse(dr.ConditionPeerReady, dr.ReasonTargetNotReady), says(dr.ConditionPeerReady, "spec.replicas: Invalid value"))
	override("mail|motto", 1)
	s.await(app.Settled(dr.PhaseDeployed))

	drill := &lifeboatv1.DRDrill{ObjectMeta: s.Meta(), Spec: lifeboatv1.DRDrillSpec{DRPCRef: lifeboatv1.LocalReference{Name: s.Name}, Check: &lifeboatv1.DrillCheck{
		PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, Command: lifeboatv1.Command{Command: []string{"bash", "-c", `[ "$SITE" = west ]`}},
	}}}
	s.create(drill)
	s.Eventually(func() bool { s.get(lab.Hub, drill); return drill.Status.Phase.Final() }).Should(BeTrue())
	s.Expect(drill.Status.Phase).To(Equal(lifeboatv1.PhaseCompleted), drill.Status.Message)

	s.relocate(west)
	s.Expect(s.notes(west)).To(Equal(map[string]string{"mail": "west", "motto": "west"}))
	s.Expect(s.pods(west)).To(ConsistOf(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "west.test/hub/library/bash:5")))))
	runs(west, "west.test/web:1", 1, 1)
	motto := &corev1.ConfigMap{ObjectMeta: s.named("motto")}
	s.edit(west, motto, func() { motto.Data["text"] = "new" })
	s.edit(west, web, func() { web.Spec.Template.Spec.Containers[0].Image = "west.test/web:2" })
	runs(west, "west.test/web:2", 1, 2)
	// The objects' own records undo the overrides, whatever the spec says by then.
	s.must(s.Edit(s.ctx, func(spec *dr.DRPlacementControlSpec) { spec.Overrides = nil }))
	s.await(app.Settled(dr.PhaseRelocated), app.SyncedAfter(time.Now()))

	s.relocate(east)
	s.Expect(s.notes(east)).To(Equal(map[string]string{"mail": "east", "motto": "new"}))
	s.Expect(s.pods(east)).To(ConsistOf(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "bash:5")))))
	web = &appsv1.Deployment{ObjectMeta: s.named("web")}
	runs(east, "east.test/web:2", 2, 2)
	s.Expect(web.Annotations).NotTo(HaveKey(HavePrefix("overrides.")))
	s.Expect(web.Spec.Template.Annotations).To(BeEmpty())
	s.Expect(web.Spec.Template.Spec.Containers[0].Resources).To(BeZero())
}
