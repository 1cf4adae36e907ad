package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Hook runs commands in an application's pods around a capture.
// +kubebuilder:validation:XValidation:rule="has(self.pre) || has(self.post)",message="a hook needs pre, post or both"
type Hook struct {
	// Name tells the hook in messages.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// PodSelector picks running pods in the namespaces that are captured. Empty picks all.
	// A hook that picks none has failed, unless its workload is stopped.
	// +optional
	PodSelector metav1.LabelSelector `json:"podSelector,omitzero"`
	// Container is where the commands run. The default is the pod's first.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Container string `json:"container,omitempty"`
	// Pre runs before the capture. If it fails, so does the capture.
	// +optional
	Pre *Command `json:"pre,omitempty"`
	// Post runs after the capture, whatever became of that.
	// +optional
	Post *Command `json:"post,omitempty"`
}

// Command is a program with its arguments. No shell reads it.
type Command struct {
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=4096
	Command []string `json:"command"`
	// Timeout bounds the command. The default is 30s.
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`
}

// PodContainer names a container on a spoke.
type PodContainer struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Container string `json:"container"`
}

// OwedHook is a post hook that must still run. It is stored before its pre hook begins.
type OwedHook struct {
	PodContainer `json:",inline"`

	Hook    string  `json:"hook"`
	Command Command `json:"command"`
}
