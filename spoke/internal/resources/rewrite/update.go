package rewrite

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// controllersCounter matches the annotations in which controllers keep their own counters.
var controllersCounter = is("deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")

// Replaceable reports whether an object can't be updated, and may be deleted and created instead: nothing runs or is stored behind it.
func Replaceable(live, wanted *unstructured.Unstructured) bool {
	if len(live.GetFinalizers()) > 0 {
		return false
	}
	switch live.GroupVersionKind().GroupKind() {
	case configMap, Secret:
		return live.Object["immutable"] == true || text(live.Object, "type") != text(wanted.Object, "type")
	case RoleBinding:
		return !reflect.DeepEqual(live.Object["roleRef"], wanted.Object["roleRef"])
	default:
		return false
	}
}

// Patch is the JSON merge patch that makes a live object as wanted, and is empty
// if it already is. It leaves finalizers, owners and all that Strip removes.
func Patch(live, wanted *unstructured.Unstructured) map[string]any {
	have, want := live.DeepCopy(), wanted.DeepCopy()
	Strip(have)
	for _, object := range []*unstructured.Unstructured{have, want} {
		drop(at(object.Object, "metadata"), "finalizers", "ownerReferences", "generateName", "managedFields")
		delete(object.Object, "status")
		dropKeys(at(object.Object, "metadata"), "annotations", controllersCounter)
		// An address can't change, and trying would fail the rest.
		if addressOf(live) != "" && addressOf(object) != "" {
			DropAddress(object)
		}
	}
	if live.GroupVersionKind().GroupKind() == ClusterRoleBinding {
		want.Object["subjects"] = subjectsOf(have, want)
	}
	return difference(have.Object, want.Object)
}

// Join is the patch that adds a ClusterRoleBinding's wanted subjects, and is empty if it has them all.
func Join(live, wanted *unstructured.Unstructured) map[string]any {
	if subjects := subjectsOf(live, wanted); !reflect.DeepEqual(subjects, live.Object["subjects"]) {
		// The server refuses this if the live binding grants another role.
		return fields{"subjects": subjects, "roleRef": wanted.Object["roleRef"]}
	}
	return nil
}

// subjectsOf never removes a subject, since a ClusterRoleBinding serves other namespaces too.
func subjectsOf(live, wanted *unstructured.Unstructured) any {
	var subjects []any
	for _, subject := range append(all(live.Object, "subjects"), all(wanted.Object, "subjects")...) {
		if !slices.ContainsFunc(subjects, func(known any) bool { return reflect.DeepEqual(known, subject) }) {
			subjects = append(subjects, subject)
		}
	}
	if subjects == nil {
		return nil
	}
	return subjects
}

func difference(have, want fields) fields {
	patch := fields{}
	for key, value := range have {
		// A map is emptied key by key, since the live one may hold more than Strip left.
		if _, wanted := want[key]; !wanted && (key == "annotations" || key == "labels") {
			inner, _ := value.(fields)
			patch[key] = difference(inner, nil)
		} else if !wanted {
			patch[key] = nil
		}
	}
	for key, value := range want {
		old, wasMap := have[key].(fields)
		inner, isMap := value.(fields)
		switch {
		case reflect.DeepEqual(have[key], value):
		case wasMap && isMap:
			patch[key] = difference(old, inner)
		default:
			patch[key] = value
		}
	}
	return patch
}
