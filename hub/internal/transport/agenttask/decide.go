package agenttask

import (
	"fmt"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// Report is where a task stands.
type Report struct {
	// Status is the agent's last report, unless the hub has had to end the task itself.
	Status lifeboatv1.AgentTaskStatus
	// Waiting says what keeps the task from going on, if that is not the agent's own work.
	Waiting string
	// Untouched means that the task ended before it was sent.
	Untouched bool
	// Refused means that the cluster does not take the AgentTask, as one with older CRDs may not.
	Refused bool
}

// facts are all that the hub knows of a task.
type facts struct {
	cluster, bucket string
	site            Site
	// started means that the owner has stored a report of it.
	started, cancel bool
	delivery        ocm.Delivery
	answer          ocm.Answer
	reported        lifeboatv1.AgentTaskStatus
	// access is known only while there is no work.
	access access
}

// decide says where a task stands, and whether its work should exist.
func decide(f facts) (report Report, send bool) {
	// A view is made only after its work, so one that answers proves that there was one.
	sent := f.delivery.Exists || f.started || f.answer != (ocm.Answer{})
	end := func(phase lifeboatv1.Phase, message string) (Report, bool) {
		status := f.reported
		status.Phase, status.Message = phase, message
		return Report{Status: status, Untouched: !sent}, false
	}
	switch {
	case f.reported.Phase.Final():
		return Report{Status: f.reported}, false
	case !sent && f.cancel:
		return end(lifeboatv1.PhaseCancelled, "Cancelled before it started")
	case f.site.Gone != "":
		return end(lifeboatv1.PhaseFailed, f.site.Gone)
	case sent && !f.delivery.Exists:
		return end(lifeboatv1.PhaseFailed, "Its ManifestWork was deleted before it ended, and a task is never sent twice")
	case f.site.Silent != "":
		return Report{Status: f.reported, Waiting: f.site.Silent}, sent
	case !sent && f.access.fault != "":
		return end(lifeboatv1.PhaseFailed, f.access.fault)
	case !sent && f.access.outdated:
		return Report{Waiting: fmt.Sprintf("Waiting for cluster %s to open BackupBucket %s: if this lasts, upgrade its agent", f.cluster, f.bucket)}, false
	case !sent && !f.access.given:
		return Report{Waiting: fmt.Sprintf("Waiting for cluster %s to open BackupBucket %s", f.cluster, f.bucket)}, false
	case f.delivery.Failure != "" && f.cancel && !f.started && f.answer.State != ocm.Present:
		return end(lifeboatv1.PhaseCancelled, "Cancelled while its cluster refused it: "+f.delivery.Failure)
	case f.delivery.Failure != "":
		return Report{Status: f.reported, Refused: true, Waiting: fmt.Sprintf("Cluster %s refuses the AgentTask: %s", f.cluster, f.delivery.Failure)}, true
	case f.answer.Failure != "":
		return Report{Waiting: fmt.Sprintf("The AgentTask on cluster %s cannot be read: %s", f.cluster, f.answer.Failure)}, true
	}
	return Report{Status: f.reported}, true
}
