package direct

import (
	"testing"

	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestAvailabilityIsLeftToOCM(t *testing.T) {
	var none conditions.Condition
	up, down := conditions.True(reasonConnected, "up"), conditions.False(reasonUnreachable, "down")
	expired, accepted := conditions.Unknown("ManagedClusterLeaseUpdateStopped", "expired"), conditions.True("HubClusterAdminAccepted", "")
	for name, test := range map[string]struct{ acceptance, before, health, want conditions.Condition }{
		"without OCM it shows the link":       {none, none, up, up},
		"and follows it":                      {none, up, down, down},
		"and goes with it":                    {none, up, none, none},
		"another writer is never undone":      {none, expired, up, expired},
		"OCM's word stands":                   {accepted, expired, up, expired},
		"OCM need not have spoken yet":        {accepted, none, up, none},
		"ours is taken back when OCM arrives": {accepted, up, up, none},
	} {
		managed := &clusterv1.ManagedCluster{}
		test.acceptance.Set(&managed.Status.Conditions, clusterv1.ManagedClusterConditionHubAccepted, 0)
		test.before.Set(&managed.Status.Conditions, clusterv1.ManagedClusterConditionAvailable, 0)
		showAvailability(managed, test.health)
		if got := conditions.Of(managed.Status.Conditions, clusterv1.ManagedClusterConditionAvailable); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
