package decide_test

import (
	"testing"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestADryRunMovesNothing(t *testing.T) {
	dry := func(w *world) { w.edit(func(spec *dr.DRPlacementControlSpec) { spec.DryRun = true }) }
	end := func(w *world) {
		w.edit(func(spec *dr.DRPlacementControlSpec) { spec.DryRun, spec.Action = false, "" })
		w.settle()
	}
	testingOnEast := summary{dr.PhaseDeployed, dr.ProgressionTestingFailover, "", "east", serve, standby}
	run(t, func(w *world) { w.settle() }, []scenario{
		{"with no action", func(w *world) { dry(w); w.settle() }, testingOnEast},
		{"with a failover", func(w *world) { dry(w); w.failOver("west"); w.settle() }, testingOnEast},
		{"with a relocation", func(w *world) { dry(w); w.relocate("west"); w.settle() }, testingOnEast},
		{"with a dead primary", func(w *world) { w.sites["east"].dead = true; dry(w); w.failOver("west"); w.settle() }, testingOnEast},
		{"with a confirmed epoch", func(w *world) {
			w.drpc.Annotations = map[string]string{dr.ConfirmAnnotation: w.ledger().Live.Epoch.ID}
			dry(w)
			w.failOver("west")
			w.settle()
		}, testingOnEast},
		{"set during a failover that is not yet live", func(w *world) { w.failOver("west"); w.settle("east"); dry(w); w.settle() }, testingOnEast},
		{"after a failover", func(w *world) { w.failOver("west"); w.settle(); dry(w); w.failOver("east"); w.settle() },
			summary{dr.PhaseDeployed, dr.ProgressionTestingFailover, "", "west", standby, serve}},
		{"when it ends", func(w *world) { dry(w); w.failOver("west"); w.settle(); end(w) }, onEast},
		{"and keeps no later failover from moving", func(w *world) {
			dry(w)
			w.failOver("west")
			w.settle()
			end(w)
			w.failOver("west")
			w.settle()
		},
			summary{dr.PhaseFailedOver, completed, "", "west", standby, serve}},
	})
}
