// Package doctor examines a fleet through its hub, and names a remedy for each finding.
package doctor

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// Facts are all that the findings follow from.
type Facts struct {
	*fleet.Fleet
	Manager application.Manager
	// Agents has an entry for each cluster that Lifeboat serves.
	Agents map[string]Agent
	// Version is the plugin's.
	Version string
}

// Agent is a cluster's last report. What is unknown is nil.
type Agent struct {
	Status    *lifeboatv1.ClusterAgentStatus
	Inventory *lifeboatv1.Inventory
	// HubVersion is that of the hub manager which gave it its order.
	HubVersion string
	// Received is when the hub's API server stored Status, by its own clock.
	Received time.Time
}

// Observe reads the facts. The hub manager runs in namespace.
func Observe(ctx context.Context, hub client.Reader, namespace, version string) (facts Facts, err error) {
	facts = Facts{Agents: map[string]Agent{}, Version: version}
	if facts.Fleet, err = fleet.Read(ctx, hub); err != nil {
		return facts, err
	}
	for name := range facts.Stores() {
		if facts.Agents[name], err = observeAgent(ctx, hub, name); err != nil {
			return facts, err
		}
	}
	facts.Manager, err = application.ReadManager(ctx, hub, namespace)
	return facts, err
}

func observeAgent(ctx context.Context, hub client.Reader, cluster string) (agent Agent, err error) {
	var view viewv1.ManagedClusterView
	if err := hub.Get(ctx, client.ObjectKey{Namespace: cluster, Name: clusteragent.ChannelName}, &view); err != nil && !apierrors.IsNotFound(err) {
		return agent, err
	}
	agent.HubVersion = view.Annotations[clusteragent.HubVersionAnnotation]
	var reported lifeboatv1.ClusterAgent
	if ocm.Interpret(&view, &reported).State == ocm.Present {
		agent.Status = &reported.Status
	}
	for _, write := range view.ManagedFields {
		if write.Subresource == "status" && write.Time != nil && write.Time.After(agent.Received) {
			agent.Received = write.Time.Time
		}
	}
	agent.Inventory, err = clusteragent.Inventory(ctx, hub, cluster)
	return agent, err
}
