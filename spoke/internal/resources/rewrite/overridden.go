package rewrite

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The annotations that a cluster's overrides leave. Their domain is not lifeboat.io, whose annotations a backup leaves out.
const (
	// OverridesAnnotation records what they replaced in all of an object but its pod template.
	OverridesAnnotation = "overrides.lifeboat.io/object"
	// TemplateOverridesAnnotation is within a pod template, so Kubernetes copies it to the ReplicaSets, revisions, Jobs and pods that it makes from that.
	TemplateOverridesAnnotation = "overrides.lifeboat.io/template"
	// PatchedVersionAnnotation names the version in which a custom resource was patched. Its record fits no other.
	PatchedVersionAnnotation = "overrides.lifeboat.io/version"
)

// OverriddenOtherwise reports whether two copies of an object have been through different overrides.
func OverriddenOtherwise(a, b *unstructured.Unstructured) bool {
	return overridesOf(a) != overridesOf(b)
}

func overridesOf(object *unstructured.Unstructured) [2]string {
	template := strings.TrimSuffix(podSpecs[object.GroupVersionKind().GroupKind()], "spec")
	return [2]string{
		text(at(object.Object, "metadata.annotations"), OverridesAnnotation),
		text(at(object.Object, template+"metadata.annotations"), TemplateOverridesAnnotation),
	}
}
