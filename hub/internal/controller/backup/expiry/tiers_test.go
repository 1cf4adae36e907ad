package expiry

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func keeping(cron string, keep lifeboatv1.Keep) []lifeboatv1.BackupSchedule {
	return []lifeboatv1.BackupSchedule{{ObjectMeta: metav1.ObjectMeta{Name: "s"}, Spec: lifeboatv1.BackupScheduleSpec{Schedule: cron, Keep: &keep}}}
}

// takenAt makes one backup of the schedule s, with a letter of history's.
func takenAt(letter string, at time.Time, ttl lifeboatv1.Duration) lifeboatv1.Backup {
	backup := history(letter, "s", ttl)[0]
	backup.Name, backup.CreationTimestamp, backup.Status.CompletionTime = at.Format(time.RFC3339), metav1.NewTime(at), new(metav1.NewTime(at))
	return backup
}

// settle carries out a plan, and returns the backups that are left.
func settle(backups []lifeboatv1.Backup, schedules []lifeboatv1.BackupSchedule, now time.Time) []lifeboatv1.Backup {
	backups = slices.Clone(backups)
	p := decide(backups, schedules, now)
	for _, u := range p.toUpdate {
		u.backup.Status.KeptBy = u.keptBy
	}
	for _, s := range p.toDelete {
		s.backup.Name = ""
	}
	return slices.DeleteFunc(backups, func(backup lifeboatv1.Backup) bool { return backup.Name == "" })
}

func TestWhichTiersKeepABackup(t *testing.T) {
	type keep = lifeboatv1.Keep
	// Each row has a letter, a time in UTC, and the tiers that keep it. "gone" is deleted, and "stays" is left for another reason.
	for name, test := range map[string]struct {
		cron string
		keep keep
		ttl  lifeboatv1.Duration
		rows []string
	}{
		"tiers overlap": {"@hourly", keep{Last: 2, Daily: 2, Monthly: 2, Yearly: 3}, "", []string{
			"C 2028-05-01T10 yearly", "C 2029-11-30T10 gone", "C 2029-12-30T10 gone", "C 2029-12-31T10 daily,monthly,yearly", "C 2030-01-01T08 gone",
			"C 2030-01-01T09 last", "C 2030-01-01T10 last,daily,monthly,yearly",
		}},
		"days without a backup don't count": {"@daily", keep{Daily: 2}, "", []string{"C 2029-01-01T10 gone", "C 2029-06-01T10 daily", "C 2030-01-01T10 daily"}},
		"a week spans the new year":         {"@daily", keep{Weekly: 2}, "", []string{"C 2029-12-29T10 gone", "C 2029-12-30T23 weekly", "C 2029-12-31T00 gone", "C 2030-01-01T10 weekly"}},
		"days are the zone's":               {"CRON_TZ=Asia/Tokyo @hourly", keep{Daily: 2}, "", []string{"C 2030-01-01T13 gone", "C 2030-01-01T14 daily", "C 2030-01-01T15 daily"}},
		"a day of 25 hours is one":          {"TZ=Europe/Berlin @every 1h", keep{Daily: 9}, "", []string{"C 2029-10-27T22 gone", "C 2029-10-28T22 daily", "C 2029-10-28T23 daily"}},
		"bad ones take no good one's place": {"@daily", keep{Daily: 2}, "", []string{
			"C 2029-12-27T10 daily", "C 2029-12-28T10 daily", "P 2029-12-28T11 gone", "F 2029-12-29T10 gone", "L 2029-12-30T10 daily", "P 2029-12-31T10 daily", "F 2030-01-01T10 stays",
		}},
		"a partial one beats a damaged one": {"@daily", keep{Daily: 2}, "", []string{"P 2029-12-31T10 daily", "L 2029-12-31T11 gone", "C 2030-01-01T10 daily"}},
		"the last one with data stays":      {"@daily", keep{Last: 1}, "", []string{"V 2029-12-30T10 gone", "V 2029-12-31T10 lastGood", "E 2030-01-01T10 last"}},
		"a ttl only keeps more": {"@daily", keep{Yearly: 2}, "2d", []string{
			"C 2029-01-01T10 gone", "C 2029-02-01T10 yearly", "F 2029-03-01T10 gone", "C 2030-01-01T09 stays", "C 2030-01-01T10 yearly",
		}},
		"an unknown zone deletes nothing": {"CRON_TZ=Nowhere @daily", keep{Last: 1}, "", []string{"C 2029-01-01T10 stays", "C 2030-01-01T10 stays"}},
		"nor does an empty keep":          {"@daily", keep{}, "", []string{"C 2029-01-01T10 stays", "C 2030-01-01T10 stays"}},
	} {
		var backups []lifeboatv1.Backup
		for _, row := range test.rows {
			at, err := time.Parse("2006-01-02T15", strings.Fields(row)[1])
			if err != nil {
				t.Fatal(err)
			}
			backups = append(backups, takenAt(row[:1], at, test.ttl))
		}
		got := map[string]string{}
		for _, backup := range settle(backups, keeping(test.cron, test.keep), epoch.Add(lifeboatv1.Day)) {
			if got[backup.Name] = "stays"; len(backup.Status.KeptBy) > 0 {
				got[backup.Name] = strings.ReplaceAll(strings.Trim(fmt.Sprint(backup.Status.KeptBy), "[]"), " ", ",")
			}
		}
		for i, row := range test.rows {
			if want := strings.TrimSuffix(strings.Fields(row)[2], "gone"); got[backups[i].Name] != want {
				t.Errorf("%s: %s, but got %q", name, row, got[backups[i].Name])
			}
		}
	}
}

func TestWhatElseHoldsABackup(t *testing.T) {
	g, schedules, now := NewWithT(t), keeping("@hourly", lifeboatv1.Keep{Last: 1}), epoch.Add(10*time.Hour)
	with := func(change func(old *lifeboatv1.Backup)) []lifeboatv1.Backup {
		backups := history("CC", "s", "")
		change(&backups[0])
		return backups
	}
	locked := with(func(old *lifeboatv1.Backup) { old.Status.LockedUntil = new(metav1.NewTime(now.Add(time.Hour))) })
	g.Expect(decide(locked, schedules, now).requeueAfter).To(Equal(time.Hour))
	g.Expect(settle(locked, schedules, now)).To(HaveLen(2), "a lock")
	g.Expect(settle(locked, schedules, now.Add(time.Hour))).To(HaveLen(1), "a lock that has ended")
	g.Expect(settle(with(func(old *lifeboatv1.Backup) { old.Spec.Bucket = "other" }), schedules, now)).To(HaveLen(2), "another bucket")
	g.Expect(settle(with(func(old *lifeboatv1.Backup) { old.Labels = nil }), schedules, now)).To(HaveLen(2), "no label, as after an import")
	copying := with(func(old *lifeboatv1.Backup) { old.Spec.CopyTo = []string{"other"} })
	g.Expect(settle(copying, schedules, now)).To(HaveLen(2), "a copy that is to come")
	copying[0].Status.Copies = []lifeboatv1.CopyResult{{Bucket: "other", Failure: "the store is down"}}
	g.Expect(settle(copying, schedules, now)).To(HaveLen(1), "a copy that fails")
	late := with(func(old *lifeboatv1.Backup) {
		old.Status.Copy, old.CreationTimestamp = &lifeboatv1.CopyStatus{Taken: old.CreationTimestamp}, metav1.NewTime(now)
	})
	g.Expect(settle(late, schedules, now)).To(ConsistOf(HaveField("Name", "1")), "a copy that came late")
}

func TestTiersOutliveTheirSchedule(t *testing.T) {
	g, later := NewWithT(t), epoch.AddDate(1, 0, 0)
	kept := settle(history("CCCC", "s", "1h"), keeping("@hourly", lifeboatv1.Keep{Last: 3}), later)
	g.Expect(kept).To(And(HaveLen(3), HaveEach(WithTransform(func(backup lifeboatv1.Backup) *metav1.Time { return Expiry(&backup) }, BeNil()))))
	g.Expect(settle(kept, nil, later)).To(HaveLen(3), "deleted")
	g.Expect(settle(kept, []lifeboatv1.BackupSchedule{{ObjectMeta: metav1.ObjectMeta{Name: "s"}}}, later)).To(HaveLen(3), "created again without keep")
	g.Expect(settle(kept, keeping("@hourly", lifeboatv1.Keep{Last: 2}), later)).To(HaveLen(2), "created again with fewer")
}

// Deleting after each backup must leave the same good ones as one decision about all of them, made with no bad one among them.
func TestRandomHistoriesKeepTheirGoodBackups(t *testing.T) {
	good := func(backups []lifeboatv1.Backup) []lifeboatv1.Backup {
		return slices.DeleteFunc(slices.Clone(backups), func(backup lifeboatv1.Backup) bool { return !isGood(&backup) })
	}
	for seed := range uint64(60) {
		g, dice := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		keep := lifeboatv1.Keep{Last: dice.Int32N(4), Daily: dice.Int32N(5), Weekly: dice.Int32N(4), Monthly: dice.Int32N(4), Yearly: 1 + dice.Int32N(3)}
		schedules := keeping([]string{"@hourly", "CRON_TZ=America/New_York @hourly", "CRON_TZ=Australia/Lord_Howe @hourly"}[dice.IntN(3)], keep)
		var all, left []lifeboatv1.Backup
		now := epoch
		for range 80 {
			now = now.Add(time.Duration(1+dice.IntN([]int{5, 50, 2000}[dice.IntN(3)])) * time.Hour)
			backup := takenAt(string("CCCCPFL"[dice.IntN(7)]), now, "")
			all, left = append(all, backup), settle(append(left, backup), schedules, now)
		}
		want := settle(good(all), schedules, now)
		g.Expect(good(left)).To(Equal(want), "seed %d", seed)
		g.Expect(want[len(want)-1].Name).To(Equal(good(all)[len(good(all))-1].Name), "seed %d: the newest good one", seed)
		g.Expect(len(want)).To(BeNumerically("<=", keep.Last+keep.Daily+keep.Weekly+keep.Monthly+keep.Yearly), "seed %d", seed)
		dice.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
		g.Expect(decide(left, schedules, now)).To(BeZero(), "seed %d: it is at rest, in any order", seed)
	}
}

func TestALongerLifeNeverDeletesABackup(t *testing.T) {
	schedules := keeping("@hourly", lifeboatv1.Keep{Last: 1})
	for name, ttl := range map[string]*lifeboatv1.Duration{
		"removed": nil, "zero": new(lifeboatv1.Duration("0s")), "under a second": new(lifeboatv1.Duration("720ms")), "longer": new(lifeboatv1.Duration("520w")),
	} {
		g, backups := NewWithT(t), history("CCC", "s", "2d")
		g.Expect(LacksHadTTL(&backups[0])).To(BeTrue())
		metav1.SetMetaDataAnnotation(&backups[0].ObjectMeta, AnnotationHadTTL, "true")
		backups[0].Spec.TTL = ttl
		g.Expect(settle(backups, schedules, epoch.Add(10*time.Hour))).To(HaveLen(3), name)
		g.Expect(settle(backups, schedules, epoch.AddDate(1, 0, 0))).To(HaveExactElements(HaveField("Name", "0"), HaveField("Name", "2")), name)
	}
}
