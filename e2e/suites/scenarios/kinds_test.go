package scenarios

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
)

//go:embed testdata/ephemeral.yaml
var ephemeralWorkloads string

// running maps the label "part" of a site's running pods to those pods.
func (s *scene) running(site string) map[string]corev1.Pod {
	s.t.Helper()
	var pods corev1.PodList
	s.must(s.Client(site).List(s.ctx, &pods, client.InNamespace(s.Namespace), client.HasLabels{"part"}))
	parts := map[string]corev1.Pod{}
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
			parts[pod.Labels["part"]] = pod
		}
	}
	return parts
}

// The lab's node, like a real one, starts no pod whose ephemeral claim is not its own.
func eachPodGetsItsOwnEphemeralVolume(s *scene) {
	s.must(s.Client(east).Create(s.ctx, &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Provisioner: storage.PlainProvisioner}))
	for _, site := range []string{east, west} {
		s.must(s.Client(site).Create(s.ctx, &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: storage.PlainProvisioner}, Spec: storagev1.CSIDriverSpec{
			VolumeLifecycleModes: []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent, storagev1.VolumeLifecycleEphemeral},
		}}))
	}
	s.WithoutGitOps()
	s.install(east, s.Manifests()+"\n---\n"+strings.ReplaceAll(ephemeralWorkloads, "CLASS", s.Namespace))
	s.Eventually(s.running).WithArguments(east).Should(HaveLen(4))
	drpc := s.NewDRPC()
	drpc.Spec.PVCSelector = metav1.LabelSelector{}
	s.create(s.NewPlacement(), drpc)
	safe := s.safeRecords(east, dr.PhaseDeployed)

	arrived := func(site, class string) {
		s.t.Helper()
		s.Eventually(s.running).WithArguments(site).Should(HaveLen(4))
		for _, part := range []string{"web", "bare"} {
			claim := s.claim(s.running(site)[part].Name + "-scratch")
			s.get(site, claim)
			s.Expect(claim.Spec.StorageClassName).To(HaveValue(Equal(class)))
		}
		var left corev1.PersistentVolumeClaimList
		s.until("the end of the ephemeral PVCs", peerOf(site), &left, func() bool {
			return len(left.Items) == 0 || len(left.Items) == 1 && !strings.HasSuffix(left.Items[0].Name, "-scratch")
		}, client.InNamespace(s.Namespace))
	}
	s.relocate(west)
	arrived(west, "standard")
	s.await(app.SyncedAfter(time.Now()))
	s.failOver(east, safe)
	s.await(app.Settled(dr.PhaseFailedOver))
	arrived(east, s.Namespace)
}

// West's only volume of the class holds someone's file at first.
func aHandMadeVolumeMovesAndReturns(s *scene) {
	dirs := map[string]string{east: s.disk(), west: s.disk()}
	theirs := filepath.Join(dirs[west], "theirs")
	s.must(os.WriteFile(theirs, []byte("precious"), 0o644))
	for site, dir := range dirs {
		s.must(s.Client(site).Create(s.ctx, app.Pool(s.Namespace)))
		s.must(s.Client(site).Create(s.ctx, app.HandMade(s.Namespace+"-"+site, s.Namespace, app.Local, dir)))
	}
	s.StorageClass = s.Namespace
	s.deployWithoutSnapshots()
	s.await(says(dr.ConditionPeerReady, "PersistentVolume "+s.Namespace+"-west"), says(dr.ConditionPeerReady, `"theirs"`))
	s.Expect(os.ReadFile(theirs)).To(BeEquivalentTo("precious"))

	s.must(os.Remove(theirs))
	s.await(app.Settled(dr.PhaseDeployed))
	for _, site := range []string{west, east} {
		s.relocate(site)
		s.Expect(s.volume(site, s.PVC())).To(Equal(dirs[site]))
	}
}

// deployWithoutSnapshots accepts torn points: the application writes ten times a second, and a live read may never fit between two writes.
func (s *scene) deployWithoutSnapshots() {
	s.t.Helper()
	drpc := s.NewDRPC()
	drpc.Spec.Accept = lifeboatv1.Gaps{lifeboatv1.GapNotCrashConsistent}
	s.create(s.Source(), s.NewPlacement(), drpc)
}

func (s *scene) disk() string {
	dir, err := s.NewDisk()
	s.must(err)
	return dir
}

// Both sites have a PV for one export. A standby that took it would write old points over the live data.
func aStandbyNeverTakesThePrimarysExport(s *scene) {
	export := s.disk()
	for _, site := range []string{east, west} {
		s.must(s.Client(site).Create(s.ctx, app.HandMade(s.Namespace, s.Namespace, app.NFS, export)))
	}
	s.StorageClass = s.Namespace
	s.failOver(west, s.start())
	claim := s.claim(s.PVC())
	s.get(west, claim)
	s.Expect(claim.Spec.StorageClassName).To(HaveValue(Equal("standard")))
}

var deploymentConfigKind = schema.GroupVersionKind{Group: "apps.openshift.io", Version: "v1", Kind: "DeploymentConfig"}

// scaleController does what OpenShift does for a DeploymentConfig without triggers: it adopts
// and scales the ReplicationController of the last rollout, and never makes one.
func scaleController(ctx context.Context, c client.Client, namespace string) error {
	config, controller := &unstructured.Unstructured{}, &corev1.ReplicationController{}
	config.SetGroupVersionKind(deploymentConfigKind)
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "web"}, config); err != nil {
		return err
	}
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "web-1"}, controller); err != nil {
		return err
	}
	replicas, _, _ := unstructured.NestedInt64(config.Object, "spec", "replicas")
	if int64(*controller.Spec.Replicas) == replicas && metav1.IsControlledBy(controller, config) {
		return nil
	}
	controller.Spec.Replicas = new(int32(replicas))
	controller.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(config, deploymentConfigKind)}
	return c.Update(ctx, controller)
}

func anOpenShiftProjectMovesAndReturns(s *scene) {
	const (
		users   = "openshift.io/sa.scc.uid-range"
		idle    = `containers: [{name: main, image: bash:5, command: [sleep, infinity]}]`
		project = `{apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: web}, spec: {replicas: 1}}
---
{apiVersion: v1, kind: ReplicationController, metadata: {name: web-1}, spec: {replicas: 0, template: {metadata: {labels: {part: web}}, spec: {%[1]s}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-2-deploy, labels: {part: rollout, openshift.io/deployer-pod-for.name: web-2}}, spec: {%[1]s}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {part: bare}}, spec: {securityContext: {runAsUser: 1000650000, fsGroup: 1000650000}, %[1]s}}`
	)
	var controllers sync.WaitGroup
	s.t.Cleanup(controllers.Wait)
	for _, site := range []string{east, west} {
		s.define(site, deploymentConfigKind)
		controllers.Go(func() {
			// It fails while the objects are on the other site.
			wait.UntilWithContext(s.t.Context(), func(ctx context.Context) { _ = scaleController(ctx, s.Client(site), s.Namespace) }, lookEvery)
		})
	}
	s.Objects = &dr.KubeObjectProtection{}
	s.Eventually(func() error { return s.Install(s.ctx, east, fmt.Sprintf(project, idle)) }).Should(Succeed(), "the kind is served a moment after its CRD")
	s.deleteNamespaceAtEnd()
	namespace := s.namespace()
	s.edit(east, namespace, func() { metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, users, "1000650000/10000") })
	s.Eventually(s.running).WithArguments(east).Should(HaveLen(3))
	s.protect()
	lineage := s.await(app.Settled(dr.PhaseDeployed)).Status.Protection.Lineage

	for _, site := range []string{west, east} {
		s.must(s.Relocate(s.ctx, site))
		s.must(s.AwaitDecision(s.ctx, site))
		s.Expect(s.running(peerOf(site))).To(BeEmpty(), "two copies must never run")
		s.await(app.Settled(dr.PhaseRelocated))
		s.Eventually(s.running).WithArguments(site).Should(And(HaveLen(2), HaveKey("web"), HaveKey("bare")))
		s.Expect(s.running(site)["bare"].Spec.SecurityContext).To(HaveValue(BeZero()))
		s.gone(peerOf(site), &admissionv1.ValidatingAdmissionPolicyList{}, "", "lifeboat-stopped-"+lineage)
	}
	for site, want := range map[string]string{east: "1000650000/10000", west: ""} {
		namespace := s.namespace()
		s.get(site, namespace)
		s.Expect(namespace.Annotations[users]).To(Equal(want))
	}
}
