package hubsave

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// agent is the part of an agent's report that a save depends on.
type agent struct {
	PublicKey      string
	StoresHubSaves bool
	Hubs           []lifeboatv1.HubID
	// Usable are the stores that have passed its probe.
	Usable []string
}

func agentIn(view *viewv1.ManagedClusterView) agent {
	var report lifeboatv1.ClusterAgent
	ocm.Interpret(view, &report)
	found := agent{PublicKey: report.Status.PublicKey, StoresHubSaves: report.Status.StoresHubSaves, Hubs: report.Spec.Hubs}
	for _, probe := range report.Status.Probes {
		if probe.Reason == lifeboatv1.BucketReady {
			found.Usable = append(found.Usable, probe.Name)
		}
	}
	return found
}

// site is a cluster that may read a bucket's save.
type site struct {
	agent
	name string
	live bool
}

func readSites(ctx context.Context, hub client.Reader, clusters []string) (sites []site, _ error) {
	for _, name := range clusters {
		var view viewv1.ManagedClusterView
		viewErr := hub.Get(ctx, client.ObjectKey{Namespace: name, Name: clusteragent.ChannelName}, &view, client.UnsafeDisableDeepCopy)
		state, err := agenttask.SiteOf(ctx, hub, name)
		if err := errors.Join(client.IgnoreNotFound(viewErr), err); err != nil {
			return nil, err
		}
		sites = append(sites, site{agent: agentIn(&view), name: name, live: state == agenttask.Site{}})
	}
	return sites, nil
}

// chooseWriter takes any of the bucket's clusters, since a keeper that has died is replaced only after minutes, and those are the
// minutes in which applications move. Without one, it says why.
func chooseWriter(bucket *lifeboatv1.BackupBucket, sites []site, hub lifeboatv1.HubID) (string, conditions.Condition) {
	var able []string
	waiting := conditions.Unknown("Waiting", "The hub's objects are saved once a live cluster can write to the bucket: see the condition %s", lifeboatv1.ConditionReady)
	for _, site := range sites {
		switch {
		case !site.live || !slices.Contains(site.Usable, bucket.Name):
		case !site.StoresHubSaves:
			waiting = conditions.False("AgentTooOld", "The agent on cluster %s is too old to save the hub's objects: upgrade it", site.name)
		case slices.Contains(site.Hubs, hub): // Until then, nothing there could check the save's signature.
			able = append(able, site.name)
		}
	}
	switch task, keeper := bucket.Status.HubSave.Task, fleet.KeeperOf(bucket); {
	case len(able) == 0:
		return "", waiting
	case task != nil && slices.Contains(able, task.Cluster):
		return task.Cluster, conditions.Condition{}
	case bucket.Status.HubSave.Failures == 0 && slices.Contains(able, keeper):
		return keeper, conditions.Condition{}
	}
	return able[int(max(bucket.Status.HubSave.Failures, 0))%len(able)], conditions.Condition{}
}
