package v1alpha1

// Workloads sums up whether an application runs on its primary.
type Workloads struct {
	// Epoch is the live epoch in which this was seen.
	Epoch Epoch `json:"epoch"`
	// Ready means that the application has pods, and that all of them are ready.
	Ready bool `json:"ready"`
	// Waiting names the first thing that is not.
	// +optional
	Waiting string `json:"waiting,omitempty"`
}
