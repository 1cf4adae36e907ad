package clusteragent

import (
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// A klusterlet can die while the agent lives, and OCM takes at least five minutes to notice. So the hub keeps changing this
// annotation in the agent's order, and waits for the klusterlet to apply it.
const (
	probeAnnotation = "lifeboat.io/probed-at"
	probeInterval   = 2 * lifeboatv1.HeartbeatInterval
)

// Reasons of the LifeboatKlusterletReady condition, besides reasonRefused.
const (
	reasonApplying         = "OrdersApplied"
	reasonKlusterletSilent = "KlusterletSilent"
)

// nextProbe returns the annotation's value. It changes only once the last one has been answered,
// so a dead klusterlet causes no writes.
func nextProbe(seen *observation, now time.Time) string {
	last := seen.sent.Annotations[probeAnnotation]
	if sent, err := time.Parse(time.RFC3339, last); err == nil && (!seen.delivery.Answered || now.Sub(sent).Abs() < probeInterval) {
		return last
	}
	return now.UTC().Format(time.RFC3339)
}

// backlog is what this process has seen of a klusterlet that has not applied the agent's latest order.
type backlog struct {
	// since is when the klusterlet last made progress. It is zero while nothing is outstanding.
	since    time.Time
	receipts int64
}

// next takes in an observation. A klusterlet that works through other orders of a long queue is not silent.
func (b backlog) next(seen *observation, now time.Time) backlog {
	switch {
	case seen.delivery.Failure == "" && (seen.delivery.Answered || !seen.delivery.Exists):
		return backlog{}
	case b.since.IsZero(), seen.receipts > b.receipts:
		b.since = now
	}
	b.receipts = seen.receipts
	return b
}

// condition says whether the klusterlet applies orders, and when to check again. Until there is proof either way, the previous
// condition stays.
func (b backlog) condition(previous conditions.Condition, seen *observation, now time.Time) (ready conditions.Condition, recheck time.Duration) {
	switch left := b.since.Add(heartbeatTimeout).Sub(now); {
	case b.since.IsZero() && seen.delivery.Answered:
		return conditions.True(reasonApplying, "The klusterlet applies the hub's orders"), probeInterval
	case b.since.IsZero():
		return previous, 0
	case left > 0:
		return previous, left
	case seen.delivery.Failure != "":
		return conditions.False(reasonRefused, "The agent's order was not delivered: %s", seen.delivery.Failure), probeInterval
	case previous.Reason == reasonRefused && probing(seen, now):
		return previous, probeInterval
	}
	return conditions.False(reasonKlusterletSilent, "The klusterlet applies no ManifestWorks: check its pods in the cluster's namespace "+
		"open-cluster-management-agent, and its way to the hub"), 0
}

// probing reports whether the latest probe may still be answered.
func probing(seen *observation, now time.Time) bool {
	sent, err := time.Parse(time.RFC3339, seen.sent.Annotations[probeAnnotation])
	return err == nil && now.Sub(sent) < heartbeatTimeout
}
