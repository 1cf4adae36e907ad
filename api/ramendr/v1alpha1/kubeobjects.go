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
	// RecipeRef is not supported, and is refused by name.
	// +optional
	RecipeRef *RecipeRef `json:"recipeRef,omitempty"`
	// RecipeParameters is not supported, and is refused by name.
	// +optional
	RecipeParameters map[string][]string `json:"recipeParameters,omitempty"`
}

// RecipeRef names one of Ramen's recipes.
type RecipeRef struct {
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}
