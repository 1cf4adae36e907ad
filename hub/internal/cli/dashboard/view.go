package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// view is all that the page shows.
type view struct {
	overview     overview
	applications map[string]applicationView
}

// overview is small whatever the hub holds, so it is sent whole.
type overview struct {
	Hub    string             `json:"hub"`
	Outage *outage            `json:"outage,omitempty"`
	Stale  *application.Stale `json:"stale,omitempty"`
	// SiteOutages sum up those of the applications.
	SiteOutages []application.Outage `json:"siteOutages,omitempty"`
	// Readings are by resource.
	Readings map[string]reading `json:"readings"`
	Sites    []site             `json:"sites,omitempty"`
	Pairs    []pair             `json:"pairs,omitempty"`
	Drills   jobs               `json:"drills"`
	Backups  jobs               `json:"backups"`
	Plans    jobs               `json:"plans"`
	Coverage *coverageView      `json:"coverage,omitempty"`
}

func viewOf(seen *snapshot, now time.Time) *view {
	known := application.SitesOf(seen.clusters, seen.drClusters)
	if seen.manager.Stopped {
		known = known.Unconfirmed()
	}
	applications := make(map[string]applicationView, len(seen.applications))
	var outages []*application.Outage
	// Each application is judged by its own status. Only the map of the sites takes in what all of them tell.
	told := known
	for i := range seen.applications {
		a := applicationOf(&seen.applications[i], known, seen.manager, now)
		applications[a.Key], outages, told = a, append(outages, a.Outage), told.Including(&seen.applications[i])
	}
	return &view{applications: applications, overview: overview{
		Hub: seen.address, Outage: seen.outage, Readings: seen.readings, Stale: seen.manager.Stale(), SiteOutages: application.BySite(outages),
		Sites: sitesOf(seen, told, applications), Pairs: pairsOf(applications, told, seen.manager.Stopped), Coverage: coverageOf(seen),
		Drills: jobsOf(seen.drills, drillJob, now), Backups: jobsOf(seen.backups, backupJob, now), Plans: jobsOf(seen.plans, planJob, now),
	}}
}

const (
	// The page shows jobsShown, and the rest of jobsSent on request.
	jobsShown, jobsSent = 8, 50
	// failuresLead is how long a failure is listed before newer successes.
	failuresLead = 24 * time.Hour
)

type jobs struct {
	Shown []job `json:"shown,omitempty"`
	More  []job `json:"more,omitempty"`
	Total int   `json:"total"`
}

// job is a drill, a backup or a plan.
type job struct {
	Key    string `json:"key"`
	Health health `json:"health"`
	Phase  string `json:"phase"`
	// Time is of its end, its start or its creation.
	Time     time.Time           `json:"time"`
	Detail   string              `json:"detail,omitempty"`
	Progress lifeboatv1.Progress `json:"progress,omitzero"`
	// Next is the next run of a schedule.
	Next *metav1.Time `json:"next,omitempty"`
	// invalid means that it will never run, which matters however old it is.
	invalid bool
}

// jobsOf puts recent failures first, then what runs, then what waits, and otherwise the newest. The newest success is always
// among those shown, since it is what a recovery would use.
func jobsOf[T any](objects []T, jobOf func(*T) job, now time.Time) jobs {
	all := make([]job, len(objects))
	for i := range objects {
		all[i] = jobOf(&objects[i])
	}
	urgency := func(j job) int {
		if j.Health == trouble && !j.invalid && now.Sub(j.Time) > failuresLead {
			return -1
		}
		return slices.Index([]health{waiting, moving, trouble}, j.Health)
	}
	slices.SortFunc(all, func(a, b job) int {
		return cmp.Or(urgency(b)-urgency(a), b.Time.Compare(a.Time), cmp.Compare(a.Key, b.Key))
	})
	if at := slices.IndexFunc(all, func(j job) bool { return j.Health == well }); at >= jobsShown {
		success := all[at]
		all = slices.Insert(slices.Delete(all, at, at+1), jobsShown-1, success)
	}
	shown := min(len(all), jobsShown)
	return jobs{Shown: all[:shown], More: all[shown:min(len(all), jobsSent)], Total: len(all)}
}

func newJob(object metav1.Object, run lifeboatv1.Run, detail string) job {
	j := job{
		Key: keyOf(object), Health: waiting, Phase: string(cmp.Or(run.Phase, lifeboatv1.PhaseNew)),
		Time: object.GetCreationTimestamp().Time, Detail: cmp.Or(run.Message, detail),
	}
	if at := cmp.Or(run.CompletionTime, run.StartTime); at != nil {
		j.Time = at.Time
	}
	switch {
	case run.Phase == lifeboatv1.PhaseCompleted:
		j.Health, j.Detail = well, detail
	case run.Phase == lifeboatv1.PhaseCancelled:
		j.Health = unknown
	case run.Phase.Final():
		j.Health = trouble
	case run.Phase.Admitted():
		j.Health, j.Progress, j.Detail = moving, run.Progress, cmp.Or(application.StepOf(&run), detail)
	}
	j.Detail = conditions.Clip(j.Detail, maxNote)
	return j
}

func backupJob(backup *lifeboatv1.Backup) job {
	status := &backup.Status
	detail := status.WaitingFor
	if detail == "" && status.Cluster != "" {
		detail = fmt.Sprintf("from %s to bucket %s", status.Cluster, backup.Spec.Bucket)
	}
	j := newJob(backup, status.Run, detail)
	if backup.Damaged() {
		j.Health, j.Detail = trouble, "Damaged: "+conditions.Of(status.Conditions, lifeboatv1.ConditionVerified).Message
	}
	return j
}

func drillJob(drill *lifeboatv1.DRDrill) job {
	status, detail := &drill.Status, drill.Spec.DRPCRef.Name
	if status.RecoveryTime != nil && status.DataAge != nil {
		detail = fmt.Sprintf("%s recovered on %s in %s, with data %s old", detail, status.Cluster,
			status.RecoveryTime.Round(100*time.Millisecond), status.DataAge.Round(time.Second))
	}
	j := newJob(drill, status.Run, detail)
	state, fault := application.DrillState(drill)
	switch j.Phase, j.Next = state, status.NextScheduleTime; {
	case fault != "":
		j.Health, j.Detail, j.invalid = trouble, fault, true
	case status.Phase == "" && j.Next != nil:
		j.Health = unknown
	}
	return j
}

func planJob(plan *lifeboatv1.DRPlan) job {
	status := &plan.Status
	return newJob(plan, status.Run(), fmt.Sprintf("%d of %d applications have arrived", status.Ready, status.Total))
}
