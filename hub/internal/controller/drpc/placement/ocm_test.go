package placement

import (
	"testing"

	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestADirectLinkIsNotUnreachableForLackOfAKlusterlet(t *testing.T) {
	direct := map[string]string{lifeboatv1.AnnotationKubeconfigSecret: "east"}
	for _, test := range []struct {
		annotations map[string]string
		taint       string
		fits        bool
	}{
		{direct, clusterv1.ManagedClusterTaintUnreachable, true},
		{direct, "example.com/maintenance", false},
		{nil, clusterv1.ManagedClusterTaintUnreachable, false},
	} {
		cluster := &clusterv1.ManagedCluster{}
		cluster.Annotations, cluster.Spec.Taints = test.annotations, []clusterv1.Taint{{Key: test.taint, Effect: clusterv1.TaintEffectNoSelect}}
		if tolerates(nil, taintsOf(cluster)) != test.fits {
			t.Errorf("want %+v", test)
		}
	}
}
