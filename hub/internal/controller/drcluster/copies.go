package drcluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// oldCopies names, in order, the applications that the cluster must be kept from writing to.
func oldCopies(ctx context.Context, hub client.Reader, f *fleet.Fleet, cluster string) ([]string, error) {
	var views viewv1.ManagedClusterViewList
	if err := hub.List(ctx, &views, client.InNamespace(cluster)); err != nil {
		return nil, err
	}
	groups := map[types.NamespacedName]*dr.VolumeReplicationGroup{}
	for i, view := range views.Items {
		if group := new(dr.VolumeReplicationGroup); ocm.Interpret(&views.Items[i], group).State == ocm.Present {
			groups[types.NamespacedName{Namespace: view.Annotations[dr.DRPCNamespaceAnnotation], Name: view.Annotations[dr.DRPCNameAnnotation]}] = group
		}
	}
	var names []string
	for i, application := range f.Applications {
		if key := client.ObjectKeyFromObject(&f.Applications[i]); mayHaveOldCopy(application.Status.Protection, cluster, groups[key]) {
			names = append(names, key.String())
		}
	}
	slices.Sort(names)
	return names, nil
}

// mayHaveOldCopy holds unless the application's one copy is on the cluster, or
// the cluster's group, if any, proves that it stands by for the live epoch.
func mayHaveOldCopy(protection *dr.Protection, cluster string, group *dr.VolumeReplicationGroup) bool {
	if protection == nil || protection.Live == nil || !protection.Replication.Synchronous() || !slices.Contains(dr.ClusterNames(protection.Clusters), cluster) {
		return false
	}
	if pending := protection.Pending; protection.Live.Cluster == cluster {
		// A failover that has passed the fence may go live at any moment.
		return pending != nil && pending.Cause == dr.CauseFailover && pending.Stage == dr.StagePromoting
	}
	return group == nil || group.Status.ObservedGeneration != group.Generation || group.Status.Outcome.Result != dr.Done ||
		group.Spec.Order.Step != dr.StepStandby || group.Spec.Order.Epoch != protection.Live.Epoch
}
