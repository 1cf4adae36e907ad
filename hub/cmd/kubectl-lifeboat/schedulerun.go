package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func newScheduleRunCommand(p plugin) *cobra.Command {
	var w waiting
	command := schedules.verb(p, "run NAME", "Take one of a schedule's backups now", func(ctx context.Context, s *session, schedule *lifeboatv1.BackupSchedule) error {
		request, err := requestRun(ctx, s, schedule)
		if err != nil {
			return err
		}
		if !w.wait {
			return schedules.follow(ctx, s, w, schedule, "", observeSchedule)
		}
		if w.timeout != 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, w.timeout)
			defer cancel()
		}
		backup, err := awaitRun(ctx, s, schedule, request)
		if err != nil {
			return err
		}
		return backups.follow(ctx, s, w, backup, "", observeBackup)
	})
	command.Long = "It gives the annotation " + lifeboatv1.AnnotationRun + " a new value, and waits for the backup and its copies. " +
		"That works while the schedule is paused too. The backup is kept and copied like the schedule's others."
	w.bind(command, 0)
	return command
}

// requestRun joins a request that has no Backup yet, since overwriting it would leave that one unanswered.
func requestRun(ctx context.Context, s *session, schedule *lifeboatv1.BackupSchedule) (request string, _ error) {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var stored lifeboatv1.BackupSchedule
		if err := s.hub.Get(ctx, client.ObjectKeyFromObject(schedule), &stored); err != nil {
			return err
		}
		if stored.DeepCopyInto(schedule); runFault(schedule) != "" {
			return fail(exitRefused, "schedule %s can't run: %s", schedule.Name, runFault(schedule))
		}
		if request = schedule.PendingRun(); request != "" {
			s.say("An earlier request has no backup yet, so this one joins it.")
			return nil
		}
		request = time.Now().UTC().Format(time.RFC3339) + "-" + rand.Text()[:8]
		metav1.SetMetaDataAnnotation(&schedule.ObjectMeta, lifeboatv1.AnnotationRun, request)
		return s.hub.Patch(ctx, schedule, client.MergeFromWithOptions(&stored, client.MergeFromWithOptimisticLock{}))
	})
	return request, err
}

// runFault says why the hub can make no Backup for a schedule, or is empty.
func runFault(schedule *lifeboatv1.BackupSchedule) string {
	ready := current(schedule, schedule.Status.Conditions, lifeboatv1.ConditionReady)
	if ready.Reason == "Invalid" || ready.Reason == "BackupRefused" {
		return ready.Message
	}
	return ""
}

// awaitRun returns the Backup of a request. It goes by the Backup's annotation, since the schedule's status may show a later request by then.
func awaitRun(ctx context.Context, s *session, schedule *lifeboatv1.BackupSchedule, request string) (*lifeboatv1.Backup, error) {
	schedule, seen := schedules.await(ctx, s, 0, schedule, "", func(schedule *lifeboatv1.BackupSchedule) observation {
		switch {
		case schedule.PendingRun() != request:
			return observation{result: "taken up"}
		case runFault(schedule) != "":
			return observation{err: fail(exitRefused, "schedule %s runs once this is corrected: %s", schedule.Name, runFault(schedule))}
		default:
			return observation{step: unseen}
		}
	})
	if seen.err != nil {
		return nil, seen.err
	}
	made, err := fleet.List[*lifeboatv1.Backup](ctx, s.hub, backups.list, client.InNamespace(schedule.Namespace), client.MatchingLabels{lifeboatv1.LabelSchedule: schedule.Name})
	for _, backup := range made {
		// A value that was set by hand may have been used before.
		if last := schedule.Status.LastRun; backup.Annotations[lifeboatv1.AnnotationRun] == request && (last.Request != request || last.Backup == backup.Name) {
			return backup, nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("schedule %s has no backup for this request, which was replaced, or whose backup was deleted: run it again", schedule.Name))
}
