package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AnnotationLogRecipient on an AgentTask is the age public key to which its log is encrypted. A task without it keeps no log.
// It is not a field, so that an agent which knows no logs still takes the task.
const AnnotationLogRecipient = "lifeboat.io/log-recipient"

const (
	// MaxAttemptLog bounds the text that one attempt at a task logs.
	MaxAttemptLog = 128 << 10
	// MaxLoggedAttempts is how many attempts keep their logs.
	MaxLoggedAttempts = 4
)

// AttemptLog is what one agent has logged of a task.
type AttemptLog struct {
	// Sealed is the text, compressed with gzip and then encrypted to the hub.
	Sealed []byte `json:"sealed"`
}

// TaskLog is the encrypted log of a Backup or a Restore that has ended. The hub writes it, and it is deleted with its owner.
// +kubebuilder:object:root=true
type TaskLog struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Attempts has more than one entry if the agent restarted.
	Attempts []AttemptLog `json:"attempts"`
}

// TaskLogList is a list of TaskLogs.
// +kubebuilder:object:root=true
type TaskLogList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []TaskLog `json:"items"`
}
