package backups

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/ports"
)

// defineOffers gives east the kind Offer in a group.
func (s *scene) defineOffers(group string) {
	s.t.Helper()
	s.must(s.Lab.Cluster(east).ApplyYAML(s.ctx, fmt.Appendf(nil, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: offers.%s, labels: {test: %s}}, spec: {group: %[1]s, scope: Namespaced, names: {kind: Offer, plural: offers},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		group, s.Namespace)))
}

// objectsAsYAML is the namespace's objects as YAML, without what is one cluster's own.
func (s *scene) objectsAsYAML(site string) string {
	s.t.Helper()
	var list unstructured.UnstructuredList
	s.must(list.UnmarshalJSON([]byte(s.kubectl(site, "get", "--output=json",
		"deployments,statefulsets,services,configmaps,secrets,serviceaccounts,roles,rolebindings,persistentvolumeclaims,offers.shop.example.com"))))
	var objects []string
	for _, object := range list.Items {
		if object.GetName() == "kube-root-ca.crt" {
			continue
		}
		local := []string{"status", "metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp", "spec.volumeName"}
		if ip, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); ip != corev1.ClusterIPNone {
			local = append(local, "spec.clusterIP", "spec.clusterIPs")
		}
		if object.GetKind() == "PersistentVolumeClaim" {
			local = append(local, "metadata.annotations")
		}
		for _, field := range local {
			unstructured.RemoveNestedField(object.Object, strings.Split(field, ".")...)
		}
		objects = append(objects, show(object.Object))
	}
	return strings.Join(objects, "---\n")
}

func aDeletedNamespaceReturnsElsewhere(s *scene) {
	s.defineOffers("shop.example.com")
	s.kubectl(east, "apply", "--server-side", "--filename=testdata/shop.yaml")
	data := s.stock("standard")
	serves := func(site string) {
		var fronts appsv1.DeploymentList
		s.until("two ready pods", site, &fronts, func() bool { return len(fronts.Items) == 1 && fronts.Items[0].Status.ReadyReplicas == 2 })
	}
	serves(east)
	objects := s.objectsAsYAML(east)
	s.Expect(strings.Count(objects, "\nkind: ")).To(Equal(12))

	b := s.backUp("nightly", byAdmin)
	s.Expect(b.Status.Progress).To(And(HaveField("VolumesDone", BeEquivalentTo(1)), HaveField("Objects", BeNumerically(">=", 12))))
	s.remove(east, s.namespace())
	result := s.restore(b, west).Result
	s.Expect(result).To(And(HaveField("Created", BeNumerically(">=", 11)), HaveField("Failed", BeZero())))
	s.holds(west, data)
	serves(west)
	s.Expect(s.objectsAsYAML(west)).To(BeComparableTo(objects))

	again := s.tryRestore(b, west, partial).Result
	s.Expect(again).To(And(HaveField("Created", BeZero()), HaveField("Updated", BeZero()), HaveField("Skipped", BeNumerically(">=", 12))))
	s.Expect(s.files(west)).To(Equal(data))
}

func oneRestoreBringsWhatDependsOnOthers(s *scene) {
	// Nothing answers the webhook, on a port that the test holds.
	block, err := ports.Reserve()
	s.must(err)
	defer block.Release()
	labels := map[string]string{"test": s.Namespace}
	s.defineOffers("guarded.example.com")
	parent := &corev1.Secret{ObjectMeta: s.meta("parent")}
	parent.Labels = labels
	s.create(east, parent)
	child := &corev1.ConfigMap{ObjectMeta: s.meta("child")}
	child.Labels, child.OwnerReferences = labels, []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: parent.Name, UID: parent.UID}}
	s.create(east, child)
	s.apply(east, fmt.Sprintf(`---
{apiVersion: guarded.example.com/v1, kind: Offer, metadata: {name: guarded, labels: {test: %s}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s, labels: {test: %[1]s}}, webhooks: [{
  name: guard.example.com, failurePolicy: Fail, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://%s"},
  rules: [{apiGroups: [guarded.example.com], apiVersions: [v1], operations: [CREATE], resources: [offers]}]}]}`, s.Namespace, block.Next().Addr()))

	s.restore(s.backUp("nightly", byAdmin, func(b *lifeboatv1.Backup) {
		b.Spec.IncludeClusterResources, b.Spec.LabelSelector = new(true), &metav1.LabelSelector{MatchLabels: labels}
	}), west)
	s.kubectl(west, "get", "offers.guarded.example.com/guarded", "validatingwebhookconfiguration/"+s.Namespace)

	s.must(s.read(west, parent))
	s.must(s.read(west, child))
	s.Expect(child.OwnerReferences).To(ConsistOf(HaveField("UID", parent.UID)))
	s.remove(west, parent)
	s.Eventually(func() error { return s.read(west, child) }).Should(Satisfy(apierrors.IsNotFound))
}

func aDryRunChangesNothing(s *scene) {
	s.stock("standard")
	s.note(east, "changed", "before")
	s.note(east, "missing", "before")
	b := s.backUp("nightly")
	item := func(name string, verdict lifeboatv1.Verdict) OmegaMatcher {
		return ContainElement(And(HaveField("Name", name), HaveField("Verdict", verdict)))
	}
	plan := func(policy lifeboatv1.ExistingResourcePolicy) *lifeboatv1.RestoreResult {
		return s.restoreEnds(s.startRestore(b, west, lifeboatv1.RestoreOptions{DryRun: true, ExistingResourcePolicy: policy}), completed).Result
	}

	s.Expect(plan(lifeboatv1.ExistingNone).Items).To(And(item("changed", lifeboatv1.VerdictCreated), item(shelfPVC, lifeboatv1.VerdictCreated)))
	s.Expect(s.read(west, s.namespace())).To(Satisfy(apierrors.IsNotFound))

	s.create(west, s.namespace())
	s.note(west, "changed", "after")
	s.Expect(plan(lifeboatv1.ExistingNone).Items).To(And(item("changed", lifeboatv1.VerdictSkipped), item("missing", lifeboatv1.VerdictCreated)))
	s.Expect(plan(lifeboatv1.ExistingUpdate).Items).To(And(item("changed", lifeboatv1.VerdictUpdated), item("shelf", lifeboatv1.VerdictCreated)))
	s.Expect(s.noted(west, "changed")).To(Equal("after"))
	s.Expect(s.noted(west, "missing")).To(BeEmpty())
	var claims corev1.PersistentVolumeClaimList
	s.must(s.Client(west).List(s.ctx, &claims, client.InNamespace(s.Namespace)))
	s.Expect(claims.Items).To(BeEmpty())
	s.nothingRuns(west)
}
