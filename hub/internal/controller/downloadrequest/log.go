package downloadrequest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"filippo.io/age"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

// logged is a Backup or a Restore, with the parts of its status that a log needs.
type logged struct {
	client.Object
	run     lifeboatv1.Run
	cluster string
	task    *lifeboatv1.TaskReference
}

// answerLog needs no site and no bucket, so it also answers for a task that failed because of those.
func (r *reconciler) answerLog(ctx context.Context, request *lifeboatv1.DownloadRequest, now time.Time) error {
	status, faults := &request.Status, validation.Download(request.Spec, validation.Tenant(r.admins, request.Namespace))
	if len(faults) > 0 {
		return refuse(request, faults, nil, now)
	}
	owner, err := r.logged(ctx, request)
	if apierrors.IsNotFound(err) {
		return refuse(request, validation.Faults{err.Error() + ": correct the name"}, nil, now)
	} else if err != nil {
		return err
	}
	attempts, err := r.tasks.Log(ctx, owner.Object, owner.task)
	if err != nil {
		return err
	}
	var text []byte
	if len(attempts) > 0 {
		key, err := r.keys.LogKey(ctx)
		if err != nil {
			return err
		}
		if text, err = unseal(attempts, key); err != nil {
			agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "The log is damaged, or the hub's key for logs has been replaced since it was written: see describe for the outcome", now)
			return nil
		}
	} else if owner.run.StartTime != nil {
		status.Warnings = []string{"only the outcome is known: it ran under another hub, or under a release that kept no logs"}
	}
	text = append(text, outcome(text, owner.run, owner.cluster, now)...)
	sealed, err := download.Seal(text, request.Spec.Recipient)
	if err != nil {
		return refuse(request, validation.Faults{"spec.recipient: " + err.Error()}, nil, now)
	}
	status.Answer = &lifeboatv1.DownloadAnswer{ID: string(owner.GetUID()), Size: int64(len(text)), Length: int64(len(text)), Sealed: sealed}
	agenttask.End(&status.Run, lifeboatv1.PhaseCompleted, "", now)
	return nil
}

// logged looks only in the request's own namespace, since a platform's log tells of every tenant.
func (r *reconciler) logged(ctx context.Context, request *lifeboatv1.DownloadRequest) (logged, error) {
	key := client.ObjectKey{Namespace: request.Namespace, Name: cmp.Or(request.Spec.BackupName, request.Spec.RestoreName)}
	if request.Spec.RestoreName != "" {
		restore := &lifeboatv1.Restore{}
		err := r.live.Get(ctx, key, restore)
		return logged{restore, restore.Status.Run, restore.Status.Cluster, restore.Status.Task}, err
	}
	backup := &lifeboatv1.Backup{}
	err := r.live.Get(ctx, key, backup)
	return logged{backup, backup.Status.Run, backup.Status.Cluster, backup.Status.Task}, err
}

func unseal(attempts []lifeboatv1.AttemptLog, key age.Identity) ([]byte, error) {
	var text bytes.Buffer
	for _, attempt := range attempts[max(0, len(attempts)-lifeboatv1.MaxLoggedAttempts):] {
		if _, err := download.Unseal(&text, bytes.NewReader(attempt.Sealed), key, lifeboatv1.MaxAttemptLog); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

// outcome ends a log with what the status says, which only the hub knows of a task that never began or whose site has died.
// It repeats the warnings that the log has left out.
func outcome(log []byte, run lifeboatv1.Run, cluster string, now time.Time) []byte {
	var lines []string
	for _, warning := range run.Warnings {
		if start, _, _ := strings.Cut(strings.TrimSuffix(warning, "…"), "\n"); !bytes.Contains(log, []byte(start)) {
			lines = append(lines, "warning: "+warning)
		}
	}
	last := "so far " + string(cmp.Or(run.Phase, lifeboatv1.PhaseNew))
	if run.Phase.Final() && run.CompletionTime != nil {
		last, now = "ended "+string(run.Phase), run.CompletionTime.Time
	}
	if cluster != "" {
		last += " on cluster " + cluster
	}
	if run.Message != "" {
		last += ": " + run.Message
	}
	var text []byte
	for line := range strings.SplitSeq(strings.Join(append(lines, last), "\n"), "\n") {
		text = fmt.Appendf(text, "%s %s\n", now.UTC().Format(time.RFC3339), line)
	}
	return text
}
