package backup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// checkNotStandby reports a namespace whose application runs on another cluster. A move
// leaves the namespace behind, so a schedule would go on completing backups of nothing.
func (b Backup) checkNotStandby(ctx context.Context, objects resources.Captured) {
	vacant := vacantNamespaces(b.Order, objects)
	if len(vacant) == 0 {
		return
	}
	var groups dr.VolumeReplicationGroupList
	if err := b.Live.List(ctx, &groups); err != nil {
		b.Tracker.Fault(fmt.Sprintf("namespace %s has no workload and no PVC, and it is not known whether its application has moved (%v): take a new backup", vacant[0], err))
		return
	}
	for _, fault := range standbyFaults(vacant, groups.Items) {
		b.Tracker.Fault(fault)
	}
}

// vacantNamespaces returns the namespaces that the order asks for by name, and in which it looked for workloads and PVCs and found none.
func vacantNamespaces(order lifeboatv1.BackupOrder, objects resources.Captured) []string {
	if len(order.IncludedKinds) > 0 || order.LabelSelector != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(order.Namespaces), func(name string) bool {
		return (!order.Tenant && !slices.Contains(order.IncludedNamespaces, name)) ||
			slices.ContainsFunc(objects.Workloads, func(ref resources.Ref) bool { return ref.Namespace == name }) ||
			slices.ContainsFunc(objects.Claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Namespace == name })
	})
}

func standbyFaults(vacant []string, groups []dr.VolumeReplicationGroup) (faults []string) {
	for i := range groups {
		group := &groups[i]
		order := group.Spec.Order
		at := slices.IndexFunc(group.Namespaces(), func(name string) bool { return slices.Contains(vacant, name) })
		if at >= 0 && order.Step == dr.StepStandby && order.Live != nil {
			faults = append(faults, fmt.Sprintf("namespace %s has no workload and no PVC here, since application %s runs on cluster %s: "+
				"set drpcRef in place of cluster, so that backups follow it", group.Namespaces()[at], group.Name, order.Live.Cluster))
		}
	}
	return faults
}
