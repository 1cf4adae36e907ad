package target

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

// servedInV1 serves every kind but Widget, in version v1 alone.
type servedInV1 struct{}

func (k servedInV1) Served(kind schema.GroupVersionKind) (kube.Kind, bool) {
	preferred, known := k.Preferred(kind.GroupKind())
	return preferred, known && kind.Version == "v1"
}

func (servedInV1) Preferred(kind schema.GroupKind) (kube.Kind, bool) {
	return kube.Kind{GroupVersionKind: kind.WithVersion("v1")}, kind.Kind != "Widget"
}

func objectsOf(g *WithT, manifests []string) Objects {
	var buffer bytes.Buffer
	out := archive.NewWriter(&buffer)
	for _, manifest := range manifests {
		object := &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
		kind := object.GroupVersionKind()
		item := archive.Item{
			Ref:     archive.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()},
			Version: kind.Version, Resource: strings.ToLower(kind.Kind) + "s", Owners: object.GetOwnerReferences(),
		}
		g.Expect(out.Add(archive.Header{Item: item}, object.Object)).To(Succeed())
	}
	g.Expect(out.Close(nil)).Error().NotTo(HaveOccurred())
	objects, err := ReadObjects(&buffer)
	g.Expect(err).NotTo(HaveOccurred())
	return objects
}

func TestCheck(t *testing.T) {
	const (
		named     = `metadata: {namespace: shop, name: a}`
		widget    = `{apiVersion: example.com/v1, kind: Widget, ` + named + `}`
		gadget    = `{apiVersion: example.com/v2, kind: Gadget, ` + named + `}`
		configMap = `{apiVersion: v1, kind: ConfigMap, ` + named + `}`
		web       = `{apiVersion: apps/v1, kind: Deployment, ` + named + `, spec: {replicas: 2, template: {spec: {containers: [{name: c, resources: {limits: {cpu: 1}}}]}}}}`
		webPod    = `{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, controller: true}]}}`
		important = `{apiVersion: v1, kind: Pod, ` + named + `, spec: {priorityClassName: high}}`
		size      = `resources: {requests: {storage: 1Gi}}`
		blank     = `{apiVersion: v1, kind: PersistentVolumeClaim, ` + named + `, spec: {storageClassName: fast, ` + size + `}}`
		database  = `{apiVersion: apps/v1, kind: StatefulSet, ` + named + `, spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, ` + size + `}}]}}`
		fast      = `storage: {classes: [{metadata: {name: fast}, provisioner: p}]}`
		byDefault = `storage: {classes: [{metadata: {name: slow, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: p}]}`
	)
	crd := func(plural string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.example.com}}`
	}
	quota := func(spec string) string { return `quotas: [{` + named + `, spec: {` + spec + `}}]` }
	limits := func(limit string) string { return `limitRanges: [{` + named + `, spec: {limits: [{` + limit + `}]}}]` }
	var data corev1.PersistentVolumeClaim
	NewWithT(t).Expect(yaml.Unmarshal([]byte(`{metadata: {namespace: shop, name: data-a-0}, spec: {storageClassName: fast, `+size+`}}`), &data)).To(Succeed())
	mirrored, waiting := []Volume{{Claim: &data}}, []Volume{{Claim: &data, Reserved: true}}
	const oneConfigMap = `quotas: [{` + named + `, spec: {hard: {configmaps: 1}}, status: {used: {configmaps: 1}}}]`

	for name, test := range map[string]struct {
		objects  []string
		volumes  []Volume
		cluster  string
		existing string
		says     string
	}{
		"an ordinary application":           {objects: []string{web, configMap}, volumes: mirrored},
		"a missing CRD":                     {objects: []string{widget}, says: "install the CRD or API service for widgets.example.com"},
		"the point brings it":               {objects: []string{widget, crd("widgets")}},
		"a CRD that is there is left as is": {objects: []string{gadget, crd("gadgets")}, says: "needs version v2, and this cluster serves v1"},
		"a missing driver":                  {objects: []string{`{apiVersion: v1, kind: Pod, ` + named + `, spec: {volumes: [{csi: {driver: smb}}]}}`}, says: "CSIDriver smb"},
		"a missing PriorityClass":           {objects: []string{important}, says: "PriorityClass high"},

		"a blank PVC without a class":       {objects: []string{blank}, says: `PVC shop/a needs StorageClass "fast"`},
		"the default class stands in":       {objects: []string{blank}, cluster: byDefault},
		"but not in a claim template":       {objects: []string{database}, cluster: byDefault, says: "claim template data of StatefulSet.apps shop/a"},
		"whose PVCs the point may all have": {objects: []string{database}, volumes: waiting, cluster: byDefault},
		"or whose class is there":           {objects: []string{database}, cluster: fast},
		"or is brought":                     {objects: []string{database, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: p}`}, cluster: byDefault},

		"no room for a mirror":            {volumes: mirrored, cluster: quota("hard: {requests.storage: 1Mi}"), says: "allows 1Mi of requests.storage, of which 0 is used, and the application needs 1Gi more"},
		"no room in its class":            {volumes: mirrored, cluster: quota("hard: {fast.storageclass.storage.k8s.io/persistentvolumeclaims: 0}"), says: "raise it"},
		"just enough":                     {volumes: mirrored, cluster: quota("hard: {requests.storage: 1Gi, persistentvolumeclaims: 1}")},
		"another PVC has taken it":        {volumes: mirrored, cluster: quota("hard: {persistentvolumeclaims: 1}") + `, claims: [{` + named + `}]`, says: "of which 1 is used"},
		"a waiting PVC holds its room":    {volumes: waiting, cluster: quota("hard: {persistentvolumeclaims: 1}") + `, claims: [{` + named + `}]`},
		"too few pods":                    {objects: []string{web}, cluster: quota("hard: {pods: 1}"), says: "needs 2 more"},
		"a controller's pods count once":  {objects: []string{web, webPod}, cluster: quota("hard: {pods: 2}")},
		"a request defaults to the limit": {objects: []string{web}, cluster: quota("hard: {requests.cpu: 1500m}"), says: "requests.cpu"},
		"a request must be stated":        {objects: []string{web}, cluster: quota("hard: {requests.memory: 1Ti}"), says: "do not state requests.memory"},
		"a LimitRange states it":          {objects: []string{web}, cluster: quota("hard: {requests.memory: 1Ti}") + "," + limits("type: Container, defaultRequest: {memory: 1Gi}")},
		"a quota of another scope":        {objects: []string{web}, volumes: mirrored, cluster: quota("hard: {pods: 0}, scopes: [BestEffort]")},
		"the point replaces the quota":    {objects: []string{web, `{apiVersion: v1, kind: ResourceQuota, ` + named + `}`}, cluster: quota("hard: {pods: 0}")},
		"too few objects":                 {objects: []string{configMap}, cluster: oneConfigMap, says: "configmaps"},
		"an object that exists":           {objects: []string{configMap}, cluster: oneConfigMap, existing: "ConfigMap"},
		"too few of a group's objects":    {objects: []string{web}, cluster: quota("hard: {count/deployments.apps: 0}"), says: "count/deployments.apps"},

		"a PVC above the maximum":       {volumes: mirrored, cluster: limits("type: PersistentVolumeClaim, max: {storage: 1Mi}"), says: "would refuse PVC data-a-0"},
		"a container above the maximum": {objects: []string{web}, cluster: limits("type: Container, max: {cpu: 500m}"), says: "container c of Deployment.apps shop/a"},
		"a pod below the minimum":       {objects: []string{web}, cluster: limits("type: Pod, min: {cpu: 2}"), says: "below the minimum of 2"},
		"within the limits":             {objects: []string{web}, volumes: mirrored, cluster: limits("type: Container, min: {cpu: 1}, max: {cpu: 1}, maxLimitRequestRatio: {cpu: 1}")},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := NewWithT(t), Cluster{}
			g.Expect(yaml.UnmarshalStrict([]byte("{"+test.cluster+"}"), &cluster)).To(Succeed())
			cluster.Kinds, cluster.Existing = servedInV1{}, sets.New(archive.Ref{Kind: test.existing, Namespace: "shop", Name: "a"})
			if got := Check(Point{objectsOf(g, test.objects), test.volumes}, cluster); test.says == "" {
				g.Expect(got).To(BeZero())
			} else {
				g.Expect(got).To(And(HaveField("Reason", string(dr.ReasonTargetNotReady)), HaveField("Message", ContainSubstring(test.says))))
			}
		})
	}
}

func TestAPointWithoutAnAPIGroupIsNotReady(t *testing.T) {
	g := NewWithT(t)
	var buffer bytes.Buffer
	g.Expect(archive.NewWriter(&buffer).Close([]archive.Gap{{Ref: archive.Ref{Group: "route.openshift.io"}, Reason: "down"}})).Error().NotTo(HaveOccurred())
	objects, err := ReadObjects(&buffer)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Check(Point{Objects: objects}, Cluster{})).To(And(
		HaveField("Reason", string(dr.ReasonObjectsFailed)), HaveField("Message", ContainSubstring("API group route.openshift.io"))))
}
