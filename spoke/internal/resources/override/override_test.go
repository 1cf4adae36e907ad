package override_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/overrides"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/override"
)

var keys = override.Keys{[]byte("east"), []byte("west")}

// object decodes YAML that begins with a kind, as in "v1 Secret data: {}". Its default name is shop/web.
func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	words, decoded := strings.SplitN(text, " ", 3), &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", words[0], words[1], words[2]), decoded)).To(Succeed(), text)
	if decoded.SetName(cmp.Or(decoded.GetName(), "web")); !strings.HasPrefix(words[1], "Cluster") {
		decoded.SetNamespace("shop")
	}
	return decoded
}

func patches(texts ...string) (spec lifeboatv1.Overrides) {
	for _, text := range texts {
		spec.Patches = append(spec.Patches, lifeboatv1.Patch{Patch: text, Target: &lifeboatv1.PatchTarget{}})
	}
	return spec
}

func moving(spec lifeboatv1.Overrides) override.Options {
	spec.Registries = map[string]string{"east.test": "west.test", "docker.io": "west.test/hub"}
	return override.Options{Overrides: spec, Move: &override.Move{
		Keys: keys, Selector: labels.Everything(),
		AsRunning: func(_ string, object *unstructured.Unstructured, edit func(*unstructured.Unstructured) error) error {
			return edit(object)
		},
	}}
}

// restore edits the objects as the engine would, and returns the editor and the first failure.
func restore(t *testing.T, options override.Options, objects ...*unstructured.Unstructured) (*override.Editor, error) {
	t.Helper()
	editor, err := override.New(options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var engine resources.Options
	editor.Attach(&engine)
	err = engine.Inspect(func(visit func(resources.Item, *unstructured.Unstructured)) error {
		for _, o := range objects {
			kind := o.GroupVersionKind()
			visit(resources.Item{Ref: resources.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.GetNamespace(), Name: o.GetName()}, Owners: o.GetOwnerReferences()}, o.DeepCopy())
		}
		return nil
	})
	for _, o := range objects {
		if err == nil {
			err = engine.Mutate(o)
		}
	}
	return editor, err
}

// change patches an object as a person or the API server would.
func change(t *testing.T, o *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	t.Helper()
	rules, err := overrides.Parse(patches(patch))
	if err == nil {
		o, err = rules.Patches[0].Apply(o)
	}
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return o
}

func text(o any) string {
	encoded, _ := json.Marshal(o)
	return string(encoded)
}

func pod(spec string) string { return "spec: {template: {spec: {" + spec + "}}}" }

func TestUndoKeepsWhatSomeoneChanged(t *testing.T) {
	const deployment, configMap, custom = "apps/v1 Deployment ", "v1 ConfigMap ", "example.test/v1 Base "
	// want defaults to the original. arrives is a part of the JSON on the other cluster.
	for name, test := range map[string]struct{ original, patch, arrives, since, want string }{
		"a value": {original: configMap + "data: {mail: east, b: c}", patch: "data: {mail: west}", arrives: `"mail":"west"`},
		"another key is changed": {
			original: configMap + "data: {mail: east, b: c}", patch: "data: {mail: west}", since: "data: {b: d}", want: configMap + "data: {mail: east, b: d}",
		},
		"the same key is changed": {original: configMap + "data: {mail: east}", patch: "data: {mail: west}", since: "data: {mail: new}", want: configMap + "data: {mail: new}"},
		"the same key is removed": {original: configMap + "data: {a: b, c: d}", patch: "data: {a: x}", since: "data: {a: null}", want: configMap + "data: {c: d}"},
		"a map is added, and then to it": {
			original: configMap + "immutable: false", patch: "metadata: {labels: {a: b}}", since: "metadata: {labels: {c: d}}",
			want: configMap + "immutable: false, metadata: {labels: {c: d}}",
		},
		"the last key is removed": {original: configMap + "data: {a: b}", patch: "[{op: remove, path: /data/a}]"},
		"stringData":              {original: "v1 Secret data: {a: ZWFzdA==}", patch: "stringData: {a: west}", arrives: `"a":"d2VzdA=="`},
		"a quantity": {
			original: deployment + pod("containers: [{name: a, resources: {limits: {cpu: '2'}}}]"),
			patch:    pod("hostPID: false, containers: [{name: a, resources: {limits: {cpu: 0.5}}}]"), arrives: `"cpu":"500m"`,
		},
		"additions get defaults": {
			original: deployment + pod("containers: [{name: a}]"),
			patch:    pod("containers: [{name: a, livenessProbe: {httpGet: {port: 80}}, ports: [{containerPort: 80}]}, {name: b, image: east.test/b}]"),
			since:    pod("containers: [{name: a, livenessProbe: {periodSeconds: 10}, ports: [{containerPort: 80, protocol: TCP}]}, {name: b, imagePullPolicy: Always}]"),
		},
		"lists are edited on both sides": {
			original: deployment + pod("containers: [{name: a, args: [-v, east], env: [{name: A, value: east}, {name: B}, {name: C}]}]"),
			patch:    pod("containers: [{name: a, args: [-v, west], env: [{name: A, value: west}, {name: B, $patch: delete}]}]"),
			since: "[{op: add, path: /spec/template/spec/containers/0/args/0, value: -x}, {op: add, path: /spec/template/spec/containers/0/env/0, value: {name: D}}," +
				"{op: add, path: /spec/template/spec/containers/0, value: {name: z}}]",
			want: deployment + pod("containers: [{name: z}, {name: a, args: [-x, -v, east], env: [{name: D}, {name: A, value: east}, {name: B}, {name: C}]}]"),
		},
		"elements without a name": {
			original: custom + "rules: [{host: east, paths: [a]}]", patch: "[{op: replace, path: /rules/0/host, value: west}]",
			since: "rules: [{host: new}, {host: west, paths: [a, b]}]", want: custom + "rules: [{host: new}, {host: east, paths: [a, b]}]",
		},
		"a Service's type": {
			original: "v1 Service spec: {type: ClusterIP, ports: [{port: 80}]}", patch: "spec: {type: LoadBalancer}",
			since: "spec: {externalTrafficPolicy: Cluster, allocateLoadBalancerNodePorts: true, ports: [{port: 80, nodePort: 30001}]}",
		},
		"a Service's address and node port": {
			original: "v1 Service spec: {type: NodePort, clusterIP: 10.0.0.7, ports: [{port: 80, nodePort: 30080}]}",
			patch:    "[{op: remove, path: /spec/clusterIP}, {op: remove, path: /spec/ports/0/nodePort}]",
			since:    "spec: {clusterIP: 10.9.9.9, clusterIPs: [10.9.9.9], ports: [{port: 80, nodePort: 31999}]}",
		},
		"a strategy's type": {
			original: deployment + "spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}", patch: "spec: {strategy: {type: Recreate}}",
			arrives: `"strategy":{"type":"Recreate"}`,
		},
		"images": {
			original: "batch/v1 CronJob spec: {jobTemplate: {" + pod("initContainers: [{name: a, image: nginx}], containers: [{name: b, image: west.test/b}], "+
				"volumes: [{name: c, image: {reference: east.test/c}}]") + "}}",
			arrives: `[{"image":"west.test/hub/library/nginx","name":"a"}],"volumes":[{"image":{"reference":"west.test/c"}`,
		},
		"images are upgraded": {
			original: "v1 Pod spec: {containers: [{name: a, image: 'nginx:1'}, {name: b, image: east.test/b}, {name: c, image: east.test/c}]}",
			since:    "spec: {containers: [{name: a, image: 'west.test/hub/library/nginx:2'}, {name: b, image: west.test/new}, {name: c, image: other.test/c}]}",
			want:     "v1 Pod spec: {containers: [{name: a, image: 'nginx:2'}, {name: b, image: east.test/new}, {name: c, image: other.test/c}]}",
		},
		"a custom resource's image and status": {
			original: custom + "spec: {ephemeralContainers: [{image: east.test/a}]}, status: {containers: [{image: east.test/a}]}, metadata: {managedFields: [{manager: helm}]}",
			patch:    "spec: {size: 1}", arrives: `[{"image":"west.test/a"}],"size":1},"status":{"containers":[{"image":"east.test/a"}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, live, spec := NewWithT(t), object(t, test.original), lifeboatv1.Overrides{}
			if test.patch != "" {
				spec = patches(test.patch)
			}
			g.Expect(restore(t, moving(spec), live)).Error().NotTo(HaveOccurred())
			g.Expect(text(live)).To(And(ContainSubstring(test.arrives), ContainSubstring("overrides.lifeboat.io/"), Not(ContainSubstring("hostPID"))))
			if test.since != "" {
				live = change(t, live, test.since)
			}
			g.Expect(keys[1:].Undo(live)).To(Succeed())
			g.Expect(strings.ReplaceAll(text(live), `"metadata":{},`, "")).To(MatchJSON(text(object(t, cmp.Or(test.want, test.original)))))
		})
	}
}

func TestReplicaSetsFollowTheirDeployment(t *testing.T) {
	g := NewWithT(t)
	workload := func(kind, name, hash, tag, mail string) *unstructured.Unstructured {
		owner := "{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}"
		if kind == "Deployment" {
			owner = ""
		}
		return object(t, fmt.Sprintf("apps/v1 %s metadata: {name: %s, ownerReferences: [%s]}, spec: {replicas: 3, template: {metadata: {labels: {app: web, %s}}, "+
			"spec: {containers: [{name: a, image: 'east.test/a:%s', env: [{name: MAIL, value: %s}]}]}}}", kind, name, owner, hash, tag, mail))
	}
	template := func(o *unstructured.Unstructured) string {
		found, _, _ := unstructured.NestedMap(o.Object, "spec", "template")
		unstructured.RemoveNestedField(found, "metadata", "labels", "hash")
		return text(found)
	}
	current, older, unlike := workload("ReplicaSet", "a", "hash: a", "3", "east"), workload("ReplicaSet", "b", "hash: b", "2", "east"), workload("ReplicaSet", "c", "hash: c", "1", "old")
	deployment := workload("Deployment", "web", "", "3", "east")
	all := []*unstructured.Unstructured{current, deployment, older, unlike}
	var originals []string
	for _, o := range all {
		originals = append(originals, template(o))
	}
	g.Expect(restore(t, moving(patches("spec: {replicas: 1}", pod("containers: [{name: a, env: [{name: MAIL, value: west}]}]"))), all...)).Error().NotTo(HaveOccurred())

	g.Expect(template(current)).To(Equal(template(deployment)))
	g.Expect(text(current)).To(ContainSubstring(`"replicas":1`))
	g.Expect(text(older)).To(And(ContainSubstring("west.test/a:2"), ContainSubstring(`"value":"west"`), ContainSubstring(`"replicas":1`)))
	g.Expect(text(unlike)).To(And(ContainSubstring("west.test/a:1"), ContainSubstring(`"replicas":0`)))

	made := object(t, "v1 Pod "+strings.TrimSuffix(template(deployment)[1:], "}"))
	g.Expect(keys.Undo(made)).To(Succeed())
	g.Expect(text(made)).NotTo(Or(ContainSubstring("west"), ContainSubstring("overrides")))
	for i, o := range all {
		g.Expect(keys.Undo(o)).To(Succeed())
		g.Expect(template(o)).To(Equal(originals[i]))
		g.Expect(o.GetAnnotations()).To(BeEmpty())
	}
	g.Expect(text(deployment)).To(ContainSubstring(`"replicas":3`))
}

func TestRecordsAreSealed(t *testing.T) {
	g, secret := NewWithT(t), object(t, "v1 Secret data: {password: aHVudGVyMg==}")
	g.Expect(restore(t, moving(patches("stringData: {password: west}")), secret)).Error().NotTo(HaveOccurred())
	g.Expect(text(secret)).NotTo(Or(ContainSubstring("aHVudGVyMg"), ContainSubstring("hunter2")))
	g.Expect(override.Keys{[]byte("other")}.Undo(secret.DeepCopy())).To(MatchError(ContainSubstring("remove the annotation")))

	for _, rename := range []func(*unstructured.Unstructured, string){(*unstructured.Unstructured).SetName, (*unstructured.Unstructured).SetNamespace} {
		copied := secret.DeepCopy()
		rename(copied, "copy")
		g.Expect(keys.Undo(copied)).To(Succeed())
		g.Expect(text(copied)).To(And(ContainSubstring("d2VzdA=="), Not(ContainSubstring("overrides"))))
	}
	moved := change(t, secret, fmt.Sprintf("metadata: {annotations: %s}", strings.Replace(text(secret.GetAnnotations()), ".shop.", ".copy.", 1)))
	moved.SetNamespace("copy")
	g.Expect(keys.Undo(moved)).NotTo(Succeed())
}

func TestWhatAPatchMayNotDo(t *testing.T) {
	const (
		configMap = "v1 ConfigMap metadata: {labels: {app: web}}, data: {a: b}"
		binding   = "rbac.authorization.k8s.io/v1 RoleBinding roleRef: {name: view}"
		set       = "apps/v1 StatefulSet spec: {volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]}}}"
	)
	var noise strings.Builder
	for range 20000 {
		noise.WriteString(rand.Text())
	}
	for _, test := range []struct{ object, patch, want string }{
		{configMap, "[{op: replace, path: /data/c, value: d}]", "patches[0] for {} fails"},
		{configMap, "[{op: replace, path: /metadata, value: {name: web, namespace: bank}}]", "kind, name or namespace"},
		{configMap, "[{op: move, from: /metadata/name, path: /data/name}]", "kind, name or namespace"},
		{configMap, "metadata: {ownerReferences: [{uid: a}]}", "metadata.ownerReferences"},
		{configMap, "metadata: {managedFields: [{manager: a}]}", "metadata.managedFields"},
		{configMap, "metadata: {labels: {lifeboat.io/exclude: 'true'}}", "which is Lifeboat's"},
		{configMap, "metadata: {labels: {velero.io/exclude-from-backup: 'true'}}", "out of this cluster's recovery points"},
		{configMap, "metadata: {annotations: {stopped.lifeboat.io/was: '1'}}", "which is Lifeboat's"},
		{configMap, "metadata: {annotations: {a: 1}}", "other than strings"},
		{configMap, "metadata: {labels: {app: other}}", "kubeObjectSelector"},
		{configMap, "date: {a: c}", `unknown field "date"`},
		{configMap, "data: {port: 25}", "cannot unmarshal number"},
		{"v1 ConfigMap data: {a: " + noise.String() + "}", "data: {a: b}", "too large"},
		{"example.test/v1 Base spec: {}", "status: {id: 1}", "status"},
		{binding, "roleRef: {name: cluster-admin}", "admin namespace"},
		{"v1 ResourceQuota spec: {}", "spec: {hard: {pods: 9}}", "admin namespace"},
		{"v1 PersistentVolumeClaim spec: {}", "spec: {volumeName: theirs}", "tie the PVC"},
		{set, "spec: {selector: {matchLabels: {a: b}}}", "spec.selector"},
		{set, "spec: {volumeClaimTemplates: [{metadata: {name: other}}]}", "without its PVC data-web-0"},
		{set, pod("volumes: [{name: a, $patch: delete}]"), "without its PVC a"},
		{"rbac.authorization.k8s.io/v1 ClusterRole rules: []", "metadata: {labels: {a: b}}", "matches no object"},
	} {
		options := moving(patches(test.patch))
		options.Tenant, options.Move.Selector = true, labels.SelectorFromSet(labels.Set{"app": "web"})
		editor, _ := restore(t, options, object(t, test.object))
		NewWithT(t).Expect(editor.Faults()).To(MatchError(ContainSubstring(test.want)), test.patch)
	}
}

func TestOnlyARestoreStopsForAPatchThatMatchesNothing(t *testing.T) {
	g, spec := NewWithT(t), patches("data: {a: c}", "data: {a: d}")
	spec.Patches[1].Target.Name = "wbe"
	settings := object(t, "v1 ConfigMap data: {a: b}")
	_, err := restore(t, override.Options{Overrides: spec}, settings)
	g.Expect(err).To(MatchError(ContainSubstring("nothing was restored: patches[1] for {name: wbe} matches no object")))
	editor, err := restore(t, moving(spec), settings)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(text(settings)).To(ContainSubstring(`"a":"c"`))
	g.Expect(editor.UnusedRegistries()).To(ConsistOf("east.test", "docker.io"))

	g.Expect(editor.Undoable(settings.DeepCopy())).To(Succeed())
	g.Expect(editor.Undoable(change(t, settings, "data: {a: C}"))).To(MatchError(ContainSubstring("data.a")))
}
