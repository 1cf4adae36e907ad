package mover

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
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Sweep removes an owner's pods, snapshots and clones, and waits until they are gone.
// Secrets follow their pods. With nothing to remove it costs three listings.
func (r *Runner) Sweep(ctx context.Context, namespace, owner string) error {
	return r.clear(ctx, namespace, func() ([]client.Object, error) {
		return find(ctx, r.live, r.kinds(), client.InNamespace(namespace), client.MatchingLabels{OwnerLabel: ownerValue(owner)})
	})
}

// clearClaim ends every mover that mounts a claim, whoever started it.
func (r *Runner) clearClaim(ctx context.Context, namespace, claim string) error {
	return r.clear(ctx, namespace, func() ([]client.Object, error) {
		pods, err := find(ctx, r.live, []client.ObjectList{&corev1.PodList{}}, client.InNamespace(namespace), client.HasLabels{OwnerLabel})
		return slices.DeleteFunc(pods, func(object client.Object) bool {
			pod, _ := object.(*corev1.Pod)
			return !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
				return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim
			})
		}), err
	})
}

// clear removes what list finds, until it finds nothing.
func (r *Runner) clear(ctx context.Context, namespace string, list func() ([]client.Object, error)) error {
	patience, cancel := context.WithTimeout(ctx, r.options.StartTimeout)
	defer cancel()
	var left []client.Object
	err := r.bell.await(patience, namespace, func() (_ bool, err error) {
		if left, err = list(); err != nil {
			return false, err
		}
		return len(left) == 0, r.remove(ctx, left...)
	})
	if err != nil && len(left) > 0 && patience.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %s was deleted and is still there: check its node and its finalizers", ErrLingering, left[0].GetName())
	}
	return err
}

func (r *Runner) kinds() []client.ObjectList {
	kinds := []client.ObjectList{&corev1.PodList{}, &corev1.PersistentVolumeClaimList{}}
	if r.snapshots.Present() {
		kinds = append(kinds, &snapshotv1.VolumeSnapshotList{})
	}
	return kinds
}

// find lists the objects that a Runner made.
func find(ctx context.Context, reader client.Reader, kinds []client.ObjectList, options ...client.ListOption) (found []client.Object, _ error) {
	for _, list := range kinds {
		if err := reader.List(ctx, list, options...); err != nil {
			return nil, err
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error { // a typed list has items
			if object, ok := item.(client.Object); ok && ours(object) {
				found = append(found, object)
			}
			return nil
		})
	}
	return found, nil
}

// ours asks for more than the label, which somebody may have copied to an object that holds data.
func ours(object client.Object) bool {
	if object.GetLabels()[OwnerLabel] == "" || object.GetAnnotations()[callAnnotation] == "" {
		return false
	}
	switch o := object.(type) {
	case *corev1.Pod:
		return strings.HasPrefix(o.Name, podPrefix)
	case *corev1.PersistentVolumeClaim:
		return strings.HasPrefix(o.Name, clonePrefix) && o.Spec.DataSource != nil && o.Spec.DataSource.Name == o.Name
	case *snapshotv1.VolumeSnapshot:
		return strings.HasPrefix(o.Name, clonePrefix) && o.Spec.Source.PersistentVolumeClaimName != nil
	}
	return false
}

// remove deletes these very objects, and no later ones of their names.
func (r *Runner) remove(ctx context.Context, objects ...client.Object) (failures error) {
	for _, object := range objects {
		if object.GetDeletionTimestamp() != nil {
			continue
		}
		var err error
		if snapshot, ok := object.(*snapshotv1.VolumeSnapshot); ok {
			err = r.forfeitContent(ctx, snapshot)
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
