package charts

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
)

const (
	ownCRD     = "drpolicies.ramendr.openshift.io"
	presentCRD = "manifestworks.work.open-cluster-management.io"
	addonAPI   = "addon.open-cluster-management.io/v1alpha1"
	webhook    = "lifeboat-hub-webhook"
	webhookAPI = "admissionregistration.k8s.io/v1"
	// workLimit is what OCM's webhook lets a ManifestWork hold.
	workLimit = 500 << 10
)

// TestCharts' parts follow each other on one API server.
func TestCharts(t *testing.T) {
	b := newBench(t)
	for _, part := range []struct {
		name string
		play func(*bench)
	}{
		{"lint", lint},
		{"bad values are refused", badValues},
		{"install without OCM", installWithoutOCM},
		{"an upgrade leaves the webhook registered", anUpgradeLeavesTheWebhookRegistered},
		{"values reach the pods", valuesReachThePods},
		{"only the agent gets the cloud identity", onlyTheAgentGetsTheIdentity},
		{"upgrade with OCM", upgradeWithOCM},
		{"uninstall and install again", uninstallAndInstallAgain},
	} {
		if !t.Run(part.name, func(t *testing.T) { b.WithT, b.t = NewWithT(t), t; part.play(b) }) {
			return
		}
	}
}

func lint(b *bench) { b.helm("lint", "--strict", b.chart(deploy.Hub), b.chart(deploy.Agent)) }

func badValues(b *bench) {
	for flag, complaint := range map[string]string{
		"--set=image.repository=example.test/lifeboat:1": "repository",
		"--set=hub.replica=3":                            "replica",
		"--set=hub.podLabels.a=b":                        "podLabels",
		"--namespace=default":                            "add --namespace lifeboat-system",
	} {
		output, err := b.tryHelm("template", b.chart(deploy.Hub), flag)
		b.Expect(err).To(HaveOccurred(), flag)
		b.Expect(output).To(ContainSubstring(complaint))
	}
}

func installWithoutOCM(b *bench) {
	theirs, _ := filepath.Glob(filepath.Join(b.Root.OCMCRDs(), "*_manifestworks.crd.yaml"))
	b.Expect(b.Apply(b.t.Context(), theirs...)).To(Succeed())
	before := b.crd(presentCRD)

	b.install(deploy.Hub)
	b.install(deploy.Agent)
	b.Expect(b.crd(presentCRD)).To(Equal(before))
	b.crd("managedclusters.cluster.open-cluster-management.io")
	b.crd("managedclusterviews.view.open-cluster-management.io")
	for _, crd := range slices.Concat(deploy.HubCRDs(), deploy.SpokeCRDs()) {
		b.crd(crd.GetName())
	}
}

// The test does the hub manager's part.
func anUpgradeLeavesTheWebhookRegistered(b *bench) {
	var (
		service       corev1.Service
		manager       appsv1.Deployment
		configuration admissionv1.MutatingWebhookConfiguration
	)
	ctx := b.t.Context()
	b.Expect(errors.Join(b.api.Get(ctx, client.ObjectKey{Namespace: deploy.Namespace, Name: webhook}, &service),
		b.api.Get(ctx, client.ObjectKey{Namespace: deploy.Namespace, Name: deploy.Hub}, &manager), b.api.Get(ctx, client.ObjectKey{Name: webhook}, &configuration))).To(Succeed())
	b.Expect(service.Spec.Selector).To(Equal(manager.Spec.Selector.MatchLabels))
	b.Expect(manager.Spec.Template.Spec.Containers[0].Ports).To(ContainElement(HaveField("Name", service.Spec.Ports[0].TargetPort.StrVal)))

	configuration.Webhooks = []admissionv1.MutatingWebhook{{
		Name: "requester.lifeboat.io", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: deploy.Namespace, Name: webhook}},
	}}
	b.Expect(b.api.Update(ctx, &configuration)).To(Succeed())
	b.install(deploy.Hub)
	b.Expect(b.get(webhookAPI, "MutatingWebhookConfiguration", "", webhook).Object).To(HaveKeyWithValue("webhooks", HaveLen(1)))
}

func valuesReachThePods(b *bench) {
	for _, name := range []string{deploy.Hub, deploy.Agent} {
		objects := b.render(name, "--values=testdata/values.yaml")
		monitor := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() == "ServiceMonitor" })
		b.Expect(monitor).NotTo(Equal(-1))
		b.Expect(objects[monitor].Object["spec"]).To(HaveKeyWithValue("endpoints", ConsistOf(And(
			HaveKeyWithValue("authorization", HaveKeyWithValue("credentials", HaveKeyWithValue("name", "scraper"))), Not(HaveKey("bearerTokenFile"))))))
		pods := b.admit(slices.Delete(objects, monitor, monitor+1)...)
		b.Expect(pods).To(HaveLen(2), "the Deployment's and the uninstalling Job's")
		for _, pod := range pods {
			b.Expect(pod.Containers[0].Image).To(Equal("example.test:5000/dr/lifeboat:" + version))
			b.Expect(pod.ImagePullSecrets).To(ConsistOf(HaveField("Name", "registry")))
		}
		b.Expect(pods[0].Containers[0].Args).To(ContainElements("--metrics-secure", "--metrics-cert-dir=/etc/metrics"))
		if name == deploy.Agent {
			b.Expect(pods[0].Containers[0].Args).To(ContainElements("--mover-image="+pods[0].Containers[0].Image, "--max-movers=2"))
			b.Expect(pods[0].Containers[0].Env).To(ConsistOf(HaveField("Name", "POD_IP"), HaveField("Name", "POD_UID"), HaveField("Name", "GOMAXPROCS")))
			b.Expect(pods[0].NodeSelector).To(HaveKeyWithValue("pool", "storage"))
		}
	}
}

func onlyTheAgentGetsTheIdentity(b *bench) {
	flags := []string{`--set=agent.serviceAccountAnnotations.eks\.amazonaws\.com/role-arn=backup`, `--set=agent.podLabels.azure\.workload\.identity/use=true`}
	var addon deploy.Objects
	for _, object := range b.render(deploy.Hub, append(flags, "--api-versions="+addonAPI+"/AddOnTemplate")...) {
		manifests, _, _ := unstructured.NestedSlice(object.Object, "spec", "agentSpec", "workload", "manifests")
		for _, manifest := range manifests {
			addon = append(addon, &unstructured.Unstructured{Object: manifest.(map[string]any)})
		}
	}
	for _, objects := range []deploy.Objects{b.render(deploy.Agent, flags...), addon} {
		var marked []string
		for _, object := range objects {
			label, _, _ := unstructured.NestedString(object.Object, "spec", "template", "metadata", "labels", "azure.workload.identity/use")
			if label == "true" || object.GetAnnotations()["eks.amazonaws.com/role-arn"] == "backup" {
				marked = append(marked, object.GetKind()+"/"+object.GetName())
			}
		}
		b.Expect(marked).To(ConsistOf("ServiceAccount/lifeboat-agent", "Deployment/lifeboat-agent"))
	}
}

func upgradeWithOCM(b *bench) {
	current := b.crd(ownCRD)
	older := current.DeepCopy()
	older.SetManagedFields(nil)
	versions, _, _ := unstructured.NestedFieldNoCopy(older.Object, "spec", "versions")
	unstructured.RemoveNestedField(versions.([]any)[0].(map[string]any), "schema", "openAPIV3Schema", "properties", "status")
	b.Expect(b.api.Apply(b.t.Context(), client.ApplyConfigurationFromUnstructured(older), client.FieldOwner("helm"))).To(Succeed())
	b.Expect(b.crd(ownCRD).Object["spec"]).NotTo(Equal(current.Object["spec"]))
	b.Expect(b.Apply(b.t.Context(), b.Root.Bin("crds", "addon"))).To(Succeed())

	b.install(deploy.Hub)
	b.Expect(b.crd(ownCRD).Object["spec"]).To(Equal(current.Object["spec"]))
	b.get(addonAPI, "ClusterManagementAddOn", "", "lifeboat")
	manifests, _, _ := unstructured.NestedSlice(b.get(addonAPI, "AddOnTemplate", "", "lifeboat").Object, "spec", "agentSpec", "workload", "manifests")
	text, _ := json.Marshal(manifests)
	b.Expect(len(text)).To(BeNumerically("<", workLimit))
	b.Expect(string(text)).NotTo(ContainSubstring("{{"), "OCM would take it for a variable")

	var objects deploy.Objects
	for _, manifest := range manifests {
		object := &unstructured.Unstructured{Object: manifest.(map[string]any)}
		objects = append(objects, object)
		_, orphaned := object.GetAnnotations()["addon.open-cluster-management.io/deletion-orphan"]
		b.Expect(orphaned).To(Equal(object.GetKind() == "Namespace" || object.GetKind() == "CustomResourceDefinition"), object.GetName())
		if object.GetName() == "lifeboat-work" {
			b.Expect(object.Object["rules"]).To(ContainElements(
				HaveKeyWithValue("resources", ContainElement("volumereplicationgroups")), HaveKeyWithValue("resources", ContainElement("networkfences"))))
		}
	}
	b.Expect(objects).To(ContainElement(HaveField("GetName()", "lifeboat-work")))
	b.Expect(b.admit(objects...)).To(HaveLen(2))
}

// The hook needs a kubelet. What it runs is tested in e2e/suites/install.
func uninstallAndInstallAgain(b *bench) {
	b.Expect(b.Apply(b.t.Context(), b.Root.Deploy("examples", "fleet.yaml"))).To(Succeed())
	policy := b.get("ramendr.openshift.io/v1alpha1", "DRPolicy", "", "daily")

	b.helm("uninstall", "--no-hooks", deploy.Hub, deploy.Agent)
	b.Expect(b.api.Get(b.t.Context(), client.ObjectKey{Name: webhook}, &admissionv1.MutatingWebhookConfiguration{})).To(Satisfy(apierrors.IsNotFound))
	b.get(addonAPI, "AddOnTemplate", "", "lifeboat")
	for _, crd := range slices.Concat(deploy.HubCRDs(), deploy.SpokeCRDs()) {
		b.Expect(b.crd(crd.GetName()).GetDeletionTimestamp()).To(BeNil())
	}
	b.Expect(b.crd("managedclusters.cluster.open-cluster-management.io").GetDeletionTimestamp()).To(BeNil())

	b.install(deploy.Hub)
	b.Expect(b.get("ramendr.openshift.io/v1alpha1", "DRPolicy", "", "daily")).To(Equal(policy))
}
