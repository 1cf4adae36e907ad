package agenttask

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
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

// EnqueueMatching enqueues the objects of the list's kind that a change concerns: those of
// its namespace, or of all if it has none or lies in a cluster's.
func EnqueueMatching[O client.Object](cache client.Reader, kind client.ObjectList, concerns func(object O, changed client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		namespace := changed.GetNamespace()
		if _, isView := changed.(*viewv1.ManagedClusterView); isView {
			namespace = metav1.NamespaceAll
		}
		list, _ := kind.DeepCopyObject().(client.ObjectList)
		listErr := cache.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		items, err := meta.ExtractList(list)
		if err := errors.Join(listErr, err); err != nil {
			log.FromContext(ctx).Error(err, "Cannot tell whom a change concerns", "changed", client.ObjectKeyFromObject(changed))
		}
		for _, item := range items {
			if object, ok := item.(O); ok && concerns(object, changed) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)})
			}
		}
		return requests
	})
}
