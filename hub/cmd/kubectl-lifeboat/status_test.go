package main

import (
	"testing"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

func TestStatusFailsForAFaultThoughAFailoverWouldWork(t *testing.T) {
	for name, test := range map[string]struct {
		wait      *application.Wait
		workloads dr.Reason
		fails     bool
	}{
		"all is well":                {nil, dr.ReasonReady, false},
		"a rollout is under way":     {&application.Wait{Reason: dr.ReasonStarting}, dr.ReasonStarting, false},
		"an order is on its way":     {&application.Wait{Reason: dr.ReasonOrderSent}, dr.ReasonOrderSent, false},
		"nothing has been deployed":  {&application.Wait{Reason: dr.ReasonNotDeployed}, dr.ReasonNotDeployed, true},
		"the data is late":           {&application.Wait{Reason: dr.ReasonSyncOverdue}, dr.ReasonReady, true},
		"no new point can be made":   {&application.Wait{Reason: dr.ReasonMoverFailed}, dr.ReasonReady, true},
		"the primary has no volumes": {&application.Wait{Reason: dr.ReasonPointsExist, OnPerson: true}, dr.ReasonStarting, true},
	} {
		a := summary{Summary: application.Summary{
			Failover: application.Failover{Possible: application.Yes}, WaitingFor: test.wait, Workloads: &application.Workloads{Reason: test.workloads},
		}}
		NewWithT(t).Expect(a.problem() != "").To(Equal(test.fails), name)
	}
}
