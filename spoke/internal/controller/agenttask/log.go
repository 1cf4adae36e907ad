package agenttask

import (
	"bytes"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
)

// attemptLog puts one attempt's log into the task's status, where it outlasts the agent. One goroutine seals it at a time.
type attemptLog struct {
	// Log is nil if the hub has asked for none.
	*tasklog.Log
	recipient string
	earlier   []lifeboatv1.AttemptLog
	// text and sealed are kept because sealing never gives the same bytes twice, and an unchanged status is not written.
	text, sealed []byte
}

func newAttemptLog(task *lifeboatv1.AgentTask) *attemptLog {
	earlier := task.Status.Log
	l := &attemptLog{recipient: task.Annotations[lifeboatv1.AnnotationLogRecipient], earlier: earlier[max(0, len(earlier)-lifeboatv1.MaxLoggedAttempts+1):]}
	if l.recipient != "" {
		l.Log = &tasklog.Log{}
	}
	if task.Status.Attempts > 0 {
		l.Printf("the agent has restarted")
	}
	l.Printf("attempt %d begins, with agent %s and bucket %s", task.Status.Attempts+1, version.String(), task.Spec.Bucket)
	return l
}

// seal returns the logs of all attempts. It leaves out one that can't be encrypted, which is no reason to fail a backup.
func (l *attemptLog) seal() []lifeboatv1.AttemptLog {
	if l.Log == nil {
		return l.earlier
	}
	if text := l.Text(); !bytes.Equal(text, l.text) {
		sealed, err := download.Seal(text, l.recipient)
		if err != nil {
			return l.earlier
		}
		l.text, l.sealed = text, sealed
	}
	return append(slices.Clone(l.earlier), lifeboatv1.AttemptLog{Sealed: l.sealed})
}
