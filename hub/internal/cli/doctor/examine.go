package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// maxSkew leaves room for a heartbeat's way to the hub.
const maxSkew = 30 * time.Second

// Examine makes every check.
func Examine(facts Facts) []Finding {
	findings := append(facts.manager(), facts.plugin()...)
	for _, name := range slices.Sorted(maps.Keys(facts.Agents)) {
		findings = append(findings, facts.cluster(name)...)
	}
	if len(facts.Agents) == 0 {
		findings = append(findings, exam{"link", "hub"}.found(Problem, "no cluster has joined", "run kubectl lifeboat join, or enable the add-on"))
	}
	for _, name := range slices.Sorted(maps.Keys(facts.Buckets)) {
		findings = append(findings, facts.store(name)...)
	}
	for i := range facts.Policies {
		findings = append(findings, facts.policy(&facts.Policies[i])...)
	}
	return append(findings, facts.applications()...)
}

func (f Facts) manager() []Finding {
	manager, clock := exam{"manager", "hub"}, exam{"clock", "this machine"}
	look := fmt.Sprintf("see kubectl -n %s describe deployment lifeboat-hub, and its logs", f.Manager.Namespace)
	switch {
	case !f.Manager.Found:
		return []Finding{manager.found(Warning, "it holds no lease in namespace "+f.Manager.Namespace, "name its namespace with --hub-namespace, or "+look)}
	case !f.Manager.Renewed:
		return []Finding{manager.found(Problem, "it is not running, so no action starts and all below may be stale", look)}
	case f.Manager.Ahead.Abs() > maxSkew:
		return []Finding{manager.ok("running"), clock.found(Warning, skew(-f.Manager.Ahead)+", so the ages shown here are wrong", "synchronise both clocks with NTP")}
	}
	return []Finding{manager.ok("running"), clock.ok("within %v of the hub's", maxSkew)}
}

// plugin compares this program with the hub manager, whose version shows once a cluster has joined.
func (f Facts) plugin() []Finding {
	check := exam{"version", "this plugin"}
	for _, name := range slices.Sorted(maps.Keys(f.Agents)) {
		if hub := f.Agents[name].HubVersion; hub == f.Version {
			return []Finding{check.ok("%s", hub)}
		} else if hub != "" {
			return []Finding{check.found(Warning, fmt.Sprintf("it is %s, and the hub manager %s", f.Version, hub), "install the plugin of the hub's release")}
		}
	}
	return nil
}

func (f Facts) cluster(name string) []Finding {
	cluster, link, agent := f.Clusters[name], exam{"link", name}, exam{"agent", name}
	if drCluster := f.DRClusters[name]; drCluster != nil && drCluster.Spec.Lost {
		return []Finding{link.found(Warning, "it is declared lost", "if it is back, clear spec.lost of DRCluster "+name)}
	}
	kind, remedy := "pull", "check the cluster's klusterlet, and its way to the hub"
	if fleet.HasDirectLink(cluster) {
		kind, remedy = "direct", "bring the cluster back, or renew its link with kubectl lifeboat join "+name
	}
	findings := []Finding{link.ok("%s", kind)}
	if health := fleet.Link(cluster); !health.IsTrue() {
		findings[0] = link.found(Problem, cmp.Or(health.Message, "it has never connected"), remedy)
	}
	if ready := clusteragent.Readiness(cluster); !ready.IsTrue() {
		return append(findings, agent.found(Problem, cmp.Or(ready.Message, "it has never been heard"),
			"once the link is up, see the logs of deployment lifeboat-agent on "+name))
	}
	return append(append(findings, agent.ok("alive")), f.report(name)...)
}

// report checks what a live agent says of itself.
func (f Facts) report(name string) []Finding {
	agent, version, clock := f.Agents[name], exam{"version", name}, exam{"clock", name}
	if agent.Status == nil || agent.Status.Heartbeat == nil || agent.Received.IsZero() {
		return []Finding{version.found(Warning, "its agent's report can't be read", fmt.Sprintf("see kubectl -n %s describe managedclusterview %s", name, clusteragent.ChannelName))}
	}
	findings := []Finding{version.ok("%s", agent.HubVersion), clock.ok("within %v of the hub's", maxSkew)}
	if agent.Status.Version != agent.HubVersion {
		findings[0] = version.found(Warning, fmt.Sprintf("its agent is %s, and the hub manager %s", agent.Status.Version, cmp.Or(agent.HubVersion, "unknown")),
			"upgrade the hub, and then the agents, to one release")
	}
	if ahead := agent.Status.Heartbeat.Sub(agent.Received); ahead.Abs() > maxSkew {
		findings[1] = clock.found(Warning, skew(ahead)+", so its data ages are wrong, and stores may refuse it", "synchronise its nodes' clocks with NTP")
	}
	return findings
}

func skew(ahead time.Duration) string {
	side := "ahead of"
	if ahead < 0 {
		side = "behind"
	}
	return fmt.Sprintf("%v %s the hub's", ahead.Abs().Round(time.Second), side)
}

func (f Facts) store(name string) []Finding {
	bucket, store := f.Buckets[name], exam{"store", name}
	findings := []Finding{store.ok("ready")}
	ready := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionReady)
	if !ready.IsTrue() {
		findings[0] = store.found(Problem, cmp.Or(ready.Message, "it has not been probed"), storeRemedy(name, lifeboatv1.BucketReason(ready.Reason)))
	}
	for _, cluster := range f.LiveClusters() {
		for _, probe := range cmp.Or(f.Agents[cluster].Status, &lifeboatv1.ClusterAgentStatus{}).Probes {
			if ready.IsTrue() && probe.Name == name && probe.Reason != lifeboatv1.BucketReady {
				findings = append(findings, store.found(Problem, "from "+cluster+": "+probe.Message, storeRemedy(name, probe.Reason)))
			}
		}
	}
	if kept := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionMaintained); kept.Status == metav1.ConditionFalse {
		findings = append(findings, store.found(Warning, kept.Message, "see the agent's logs on its keeper "+fleet.KeeperOf(bucket)+": no space is freed meanwhile"))
	}
	return findings
}

func storeRemedy(name string, reason lifeboatv1.BucketReason) string {
	switch reason {
	case "", lifeboatv1.BucketNotProbed:
		return "name it in a DRCluster whose agent is alive"
	case lifeboatv1.BucketUnreachable:
		return "check the store, and the network between it and the clusters"
	default:
		return fmt.Sprintf("correct BackupBucket %s or its Secrets (%s)", name, reason)
	}
}

func list(names []string) string { return strings.Join(names, ", ") }
