package backupschedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// plan is the result of one decision about a schedule.
type plan struct {
	status lifeboatv1.BackupScheduleStatus
	ready  conditions.Condition
	// create is the Backup of a tick that is due.
	create *lifeboatv1.Backup
	// run is the Backup of a request to run now.
	run *lifeboatv1.Backup
	// skipped means that a Backup still waited at a tick that is due.
	skipped bool
	// recheck is when to decide again though nothing has changed, or zero.
	recheck time.Time
}

// decide plans from a schedule and the backups that carry its label.
func decide(schedule *lifeboatv1.BackupSchedule, backups []lifeboatv1.Backup, admins tenancy.Admins, now time.Time) plan {
	p := plan{status: *schedule.Status.DeepCopy()}
	// A copy counts through its original, whose status reports on it.
	backups = slices.DeleteFunc(slices.Clone(backups), func(backup lifeboatv1.Backup) bool { return backup.Spec.CopyOf != nil })
	p.status.NextScheduleTime, p.status.CopyTo = nil, schedule.Spec.CopyTo
	p.status.LastSuccessfulTime = lastSuccess(p.status.LastSuccessfulTime, backups)
	faults := validation.Backup("spec.template", schedule.Spec.Template, validation.Tenant(admins, schedule.Namespace))
	if len(faults) == 0 {
		faults = validation.Narrowed(admins, schedule.Namespace, "spec.template.includedNamespaces", schedule.Spec.Template.IncludedNamespaces)
	}
	timetable, err := parse(schedule.Spec.Schedule)
	if err != nil {
		faults.Add("spec.schedule", "%v: write five cron fields, as in \"CRON_TZ=Europe/Berlin 30 2 * * *\"", err)
	}
	if len(faults) > 0 {
		p.ready = conditions.False("Invalid", "%s", faults)
		return p
	}
	if p.runNow(schedule, backups); schedule.Spec.Paused {
		p.ready = conditions.False("Paused", "No backups are made until spec.paused is false")
		return p
	}
	due, next := ticks(timetable, cmp.Or(p.status.LastScheduleTime, &schedule.CreationTimestamp).Time, now)
	if !next.IsZero() {
		p.status.NextScheduleTime = new(metav1.NewTime(next))
	}
	if !due.IsZero() {
		p.tick(schedule, backups, metav1.NewTime(due))
	}
	blocked, deadline := notStarting(&p.status, backups, now)
	p.ready = cmp.Or(blocked, notSucceeding(&schedule.Status, &p.status, backups), notCopying(schedule, backups), conditions.True("Active", "Backups are made on schedule"))
	if p.recheck = next; !deadline.IsZero() && deadline.Before(next) {
		p.recheck = deadline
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
	if slices.ContainsFunc(backups, isWaiting) {
		p.skipped, p.status.LastSkipTime = true, &due
		p.status.Skipped++
		return
	}
	p.status.LastBackup = name
	p.create = newBackup(schedule, name)
}

// runNow answers a request. The Backup's name follows from the request and from the one before it. So it is safe to try again,
// and a value that was used earlier still gets a Backup of its own.
func (p *plan) runNow(schedule *lifeboatv1.BackupSchedule, backups []lifeboatv1.Backup) {
	request := schedule.PendingRun()
	if request == "" {
		return
	}
	const hashLength = 10
	name := schedule.Name + "-run-" + names.Derive(hashLength, string(schedule.UID), p.status.LastRun.Backup, request)
	p.status.LastRun, p.status.LastBackup = lifeboatv1.RequestedRun{Request: request, Backup: name}, name
	if !slices.ContainsFunc(backups, func(backup lifeboatv1.Backup) bool { return backup.Name == name }) {
		p.run = newBackup(schedule, name)
		metav1.SetMetaDataAnnotation(&p.run.ObjectMeta, lifeboatv1.AnnotationRun, request)
	}
}

func newBackup(schedule *lifeboatv1.BackupSchedule, name string) *lifeboatv1.Backup {
	backup := &lifeboatv1.Backup{
		ObjectMeta: metav1.ObjectMeta{Namespace: schedule.Namespace, Name: name, Labels: map[string]string{lifeboatv1.LabelSchedule: schedule.Name}},
		Spec:       *schedule.Spec.Template.DeepCopy(),
	}
	backup.Spec.TTL, backup.Spec.CopyTo = cmp.Or(backup.Spec.TTL, schedule.Spec.TTL), slices.Clone(schedule.Spec.CopyTo)
	return backup
}

func isWaiting(backup lifeboatv1.Backup) bool {
	return !backup.Status.Phase.Final() && backup.Status.Phase != lifeboatv1.PhaseInProgress && backup.DeletionTimestamp == nil
}

// everyHour is the bit by which the parser marks a field that was a star.
const everyHour = 1 << 63

// longestDelay keeps twice a delay within a time.Duration.
const longestDelay = 36500 * lifeboatv1.Day

// Zone is the time zone of a valid schedule.
func Zone(text string) (*time.Location, error) {
	if _, err := parse(text); err != nil {
		return nil, err
	}
	_, name, _ := strings.Cut(strings.Fields(text)[0], "TZ=")
	return time.LoadLocation(name) // No name gives UTC.
}

// parse reads a schedule. It is in UTC unless it names a zone.
func parse(text string) (cron.Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) > 0 && !strings.Contains(fields[0], "TZ=") {
		fields = append([]string{"CRON_TZ=UTC"}, fields...)
	}
	if len(fields) < 2 {
		return nil, errors.New("it names no time")
	}
	if len(fields) == 3 && fields[1] == "@every" {
		delay, err := lifeboatv1.ParseDuration(fields[2])
		if err == nil && (delay == 0 || delay > longestDelay) {
			err = errors.New("give from 1s to 36500d")
		}
		if err != nil {
			return nil, fmt.Errorf("@every %.40s: %w", fields[2], err)
		}
		fields[2] = delay.String()
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	if parsed.Next(time.Now()).IsZero() {
		return nil, errors.New("no such day ever comes")
	}
	if spec, isSpec := parsed.(*cron.SpecSchedule); isSpec && spec.Hour&everyHour == 0 {
		zone := spec.Location
		spec.Location = time.UTC
		return wallClock{spec, zone}, nil
	}
	return parsed, nil
}

// wallClock fires once for a time of day even when daylight saving time starts or ends. Plain cron would skip it or fire
// twice.
type wallClock struct {
	faces *cron.SpecSchedule
	zone  *time.Location
}

func (w wallClock) Next(after time.Time) time.Time {
	for face := w.faces.Next(sameFace(after.In(w.zone), time.UTC)); !face.IsZero(); face = w.faces.Next(face) {
		if tick := sameFace(face, w.zone); tick.After(after) {
			return tick
		}
	}
	return time.Time{}
}

func sameFace(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// ticks returns the latest tick in (last, now], which is zero if there is none, and the one after now.
// So however many were missed, one run catches up.
func ticks(timetable cron.Schedule, last, now time.Time) (due, next time.Time) {
	if every, isEvery := timetable.(cron.ConstantDelaySchedule); isEvery && now.Sub(last) > 2*every.Delay {
		last = last.Add(now.Sub(last).Truncate(every.Delay) - every.Delay)
	}
	for next = timetable.Next(last); !next.IsZero() && !next.After(now); next = timetable.Next(next) {
		due = next
	}
	return due, next
}

// Due returns a cron schedule's latest tick in (last, now], which is zero if there is none, and its first after now.
func Due(text string, last, now time.Time) (due, next time.Time, _ error) {
	timetable, err := parse(text)
	if err == nil {
		due, next = ticks(timetable, last, now)
	}
	return due, next, err
}
