package downloadrequest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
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
	// shared says whose log this is, if the Backup has run no task with a log of its own. Object and task are then that one's.
	shared string
	// absent says why there may be no log.
	absent string
}

const ranElsewhere = "it ran under another hub, or under a release that kept no logs"

func ofRestore(restore *lifeboatv1.Restore) logged {
	return logged{Object: restore, run: restore.Status.Run, cluster: restore.Status.Cluster, task: restore.Status.Task, absent: ranElsewhere}
}

// ofBackup gives a copy the log of its original, which is empty if it is gone, and the backup of replaced data that of its Restore.
func ofBackup(backup, original *lifeboatv1.Backup, restores []lifeboatv1.Restore) logged {
	own := logged{Object: backup, run: backup.Status.Run, cluster: backup.Status.Cluster, task: backup.Status.Task, absent: ranElsewhere}
	switch {
	case backup.Status.Copy != nil && backup.Spec.CopyOf != nil:
		own.absent = "a copy has the log of its original, and Backup " + backup.Spec.CopyOf.Name + " has none or is gone"
		if original.Status.Stored != nil && *original.Status.Stored == backup.Status.Copy.From.Stored {
			own.Object, own.task, own.shared = original, original.Status.Task, "Backup "+original.Name+", of which this is a copy"
		}
	case backup.Spec.Imported != nil:
		own.absent = "it was imported from its bucket, or saved by a Restore that has been deleted. If Velero made it, run velero backup logs"
		if i := slices.IndexFunc(restores, func(r lifeboatv1.Restore) bool {
			return r.Status.UndoBackup == backup.Name && strings.HasPrefix(backup.Spec.Imported.ID, string(r.UID))
		}); i >= 0 {
			own.Object, own.task, own.shared = &restores[i], restores[i].Status.Task, "Restore "+restores[i].Name+", which has saved this backup"
		}
	}
	return own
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
		if owner.shared != "" {
			status.Warnings = []string{"up to the outcome, this is the log of " + owner.shared}
		}
	} else if owner.run.StartTime != nil {
		status.Warnings = []string{"only the outcome is known: " + owner.absent}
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
		return ofRestore(restore), err
	}
	var (
		backup, original lifeboatv1.Backup
		restores         lifeboatv1.RestoreList
	)
	err := r.live.Get(ctx, key, &backup)
	switch {
	case err != nil:
	case backup.Spec.CopyOf != nil:
		err = client.IgnoreNotFound(r.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: backup.Spec.CopyOf.Name}, &original))
	case backup.Spec.Imported != nil:
		err = r.hub.List(ctx, &restores, client.InNamespace(key.Namespace))
	}
	return ofBackup(&backup, &original, restores.Items), err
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
