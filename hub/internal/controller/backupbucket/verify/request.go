package verify

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

func requested(backup *lifeboatv1.Backup) bool {
	request, status := backup.Annotations[lifeboatv1.AnnotationVerify], backup.Status.Verify
	return status.Task != nil || (request != "" && (status.Request != request || status.CompletionTime == nil))
}

// answerRequest makes one try, since a person waits for the answer.
func (r *reconciler) answerRequest(ctx context.Context, stored *lifeboatv1.Backup) (time.Duration, error) {
	if !requested(stored) || !stored.Status.Phase.Final() {
		return 0, nil
	}
	backup := stored.DeepCopy()
	status := &backup.Status.Verify
	if request := backup.Annotations[lifeboatv1.AnnotationVerify]; status.Request != request {
		*status = lifeboatv1.VerifyStatus{Request: request}
	}
	end := func(failure string) {
		status.KeeperTask, status.CompletionTime = lifeboatv1.KeeperTask{LastFailure: failure}, new(metav1.Now())
	}
	if !hasRecord(backup) {
		end(fmt.Sprintf("It has no data to check: it ended %s, or is being deleted", backup.Status.Phase))
		return 0, agenttask.Store(ctx, r.hub, stored, backup)
	}
	attempt, err := r.tasks.Run(ctx, backup, &status.KeeperTask, "verify", lifeboatv1.AgentTaskSpec{
		Bucket: backup.Spec.Bucket, Verify: &lifeboatv1.VerifyOrder{Backups: []lifeboatv1.StoredBackup{*backup.Status.Stored}, Read: true},
	})
	switch {
	case err != nil:
		return 0, err
	case attempt.Done != nil && len(attempt.Done.Verified) == 1:
		end("")
		return 0, r.publisher.Publish(ctx, stored, backup, &backup.Status.Conditions, verifiedCondition(attempt.Done.Verified[0]))
	case attempt.Done != nil:
		end("The keeper gave no answer: upgrade its agent and CRDs")
	case status.Task == nil:
		end(attempt.Waiting)
	}
	return 0, agenttask.Store(ctx, r.hub, stored, backup)
}
