package drpc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const (
	groupKind     = "VolumeReplicationGroup"
	groupResource = "volumereplicationgroups"
)

func channel(drpc *dr.DRPlacementControl, cluster string) ocm.Channel {
	return ocm.Channel{
		Cluster:     cluster,
		Name:        names.Derive(validation.DNS1123LabelMaxLength, "vrg", drpc.Namespace, drpc.Name),
		Annotations: map[string]string{dr.DRPCNameAnnotation: drpc.Name, dr.DRPCNamespaceAnnotation: drpc.Namespace},
	}
}

// send writes the ManifestWork with a cluster's VolumeReplicationGroup. Deleting the work deletes the group only in the step
// Release.
func (r *reconciler) send(ctx context.Context, drpc *dr.DRPlacementControl, order decide.Order, observed int64) error {
	namespace := &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: drpc.GroupNamespace()},
	}
	group := &dr.VolumeReplicationGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: dr.GroupVersion.String(), Kind: groupKind},
		ObjectMeta: metav1.ObjectMeta{Name: drpc.Name, Namespace: drpc.GroupNamespace()},
		Spec:       order.Spec,
	}
	err := ocm.Send(ctx, onlyOverGeneration(r.client, observed), channel(drpc, order.Cluster),
		ocm.Manifest{Object: namespace, Resource: "namespaces", CreateOnly: true},
		ocm.Manifest{Object: group, Resource: groupResource, DeleteWithWork: order.Spec.Order.Step == dr.StepRelease},
	)
	return unlessDetached(order.Cluster, err)
}

func (r *reconciler) watchGroups(ctx context.Context, drpc *dr.DRPlacementControl, dismissed []string) error {
	scope := viewv1.ViewScope{
		Group: dr.GroupVersion.Group, Version: dr.GroupVersion.Version, Kind: groupKind, Resource: groupResource,
		Namespace: drpc.GroupNamespace(), Name: drpc.Name,
	}
	var errs []error
	for _, cluster := range fleet.ClustersOf(drpc) {
		if !slices.Contains(dismissed, cluster) {
			errs = append(errs, unlessDetached(cluster, ocm.Watch(ctx, r.client, channel(drpc, cluster), scope)))
		}
	}
	return errors.Join(errs...)
}

// deleteChannels deletes the works and views, and reports whether all are gone.
func (r *reconciler) deleteChannels(ctx context.Context, drpc *dr.DRPlacementControl, facts decide.Facts) (bool, error) {
	allGone := true
	for _, cluster := range fleet.ClustersOf(drpc) {
		gone, err := ocm.Delete(ctx, r.client, channel(drpc, cluster), facts.Clusters[cluster].Lost)
		if err != nil {
			return false, fmt.Errorf("cluster %s: %w", cluster, err)
		}
		allGone = allGone && gone
	}
	return allGone, nil
}

// unlessDetached ignores that a cluster's namespace on the hub is gone: the
// status already says that the cluster does not answer.
func unlessDetached(cluster string, err error) error {
	if err == nil || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return fmt.Errorf("cluster %s: %w", cluster, err)
}
