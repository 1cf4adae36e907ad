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
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
)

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
		return strings.HasPrefix(o.Name, clonePrefix) && o.Spec.DataSource != nil && o.Spec.DataSource.Name == o.Name ||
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
