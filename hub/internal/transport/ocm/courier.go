// Package ocm is the hub controllers' only way to a spoke: orders go down in
// a ManifestWork, and reports come up in a ManagedClusterView.
package ocm

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/viewserver"
)

// +kubebuilder:rbac:groups=work.open-cluster-management.io,resources=manifestworks,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=view.open-cluster-management.io,resources=managedclusterviews,verbs=get;list;watch;create;update;patch;delete

// Parcel names a work and a view, both in the cluster's namespace on the hub.
type Parcel struct {
	Cluster, Name       string
	Labels, Annotations map[string]string
}

func (p Parcel) key() types.NamespacedName {
	return types.NamespacedName{Namespace: p.Cluster, Name: p.Name}
}

func (p Parcel) objectMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.Cluster, Name: p.Name}
}

// mark adds the parcel's labels and annotations, and leaves those of others.
func (p Parcel) mark(object *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(object, viewserver.LabelManagedBy, viewserver.Manager)
	for key, value := range p.Labels {
		metav1.SetMetaDataLabel(object, key, value)
	}
	for key, value := range p.Annotations {
		metav1.SetMetaDataAnnotation(object, key, value)
	}
}

// Recall deletes the parcel's work and view, and reports whether both are gone.
// With force it does not wait for the spoke to remove what the work owns.
func Recall(ctx context.Context, c client.Client, p Parcel, force bool) (gone bool, err error) {
	workGone, err := remove(ctx, c, p, &workv1.ManifestWork{}, force)
	if err != nil {
		return false, fmt.Errorf("delete ManifestWork %s: %w", p.key(), err)
	}
	viewGone, err := remove(ctx, c, p, &viewv1.ManagedClusterView{}, force)
	if err != nil {
		return false, fmt.Errorf("delete ManagedClusterView %s: %w", p.key(), err)
	}
	return workGone && viewGone, nil
}

// remove says gone only once the reader no longer has the object, so that the
// caller is always woken by the deletion that it waits for.
func remove(ctx context.Context, c client.Client, p Parcel, object client.Object, force bool) (gone bool, err error) {
	if err := c.Get(ctx, p.key(), object); err != nil {
		err = client.IgnoreNotFound(err)
		return err == nil, err
	}
	if object.GetDeletionTimestamp() == nil {
		if err := c.Delete(ctx, object); err != nil {
			return false, client.IgnoreNotFound(err)
		}
	}
	if force && len(object.GetFinalizers()) > 0 {
		release := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		return false, client.IgnoreNotFound(c.Patch(ctx, object, release))
	}
	return false, nil
}
