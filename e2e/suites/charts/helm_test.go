package charts

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

const version = "1.2.3"

// bench is an API server whose namespace for Lifeboat is restricted, and the charts.
type bench struct {
	*WithT
	*cluster.Cluster
	t   *testing.T
	api client.Client
	dir string
}

func newBench(t *testing.T) *bench {
	log.SetLogger(logr.Discard())
	b := &bench{WithT: NewWithT(t), Cluster: cluster.ForTest(t, cluster.Options{}), t: t, dir: t.TempDir()}
	b.Expect(b.Root.Require("helm")).To(Succeed())
	pack := exec.CommandContext(t.Context(), "tools/charts.sh", b.dir, version)
	pack.Dir = string(b.Root)
	output, err := pack.CombinedOutput()
	b.Expect(err).NotTo(HaveOccurred(), string(output))
	b.api, err = client.New(b.Config(), client.Options{FieldValidation: "Strict"})
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(b.ApplyYAML(t.Context(), []byte(
		"apiVersion: v1\nkind: Namespace\nmetadata: {name: lifeboat-system, labels: {pod-security.kubernetes.io/enforce: restricted}}"))).To(Succeed())
	return b
}

func (b *bench) chart(name string) string { return filepath.Join(b.dir, name+"-"+version+".tgz") }

func (b *bench) tryHelm(args ...string) (string, error) {
	helm := exec.CommandContext(b.t.Context(), b.Root.Bin("helm"), append([]string{"--kubeconfig", b.Kubeconfig(), "--namespace", deploy.Namespace}, args...)...)
	// A cache of its own each time, since CRDs come and go.
	cache := b.t.TempDir()
	helm.Env = []string{"HOME=" + cache, "KUBECACHEDIR=" + cache}
	output, err := helm.CombinedOutput()
	return string(output), err
}

func (b *bench) helm(args ...string) string {
	b.t.Helper()
	output, err := b.tryHelm(args...)
	b.Expect(err).NotTo(HaveOccurred(), output)
	return output
}

func (b *bench) install(name string) {
	b.t.Helper()
	b.helm("upgrade", "--install", name, b.chart(name))
}

func (b *bench) render(name string, flags ...string) deploy.Objects {
	b.t.Helper()
	objects, err := deploy.Decode([]byte(b.helm(append([]string{"template", name, b.chart(name)}, flags...)...)))
	b.Expect(err).NotTo(HaveOccurred())
	return objects
}

func (b *bench) get(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	b.t.Helper()
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	b.Expect(b.api.Get(b.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)).To(Succeed())
	return object
}

func (b *bench) crd(name string) *unstructured.Unstructured {
	b.t.Helper()
	return b.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
}

// admit shows that the API server would take each object, and the pod of each workload.
func (b *bench) admit(objects ...*unstructured.Unstructured) (pods []corev1.PodSpec) {
	b.t.Helper()
	for _, object := range objects {
		dry := client.ApplyConfigurationFromUnstructured(object.DeepCopy())
		b.Expect(b.api.Apply(b.t.Context(), dry, client.FieldOwner("test"), client.ForceOwnership, client.DryRunAll)).To(Succeed(), object.GetName())
		if template, found, _ := unstructured.NestedMap(object.Object, "spec", "template"); found {
			var pod corev1.Pod
			b.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(template, &pod, true)).To(Succeed())
			pods = append(pods, *pod.Spec.DeepCopy())
			pod.Namespace, pod.Name, pod.Spec.ServiceAccountName = deploy.Namespace, object.GetName(), deploy.Hub
			b.Expect(b.api.Create(b.t.Context(), &pod, client.DryRunAll)).To(Succeed())
		}
	}
	return pods
}
