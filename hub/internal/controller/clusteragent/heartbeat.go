package clusteragent

import (
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// heartbeatTimeout is how long a heartbeat may stay unchanged.
const heartbeatTimeout = 4 * lifeboatv1.HeartbeatInterval

// Reasons of the LifeboatAgentReady condition.
const (
	reasonAlive    = "HeartbeatSeen"
	reasonAwaited  = "WaitingForHeartbeat"
	reasonSilent   = "AgentSilent"
	reasonLinkDown = "LinkDown"
	reasonRefused  = "OrderNotDelivered"
	reasonLeaving  = "ClusterLeaving"
)

// heartbeat is what this process has seen of one agent's heartbeat. Its times are the hub's, so a spoke's clock may be wrong.
type heartbeat struct {
	// since is when this process began to listen.
	since time.Time
	// changed is when it last saw the heartbeat change, if ever.
	changed time.Time
	// beat is the last value seen, once known is set.
	beat     *metav1.MicroTime
	known    bool
	linkDown bool
	backlog  backlog
}

// next takes in an observation. The first value proves nothing: it may be old.
func (p heartbeat) next(seen *observation, linkDown bool, now time.Time) heartbeat {
	if p.since.IsZero() {
		p.since = now
	}
	if linkDown && !p.linkDown {
		p.changed = time.Time{}
	}
	p.linkDown, p.backlog = linkDown, p.backlog.next(seen, now)
	if seen.answer.State == ocm.Unknown {
		return p
	}
	beat := seen.reported.Status.Heartbeat
	if p.known && beat != nil && !beat.Equal(p.beat) {
		p.changed = now
	}
	p.beat, p.known = beat, true
	return p
}

// agentCondition says whether the agent is ready, and when that would time out. After a restart of the hub manager, an agent
// that was ready gets a full timeout to show it again.
func agentCondition(p heartbeat, cluster *clusterv1.ManagedCluster, seen *observation, now time.Time) (ready conditions.Condition, recheck time.Duration) {
	fresh, grace := p.changed.Add(heartbeatTimeout).Sub(now), p.since.Add(heartbeatTimeout).Sub(now)
	previous := Readiness(cluster)
	switch {
	case p.linkDown:
		return conditions.False(reasonLinkDown, "%s", directLink(cluster).Message), 0
	case fresh > 0:
		return alive(seen), fresh
	case grace > 0 && previous.IsTrue():
		return alive(seen), grace
	case seen.delivery.Failure != "":
		return conditions.False(reasonRefused, "The agent's order was not delivered: %s", seen.delivery.Failure), 0
	case seen.answer.Failure != "":
		return conditions.False(reasonSilent, "The agent's report cannot be read: %s", seen.answer.Failure), 0
	case grace > 0 && previous.Status != metav1.ConditionFalse:
		return conditions.Unknown(reasonAwaited, "Waiting for the agent's first heartbeat"), grace
	}
	return conditions.False(reasonSilent, "The agent sends no heartbeat: check that the cluster is up and that lifeboat-agent runs there"), 0
}

func alive(seen *observation) conditions.Condition {
	if seen.delivery.Failure != "" {
		return conditions.True(reasonRefused, "The agent is alive, but its latest order was not delivered: %s", seen.delivery.Failure)
	}
	return conditions.True(reasonAlive, "The agent is alive")
}

func directLink(cluster *clusterv1.ManagedCluster) conditions.Condition {
	return conditions.Of(cluster.Status.Conditions, lifeboatv1.ConditionDirectLinkReady)
}

// heartbeats holds each cluster's heartbeat. It is safe for concurrent use.
type heartbeats struct {
	mu        sync.Mutex
	byCluster map[string]heartbeat
}

func (ps *heartbeats) record(cluster *clusterv1.ManagedCluster, seen *observation, now time.Time) heartbeat {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.byCluster == nil {
		ps.byCluster = map[string]heartbeat{}
	}
	linkDown := fleet.HasDirectLink(cluster) && directLink(cluster).Status == metav1.ConditionFalse
	ps.byCluster[cluster.Name] = ps.byCluster[cluster.Name].next(seen, linkDown, now)
	return ps.byCluster[cluster.Name]
}

func (ps *heartbeats) forget(cluster string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	delete(ps.byCluster, cluster)
}
