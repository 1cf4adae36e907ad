package backupbucket

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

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
