package overrides

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

const directive = "$patch"

// strategicMerge edits the object. It uses the API server's implementation, because kustomize's has
// the schemas of Kubernetes 1.21, and moves a patched init container to the front of its list.
func strategicMerge(object *unstructured.Unstructured, patch map[string]any) (map[string]any, error) {
	var schema strategicpatch.LookupPatchMeta = noSchema{}
	if typed, err := scheme.Scheme.New(object.GroupVersionKind()); err == nil {
		if schema, err = strategicpatch.NewPatchMetaFromStruct(typed); err != nil {
			return nil, err
		}
	}
	patch = runtime.DeepCopyJSON(patch)
	deleteByNull(patch)
	return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(object.Object, patch, schema)
}

// deleteByNull has "$patch: delete" remove a map, as it does in kustomize. The API server would leave an empty one.
func deleteByNull(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			deleteByNull(element)
		}
	case map[string]any:
		for key, field := range value {
			if inner, _ := field.(map[string]any); inner[directive] == "delete" {
				value[key] = nil
			} else {
				deleteByNull(field)
			}
		}
	}
}

// noSchema merges a custom resource as kustomize does: maps key by key, and lists as a whole.
type noSchema struct{}

func (noSchema) Name() string { return "custom resource" }

func (s noSchema) LookupPatchMetadataForStruct(string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s, strategicpatch.PatchMeta{}, nil
}

func (s noSchema) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s.LookupPatchMetadataForStruct(key)
}
