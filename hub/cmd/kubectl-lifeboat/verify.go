package main

import (
	"context"
	"crypto/rand"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func newBackupVerifyCommand(p plugin) *cobra.Command {
	var w waiting
	command := backups.verb(p, "verify NAME", "Read all of a backup's data, and say whether it is whole", func(ctx context.Context, s *session, backup *lifeboatv1.Backup) error {
		if phase := backup.Status.Phase; !phase.Restorable() {
			return fail(exitRefused, "backup %s has no data to check: it is not %s or %s", backup.Name, lifeboatv1.PhaseCompleted, lifeboatv1.PhasePartiallyFailed)
		}
		// A new request would start a check that is under way all over again.
		request := backup.Annotations[lifeboatv1.AnnotationVerify]
		if status := backup.Status.Verify; request == "" || (status.Request == request && status.CompletionTime != nil) {
			request = rand.Text()
		}
		if err := s.patch(ctx, backup, func() { metav1.SetMetaDataAnnotation(&backup.ObjectMeta, lifeboatv1.AnnotationVerify, request) }); err != nil {
			return err
		}
		return backups.follow(ctx, s, w, backup, "", observeVerification)
	})
	command.Long = "The bucket's keeper reads it, and the result is the Backup's condition Verified. It fails if the backup is damaged, or could not be checked."
	w.bind(command, 0)
	return command
}

func observeVerification(backup *lifeboatv1.Backup) observation {
	status, verified := backup.Status.Verify, conditions.Of(backup.Status.Conditions, lifeboatv1.ConditionVerified)
	switch {
	case status.Request != backup.Annotations[lifeboatv1.AnnotationVerify] || (status.CompletionTime == nil && status.Task == nil):
		return observation{step: unseen}
	case status.CompletionTime == nil:
		return observation{step: "waiting for cluster " + status.Task.Cluster + ", the bucket's keeper, to read the data"}
	case status.LastFailure != "":
		return observation{err: fail(exitFailed, "backup %s could not be checked. %s", backup.Name, status.LastFailure)}
	case !verified.IsTrue():
		return observation{err: fail(exitFailed, "backup %s is damaged. %s", backup.Name, verified.Message)}
	case backup.Status.Phase != lifeboatv1.PhaseCompleted:
		return observation{err: fail(exitFailed, "what backup %s stored is whole, but it ended %s: %s", backup.Name, backup.Status.Phase, backup.Status.Message)}
	}
	return observation{result: "backup " + backup.Name + " is whole: all of its data was read"}
}
