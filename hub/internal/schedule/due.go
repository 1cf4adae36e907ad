package schedule

import "time"

// Due returns a cron schedule's latest tick in (last, now], which is zero if there is none, and its first after now.
func Due(text string, last, now time.Time) (due, next time.Time, _ error) {
	timetable, err := parse(text)
	if err == nil {
		due, next = ticks(timetable, last, now)
	}
	return due, next, err
}
