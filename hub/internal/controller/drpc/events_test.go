package drpc

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestOnlyATurnToABadStateIsAWarning(t *testing.T) {
	well := conditions.True(dr.ReasonReady, "")
	because := func(reason dr.Reason) conditions.Condition { return conditions.False(reason, "") }
	awaited, silent := because(dr.ReasonOrderSent), because(dr.ReasonWaitingForCluster)
	for name, test := range map[string]struct {
		before, after conditions.Condition
		warnings      int
	}{
		"a move begins":            {well, because(dr.ReasonActionUnderWay), 0},
		"an order is awaited":      {well, awaited, 0},
		"pods start":               {because(dr.ReasonNotDeployed), because(dr.ReasonStarting), 0},
		"a new one has no PVC yet": {awaited, because(dr.ReasonNoPVCs), 0},
		"an old primary resyncs":   {awaited, because(dr.ReasonVolumeNotWhole), 0},
		"a fault lasts":            {because(dr.ReasonSyncOverdue), because(dr.ReasonSyncOverdue), 0},
		"a fault ends":             {because(dr.ReasonSyncOverdue), well, 0},
		"a cluster falls silent":   {awaited, silent, 1},
		"the PVCs go":              {well, because(dr.ReasonNoPVCs), 1},
		"pods crash":               {because(dr.ReasonStarting), because(dr.ReasonCrashLoopBackOff), 1},
		"the target lacks a CRD":   {well, because(dr.ReasonTargetNotReady), 1},
		"another fault follows":    {because(dr.ReasonStoreFailed), because(dr.ReasonDataDamaged), 1},
	} {
		var before, after dr.DRPlacementControlStatus
		for _, conditionType := range []string{dr.ConditionPeerReady, dr.ConditionProtected, dr.ConditionWorkloadsReady} {
			test.before.Set(&before.Conditions, conditionType, 1)
			test.after.Set(&after.Conditions, conditionType, 1)
		}
		NewWithT(t).Expect(eventsOf(&before, &after)).To(And(HaveLen(test.warnings), Not(ContainElement(HaveField("Status", metav1.ConditionTrue)))), name)
	}
}
