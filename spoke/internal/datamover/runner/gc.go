package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/crdwatch"
)

// setupGarbageCollector adds the controller that deletes the objects which no operation uses: what an earlier process
// left behind, and what an operation failed to delete. Its watches also drive the notifier.
func (r *Runner) setupGarbageCollector(mgr manager.Manager) error {
	requestFor := func(namespace string) reconcile.Request {
		return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace}}
	}
	changes := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if len(groupsNamedBy(object)) > 0 {
			r.notifier.notify(object.GetNamespace())
			return []reconcile.Request{requestFor(object.GetNamespace())}
		}
		if !createdByRunner(object) {
			return nil
		}
		r.notifier.notify(moverlabels.NamespaceOf(object))
		if r.operations.uses(object) {
			return nil
		}
		return []reconcile.Request{requestFor(moverlabels.NamespaceOf(object))}
	})
	reporter := controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly)
	collector, err := controller.New(mgr, "mover-janitor").
		Watches(&corev1.Pod{}, changes).
		Watches(&corev1.PersistentVolumeClaim{}, changes).
		Watches(&corev1.PersistentVolume{}, changes).
		WatchesRawSource(ctrlsource.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.operations.onEnd(func(namespace string) { queue.Add(requestFor(namespace)) })
			return nil
		})).
		Build(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: request.Namespace}}
			made, err := r.find(ctx, r.client, namespace.Name, r.kinds()...)
			if err == nil {
				err = r.remove(ctx, slices.DeleteFunc(made, r.operations.uses)...)
			}
			return reporter.Finish(ctx, namespace, 0, errors.Join(err, r.removeUnusedGroups(ctx, namespace.Name)))
		}))
	if err != nil {
		return err
	}
	r.snapshotKinds, err = crdwatch.Watch(mgr, collector, changes, &snapshotv1.VolumeSnapshot{}, &snapshotv1.VolumeSnapshotClass{})
	return err
}

// stopMoversOf deletes every mover pod that mounts the PVC's volume, whoever started it, and waits until they are gone.
func (r *Runner) stopMoversOf(ctx context.Context, namespace string, claim client.ObjectKey) error {
	timed, cancel := context.WithTimeout(ctx, r.options.StartTimeout)
	defer cancel()
	var left []client.Object
	err := r.notifier.await(timed, namespace, func() (bool, error) {
		pods, err := r.find(ctx, r.live, namespace, &corev1.PodList{})
		if err != nil {
			return false, err
		}
		left = slices.DeleteFunc(pods, func(object client.Object) bool {
			pod, _ := object.(*corev1.Pod)
			return !moverlabels.MountsAlias(pod, claim) && !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
				return pod.Namespace == claim.Namespace && volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.Name
			})
		})
		return len(left) == 0, r.remove(ctx, left...)
	})
	if err != nil && len(left) > 0 && timed.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %s was deleted and is still there: check its node and its finalizers", ErrLingering, left[0].GetName())
	}
	return err
}

func (r *Runner) kinds() []client.ObjectList {
	kinds := []client.ObjectList{&corev1.PodList{}, &corev1.PersistentVolumeClaimList{}, &corev1.PersistentVolumeList{}}
	if r.snapshotKinds.Present() {
		kinds = append(kinds, &snapshotv1.VolumeSnapshotList{})
	}
	return kinds
}

// find lists the objects that a Runner made for an application's namespace, there or elsewhere.
func (r *Runner) find(ctx context.Context, reader client.Reader, namespace string, kinds ...client.ObjectList) (found []client.Object, _ error) {
	for _, list := range kinds {
		queries := [][]client.ListOption{
			{client.InNamespace(namespace), client.HasLabels{moverlabels.OwnerLabel}},
			{client.InNamespace(r.options.Namespace), client.MatchingLabels{moverlabels.NamespaceLabel: namespace}},
		}
		if _, clusterWide := list.(*corev1.PersistentVolumeList); clusterWide {
			queries = [][]client.ListOption{{client.MatchingLabels{moverlabels.NamespaceLabel: namespace}}}
		}
		for _, options := range queries {
			list, _ := list.DeepCopyObject().(client.ObjectList)
			if err := reader.List(ctx, list, options...); err != nil {
				return nil, err
			}
			items, _ := meta.ExtractList(list) // A typed list has items.
			for _, item := range items {
				if object, ok := item.(client.Object); ok && createdByRunner(object) {
					found = append(found, object)
				}
			}
		}
	}
	return found, nil
}

// createdByRunner checks more than the label, because somebody may have copied that to an object that holds data.
func createdByRunner(object client.Object) bool {
	if object.GetLabels()[moverlabels.OwnerLabel] == "" || object.GetAnnotations()[operationAnnotation] == "" {
		return false
	}
	switch o := object.(type) {
	case *corev1.Pod:
		return strings.HasPrefix(o.Name, podPrefix)
	case *corev1.PersistentVolumeClaim:
		source := ptr.Deref(o.Spec.DataSource, corev1.TypedLocalObjectReference{}).Name
		return strings.HasPrefix(o.Name, clonePrefix) && (source == o.Name || strings.HasPrefix(source, memberPrefix)) ||
			strings.HasPrefix(o.Name, aliasPrefix) && o.Spec.VolumeName == o.Name
	case *corev1.PersistentVolume:
		return strings.HasPrefix(o.Name, aliasPrefix) && o.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
	case *snapshotv1.VolumeSnapshot:
		return strings.HasPrefix(o.Name, clonePrefix) && (o.Spec.Source.PersistentVolumeClaimName != nil || ptr.Deref(o.Spec.Source.VolumeSnapshotContentName, "") == o.Name)
	}
	return false
}

// remove deletes the objects by UID, so that it never hits a newer object of the same name.
func (r *Runner) remove(ctx context.Context, objects ...client.Object) (failures error) {
	for _, object := range objects {
		if object.GetDeletionTimestamp() != nil {
			continue
		}
		var err error
		if snapshot, ok := object.(*snapshotv1.VolumeSnapshot); ok && snapshot.Spec.Source.PersistentVolumeClaimName != nil {
			err = r.deleteContentWithSnapshot(ctx, snapshot)
		}
		if err == nil {
			err = r.client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
		}
		if !apierrors.IsConflict(err) {
			failures = errors.Join(failures, client.IgnoreNotFound(err))
		}
	}
	return failures
}

// deleteContentWithSnapshot has the storage's snapshot deleted with its VolumeSnapshot, even if the class says Retain.
func (r *Runner) deleteContentWithSnapshot(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) error {
	var class snapshotv1.VolumeSnapshotClass
	err := r.client.Get(ctx, client.ObjectKey{Name: ptr.Deref(snapshot.Spec.VolumeSnapshotClassName, "")}, &class)
	if err == nil && class.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete {
		return nil
	}
	// The snapshot controller uses this name only for content that it created for this very VolumeSnapshot.
	return r.setPolicyDelete(ctx, &snapshotv1.VolumeSnapshotContent{ObjectMeta: metav1.ObjectMeta{Name: "snapcontent-" + string(snapshot.UID)}})
}

func (r *Runner) setPolicyDelete(ctx context.Context, content client.Object) error {
	return client.IgnoreNotFound(r.client.Patch(ctx, content, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"deletionPolicy":"Delete"}}`))))
}
