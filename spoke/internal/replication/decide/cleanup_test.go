package decide

import (
	"testing"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

func TestAnOldCopyThatIsLeftToTheUser(t *testing.T) {
	const stop, remove = "stop, refuse pods", "note retiring, " + string(RemoveObjects)
	keep := func(o *Observed) { o.Group.Spec.Order.KeepOldCopy = true }
	saved, behind := withObjects(workload.Retiring), pvc("data", holding(oldData), deletedPVC)
	for name, test := range map[string]struct {
		o                Observed
		actions, outcome string
	}{
		"it is salvaged first": {observe(dr.StepStandby, keep, withObjects(workload.Stopped), pvc("data", aside)), "note stopped, " + stop + ", salvage", "Working Salvaging"},
		"which is then noted":  {observe(dr.StepStandby, keep, withObjects(workload.Stopped), finished(Salvage), behind), "note retiring, " + stop, "Working CleaningUp"},
		"and listed before the user is told": {
			observe(dr.StepStandby, keep, saved, behind), "note retiring, " + stop + ", " + string(PrepareCleanUp), "Working CleaningUp"},
		"it stays stopped while the volumes follow": {
			observe(dr.StepStandby, keep, saved, finished(PrepareCleanUp), behind, pointFound("data")), "note retiring, " + stop + ", move data, " + string(AwaitCleanUp), ""},
		"the user is awaited": {
			observe(dr.StepStandby, keep, saved, finished(PrepareCleanUp), pvc("data", holding(newestData), deletedPVC), pointFound("data")),
			"note retiring, " + stop + ", " + string(AwaitCleanUp), "Working WaitingForCleanUp"},
		"what the user leaves is removed": {observe(dr.StepStandby, keep, saved, behind, finished(AwaitCleanUp)), remove, "Working CleaningUp"},
		"so is all once the time is up":   {observe(dr.StepStandby, saved, behind), remove, "Working CleaningUp"},
	} {
		plan := Decide(test.o)
		NewWithT(t).Expect([]string{actions(plan), outcome(test.o, plan)}).To(Equal([]string{test.actions, test.outcome}), name)
	}
}
