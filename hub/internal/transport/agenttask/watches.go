package agenttask

import (
	"context"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// Watch enqueues an owner when its task reports, and the unsettled ones when a cluster or a bucket changes.
func Watch(b *builder.Builder, kind Kind, unsettled handler.EventHandler) *builder.Builder {
	owner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if ownerKind, key := ownerOf(object); ownerKind == kind {
			return []reconcile.Request{{NamespacedName: key}}
		}
		return nil
	})
	ofAgent := predicate.NewPredicateFuncs(func(view client.Object) bool { return view.GetName() == clusteragent.ChannelName })
	return WatchSites(b, unsettled).
		Watches(&workv1.ManifestWork{}, owner).
		Watches(&viewv1.ManagedClusterView{}, owner).
		Watches(&viewv1.ManagedClusterView{}, unsettled, builder.WithPredicates(ofAgent, fleet.Changes(storesIn))).
		Watches(&lifeboatv1.BackupBucket{}, unsettled)
}

// WatchSites enqueues whenever a Site may have changed.
func WatchSites(b *builder.Builder, enqueue handler.EventHandler) *builder.Builder {
	changes := predicate.Or(fleet.Changes(clusteragent.Readiness), fleet.Changes(fleet.LinkFault), fleet.Changes(client.Object.GetDeletionTimestamp))
	return b.Watches(&clusterv1.ManagedCluster{}, enqueue, builder.WithPredicates(changes)).
		Watches(&ramendrv1.DRCluster{}, enqueue, fleet.When(client.Object.GetGeneration))
}

func storesIn(view *viewv1.ManagedClusterView) []string {
	var agent lifeboatv1.ClusterAgent
	ocm.Interpret(view, &agent)
	return storesOf(&agent)
}
