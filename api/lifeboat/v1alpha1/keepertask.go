package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TaskReference names an AgentTask, and the work and the view that carry it.
// They last for as long as their owner's status holds the reference.
type TaskReference struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
}

// KeeperTask is work for a bucket's keeper that is retried until it succeeds.
type KeeperTask struct {
	// Task is the try that is under way.
	// +optional
	Task *TaskReference `json:"task,omitempty"`
	// Failures counts the tries that have failed.
	// +optional
	Failures int32 `json:"failures,omitempty"`
	// LastFailure is the cause of the last one.
	// +optional
	LastFailure string `json:"lastFailure,omitempty"`
	// RetryTime is when the next try is due.
	// +optional
	RetryTime *metav1.Time `json:"retryTime,omitempty"`
}
