package scenarios

import (
	"fmt"
	"os/exec"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func (s *scene) helm(site string, args ...string) {
	s.t.Helper()
	cluster := s.Lab.Cluster(site)
	helm := exec.CommandContext(s.ctx, cluster.Root.Bin("helm"), append([]string{"--kubeconfig", cluster.Kubeconfig(), "--namespace", s.Namespace}, args...)...)
	helm.Env = []string{"HOME=" + s.t.TempDir()}
	output, err := helm.CombinedOutput()
	s.Expect(err).To(Succeed(), "helm %v on %s: %s", args, site, output)
}

// Each edition changes the replicas, which a relocation changes too, and a label of the PVC, which the agent creates.
func helmUpgradesAfterEachMove(s *scene) {
	release := func(site string, edition int) {
		s.helm(site, "upgrade", s.Name, "testdata/chart", "--install", "--create-namespace", "--set", fmt.Sprintf("edition=%d,class=%s", edition, s.StorageClass))
	}
	is := func(site string, edition int) {
		settings, web, pages := &corev1.ConfigMap{ObjectMeta: s.named("settings")}, &appsv1.Deployment{ObjectMeta: s.named("web")}, &corev1.PersistentVolumeClaim{ObjectMeta: s.named("pages")}
		s.get(site, settings)
		s.get(site, web)
		s.get(site, pages)
		s.Expect(settings.Data).To(Equal(map[string]string{fmt.Sprint("edition-", edition): "yes"}))
		s.Expect(web.Spec.Replicas).To(HaveValue(BeEquivalentTo(edition)))
		s.Expect(pages.Labels).To(HaveKeyWithValue("edition", fmt.Sprint(edition)))
	}
	s.WithoutGitOps()
	s.deleteNamespaceAtEnd()
	release(east, 1)
	s.protect()
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))

	s.must(s.Failover(s.ctx, west))
	s.await(app.Settled(dr.PhaseFailedOver))
	release(west, 2)
	is(west, 2)

	s.must(s.Relocate(s.ctx, east))
	s.await(app.Settled(dr.PhaseRelocated))
	is(east, 2)
	release(east, 3)
	is(east, 3)
	s.helm(east, "rollback", s.Name, "1")
	is(east, 1)
}

// The custom resource alone has the selector's label. Its password has none, and its PVC only that of the pvcSelector.
func anOperatorFindsWhatItMade(s *scene) {
	kind := schema.GroupVersionKind{Group: "databases.lab.example.com", Version: "v1", Kind: "Database"}
	s.define(east, kind)
	s.WithoutGitOps()
	s.Objects = &dr.KubeObjectProtection{KubeObjectSelector: metav1.SetAsLabelSelector(map[string]string{"selected": "yes"})}
	s.install(east, `{apiVersion: databases.lab.example.com/v1, kind: Database, metadata: {name: db, labels: {selected: "yes"}}, status: {id: d-7731}}`)
	database := &unstructured.Unstructured{}
	database.SetGroupVersionKind(kind)
	database.SetNamespace(s.Namespace)
	database.SetName("db")
	s.get(east, database)
	owned := fmt.Sprintf("ownerReferences: [{apiVersion: databases.lab.example.com/v1, kind: Database, name: db, controller: true, uid: %s}]", database.GetUID())
	s.install(east, fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: password, %[1]s}, stringData: {password: tulip}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: site, labels: {%[4]s: "true"}, %[1]s}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {app: %[2]s}, %[1]s},
 spec: {storageClassName: %[3]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, owned, s.Name, s.StorageClass, lifeboatv1.LabelSiteLocal))
	s.sibling("other").addClaim(east, extra)
	missed := s.claim(extra)
	s.edit(east, missed, func() {
		missed.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(database, kind)}
	})
	drpc := s.NewDRPC()
	drpc.Spec.PVCSelector.MatchLabels = s.Labels()
	s.create(s.NewPlacement(), drpc)
	s.await(app.IsFalse(dr.ConditionProtected, dr.ReasonDataNotCaptured), says(dr.ConditionProtected, "PVC "+extra))
	s.edit(east, missed, func() { missed.Labels = s.Labels() })
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	s.must(s.Relocate(s.ctx, west))
	s.await(app.Settled(dr.PhaseRelocated))

	password, data := &corev1.Secret{ObjectMeta: s.named("password")}, &corev1.PersistentVolumeClaim{ObjectMeta: s.named("data")}
	s.get(west, database)
	s.get(west, password)
	s.get(west, data)
	s.Expect(database.Object).To(HaveKeyWithValue("status", HaveKeyWithValue("id", "d-7731")))
	s.Expect(password.Data).To(HaveKeyWithValue("password", []byte("tulip")))
	s.Expect([]metav1.Object{password, data}).To(HaveEach(HaveField("GetOwnerReferences()", ConsistOf(HaveField("UID", database.GetUID())))))
	s.gone(west, &corev1.ConfigMapList{}, s.Namespace, "site")
	local := &corev1.ConfigMap{ObjectMeta: s.named("site")}
	s.get(east, local)
	s.Expect(local.OwnerReferences).To(BeEmpty())
}
