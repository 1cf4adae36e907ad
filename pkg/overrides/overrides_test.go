package overrides_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/overrides"
)

func parse(t *testing.T, text string) (overrides.Rules, error) {
	var spec lifeboatv1.Overrides
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &spec)).To(Succeed(), text)
	return overrides.Parse(spec)
}

func object(t *testing.T, text string) *unstructured.Unstructured {
	var decoded unstructured.Unstructured
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &decoded)).To(Succeed(), text)
	return &decoded
}

func TestRegistriesMatchWholeSegments(t *testing.T) {
	g := NewWithT(t)
	rules, err := parse(t, `registries: {"East.test/ ": west.test/, east.test/team: team.test/x, index.docker.io: hub.test, "localhost:5000/app": west.test/one}`)
	g.Expect(err).NotTo(HaveOccurred())
	for image, want := range map[string]string{
		"east.test/web:1":           "west.test/web:1",
		"EAST.test/web@sha256:ab":   "west.test/web@sha256:ab",
		"east.test/team/web":        "team.test/x/web",
		"east.test/teams/web":       "west.test/teams/web",
		"east.test.evil/web":        "east.test.evil/web",
		"east.test:5000/web":        "east.test:5000/web",
		"other.test/east.test/web":  "other.test/east.test/web",
		"nginx:1@sha256:ab":         "hub.test/library/nginx:1@sha256:ab",
		"docker.io/nginx":           "hub.test/library/nginx",
		"bitnami/redis:7":           "hub.test/bitnami/redis:7",
		"localhost:5000/app:2":      "west.test/one:2",
		"localhost:5000/apple:2":    "localhost:5000/apple:2",
		"index.docker.io/library/a": "hub.test/library/a",
		"":                          "",
	} {
		got, _ := rules.Registries.Rewrite(image)
		g.Expect(got).To(Equal(want), image)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`registries: {"https://a.test": b.test}`:                                  `registries[https://a.test]: "https://a.test" is not a registry`,
		`registries: {a.test: "b.test/web:1"}`:                                    `"b.test/web:1" is not a registry`,
		`registries: {bitnami: b.test}`:                                           `"bitnami" is not a registry`,
		`registries: {a.test: ""}`:                                                `"" is not a registry`,
		`registries: {a.test: b.test, a.test/: c.test}`:                           "another key also means a.test",
		`patches: [{patch: " "}]`:                                                 "patches[0]: it is empty",
		`patches: [{patch: "a: ["}]`:                                              "not valid YAML",
		`patches: [{patch: "{a: 1, a: 2}"}]`:                                      "not valid YAML",
		`patches: [{patch: web.yaml}]`:                                            "no file's name",
		`patches: [{patch: "{kind: A, metadata: {name: a, namespace: no}}"}]`:     "put it in quotes",
		`patches: [{patch: "spec: {}"}]`:                                          "it names no object",
		`patches: [{patch: "[{op: remove, path: /a}]"}]`:                          "needs a target",
		`patches: [{target: {}, patch: "[]"}]`:                                    "no operations",
		`patches: [{target: {}, patch: "{op: remove, path: /a}"}]`:                "write a list",
		`patches: [{target: {}, patch: "[{op: set, path: /a}]"}]`:                 `the op "set"`,
		`patches: [{target: {}, patch: "[{op: remove, path: a.b}]"}]`:             "begins with a slash",
		`patches: [{target: {}, patch: "[{op: add, path: /a}]"}]`:                 "need a value",
		`patches: [{target: {}, patch: "[{op: remove, path: /metadata/name}]"}]`:  "kind, name or namespace",
		`patches: [{target: {}, patch: "$patch: delete"}]`:                        "not supported for a whole object",
		`patches: [{target: {}, patch: "a: 1\n---\nb: 1"}]`:                       "several YAML documents",
		`patches: [{target: {}, patch: "a: 1"}, {target: {name: "("}, patch: a}]`: "patches[1]",
		`patches: [{target: {name: "("}, patch: "a: 1"}]`:                         "target.name is not valid",
		`patches: [{target: {labelSelector: "a b"}, patch: "a: 1"}]`:              "target.labelSelector is not valid",
	} {
		_, err := parse(t, text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}

func TestTargets(t *testing.T) {
	web := object(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-1, namespace: copy, labels: {app: web}, annotations: {a: b}}}`)
	for entry, want := range map[string]bool{
		`{patch: "a: 1", target: {}}`: true,
		`{patch: "a: 1", target: {kind: "deployment ", name: "web-.*", group: apps, version: v1}}`:   true,
		`{patch: "a: 1", target: {name: web}}`:                                                       false,
		`{patch: "a: 1", target: {namespace: shop}}`:                                                 true,
		`{patch: "a: 1", target: {namespace: copy, labelSelector: app, annotationSelector: a=b}}`:    true,
		`{patch: "a: 1", target: {labelSelector: app!=web}}`:                                         false,
		`{patch: "{kind: Service, metadata: {name: any}}", target: {kind: Deployment}}`:              true,
		`{patch: "---\r\napiVersion: apps/v1\r\nkind: Deployment\r\nmetadata: {name: web-1}\r\n"}`:   true,
		`{patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web.1}}"}`:                false,
		`{patch: "{apiVersion: v1, kind: Deployment, metadata: {name: web-1}}"}`:                     false,
		`{patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-1, namespace: nb}}"}`: false,
	} {
		g := NewWithT(t)
		rules, err := parse(t, "patches: ["+entry+"]")
		g.Expect(err).NotTo(HaveOccurred(), entry)
		g.Expect(rules.Patches[0].Matches(web, "shop")).To(Equal(want), entry)
	}
}

func TestApply(t *testing.T) {
	const pod, custom = "{apiVersion: v1, kind: Pod, ", "{apiVersion: example.test/v1, kind: Base, "
	for _, test := range []struct{ object, patch, want, failure string }{
		{
			object: pod + "spec: {initContainers: [{name: a}, {name: b, image: x}, {name: c}], affinity: {}}}",
			patch:  "{kind: Other, metadata: {name: other}, spec: {initContainers: [{name: b, image: z}, {name: c, $patch: delete}], affinity: {$patch: delete}}}",
			want:   pod + "metadata: {}, spec: {initContainers: [{name: a}, {name: b, image: z}]}}",
		},
		{
			object: custom + "spec: {a: 1, b: 2, list: [{name: a}]}}", patch: "spec: {b: null, list: [{name: b}]}",
			want: custom + "spec: {a: 1, list: [{name: b}]}}",
		},
		{
			object: custom + "metadata: {name: a}, big: 9007199254740993}", patch: "[{op: add, path: /metadata/annotations/a~1b, value: c}]",
			want: custom + "metadata: {name: a, annotations: {a/b: c}}, big: 9007199254740993}",
		},
		{object: custom + "data: {mail: a}}", patch: "[{op: replace, path: /data/mial, value: b}]", failure: "/data/mial"},
		{object: pod + "spec: {containers: [{name: a}]}}", patch: "spec: {containers: [{image: b}]}", failure: "merge key"},
		{object: pod + "spec: {containers: [{name: a}]}}", patch: "spec: {containers: [{name: {}}, {name: {}}]}", failure: "does not fit"},
	} {
		g := NewWithT(t)
		rules, err := overrides.Parse(lifeboatv1.Overrides{Patches: []lifeboatv1.Patch{{Patch: test.patch, Target: &lifeboatv1.PatchTarget{}}}})
		g.Expect(err).NotTo(HaveOccurred())
		original := object(t, test.object)
		patched, err := rules.Patches[0].Apply(original)
		g.Expect(original).To(Equal(object(t, test.object)))
		if test.failure != "" {
			g.Expect(err).To(MatchError(ContainSubstring(test.failure)))
			continue
		}
		g.Expect(patched).To(Equal(object(t, test.want)), "%s: %v", test.patch, err)
	}
}
