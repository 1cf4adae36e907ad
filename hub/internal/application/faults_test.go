package application

import (
	"testing"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestFaultsAreToldFromWorkUnderWay(t *testing.T) {
	for reason, want := range map[dr.Reason]struct{ fault, refused bool }{
		dr.ReasonNoPeerClass:       {true, true},
		dr.ReasonMoverCannotStart:  {true, true},
		dr.ReasonSyncOverdue:       {true, false},
		dr.ReasonStoreFailed:       {true, false},
		dr.ReasonWaitingForSync:    {},
		dr.ReasonWaitingForCluster: {},
		dr.ReasonActionUnderWay:    {},
	} {
		if wait := (&Wait{Reason: reason}); IsFault(reason) != want.fault || wait.Fault() != want.fault || wait.Refused() != want.refused {
			t.Errorf("%s: got fault %v and refused %v, want %+v", reason, wait.Fault(), wait.Refused(), want)
		}
	}
}
