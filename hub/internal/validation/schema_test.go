package validation_test

import (
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

const namespaces = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lifeboat-system}}
`

func TestWhatCanBeEditedInTheExample(t *testing.T) {
	deploy := filepath.Join("..", "..", "..", "deploy")
	hub := cluster.ForTest(t, cluster.Options{Manifests: []string{filepath.Join(deploy, "crds")}})
	if err := hub.ApplyYAML(t.Context(), []byte(namespaces)); err != nil {
		t.Fatal(err)
	}
	if err := hub.Apply(t.Context(), filepath.Join(deploy, "examples", "backup.yaml")); err != nil {
		t.Fatal(err)
	}
	c, err := client.New(hub.Config(), client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	keys := map[string]client.ObjectKey{
		"Backup":         {Namespace: "lifeboat-system", Name: "shop-1"},
		"Restore":        {Namespace: "lifeboat-system", Name: "shop-1-copy"},
		"BackupSchedule": {Namespace: "shop", Name: "orders"},
	}
	for _, edit := range []struct{ kind, spec, refusal string }{
		{"Backup", `{"cleanPolicy":"Delete","ttl":"1h","cancel":true}`, ""},
		{"Backup", `{"ttl":null}`, ""},
		{"Backup", `{"ttl":"1y"}`, "spec.ttl"},
		{"Backup", `{"ttl":"-1h"}`, "spec.ttl"},
		{"Backup", `{"ttl":"999999w"}`, "at most 100 years"},
		{"Backup", `{"ttl":"35d\n"}`, "such as 90s"},
		{"Backup", `{"ttl":"35d","copyTo":["east"]}`, ""},
		{"Backup", `{"copyTo":["west"]}`, "own bucket"},
		{"Backup", `{"copyOf":{"name":"other"}}`, "copyOf cannot be changed"},
		{"Backup", `{"accept":["OwnersChanged"]}`, "accept cannot be changed"},
		{"Backup", `{"bucket":"east"}`, "bucket cannot be changed"},
		{"Backup", `{"excludedNamespaces":null}`, "excludedNamespaces cannot be changed"},
		{"Backup", `{"imported":{"namespace":"shop","id":"a"}}`, "imported cannot be changed"},
		{"Restore", `{"cancel":true,"dryRun":null}`, ""},
		{"Restore", `{"dryRun":true}`, "dryRun cannot be changed"},
		{"Restore", `{"namespaceMapping":{"shop":"bank"}}`, "namespaceMapping cannot be changed"},
		{"BackupSchedule", `{"paused":true,"template":{"bucket":"east"}}`, ""},
		{"BackupSchedule", `{"keepLast":0}`, "spec.keepLast"},
		{"BackupSchedule", `{"keep":{"last":1}}`, "only one of keep and keepLast"},
		{"BackupSchedule", `{"keepLast":null,"keep":{"last":0,"daily":7},"copyTo":["west"],"ttl":"1w2d12h"}`, ""},
		{"BackupSchedule", `{"keep":{"daily":0}}`, "keep would keep nothing"},
		{"BackupSchedule", `{"keep":{"weekly":-1}}`, "spec.keep.weekly"},
		{"BackupSchedule", `{"copyTo":["east"]}`, "the template's own bucket"},
		{"BackupSchedule", `{"copyTo":["west","west"]}`, "Duplicate value"},
		{"BackupSchedule", `{"template":{"copyTo":["north"]}}`, "set the schedule's spec.copyTo"},
		{"BackupSchedule", `{"template":{"cancel":true}}`, "neither imported nor cancel"},
	} {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(lifeboatv1.GroupVersion.WithKind(edit.kind))
		object.SetNamespace(keys[edit.kind].Namespace)
		object.SetName(keys[edit.kind].Name)
		err := c.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+edit.spec+`}`)))
		if (err == nil) != (edit.refusal == "") || (err != nil && !strings.Contains(err.Error(), edit.refusal)) {
			t.Errorf("%s %s: got %v, want refusal %q", edit.kind, edit.spec, err, edit.refusal)
		}
	}
}
