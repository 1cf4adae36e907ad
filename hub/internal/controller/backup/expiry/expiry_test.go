package expiry

import (
	"cmp"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// history makes an hourly backup for each letter: Completed, Empty, PartiallyFailed, Failed, Running, Deleted or Lost in the bucket.
// V is Completed and W is PartiallyFailed, each with a volume.
func history(letters, schedule string, ttl lifeboatv1.Duration) []lifeboatv1.Backup {
	phases := map[rune]lifeboatv1.Phase{
		'P': lifeboatv1.PhasePartiallyFailed, 'W': lifeboatv1.PhasePartiallyFailed, 'F': lifeboatv1.PhaseFailed, 'R': lifeboatv1.PhaseInProgress,
	}
	backups := make([]lifeboatv1.Backup, len(letters))
	for i, letter := range letters {
		backup, at := &backups[i], metav1.NewTime(epoch.Add(time.Duration(i)*time.Hour))
		backup.Name, backup.CreationTimestamp, backup.Labels = strconv.Itoa(i), at, map[string]string{lifeboatv1.LabelSchedule: schedule}
		backup.Status.Phase, backup.Status.CompletionTime = cmp.Or(phases[letter], lifeboatv1.PhaseCompleted), &at
		if letter != 'E' {
			backup.Status.Progress.Objects = 1
		}
		if letter == 'V' || letter == 'W' {
			backup.Status.Progress.VolumesDone = 1
		}
		if letter == 'D' {
			backup.DeletionTimestamp = &at
		}
		if letter == 'L' {
			backup.Status.Conditions = []metav1.Condition{{Type: lifeboatv1.ConditionVerified, Status: metav1.ConditionFalse}}
		}
		if ttl != "" {
			backup.Spec.TTL = &ttl
		}
	}
	return backups
}

func TestWhichBackupsExpire(t *testing.T) {
	schedules := []lifeboatv1.BackupSchedule{{ObjectMeta: metav1.ObjectMeta{Name: "two"}, Spec: lifeboatv1.BackupScheduleSpec{KeepLast: new(int32(2))}}}
	for name, test := range map[string]struct {
		letters, schedule string
		ttl               lifeboatv1.Duration
		want              string
		requeueAfter      time.Duration
	}{
		"no ttl":                         {"CCF", "", "", "CCF", 0},
		"a ttl":                          {"CFCR", "", "9h30m", ".FCR", 30 * time.Minute},
		"a ttl of zero":                  {"CCF", "", "0s", "CCF", 0},
		"also from a schedule":           {"CCF", "deleted", "0h0m", "CCF", 0},
		"a ttl of milliseconds":          {"C", "", "720ms", "C", 0},
		"a negative ttl":                 {"C", "", "-1h", "C", 0},
		"a lone backup expires":          {"C", "", "1h", ".", 0},
		"the last good one stays":        {"CCFFF", "two", "1h", ".C...", 0},
		"also without its schedule":      {"CCF", "deleted", "1h", ".C.", 0},
		"and beside a newer partial one": {"CPPF", "two", "1h", "C.P.", 0},
		"and beside empty ones":          {"CCEEE", "two", "", ".C.EE", 0},
		"and beside ones with no volume": {"VVCCC", "two", "", ".V.CC", 0},
		"even if it is partial":          {"WWPPP", "two", "1h", ".W..P", 0},
		"one being deleted is not it":    {"CD", "two", "1h", "CD", 0},
		"nor do damaged ones":            {"CCCLL", "two", "", ".CCLL", 0},
		"a whole one outlives its ttl":   {"CCLL", "two", "1h", ".C.L", 0},
		"failures displace no good one":  {"CCCFFFR", "two", "", ".CC.FFR", 0},
	} {
		p := decide(history(test.letters, test.schedule, test.ttl), schedules, epoch.Add(10*time.Hour))
		got := []byte(test.letters)
		for _, s := range p.toDelete {
			got[s.backup.Name[0]-'0'] = '.'
		}
		if string(got) != test.want || p.requeueAfter != test.requeueAfter {
			t.Errorf("%s: got %s and %v, want %s and %v", name, got, p.requeueAfter, test.want, test.requeueAfter)
		}
	}
}

func TestASlowClockExpiresNothingEarly(t *testing.T) {
	backup := &history("C", "", "1h")[0]
	backup.Status.CompletionTime = new(metav1.NewTime(epoch.AddDate(-1, 0, 0)))
	if got := Expiry(backup); !got.Time.Equal(epoch.Add(time.Hour)) {
		t.Errorf("expires at %v", got)
	}
}
