package validation

import (
	"k8s.io/apimachinery/pkg/util/validation"

	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Recipe checks how a DRPlacementControl names its Recipe. The Recipe itself is on the clusters, whose agents check it.
func Recipe(protection *ramendrv1.KubeObjectProtection, tenant string) (f Faults) {
	const path = "spec.kubeObjectProtection."
	ref := protection.Recipe()
	if ref == nil {
		if protection != nil && len(protection.RecipeParameters) > 0 {
			f.Add(path+"recipeParameters", "there is no recipeRef: set that, or remove the parameters")
		}
		return f
	}
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		f.Add(path+"recipeRef.name", "%.80q is not the name of a Recipe: use lower-case letters, digits, dots and hyphens", ref.Name)
	}
	if ref.Namespace != "" {
		f.namespace(path+"recipeRef.namespace", ref.Namespace, tenant)
	}
	if ref.Name == "vm-recipe" && (ref.Namespace == "ramen-ops" || ref.Namespace == "openshift-dr-ops") {
		f.Add(path+"recipeRef", "Ramen's built-in vm-recipe is not supported: select the virtual machines' objects with kubeObjectSelector")
	}
	return f
}
