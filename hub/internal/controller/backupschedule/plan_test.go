package backupschedule

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

var created = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func scheduleOf(text string) *lifeboatv1.BackupSchedule {
	return &lifeboatv1.BackupSchedule{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "s", CreationTimestamp: metav1.NewTime(created)},
		Spec:       lifeboatv1.BackupScheduleSpec{Schedule: text, TTL: new(lifeboatv1.Duration("1h")), Template: lifeboatv1.BackupSpec{Cluster: "east", Bucket: "west"}},
	}
}

func TestOneRunCatchesUp(t *testing.T) {
	for text, want := range map[string]string{
		"30 2 * * *":                       "s-20300110-023000",
		"CRON_TZ=Europe/Berlin 30 2 * * *": "s-20300110-013000",
		"TZ=Asia/Kolkata 0 * * * *":        "s-20300110-233000",
		"@every 1w1d":                      "s-20300109-000000",
		"@every 7s":                        "s-20300110-235956",
	} {
		schedule, now := scheduleOf(text), created.AddDate(0, 0, 10)
		p := decide(schedule, nil, tenancy.Admins{}, now)
		if p.create == nil || p.create.Name != want || p.create.Spec.TTL == nil || !p.status.NextScheduleTime.After(now) {
			t.Fatalf("%s: got %+v, want %s", text, p, want)
		}
		if requeueAfter := decide(schedule, []lifeboatv1.Backup{*p.create}, tenancy.Admins{}, now); requeueAfter.create != nil || requeueAfter.status.Skipped > 0 {
			t.Errorf("%s: with the status lost: %+v", text, requeueAfter)
		}
		if schedule.Status = p.status; decide(schedule, nil, tenancy.Admins{}, now).create != nil {
			t.Errorf("%s: a tick ran twice", text)
		}
	}
}

func TestAtMostOneWaits(t *testing.T) {
	schedule, backups := scheduleOf("@hourly"), make([]lifeboatv1.Backup, 1)
	backups[0].Status.Phase = lifeboatv1.PhaseInProgress
	for hour := range 11 {
		p := decide(schedule, backups, tenancy.Admins{}, created.Add(time.Duration(hour)*time.Hour))
		if schedule.Status = p.status; p.create != nil {
			backups = append(backups, *p.create)
		}
	}
	if len(backups) != 2 || schedule.Status.Skipped != 9 {
		t.Errorf("got %d backups and %d skips, want 2 and 9", len(backups), schedule.Status.Skipped)
	}
}

func TestSchedulesThatMakeNothing(t *testing.T) {
	paused, reaching := scheduleOf("@hourly"), scheduleOf("@hourly")
	paused.Spec.Paused, reaching.Spec.Template.IncludedNamespaces = true, []string{"bank"}
	cases := map[*lifeboatv1.BackupSchedule]string{paused: "spec.paused", reaching: "spec.template.includedNamespaces[0]"}
	for _, text := range []string{" ", "CRON_TZ=UTC", "CRON_TZ=Nowhere * * * * *", "0 0 30 2 *", "* * * *", "61 * * * *", "@every", "@every -1h", "@every 0s", "@every 1y", "@every 99999d", "xTZ= *"} {
		cases[scheduleOf(text)] = "spec.schedule"
	}
	for schedule, want := range cases {
		if p := decide(schedule, nil, tenancy.Admins{}, created.AddDate(0, 0, 1)); p.create != nil || p.ready.IsTrue() || !strings.Contains(p.ready.Message, want) {
			t.Errorf("%q: got %+v, want a word on %s", schedule.Spec.Schedule, p, want)
		}
	}
}

func TestADailyRunSurvivesChangesOfTheClock(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/New_York"} {
		for _, hour := range []string{"1", "2"} {
			timetable, err := parse("CRON_TZ=" + zone + " 30 " + hour + " * * *")
			if err != nil {
				t.Fatal(err)
			}
			runs := 0
			for tick := timetable.Next(created); tick.Year() == created.Year(); tick = timetable.Next(tick) {
				runs++
			}
			if runs != 365 {
				t.Errorf("%s at %s:30: %d runs in a year", zone, hour, runs)
			}
		}
	}
}

func TestAnAdministratorsScheduleIsNeverTakenForATenants(t *testing.T) {
	var admins tenancy.Admins
	if err := admins.Set("shop"); err != nil {
		t.Fatal(err)
	}
	schedule, now := scheduleOf("@hourly"), created.AddDate(0, 0, 1)
	for _, patterns := range [][]string{nil, {"*"}, {"shop", "bank"}} {
		schedule.Spec.Template.IncludedNamespaces = patterns
		if p := decide(schedule, nil, admins, now); p.create != nil || p.ready.IsTrue() || !strings.Contains(p.ready.Message, "admin-namespace add shop") {
			t.Errorf("%v: got %+v", patterns, p)
		}
		if decide(schedule, nil, admins.With("shop"), now).create == nil {
			t.Errorf("%v: it does not go on in an admin namespace", patterns)
		}
	}
	if schedule.Spec.Template.IncludedNamespaces = []string{"shop"}; decide(schedule, nil, admins, now).create == nil {
		t.Error("a schedule of its own namespace is refused")
	}
}
