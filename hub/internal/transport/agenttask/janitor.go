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

// janitor deletes each work and view whose owner is gone or no longer refers to it.
type janitor struct {
	Dispatcher
	reporter *controller.Reporter
}

// SetupJanitor adds the janitor to the hub's manager. Its keys name a work and its view.
func SetupJanitor(mgr manager.Manager) error {
	// The status of a work or a view belongs to whoever applies or serves it.
	j := janitor{NewDispatcher(mgr), controller.NewReporter(mgr, conditions.Hub, controller.EventsOnly)}
	isTask := func(object client.Object) bool {
		kind, _ := ownerOf(object)
		return kind != ""
	}
	// Only creation and deletion matter: an update says nothing about the owner.
	ofTask := builder.WithPredicates(predicate.NewPredicateFuncs(isTask), fleet.Changes(client.Object.GetUID))
	held := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, owner client.Object) (requests []reconcile.Request) {
		_, refs := tasksOf(owner)
		for _, ref := range refs {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: ref.Cluster, Name: ref.Name}})
		}
		return requests
	})
	onCluster := fleet.EnqueueMatching(j.hub, &workv1.ManifestWorkList{}, func(work *workv1.ManifestWork, cluster client.Object) bool {
		return work.Namespace == cluster.GetName() && isTask(work)
	})
	return WatchSites(controller.New(mgr, "task-janitor"), onCluster).
		Watches(&workv1.ManifestWork{}, &handler.EnqueueRequestForObject{}, ofTask).
		Watches(&viewv1.ManagedClusterView{}, &handler.EnqueueRequestForObject{}, ofTask).
		Watches(&lifeboatv1.Backup{}, held).
		Watches(&lifeboatv1.Restore{}, held).
		Watches(&lifeboatv1.DownloadRequest{}, held).
		Watches(&lifeboatv1.DRDrill{}, held).
		Watches(&lifeboatv1.BackupBucket{}, held).
		Complete(j)
}

func (j janitor) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var object client.Object = &workv1.ManifestWork{}
	err := j.hub.Get(ctx, request.NamespacedName, object)
	if apierrors.IsNotFound(err) {
		object = &viewv1.ManagedClusterView{}
		err = j.hub.Get(ctx, request.NamespacedName, object)
	}
	if kind, _ := ownerOf(object); err != nil || kind == "" {
		j.reporter.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return j.reporter.Finish(ctx, object, 0, j.deleteIfUnused(ctx, object))
}

func (j janitor) deleteIfUnused(ctx context.Context, object client.Object) error {
	if held, err := isReferenced(ctx, j.hub, object); held || err != nil {
		return err
	}
	// The cache may show the work before the owner's reference to it.
	if held, err := isReferenced(ctx, j.live, object); held || err != nil {
		return err
	}
	site, err := j.Site(ctx, object.GetNamespace())
	if err == nil {
		_, err = ocm.Delete(ctx, j.hub, ocm.Channel{Cluster: object.GetNamespace(), Name: object.GetName()}, site.Gone != "")
	}
	return err
}

func isReferenced(ctx context.Context, hub client.Reader, object client.Object) (bool, error) {
	kind, key := ownerOf(object)
	owner := kind.blank()
	if err := hub.Get(ctx, key, owner); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	_, refs := tasksOf(owner)
	return slices.ContainsFunc(refs, func(ref *lifeboatv1.TaskReference) bool {
		return ref.Cluster == object.GetNamespace() && ref.Name == object.GetName()
	}), nil
}
