package agenttask

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	// MaxWarnings is how many a status holds.
	MaxWarnings = 50
	// maxMessage is within what a condition holds.
	maxMessage = 8192
)

// End gives a run a final phase that no agent has reported.
func End(run *lifeboatv1.Run, phase lifeboatv1.Phase, message string, now time.Time) {
	run.Phase, run.Message, run.Progress.Step = phase, conditions.Clip(message, maxMessage), ""
	run.CompletionTime = new(metav1.NewTime(now))
}

// ApplyReport copies a report into a run. A phase never goes back, and a final one never changes.
func ApplyReport(run *lifeboatv1.Run, report Report, now time.Time) {
	if run.Phase.Final() {
		return
	}
	reported := report.Status.Run
	run.StartTime, run.Progress, run.Member = cmp.Or(reported.StartTime, run.StartTime), cmp.Or(reported.Progress, run.Progress), cmp.Or(reported.Member, run.Member)
	for _, warning := range reported.Warnings {
		if len(run.Warnings) < MaxWarnings && !slices.Contains(run.Warnings, warning) {
			run.Warnings = append(run.Warnings, warning)
		}
	}
	if reported.Phase.Final() {
		End(run, reported.Phase, reported.Message, now)
		run.CompletionTime = cmp.Or(reported.CompletionTime, run.CompletionTime)
		return
	}
	if reported.Phase == lifeboatv1.PhaseInProgress {
		run.Phase, run.Member = reported.Phase, reported.Member
	}
	run.Message = conditions.Clip(cmp.Or(report.Waiting, reported.Message), maxMessage)
}

// Conditions derives Failed and Scheduled from a run. A database's run has Scheduled even while it has no member.
func Conditions(list *[]metav1.Condition, run lifeboatv1.Run, database bool, generation int64) {
	switch {
	case run.Phase == lifeboatv1.PhaseCompleted:
		conditions.False(string(run.Phase), "All that was asked for is done").Set(list, lifeboatv1.ConditionFailed, generation)
	case run.Phase.Final():
		conditions.True(string(run.Phase), "%s", cmp.Or(run.Message, string(run.Phase))).Set(list, lifeboatv1.ConditionFailed, generation)
	}
	switch {
	case run.Member != nil:
		conditions.True("MemberChosen", "Runs in container %s of pod %s/%s", run.Member.Container, run.Member.Namespace, run.Member.Pod).
			Set(list, lifeboatv1.ConditionScheduled, generation)
	case database && run.Phase == lifeboatv1.PhaseInProgress:
		conditions.False("WaitingForMember", "%s", cmp.Or(run.Message, run.Progress.Step, "Waiting for a ready member of the database")).
			Set(list, lifeboatv1.ConditionScheduled, generation)
	}
}
