package clusteragent

import (
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// hubsOf puts this hub before those that the cluster has had. They stay in the order, since a hub that is new and empty must not make
// the cluster forget whose saves it can restore.
func hubsOf(own lifeboatv1.HubID, seen *observation) []lifeboatv1.HubID {
	hubs := seen.sent.Spec.Hubs
	if len(hubs) == 0 {
		hubs = seen.reported.Spec.Hubs
	}
	// An older agent's CRD would prune the field, and its order would never look applied.
	if own == "" || !seen.reported.Status.StoresHubSaves {
		return hubs
	}
	hubs = slices.Insert(slices.DeleteFunc(slices.Clone(hubs), func(hub lifeboatv1.HubID) bool { return hub == own }), 0, own)
	return hubs[:min(len(hubs), lifeboatv1.MaxHubs)]
}
