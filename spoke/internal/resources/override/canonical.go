package override

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"
)

// canonicalize writes a patched object's values as the API server will, such as 500m for 0.5, so that they can be recognized
// later. It fails if a patch gave one of Kubernetes' own kinds a field that it does not have, or a value of the wrong type.
func canonicalize(original, patched *unstructured.Unstructured) error {
	if !scheme.Scheme.Recognizes(original.GroupVersionKind()) {
		return nil
	}
	if plain := at(patched.Object, "stringData"); plain != nil && kindOf(patched) == "Secret" {
		for key, value := range plain {
			text, isText := value.(string)
			if !isText || unstructured.SetNestedField(patched.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) != nil {
				return errors.New("stringData." + key + " is not a string")
			}
		}
		delete(patched.Object, "stringData")
	}
	typed, unknown, err := decode(patched)
	if err != nil {
		return err
	}
	// A newer cluster has fields that this agent does not know.
	_, known, _ := decode(original)
	for _, fault := range unknown {
		if !slices.ContainsFunc(known, func(other error) bool { return other.Error() == fault.Error() }) {
			return fault
		}
	}
	canonical, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err == nil {
		respell(original.Object, patched.Object, canonical)
	}
	return err
}

func decode(object *unstructured.Unstructured) (typed runtime.Object, unknownFields []error, err error) {
	if typed, err = scheme.Scheme.New(object.GroupVersionKind()); err != nil {
		return nil, nil, err
	}
	encoded, err := json.Marshal(object.Object)
	if err == nil {
		unknownFields, err = strictjson.UnmarshalStrict(encoded, typed, strictjson.DisallowUnknownFields)
	}
	return typed, unknownFields, err
}

// respell gives what was patched its canonical form. It returns nil for a value that the API server would omit.
func respell(original, patched, canonical any) any {
	if reflect.DeepEqual(original, patched) {
		return patched
	}
	switch patched := patched.(type) {
	case fields:
		before, _ := original.(fields)
		after, found := canonical.(fields)
		for key, value := range patched {
			if patched[key] = respell(before[key], value, after[key]); patched[key] == nil && value != nil {
				delete(patched, key)
			}
		}
		if !found && len(patched) == 0 {
			return nil
		}
	case []any:
		after, _ := canonical.([]any)
		if canonical == nil && len(patched) == 0 {
			return nil
		}
		for i := range min(len(patched), len(after)) {
			patched[i] = respell(nil, patched[i], after[i])
		}
	default:
		if canonical != nil || patched == nil || reflect.ValueOf(patched).IsZero() {
			return canonical
		}
	}
	return patched
}
