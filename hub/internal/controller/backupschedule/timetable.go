package backupschedule

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
)

// everyHour is the bit by which the parser marks a field that was a star.
const everyHour = 1 << 63

// parse reads a schedule. It is in UTC unless it names a zone.
func parse(text string) (cron.Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) > 0 && !strings.Contains(fields[0], "TZ=") {
		fields = append([]string{"CRON_TZ=UTC"}, fields...)
	}
	if len(fields) < 2 {
		return nil, errors.New("it names no time")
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
