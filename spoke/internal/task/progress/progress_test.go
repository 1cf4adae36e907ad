package progress

import (
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestEveryChangeButOfACounterIsSignalled(t *testing.T) {
	for name, test := range map[string]struct {
		change    func(*Tracker)
		signalled bool
	}{
		"a new step":    {func(t *Tracker) { t.Step("second"); t.Step("third") }, true},
		"a warning":     {func(t *Tracker) { t.Warn("slow") }, true},
		"a fault":       {func(t *Tracker) { t.Fault("lost") }, true},
		"a volume":      {func(t *Tracker) { t.Update(func(run *lifeboatv1.Run) { run.Progress.VolumesDone++ }) }, true},
		"the same step": {func(t *Tracker) { t.Step("first") }, false},
		"an object":     {func(t *Tracker) { t.Update(func(run *lifeboatv1.Run) { run.Progress.Objects++ }) }, false},
		"bytes":         {func(t *Tracker) { t.Meter.For("data")(1, 2) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, tracker := NewWithT(t), New(nil)
			tracker.Step("first")
			g.Expect(tracker.Changed()).To(Receive())
			test.change(tracker)
			g.Expect(len(tracker.Changed()) > 0).To(Equal(test.signalled))
		})
	}
}
