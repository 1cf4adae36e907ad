package clusteragent

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// InventoryView is the name of the view of each cluster's ClusterInventory.
const InventoryView = "lifeboat-inventory"

var inventoryScope = viewv1.ViewScope{
	Group: lifeboatv1.GroupVersion.Group, Version: lifeboatv1.GroupVersion.Version,
	Kind: "ClusterInventory", Resource: "clusterinventories", Name: lifeboatv1.ClusterInventoryName,
}

func inventoryChannel(cluster string) ocm.Channel {
	return ocm.Channel{Cluster: cluster, Name: InventoryView}
}

// Inventory returns what a cluster last said that it has, or nil if that is unknown.
func Inventory(ctx context.Context, hub client.Reader, cluster string) (*lifeboatv1.Inventory, error) {
	var inventory lifeboatv1.ClusterInventory
	answer, err := ocm.Read(ctx, hub, inventoryChannel(cluster), &inventory)
	if answer.State != ocm.Present {
		return nil, err
	}
	return &inventory.Status, nil
}
