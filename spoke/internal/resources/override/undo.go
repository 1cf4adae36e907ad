package override

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Undo takes the overrides out of a live object. A field that someone has changed since keeps its value.
func (k Keys) Undo(object *unstructured.Unstructured) error {
	_, err := k.undo(object)
	return err
}

// undo returns the paths of the overridden fields that no longer have the override's value.
func (k Keys) undo(object *unstructured.Unstructured) (kept []string, _ error) {
	r, err := k.take(object.Object, objectAnnotation, object.GetNamespace())
	switch {
	case err != nil:
		return nil, err
	case r.empty():
	case r.Kind == kindOf(object) && r.Name == object.GetName():
		r.Images.undo(object.Object)
		kept = r.Patched.reversed().applyTo(object.Object)
		dropUnfitFields(object, r.Patched.reversed())
	case startsPodsAtOnce(object):
		// It has a copy of its controller's annotations.
		annotations := func(from fields) fields {
			return fields{"metadata": fields{"annotations": at(from, "metadata")["annotations"]}}
		}
		change{From: annotations(r.Patched.To), To: annotations(r.Patched.From)}.applyTo(object.Object)
		limitReplicas(object, at(r.Patched.From, "spec")["replicas"])
	}
	// Any other record came with a copy that someone made of an object, and that copy is theirs.

	template := templateOf(object)
	if r, err = k.take(template, templateAnnotation, object.GetNamespace()); err != nil || r.empty() {
		return kept, err
	}
	r.Images.undo(template)
	return append(kept, r.Patched.reversed().applyTo(template)...), nil
}
