package decide

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

func TestNoPointWaitsForAPVCThatNoPodUses(t *testing.T) {
	unbound := func(o *Observed) { o.Volumes.Unbound = []string{"scratch"} }
	unusedFor := func(age time.Duration) given {
		return func(o *Observed) { o.Volumes.UnusedSince = now.Add(-age) }
	}
	objects := withObjects(workload.Serving)
	for name, test := range map[string]struct {
		given []given
		// obstacle is empty if a point is begun.
		obstacle dr.Reason
	}{
		"its volume is on its way":  {[]given{objects, unbound}, dr.ReasonWaitingForSync},
		"its pod may be on its way": {[]given{objects, unbound, unusedFor(time.Second)}, dr.ReasonWaitingForSync},
		"the objects make a point":  {[]given{objects, unbound, unusedFor(time.Minute)}, ""},
		"another PVC makes a point": {[]given{pvc("data"), unbound, unusedFor(time.Minute)}, ""},
		"there is nothing to store": {[]given{finished(CheckVolumes), unbound, unusedFor(time.Minute)}, dr.ReasonPVCsUnused},
	} {
		g, plan := NewWithT(t), Decide(observe(dr.StepServe, test.given...))
		if g.Expect(plan.Sync != nil).To(Equal(test.obstacle == ""), name); test.obstacle != "" {
			g.Expect(plan.Report.Unreplicated.Reason).To(BeEquivalentTo(test.obstacle), name)
		}
	}
}
