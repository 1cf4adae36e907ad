// Package progress collects a running task's step, counters, warnings and faults for its status.
package progress

import (
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
)

const (
	maxWarnings = 50
	maxText     = 2000
)

// Tracker is the state of one run. It is safe for concurrent use.
type Tracker struct {
	// Meter counts the run's bytes.
	Meter runner.Meter
	// Log, if set, gets each step, warning and fault.
	Log *tasklog.Log

	mu       sync.Mutex
	run      lifeboatv1.Run
	warnings []string
	// faults are what keeps the run from being Completed.
	faults []string
	// refusal is the fault that a grant would fix, if any.
	refusal string
	changed chan struct{}
}

// New tracks a run that began at start.
func New(start *metav1.Time) *Tracker {
	return &Tracker{run: lifeboatv1.Run{Phase: lifeboatv1.PhaseInProgress, StartTime: start}, changed: make(chan struct{}, 1)}
}

// Update changes the run.
func (t *Tracker) Update(change func(*lifeboatv1.Run)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.summary()
	if change(&t.run); t.summary() != before && len(t.changed) == 0 {
		t.changed <- struct{}{}
	}
	if step := t.run.Progress.Step; step != before.step {
		t.Log.Printf("%s", step)
	}
	if message := t.run.Message; message != before.message {
		t.Log.Printf("%s", message)
	}
}

// Changed signals its single reader after the run has changed in more than its counters of bytes and objects.
func (t *Tracker) Changed() <-chan struct{} { return t.changed }

type summary struct {
	step, message         string
	member                *lifeboatv1.PodContainer
	volumesDone, messages int
}

func (t *Tracker) summary() summary {
	return summary{t.run.Progress.Step, t.run.Message, t.run.Member, int(t.run.Progress.VolumesDone), len(t.warnings) + len(t.faults)}
}

// Step says what is being done or awaited.
func (t *Tracker) Step(step string) {
	t.Update(func(run *lifeboatv1.Run) { run.Progress.Step = step })
}

// Warn notes something that does not change the phase.
func (t *Tracker) Warn(text string) {
	t.Log.Printf("warning: %s", text)
	t.Update(func(*lifeboatv1.Run) { t.warnings = append(t.warnings, Clip(text)) })
}

// Fault notes something that makes the run PartiallyFailed at best.
func (t *Tracker) Fault(text string) {
	t.Log.Printf("error: %s", text)
	t.Update(func(*lifeboatv1.Run) { t.faults = append(t.faults, Clip(text)) })
}

// Refuse notes a fault that ends with the command for a grant. It becomes the end of the run's message.
func (t *Tracker) Refuse(refusal error) {
	t.Log.Printf("error: %v", refusal)
	t.Update(func(*lifeboatv1.Run) {
		t.refusal = Clip(refusal.Error())
		t.faults = slices.Insert(t.faults, 0, t.refusal)
	})
}

// Run returns the run as it stands.
func (t *Tracker) Run() lifeboatv1.Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	run, moved := *t.run.DeepCopy(), t.Meter.Sum()
	run.Progress.BytesDone, run.Progress.BytesTotal = moved.BytesDone, moved.BytesTotal
	run.Message, run.Warnings = Clip(run.Message), slices.Concat(t.faults, t.warnings)
	if more := len(run.Warnings) - maxWarnings + 1; more > 1 {
		run.Warnings = append(run.Warnings[:maxWarnings-1], fmt.Sprintf("and %d more", more))
	}
	return run
}

// Ended returns the run as it ends if it stops now, with that failure or none.
func (t *Tracker) Ended(failure error) lifeboatv1.Run {
	run := t.Run()
	run.Phase, run.Message, run.CompletionTime, run.Progress.Step = lifeboatv1.PhaseCompleted, "", new(metav1.Now()), ""
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case failure != nil:
		run.Phase, run.Message = lifeboatv1.PhaseFailed, Clip(failure.Error())
	case len(t.faults) == 1:
		run.Phase, run.Message = lifeboatv1.PhasePartiallyFailed, t.faults[0]
	case t.refusal != "":
		run.Phase, run.Message = lifeboatv1.PhasePartiallyFailed, fmt.Sprintf("status.warnings has %d faults, such as: %s", len(t.faults), t.refusal)
	case len(t.faults) > 1:
		run.Phase, run.Message = lifeboatv1.PhasePartiallyFailed, fmt.Sprintf("%s (and %d more in status.warnings)", t.faults[0], len(t.faults)-1)
	}
	return run
}

// Clip bounds a text for a status.
func Clip(text string) string { return conditions.Clip(conditions.OneLine(text), maxText) }
