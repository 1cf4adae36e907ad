package backupschedule

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// plan is the result of one decision about a schedule.
type plan struct {
	status lifeboatv1.BackupScheduleStatus
	ready  conditions.Condition
	// create is the Backup of a tick that is due.
	create *lifeboatv1.Backup
	// skippedFor names the Backup that still waited at a tick.
	skippedFor string
}

// decide plans from a schedule and the backups that carry its label.
func decide(schedule *lifeboatv1.BackupSchedule, backups []lifeboatv1.Backup, tenant string, now time.Time) plan {
	p := plan{status: *schedule.Status.DeepCopy()}
	p.status.NextScheduleTime = nil
	for i := range backups {
		status := &backups[i].Status
		if status.Phase == lifeboatv1.PhaseCompleted && (p.status.LastSuccessfulTime == nil || p.status.LastSuccessfulTime.Before(status.CompletionTime)) {
			p.status.LastSuccessfulTime = status.CompletionTime
		}
	}
	faults := validation.Backup("spec.template", schedule.Spec.Template, tenant)
	timetable, err := parse(schedule.Spec.Schedule)
	if err != nil {
		faults.Add("spec.schedule", "%v: write five cron fields, as in \"CRON_TZ=Europe/Berlin 30 2 * * *\"", err)
	}
	switch {
	case len(faults) > 0:
		p.ready = conditions.False("Invalid", "%s", faults)
		return p
	case schedule.Spec.Paused:
		p.ready = conditions.False("Paused", "No backups are made until spec.paused is false")
		return p
	}
	p.ready = conditions.True("Active", "Backups are made on schedule")
	due, next := ticks(timetable, cmp.Or(p.status.LastScheduleTime, &schedule.CreationTimestamp).Time, now)
	if !next.IsZero() {
		p.status.NextScheduleTime = new(metav1.NewTime(next))
	}
	if !due.IsZero() {
		p.tick(schedule, backups, metav1.NewTime(due))
	}
	return p
}

func (p *plan) tick(schedule *lifeboatv1.BackupSchedule, backups []lifeboatv1.Backup, due metav1.Time) {
	p.status.LastScheduleTime = &due
	// A name that follows from the tick makes it safe to try again.
	name := schedule.Name + "-" + due.UTC().Format("20060102-150405")
	if slices.ContainsFunc(backups, func(backup lifeboatv1.Backup) bool { return backup.Name == name }) {
		p.status.LastBackup = name
		return
	}
	if i := slices.IndexFunc(backups, isWaiting); i >= 0 {
		p.skippedFor, p.status.LastSkipTime = backups[i].Name, &due
		p.status.Skipped++
		return
	}
	p.status.LastBackup = name
	p.create = &lifeboatv1.Backup{
		ObjectMeta: metav1.ObjectMeta{Namespace: schedule.Namespace, Name: name, Labels: map[string]string{lifeboatv1.LabelSchedule: schedule.Name}},
		Spec:       *schedule.Spec.Template.DeepCopy(),
	}
	p.create.Spec.TTL = cmp.Or(p.create.Spec.TTL, schedule.Spec.TTL)
}

func isWaiting(backup lifeboatv1.Backup) bool {
	return !backup.Status.Phase.Final() && backup.Status.Phase != lifeboatv1.PhaseInProgress && backup.DeletionTimestamp == nil
}
