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

// Channel names a ManifestWork, which carries an order to a cluster, and the ManagedClusterView that carries its report back.
// Both are in the cluster's namespace on the hub.
type Channel struct {
	Cluster, Name       string
	Labels, Annotations map[string]string
}

func (p Channel) key() types.NamespacedName {
	return types.NamespacedName{Namespace: p.Cluster, Name: p.Name}
}

func (p Channel) objectMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.Cluster, Name: p.Name}
}

// mark adds the channel's labels and annotations, and leaves those of others.
func (p Channel) mark(object *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(object, viewserver.LabelManagedBy, viewserver.Manager)
	for key, value := range p.Labels {
		metav1.SetMetaDataLabel(object, key, value)
	}
	for key, value := range p.Annotations {
		metav1.SetMetaDataAnnotation(object, key, value)
	}
}

// Delete deletes the channel's work and view, and reports whether both are gone.
// With force it does not wait for the spoke to remove what the work owns.
func Delete(ctx context.Context, c client.Client, p Channel, force bool) (gone bool, err error) {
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

// remove reports gone only once the cache no longer has the object, so a caller that waits always gets the deletion's watch
// event.
func remove(ctx context.Context, c client.Client, p Channel, object client.Object, force bool) (gone bool, err error) {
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
