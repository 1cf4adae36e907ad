package override

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// Undo takes the overrides out of a live object. A field that someone has changed since keeps its value.
func (k Keys) Undo(object *unstructured.Unstructured) error {
	_, err := k.undo(object)
	return err
}

// undo returns the paths of the overridden fields that no longer have the override's value.
func (k Keys) undo(object *unstructured.Unstructured) (kept []string, _ error) {
	delete(at(object.Object, "metadata", "annotations"), rewrite.PatchedVersionAnnotation)
	r, err := k.take(object.Object, rewrite.OverridesAnnotation, object.GetNamespace())
	switch {
	case err != nil:
		return nil, err
	case r.empty():
	case r.Kind == kindOf(object) && r.Name == object.GetName():
		r.Images.undo(object.Object)
		dropAllocated(object, r.Patched)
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
	if r, err = k.take(template, rewrite.TemplateOverridesAnnotation, object.GetNamespace()); err != nil || r.empty() {
		return kept, err
	}
	r.Images.undo(template)
	return append(kept, r.Patched.reversed().applyTo(template)...), nil
}

// dropAllocated removes the address and the node ports that the cluster gave a Service in the place of those that a patch took out.
// They would pass for someone's later choice.
func dropAllocated(object *unstructured.Unstructured, patched change) {
	if kindOf(object) != "Service" {
		return
	}
	from, to := at(patched.From, "spec"), at(patched.To, "spec")
	if from["clusterIP"] != nil && to["clusterIP"] == nil {
		rewrite.DropAddress(object)
	}
	ports := func(spec fields) []any {
		list, _ := spec["ports"].([]any)
		return list
	}
	for _, entry := range ports(at(object.Object, "spec")) {
		port, _ := entry.(fields)
		chosen := func(other any) bool {
			earlier, _ := other.(fields)
			return earlier["port"] == port["port"] && earlier["nodePort"] != nil
		}
		if slices.ContainsFunc(ports(from), chosen) && !slices.ContainsFunc(ports(to), chosen) {
			delete(port, "nodePort")
		}
	}
}
