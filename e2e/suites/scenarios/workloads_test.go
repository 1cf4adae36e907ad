package scenarios

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

//go:embed testdata/workloads.yaml
var otherWorkloads string

// allWorkloads is an application with every kind of workload. The scene's own Deployment is in one namespace, and the rest in another.
type allWorkloads struct {
	*scene
	// stateful and operated are StatefulSets that write records too.
	stateful, operated *scene
	operator           *operator
	// installed is what the workloads were before Lifeboat touched them.
	installed map[string]string
}

// in is a namesake of the application in another namespace.
func (s *scene) in(namespace string) *scene {
	other := s.sibling(s.Name)
	other.Namespace = namespace
	return other
}

func (s *scene) startAllWorkloads() *allWorkloads {
	s.t.Helper()
	second := s.in(s.Namespace + "-2")
	second.StatefulSet, second.StorageClass = true, "mirrored"
	m := &allWorkloads{scene: s, stateful: second.sibling("stateful"), operated: second.sibling("operated")}
	m.operated.StorageClass = s.StorageClass
	s.define(east, widgetKind)
	second.install(east, m.stateful.Manifests()+"\n---\n"+otherWorkloads)
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: second.Namespace, Name: m.stateful.Name}}
	s.edit(east, set, func() {
		set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete", WhenScaled: "Delete"}
	})
	m.operator = m.operated.operate()
	s.WithoutGitOps(second.Namespace)
	s.install(east, s.Manifests())
	m.write(east)
	m.installed = m.workloads(east)
	s.protect()
	return m
}

func (m *allWorkloads) writers() []*scene { return []*scene{m.scene, m.stateful, m.operated} }

// write waits until all of the application runs on a site, and returns each writer's records.
func (m *allWorkloads) write(site string) (all []app.Records) {
	m.t.Helper()
	for _, writer := range m.writers() {
		all = append(all, writer.writes(site))
	}
	m.Eventually(func() (parts []string) {
		for _, pod := range m.applicationPods(site) {
			if part := pod.Labels["part"]; part != "" && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
				parts = append(parts, part)
			}
		}
		return parts
	}).Should(ConsistOf("pair", "pair", "daemon", "job", "bare"))
	return all
}

// carriesOn checks that the application is on a site as it was installed, on top of the earlier records.
func (m *allWorkloads) carriesOn(site string, earlier []app.Records, lossless bool) []app.Records {
	m.t.Helper()
	all := m.write(site)
	for i, records := range all {
		m.Expect(records.Extends(earlier[i])).To(BeTrue(), "%v does not start with %v", records, earlier[i])
		m.Expect(!lossless || records.Runs()[len(earlier[i].Runs())-1].Last).To(BeTrue(), "the last writes are missing from %v", records)
	}
	m.Expect(m.workloads(site)).To(Equal(m.installed))
	m.Expect(m.operator.tornDown.Load()).To(BeFalse(), "the operator ran its finalizer")
	return all
}

func (m *allWorkloads) applicationPods(site string) (all []corev1.Pod) {
	m.t.Helper()
	for _, namespace := range m.ProtectedNamespaces {
		var pods corev1.PodList
		m.must(m.Client(site).List(m.ctx, &pods, client.InNamespace(namespace)))
		all = append(all, pods.Items...)
	}
	return slices.DeleteFunc(all, func(pod corev1.Pod) bool { return pod.Labels["lifeboat.io/mover"] != "" })
}

// workloads maps a site's objects to all that a stop may change in them.
func (m *allWorkloads) workloads(site string) map[string]string {
	m.t.Helper()
	found := map[string]string{}
	for _, list := range []client.ObjectList{
		&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}, &batchv1.JobList{}, &batchv1.CronJobList{}, &corev1.ServiceList{}, &corev1.SecretList{},
	} {
		m.must(m.Client(site).List(m.ctx, list, client.InNamespace(m.operated.Namespace)))
		m.must(meta.EachListItem(list, func(item runtime.Object) error {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(item)
			object := unstructured.Unstructured{Object: fields}
			if object.GetLabels()["lifeboat.io/mover"] != "" {
				return err
			}
			spec, _, _ := unstructured.NestedMap(fields, "spec")
			nodes, _, _ := unstructured.NestedStringMap(spec, "template", "spec", "nodeSelector")
			found[fmt.Sprintf("%T %s", item, object.GetName())] = fmt.Sprintln(spec["replicas"], spec["suspend"], nodes,
				spec["persistentVolumeClaimRetentionPolicy"], object.GetAnnotations()["stopped.lifeboat.io/by"])
			return err
		}))
	}
	return found
}

// cleanedUp checks that a standby has nothing left of the application.
func (m *allWorkloads) cleanedUp(site string) {
	m.t.Helper()
	m.Expect(m.applicationPods(site)).To(BeEmpty())
	m.Expect(m.workloads(site)).To(BeEmpty())
	for _, writer := range m.writers() {
		m.gone(site, &corev1.PersistentVolumeClaimList{}, writer.Namespace, writer.PVC())
	}
	m.gone(site, &admissionv1.ValidatingAdmissionPolicyList{}, "", "lifeboat-stopped-"+m.await().Status.Protection.Lineage)
}

func (m *allWorkloads) relocate(to string) {
	m.t.Helper()
	earlier := m.write(peerOf(to))
	m.must(m.Relocate(m.ctx, to))
	m.must(m.AwaitDecision(m.ctx, to))
	m.Expect(m.applicationPods(peerOf(to))).To(BeEmpty(), "two copies must never run")
	m.await(app.Settled(dr.PhaseRelocated))
	m.carriesOn(to, earlier, true)
	m.cleanedUp(peerOf(to))
}

func everyWorkloadIsWithdrawnAndRelocated(s *scene) {
	m := s.startAllWorkloads()
	earlier := m.write(east)
	s.await(app.Settled(dr.PhaseDeployed))
	lift := s.stallRelocation()
	s.Eventually(m.applicationPods).WithArguments(east).Should(BeEmpty())
	s.Consistently(m.applicationPods).WithArguments(east).Should(BeEmpty(), "the operator must not bring its pod back")
	s.Expect(m.workloads(east)).To(And(
		HaveKeyWithValue("*v1.CronJob cron", ContainSubstring("true")),
		HaveKeyWithValue("*v1.StatefulSet stateful", ContainSubstring("whenScaled:Retain")),
	))
	s.Expect(m.applicationPods(west)).To(BeEmpty())

	s.must(s.Withdraw(s.ctx))
	lift()
	s.await(app.Settled(dr.PhaseDeployed))
	m.carriesOn(east, earlier, true)
	m.relocate(west)
}

func everyWorkloadFailsOverAndComesHome(s *scene) {
	m := s.startAllWorkloads()
	safe := m.write(east)
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	late := m.operated.fileOn(east, "late")
	s.during(func() {
		s.must(os.WriteFile(late, nil, 0o600))
		s.must(s.Failover(s.ctx, west))
		s.await(app.Is(dr.PhaseFailedOver), app.IsTrue(dr.ConditionAvailable))
		m.carriesOn(west, safe, false)
	})
	s.await(app.Settled(dr.PhaseFailedOver))
	m.cleanedUp(east)
	m.relocate(east)
	s.Expect(m.operated.fileOn(east, "late")).NotTo(BeAnExistingFile())
}
