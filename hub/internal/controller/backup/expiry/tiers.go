package expiry

import (
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// period tells apart the days, weeks, months or years of one tier.
type period struct{ year, number int }

// periodOf gives each backup a period of its own in the tier last.
func periodOf(tier lifeboatv1.Tier, taken time.Time, index int) period {
	switch tier {
	case lifeboatv1.TierDaily:
		return period{taken.Year(), taken.YearDay()}
	case lifeboatv1.TierWeekly:
		year, week := taken.ISOWeek()
		return period{year, week}
	case lifeboatv1.TierMonthly:
		return period{taken.Year(), int(taken.Month())}
	case lifeboatv1.TierYearly:
		return period{year: taken.Year()}
	default:
		return period{number: index}
	}
}

// keptBy returns the tiers that keep each of one bucket's backups, which are newest first.
//
// A tier counts only the periods that have a good backup, and keeps the newest good one of each. Besides, if one of its
// latest periods has only partial or damaged backups, it keeps one of those, since that is all there is of the period.
func keptBy(history []*lifeboatv1.Backup, keep lifeboatv1.Keep, zone *time.Location) [][]lifeboatv1.Tier {
	tiers := make([][]lifeboatv1.Tier, len(history))
	for tier, count := range keep.Counts {
		var periods []period
		best := map[period]int{}
		for i, backup := range history {
			if !backup.Status.Phase.Restorable() {
				continue
			}
			p := periodOf(tier, backup.Taken().In(zone), i)
			if chosen, seen := best[p]; !seen {
				periods, best[p] = append(periods, p), i
			} else if worth(backup) > worth(history[chosen]) {
				best[p] = i
			}
		}
		good := 0
		for rank, p := range periods {
			i := best[p]
			if isGood(history[i]) {
				rank = good
				good++
			}
			if rank < int(count) {
				tiers[i] = append(tiers[i], tier)
			}
		}
	}
	return tiers
}

// worth ranks a good backup above a partial one, and that above one that is damaged.
func worth(backup *lifeboatv1.Backup) int {
	switch {
	case isGood(backup):
		return 2
	case !backup.Damaged():
		return 1
	}
	return 0
}
