package fleet

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestTheHubsOwnProbesOverrideOCM(t *testing.T) {
	const (
		ocm, joined        = clusterv1.ManagedClusterConditionAvailable, clusterv1.ManagedClusterConditionJoined
		direct, klusterlet = lifeboatv1.ConditionDirectLinkReady, lifeboatv1.ConditionKlusterletReady
	)
	type conditions = map[string]metav1.ConditionStatus
	for name, test := range map[string]struct {
		conditions         conditions
		up, usesKlusterlet bool
		fault              string
	}{
		"OCM has not missed a dead klusterlet yet": {conditions{ocm: "True", klusterlet: "False"}, false, true, klusterlet},
		"only the klusterlet's lease has stopped":  {conditions{ocm: "Unknown", klusterlet: "True"}, true, true, ""},
		"not probed yet":                        {conditions{ocm: "True"}, true, true, ""},
		"OCM never hears of a direct link":      {conditions{ocm: "Unknown", direct: "True"}, true, false, ""},
		"a direct link on a hub without OCM":    {conditions{ocm: "True", direct: "True"}, true, false, ""},
		"a direct link beside a klusterlet":     {conditions{ocm: "True", joined: "True", direct: "True", klusterlet: "False"}, false, true, klusterlet},
		"which it replaces once that is missed": {conditions{ocm: "Unknown", joined: "True", direct: "True"}, true, false, ""},
		"and without which no view is served":   {conditions{ocm: "True", joined: "True", direct: "False", klusterlet: "True"}, false, true, direct},
	} {
		cluster := &clusterv1.ManagedCluster{}
		for conditionType, status := range test.conditions {
			cluster.Status.Conditions = append(cluster.Status.Conditions, metav1.Condition{Type: conditionType, Status: status, Message: conditionType})
		}
		if test.conditions[direct] != "" {
			cluster.Annotations = map[string]string{lifeboatv1.AnnotationKubeconfigSecret: "east"}
		}
		if Link(cluster).IsTrue() != test.up || LinkFault(cluster) != test.fault || UsesKlusterlet(cluster) != test.usesKlusterlet {
			t.Errorf("%s: got %v, the fault %q and klusterlet=%t", name, Link(cluster), LinkFault(cluster), UsesKlusterlet(cluster))
		}
	}
}
