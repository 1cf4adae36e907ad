package v1alpha1

// Overrides change objects on their way into a cluster.
type Overrides struct {
	// Registries gives container images another registry. Each key and value is a host, with
	// or without a path. A key matches whole segments, and the longest one wins.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Registries map[string]string `json:"registries,omitempty"`
	// Patches are applied in order, before Registries.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Patches []Patch `json:"patches,omitempty"`
}

// Empty reports whether the overrides change nothing.
func (o Overrides) Empty() bool { return len(o.Registries)+len(o.Patches) == 0 }

// Patch is an entry of a kustomization's patches.
type Patch struct {
	// Patch is a JSON 6902 patch or a strategic merge patch, in YAML or JSON.
	// +kubebuilder:validation:MaxLength=8192
	Patch string `json:"patch"`
	// Target picks the objects. Without it, a strategic merge patch goes to the object that it names.
	// +optional
	Target *PatchTarget `json:"target,omitempty"`
}

// PatchTarget picks the objects that match all of its fields. Those other than the selectors are
// regular expressions for the whole value.
type PatchTarget struct {
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Version string `json:"version,omitempty"`
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Kind string `json:"kind,omitempty"`
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// LabelSelector is written as for kubectl, such as "app=web,tier!=cache".
	// +kubebuilder:validation:MaxLength=512
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
	// AnnotationSelector is the same for annotations.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}
