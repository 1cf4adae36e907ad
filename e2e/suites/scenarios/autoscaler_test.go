package scenarios

import (
	"context"
	"fmt"
	"sync"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

const policyRefusal = "Lifeboat has stopped this copy"

// volumeless is a Deployment whose pods have no volume, and no label but "part".
func volumeless(name, labels string, replicas int) string {
	return fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s, labels: {%[2]s}}, spec: {replicas: %[3]d, selector: {matchLabels: {part: %[1]s}},
  template: {metadata: {labels: {part: %[1]s}}, spec: {containers: [{name: main, image: bash:5, command: [sleep, infinity]}]}}}}`, name, labels, replicas)
}

// wake scales a Deployment on east up from zero, through its scale subresource as KEDA does.
func (s *scene) wake(ctx context.Context, name string) error {
	deployment, scale := &appsv1.Deployment{ObjectMeta: s.named(name)}, &autoscalingv1.Scale{}
	scales := s.Client(east).SubResource("scale")
	if err := scales.Get(ctx, deployment, scale); err != nil || scale.Spec.Replicas > 0 {
		return err
	}
	scale.Spec.Replicas = 1
	return scales.Update(ctx, deployment, client.WithSubResourceBody(scale))
}

func (s *scene) replicas(site, name string) int32 {
	deployment := &appsv1.Deployment{ObjectMeta: s.named(name)}
	s.get(site, deployment)
	return *deployment.Spec.Replicas
}

// staysStopped holds a relocation while an autoscaler and an operator try to start the copy, and then withdraws it.
// The Deployment "other" has the given labels, and must run on.
func (s *scene) staysStopped(otherLabels string, whileStopped func()) {
	ours := "app: " + s.Name
	s.install(east, volumeless("scaled", ours, 2)+volumeless("patched", ours, 2)+volumeless("asleep", ours, 0)+volumeless("other", otherLabels, 1))
	safe := s.start()
	var autoscaler sync.WaitGroup
	s.t.Cleanup(autoscaler.Wait)
	autoscaler.Go(func() {
		wait.UntilWithContext(s.t.Context(), func(ctx context.Context) { _ = s.wake(ctx, "scaled") }, lookEvery) // It is refused.
	})
	lift := s.stallRelocation()
	s.Expect(s.wake(s.ctx, "asleep")).To(MatchError(ContainSubstring(policyRefusal)))
	patched, other := &appsv1.Deployment{ObjectMeta: s.named("patched")}, s.running(east)["other"]
	s.edit(east, patched, func() { patched.Spec.Replicas = new(int32(1)) })
	s.must(s.Client(east).Delete(s.ctx, &other))
	onlyTheOther := And(HaveLen(1), HaveKey("other"))
	s.Eventually(s.running).WithArguments(east).Should(onlyTheOther)
	s.Consistently(s.running).WithArguments(east).Should(onlyTheOther)
	s.Expect(s.replicas(east, "scaled")).To(BeZero())
	whileStopped()

	s.must(s.Withdraw(s.ctx))
	lift()
	lineage := s.await(app.Settled(dr.PhaseDeployed)).Status.Protection.Lineage
	s.continues(east, safe)
	s.Eventually(s.running).WithArguments(east).Should(HaveLen(3))
	s.Expect([]int32{s.replicas(east, "scaled"), s.replicas(east, "patched"), s.replicas(east, "asleep")}).To(Equal([]int32{2, 2, 0}))
	s.gone(east, &admissionv1.ValidatingAdmissionPolicyList{}, "", "lifeboat-stopped-"+lineage)
}

func nothingStartsAStoppedNamespace(s *scene) {
	s.WithoutGitOps()
	s.staysStopped(lifeboatv1.LabelSiteLocal+`: "true"`, func() {
		s.Expect(s.admitPod(east, "unprotected")).To(MatchError(ContainSubstring(policyRefusal)))
	})
}

// The application is a tenant's, whose namespace the hub creates on west.
func nothingStartsAStoppedSelection(s *scene) {
	s.Objects = &dr.KubeObjectProtection{KubeObjectSelector: &metav1.LabelSelector{MatchLabels: s.Labels()}}
	kind := schema.GroupVersionKind{Group: "autoscaler.lab.lifeboat.io", Version: "v1", Kind: "ScaledJob"}
	s.define(east, kind)
	s.define(west, kind)
	s.Eventually(s.Install).WithArguments(s.ctx, east, fmt.Sprintf("{apiVersion: %s, kind: ScaledJob, metadata: {name: queue, labels: {app: %s}}}", kind.GroupVersion(), s.Name)).Should(Succeed())
	const enforce, runLevel = "pod-security.kubernetes.io/enforce", "openshift.io/run-level"
	namespace := s.namespace()
	s.edit(east, namespace, func() { namespace.Labels = map[string]string{"team": "a", enforce: "baseline", runLevel: "0"} })

	s.staysStopped("", func() {
		owner := &unstructured.Unstructured{}
		owner.SetGroupVersionKind(kind)
		s.must(s.Client(east).Get(s.ctx, client.ObjectKey{Namespace: s.Namespace, Name: "queue"}, owner))
		job := &batchv1.Job{ObjectMeta: s.named("next")}
		job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
		job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: "bash:5"}}}
		s.Expect(s.Client(east).Create(s.ctx, job)).To(MatchError(ContainSubstring(policyRefusal)))
		pod := &corev1.Pod{ObjectMeta: s.named("labelled"), Spec: job.Spec.Template.Spec}
		pod.Labels = s.Labels()
		s.Expect(s.Client(east).Create(s.ctx, pod)).To(MatchError(ContainSubstring(policyRefusal)))
		s.Expect(s.admitPod(east, "unprotected")).To(Succeed())
	})

	s.await(says(dr.ConditionPeerReady, runLevel))
	s.relocate(west)
	s.Expect(s.replicas(west, "scaled")).To(BeEquivalentTo(2))
	namespace = s.namespace()
	s.get(west, namespace)
	s.Expect(namespace.Labels).To(Equal(map[string]string{corev1.LabelMetadataName: s.Namespace, "team": "a", enforce: "baseline"}))
}
