package agenttask

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// janitor recalls each work and view whose owner is gone or no longer refers to it.
type janitor struct {
	Dispatcher
	reporter *controller.Reporter
}

// SetupJanitor adds the janitor to the hub's manager. Its keys are parcels.
func SetupJanitor(mgr manager.Manager) error {
	// The status of a work or a view belongs to whoever applies or serves it.
	j := janitor{NewDispatcher(mgr), controller.NewReporter(mgr, conditions.Hub, controller.EventsOnly)}
	isTask := func(parcel client.Object) bool {
		kind, _ := ownerOf(parcel)
		return kind != ""
	}
	// A parcel's later changes say nothing about its owner.
	ofTask := builder.WithPredicates(predicate.NewPredicateFuncs(isTask), fleet.Changes(client.Object.GetUID))
	held := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, owner client.Object) (requests []reconcile.Request) {
		_, refs := holdings(owner)
		for _, ref := range refs {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: ref.Cluster, Name: ref.Name}})
		}
		return requests
	})
	onCluster := Wake(j.hub, &workv1.ManifestWorkList{}, func(work *workv1.ManifestWork, cluster client.Object) bool {
		return work.Namespace == cluster.GetName() && isTask(work)
	})
	return WatchSites(builder.ControllerManagedBy(mgr).Named("task-janitor").WithOptions(controller.Options()), onCluster).
		Watches(&workv1.ManifestWork{}, &handler.EnqueueRequestForObject{}, ofTask).
		Watches(&viewv1.ManagedClusterView{}, &handler.EnqueueRequestForObject{}, ofTask).
		Watches(&lifeboatv1.Backup{}, held).
		Watches(&lifeboatv1.Restore{}, held).
		Watches(&lifeboatv1.DRDrill{}, held).
		Watches(&lifeboatv1.BackupBucket{}, held).
		Complete(j)
}

func (j janitor) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var parcel client.Object = &workv1.ManifestWork{}
	err := j.hub.Get(ctx, request.NamespacedName, parcel)
	if apierrors.IsNotFound(err) {
		parcel = &viewv1.ManagedClusterView{}
		err = j.hub.Get(ctx, request.NamespacedName, parcel)
	}
	if kind, _ := ownerOf(parcel); err != nil || kind == "" {
		j.reporter.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return j.reporter.Finish(ctx, parcel, 0, j.deleteIfUnused(ctx, parcel))
}

func (j janitor) deleteIfUnused(ctx context.Context, parcel client.Object) error {
	if held, err := isHeld(ctx, j.hub, parcel); held || err != nil {
		return err
	}
	// The cache may show the work before the owner's reference to it.
	if held, err := isHeld(ctx, j.live, parcel); held || err != nil {
		return err
	}
	site, err := j.Site(ctx, parcel.GetNamespace())
	if err == nil {
		_, err = ocm.Recall(ctx, j.hub, ocm.Parcel{Cluster: parcel.GetNamespace(), Name: parcel.GetName()}, site.Gone != "")
	}
	return err
}

func isHeld(ctx context.Context, hub client.Reader, parcel client.Object) (bool, error) {
	kind, key := ownerOf(parcel)
	owner := kind.blank()
	if err := hub.Get(ctx, key, owner); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	_, refs := holdings(owner)
	return slices.ContainsFunc(refs, func(ref *lifeboatv1.TaskReference) bool {
		return ref.Cluster == parcel.GetNamespace() && ref.Name == parcel.GetName()
	}), nil
}
