package metrics

import (
	"context"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

var objectFault = prometheus.NewDesc("lifeboat_object_fault", "1 for each condition that shows a fault and has no metric of its own. Others have no series.",
	[]string{"kind", "obj_namespace", "obj_name", "condition", "reason"}, nil)

// faultKind says which conditions of a kind are faults, besides those of failing reconciles.
type faultKind struct {
	name string
	list client.ObjectList
	// whenFalse are types of conditions, and reasons are faults under any type and status.
	whenFalse, reasons []string
}

var faultKinds = []faultKind{
	{name: "DRPlacementControl", list: &dr.DRPlacementControlList{}, whenFalse: []string{dr.ConditionTrafficPublished}},
	{name: "DRPolicy", list: &dr.DRPolicyList{}, whenFalse: []string{dr.ConditionValidated}},
	{
		name: "DRCluster", list: &dr.DRClusterList{}, whenFalse: []string{dr.ConditionValidated},
		reasons: []string{"FenceError", "UnfenceError", "OldCopyMayRun", "FenceKept", "DeletionHeld"},
	},
	{name: "ManagedCluster", list: &clusterv1.ManagedClusterList{}},
	{name: "BackupBucket", list: &lifeboatv1.BackupBucketList{}, whenFalse: []string{lifeboatv1.ConditionCataloged}, reasons: []string{"VerificationFailed"}},
	{name: "Backup", list: &lifeboatv1.BackupList{}, whenFalse: []string{lifeboatv1.ConditionCleaned, lifeboatv1.ConditionCopied}},
	{name: "BackupSchedule", list: &lifeboatv1.BackupScheduleList{}},
	{name: "Restore", list: &lifeboatv1.RestoreList{}},
	{name: "DRDrill", list: &lifeboatv1.DRDrillList{}},
	{name: "DRPlan", list: &lifeboatv1.DRPlanList{}},
}

func (k faultKind) isFault(c metav1.Condition) bool {
	// A kind with several controllers has one such condition for each.
	reconciles := strings.HasSuffix(c.Type, controller.ConditionReconciled)
	return c.Status == metav1.ConditionFalse && (reconciles || slices.Contains(k.whenFalse, c.Type)) || slices.Contains(k.reasons, c.Reason)
}

func faultCollector(cache client.Reader) prometheus.Collector {
	return Collector(func(ctx context.Context, out Series) {
		for _, kind := range faultKinds {
			objects, _ := fleet.List[client.Object](ctx, cache, kind.list) // There are none while the cache can't list.
			for _, object := range objects {
				for _, c := range controller.ConditionsOf(object) {
					if kind.isFault(c) {
						out.Gauge(objectFault, 1, kind.name, object.GetNamespace(), object.GetName(), c.Type, c.Reason)
					}
				}
			}
		}
	}, objectFault)
}
