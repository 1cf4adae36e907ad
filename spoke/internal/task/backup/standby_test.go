package backup

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

func TestABackupOfAStandbyIsAFault(t *testing.T) {
	shop := metav1.ObjectMeta{Namespace: "shop", Name: "shop"}
	named := lifeboatv1.Filter{IncludedNamespaces: []string{"shop"}}
	for name, c := range map[string]struct {
		filter  lifeboatv1.Filter
		tenant  bool
		objects resources.Captured
		step    dr.Step
		want    int
	}{
		"the application has moved":  {filter: named, step: dr.StepStandby, want: 1},
		"a tenant's":                 {tenant: true, step: dr.StepStandby, want: 1},
		"the whole cluster":          {step: dr.StepStandby},
		"it is empty on its primary": {filter: named, step: dr.StepServe},
		"another application runs":   {filter: named, step: dr.StepStandby, objects: resources.Captured{Workloads: []resources.Ref{{Namespace: "shop"}}}},
		"another has its data here":  {filter: named, step: dr.StepStandby, objects: resources.Captured{Claims: []*corev1.PersistentVolumeClaim{{ObjectMeta: shop}}}},
		"only Secrets are asked for": {filter: lifeboatv1.Filter{IncludedKinds: []string{"Secret"}}, tenant: true, step: dr.StepStandby},
	} {
		order, group := lifeboatv1.BackupOrder{Namespaces: []string{"shop"}, Tenant: c.tenant}, dr.VolumeReplicationGroup{ObjectMeta: shop}
		order.Filter, group.Spec.Order.Step, group.Spec.Order.Live = c.filter, c.step, &dr.Promotion{Cluster: "west"}
		if got := standbyFaults(vacantNamespaces(order, c.objects), []dr.VolumeReplicationGroup{group}); len(got) != c.want {
			t.Errorf("%s: got %q, want %d", name, got, c.want)
		}
	}
}
