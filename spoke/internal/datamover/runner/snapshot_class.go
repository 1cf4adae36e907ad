package runner

import (
	"context"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const defaultClassAnnotation = "snapshot.storage.kubernetes.io/is-default-class"

// SnapshotClass returns the VolumeSnapshotClass for a CSI driver among those that
// selector matches, or among all if it is nil: the default one, or else the first by
// name. It reads the cache, so a controller may call it.
func (r *Runner) SnapshotClass(ctx context.Context, driver string, selector labels.Selector) (name string, ok bool) {
	if !r.snapshotKinds.Present() {
		return "", false
	}
	var list snapshotv1.VolumeSnapshotClassList
	if err := r.client.List(ctx, &list); err != nil {
		log.FromContext(ctx).Error(err, "Listing VolumeSnapshotClasses")
		return "", false
	}
	classes := slices.DeleteFunc(list.Items, func(class snapshotv1.VolumeSnapshotClass) bool {
		return class.Driver != driver || class.DeletionTimestamp != nil || selector != nil && !selector.Matches(labels.Set(class.Labels))
	})
	if len(classes) == 0 {
		return "", false
	}
	slices.SortFunc(classes, func(a, b snapshotv1.VolumeSnapshotClass) int { return strings.Compare(a.Name, b.Name) })
	preferred := slices.IndexFunc(classes, func(class snapshotv1.VolumeSnapshotClass) bool {
		return class.Annotations[defaultClassAnnotation] == "true"
	})
	return classes[max(0, preferred)].Name, true
}
