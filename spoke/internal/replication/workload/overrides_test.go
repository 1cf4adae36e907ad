package workload

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

var overrideKeys = [][]byte{[]byte("key")}

// thereAndBack returns an object as it arrives with a patch, and checks that a capture gives the original again.
func thereAndBack(g *WithT, original *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	editor, err := Overrides(&dr.VolumeReplicationGroup{Spec: dr.VolumeReplicationGroupSpec{
		KubeObjectProtection: &dr.KubeObjectProtection{}, ProtectedNamespaces: []string{"shop"},
		Overrides: lifeboatv1.Overrides{
			Registries: map[string]string{"east.test": "west.test"}, Patches: []lifeboatv1.Patch{{Patch: patch, Target: &lifeboatv1.PatchTarget{}}},
		},
	}}, overrideKeys)
	g.Expect(err).NotTo(HaveOccurred())
	original.SetNamespace("shop")
	arrived := original.DeepCopy()
	editor.Preview(resources.Item{Ref: resources.Ref{Namespace: "shop"}}, arrived)
	captured := arrived.DeepCopy()
	g.Expect(UndoOverrides(overrideKeys)(captured)).To(Succeed())
	g.Expect(captured).To(Equal(original))
	return arrived
}

func TestAStoppedWorkloadStaysStoppedUnderOverrides(t *testing.T) {
	for _, test := range []struct {
		stopped, patch string
		want           []string
	}{
		{
			`{kind: StatefulSet, metadata: {annotations: {stopped.lifeboat.io/was: "3"}}, spec: {replicas: 0, persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}}}`,
			`{spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}`,
			[]string{`"replicas":0`, `"stopped.lifeboat.io/was":"1"`, `"whenScaled":"Retain"`, `"stopped.lifeboat.io/when-scaled":"Delete"`},
		},
		{
			`{kind: Deployment, metadata: {annotations: {stopped.lifeboat.io/was: "3", stopped.lifeboat.io/by: a}}, spec: {replicas: 0}}`,
			`[{op: add, path: /metadata/annotations, value: {a: b}}, {op: test, path: /spec/replicas, value: 3}]`,
			[]string{`"replicas":0`, `"stopped.lifeboat.io/was":"3"`, `"stopped.lifeboat.io/by":"a"`, `"a":"b"`},
		},
		{
			`{kind: DaemonSet, metadata: {annotations: {stopped.lifeboat.io/was: "null"}}, spec: {template: {metadata: {}, spec: {hostname: a, nodeSelector: {stopped.lifeboat.io/node: none}}}}}`,
			`[{op: add, path: /spec/template/spec/nodeSelector, value: {site: west}}]`,
			[]string{`"nodeSelector":{"site":"west","stopped.lifeboat.io/node":"none"}`, `"stopped.lifeboat.io/was":"null"`},
		},
	} {
		g, stopped := NewWithT(t), &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(test.stopped), stopped)).To(Succeed())
		stopped.SetAPIVersion("apps/v1")
		arrived := thereAndBack(g, stopped, test.patch)
		for _, part := range test.want {
			g.Expect(json.Marshal(arrived)).To(ContainSubstring(part))
		}
	}
}

func TestAStashedPodGetsOverridesOnlyIfItIsSealed(t *testing.T) {
	g := NewWithT(t)
	bare, err := json.Marshal(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "east.test/a"}}}})
	g.Expect(err).NotTo(HaveOccurred())
	arrive := func(key []byte) (*corev1.Pod, error) {
		secret := &corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{StashLabel: "1"}},
			Data: map[string][]byte{stashKey: bare, sealKey: seal(key, "shop", bare)},
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
		g.Expect(err).NotTo(HaveOccurred())
		arrived := thereAndBack(g, &unstructured.Unstructured{Object: content}, "spec: {hostname: west}")
		g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(arrived.Object, secret)).To(Succeed())
		return Copy{Keys: overrideKeys}.Unseal("shop", secret.Data)
	}
	g.Expect(arrive(overrideKeys[0])).To(And(HaveField("Spec.Hostname", "west"), HaveField("Spec.Containers", ConsistOf(HaveField("Image", "west.test/a")))))
	g.Expect(arrive([]byte("forged"))).Error().To(MatchError(ContainSubstring("not sealed")))
}
