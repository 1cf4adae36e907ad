package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// KubeObjectProtection asks for the application's objects to be part of each
// recovery point. Lifeboat then stops and starts the application itself.
type KubeObjectProtection struct {
	// CaptureInterval makes points more frequent than the policy does.
	// +optional
	CaptureInterval *lifeboatv1.Duration `json:"captureInterval,omitempty"`
	// KubeObjectSelector picks the application's objects. The default is all of its namespaces.
	// +optional
	KubeObjectSelector *metav1.LabelSelector `json:"kubeObjectSelector,omitempty"`
	// Hooks run around each capture.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Hooks []lifeboatv1.Hook `json:"hooks,omitempty"`
	// RecipeRef names a Recipe on the primary, whose workflows capture and restore the objects.
	// +optional
	RecipeRef *RecipeRef `json:"recipeRef,omitempty"`
	// RecipeParameters are the values of ${NAME} in the Recipe.
	// +optional
	RecipeParameters map[string][]string `json:"recipeParameters,omitempty"`
}

// RecipeRef names one of Ramen's recipes.
type RecipeRef struct {
	// +optional
	Name string `json:"name,omitempty"`
	// Namespace defaults to that of the VolumeReplicationGroup. A tenant may name only its own.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// Recipe returns the reference to a Recipe, if there is one. The protection may be nil.
func (p *KubeObjectProtection) Recipe() *RecipeRef {
	if p == nil {
		return nil
	}
	return p.RecipeRef
}
