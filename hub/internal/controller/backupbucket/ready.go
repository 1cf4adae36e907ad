package backupbucket

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// report is one live agent's probe of the bucket's current configuration.
type report struct {
	cluster string
	probe   lifeboatv1.StoreProbe
}

// readyCondition follows the worst report: a configuration fault first, then a lifecycle rule, then an outage, then success.
func readyCondition(reports []report, key types.NamespacedName) conditions.Condition {
	if len(reports) == 0 {
		return conditions.Unknown(string(lifeboatv1.BucketNotProbed),
			"No live agent has probed the bucket: if this lasts, check the condition %s of the ManagedClusters", lifeboatv1.ConditionAgentReady)
	}
	worst := slices.MaxFunc(reports, func(a, b report) int { return severity(a.probe.Reason) - severity(b.probe.Reason) })
	if worst.probe.Reason != lifeboatv1.BucketReady {
		return conditions.False(string(worst.probe.Reason), "Cluster %s: %s", worst.cluster, worst.probe.Message)
	}
	return conditions.True(string(lifeboatv1.BucketReady), "The agents can write, read and delete. "+keepKey, key)
}

func severity(reason lifeboatv1.BucketReason) int {
	switch {
	case reason == lifeboatv1.BucketReady:
		return 0
	case reason == lifeboatv1.BucketNotFound:
		// Only the keeper knows why it could not create the bucket.
		return 3
	case reason.IsFault():
		return 4
	case reason == lifeboatv1.BucketLifecycleRule:
		return 2
	}
	return 1
}

// probeReader caches the decoded view of each agent, since every reconcile reads them all and few have changed. The zero value
// is ready, and safe for concurrent use.
type probeReader struct {
	mu        sync.Mutex
	byCluster map[string]decoded
}

// decoded is what one version of a view says.
type decoded struct {
	version string
	probes  []lifeboatv1.StoreProbe
}

// reports gathers the clusters' probes of one revision of a bucket.
func (p *probeReader) reports(ctx context.Context, hub client.Reader, clusters []string, bucket, revision string) (reports []report, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := make(map[string]decoded, len(clusters))
	for _, cluster := range clusters {
		var view viewv1.ManagedClusterView
		if err := hub.Get(ctx, client.ObjectKey{Namespace: cluster, Name: clusteragent.ChannelName}, &view, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		known := p.byCluster[cluster]
		if known.version != view.ResourceVersion {
			var agent lifeboatv1.ClusterAgent
			ocm.Interpret(&view, &agent)
			known = decoded{view.ResourceVersion, agent.Status.Probes}
		}
		current[cluster] = known
		for _, probe := range known.probes {
			if probe.Name == bucket && probe.Revision == revision {
				reports = append(reports, report{cluster, probe})
			}
		}
	}
	p.byCluster = current
	return reports, nil
}
