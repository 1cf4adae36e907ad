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
	Hub    string  `json:"hub"`
	Outage *outage `json:"outage,omitempty"`
	// Readings are by resource.
	Readings map[string]reading `json:"readings"`
	Sites    []site             `json:"sites,omitempty"`
	Pairs    []pair             `json:"pairs,omitempty"`
	Drills   jobs               `json:"drills"`
	Backups  jobs               `json:"backups"`
	Plans    jobs               `json:"plans"`
}

func viewOf(seen *snapshot, now time.Time) *view {
	known := application.SitesOf(seen.clusters, seen.drClusters)
	applications := make(map[string]applicationView, len(seen.applications))
	for i := range seen.applications {
		a := applicationOf(&seen.applications[i], known, now)
		applications[a.Key] = a
	}
	return &view{applications: applications, overview: overview{
		Hub: seen.address, Outage: seen.outage, Readings: seen.readings,
		Sites: sitesOf(seen, known, applications), Pairs: pairsOf(applications),
		Drills: jobsOf(seen.drills, drillJob, now), Backups: jobsOf(seen.backups, backupJob, now), Plans: jobsOf(seen.plans, planJob, now),
	}}
}

const (
	jobsShown = 8
	// failuresLead is how long a failure is listed before newer successes.
	failuresLead = 24 * time.Hour
)

type jobs struct {
	Shown []job `json:"shown,omitempty"`
	Total int   `json:"total"`
}

// job is a drill, a backup or a plan.
type job struct {
	Key    string           `json:"key"`
	Health health           `json:"health"`
	Phase  lifeboatv1.Phase `json:"phase"`
	// Time is of its end, its start or its creation.
	Time     time.Time           `json:"time"`
	Detail   string              `json:"detail,omitempty"`
	Progress lifeboatv1.Progress `json:"progress,omitzero"`
}

// jobsOf puts recent failures first, then what runs, then what waits, and otherwise the newest.
func jobsOf[T any](objects []T, jobOf func(*T) job, now time.Time) jobs {
	all := make([]job, len(objects))
	for i := range objects {
		all[i] = jobOf(&objects[i])
	}
	urgency := func(j job) int {
		if j.Health == trouble && now.Sub(j.Time) > failuresLead {
			return -1
		}
		return slices.Index([]health{waiting, moving, trouble}, j.Health)
	}
	slices.SortFunc(all, func(a, b job) int {
		return cmp.Or(urgency(b)-urgency(a), b.Time.Compare(a.Time), cmp.Compare(a.Key, b.Key))
	})
	return jobs{Shown: all[:min(len(all), jobsShown)], Total: len(all)}
}

func newJob(object metav1.Object, run lifeboatv1.Run, detail string) job {
	j := job{
		Key: keyOf(object), Health: waiting, Phase: cmp.Or(run.Phase, lifeboatv1.PhaseNew),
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
		j.Health, j.Progress, j.Detail = moving, run.Progress, cmp.Or(run.Progress.Step, j.Detail)
	}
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
	return newJob(drill, status.Run, detail)
}

func planJob(plan *lifeboatv1.DRPlan) job {
	status := &plan.Status
	return newJob(plan, status.Run(), fmt.Sprintf("%d of %d applications have arrived", status.Ready, status.Total))
}
