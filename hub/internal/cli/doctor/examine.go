package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// maxSkew leaves room for a heartbeat's way to the hub.
const maxSkew = 30 * time.Second

// Examine makes every check. An outage comes first, unless a hub manager that has stopped makes it stale.
func Examine(facts Facts) []Finding {
	applications, outages := facts.applications(time.Now())
	findings := slices.Concat(outages, facts.manager(), facts.plugin())
	if facts.Manager.Stopped {
		findings = slices.Concat(facts.manager(), outages, facts.plugin())
	}
	for _, name := range slices.Sorted(maps.Keys(facts.Agents)) {
		findings = append(findings, facts.cluster(name)...)
	}
	if len(facts.Agents) == 0 {
		findings = append(findings, exam{"link", "hub"}.found(Problem, "no cluster has joined", "run kubectl lifeboat join, or enable the add-on"))
	}
	for _, name := range slices.Sorted(maps.Keys(facts.Buckets)) {
		findings = slices.Concat(findings, facts.store(name), tampering(facts.Buckets[name], time.Now()), key(facts.Buckets[name]))
	}
	findings = append(findings, hubSaves(facts.Buckets, time.Now())...)
	for i := range facts.Policies {
		findings = append(findings, facts.policy(&facts.Policies[i])...)
	}
	return append(findings, applications...)
}

func (f Facts) manager() []Finding {
	manager, clock := exam{"manager", "hub"}, exam{"clock", "this machine"}
	look := fmt.Sprintf("see kubectl -n %s describe deployment lifeboat-hub, and its logs", f.Manager.Namespace)
	switch {
	case !f.Manager.Found:
		return []Finding{manager.found(Warning, "it holds no lease in namespace "+f.Manager.Namespace, "name its namespace with --hub-namespace, or "+look)}
	case f.Manager.Stopped:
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
	findings = append(findings, f.linkToken(name)...)
	if ready := clusteragent.Readiness(cluster); !ready.IsTrue() {
		return append(findings, agent.found(Problem, cmp.Or(ready.Message, "it has never been heard"),
			"once the link is up, see the logs of deployment lifeboat-agent on "+name))
	}
	if f.Manager.Stopped {
		return []Finding{agent.found(Warning, "it was alive when the hub manager last ran, and nothing is known of it or its link since", "start the hub manager")}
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
		findings = append(findings, store.found(Problem, kept.Message, "see the agent's logs on its keeper "+fleet.KeeperOf(bucket)+": no space is freed meanwhile"))
	}
	if verified := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionVerified); verified.Status == metav1.ConditionFalse {
		findings = append(findings, store.found(Problem, verified.Message, "see status.verification of BackupBucket "+name))
	}
	return findings
}

func storeRemedy(name string, reason lifeboatv1.BucketReason) string {
	switch reason {
	case "", lifeboatv1.BucketNotProbed:
		return "name a cluster with a live agent in its spec.allowedClusters, or name it in a DRCluster"
	case lifeboatv1.BucketUnreachable:
		return "check the store, and the network between it and the clusters"
	default:
		return fmt.Sprintf("correct BackupBucket %s or its Secrets (%s)", name, reason)
	}
}

func list(names []string) string { return strings.Join(names, ", ") }

// Grade says how much a finding matters.
type Grade string

// The grades. A Problem stands in the way of protection or of a recovery.
const (
	OK      Grade = "OK"
	Warning Grade = "Warning"
	Problem Grade = "Problem"
)

// Finding is the result of one check of one thing. Only an OK has no remedy.
type Finding struct {
	Grade   Grade  `json:"grade"`
	Check   string `json:"check"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Remedy  string `json:"cure,omitempty"`
	// Commands carry the remedy out, in their order.
	Commands []string `json:"commands,omitempty"`
}

// exam is one check of one thing, before its result is known.
type exam struct{ check, subject string }

func (e exam) ok(format string, args ...any) Finding {
	return e.found(OK, fmt.Sprintf(format, args...), "")
}

func (e exam) found(grade Grade, detail, remedy string) Finding {
	return Finding{Grade: grade, Check: e.check, Subject: e.subject, Detail: strings.TrimSpace(detail), Remedy: remedy}
}

func (f Facts) policy(policy *dr.DRPolicy) []Finding {
	check := exam{"policy", policy.Name}
	findings := []Finding{check.ok("valid")}
	if valid := conditions.Of(policy.Status.Conditions, dr.ConditionValidated); !valid.IsTrue() {
		findings[0] = check.found(Problem, cmp.Or(valid.Message, "it has not been validated"), "fix the cluster or the store that it names, or create another DRPolicy")
	}
	return append(findings, f.storageClasses(policy)...)
}

// storageClasses compares a policy's clusters, since a volume is restored into the class of the same name.
func (f Facts) storageClasses(policy *dr.DRPolicy) (findings []Finding) {
	check, all := exam{"storage classes", policy.Name}, sets.New[string]()
	for _, name := range policy.Spec.ClusterNames() {
		if inventory := f.Agents[name].Inventory; inventory != nil {
			all.Insert(inventory.StorageClasses...)
		}
	}
	for _, name := range policy.Spec.ClusterNames() {
		switch inventory := f.Agents[name].Inventory; {
		case inventory == nil:
			findings = append(findings, check.found(Warning, name+" has not reported its own", "check its link and its agent"))
		case len(inventory.StorageClasses) == 0:
			findings = append(findings, check.found(Problem, name+" has none", "install storage there, with the class names of its peers"))
		case len(inventory.StorageClasses) < all.Len():
			findings = append(findings, check.found(Warning, name+" lacks "+list(sets.List(all.Clone().Delete(inventory.StorageClasses...))),
				"create a StorageClass of the same name there, if a protected PVC uses it"))
		}
	}
	if len(findings) == 0 {
		return []Finding{check.ok("every cluster has %s", list(sets.List(all)))}
	}
	return findings
}

// applications names only those that need attention, since there may be thousands. It also sums their outages up by site.
func (f Facts) applications(now time.Time) (findings, bySite []Finding) {
	sites := application.SitesOf(values(f.Clusters), values(f.DRClusters))
	var outages []*application.Outage
	for i := range f.Applications {
		app := &f.Applications[i]
		check, summary := exam{"application", app.Namespace + "/" + app.Name}, application.Of(app, sites, now)
		remedy := fmt.Sprintf("see kubectl lifeboat -n %s describe %s", app.Namespace, app.Name)
		outages = append(outages, summary.Outage)
		switch failover, wait := summary.Failover, summary.WaitingFor; {
		case summary.Outage != nil:
			findings = append(findings, check.outage(summary.Outage))
		case wait != nil && wait.OnPerson:
			findings = append(findings, check.found(Problem, wait.Message, remedy))
		case failover.Possible == application.No && wait.Fault() && wait.Message != failover.Why:
			findings = append(findings, check.found(Problem, "it can't fail over: "+failover.Why+", and "+wait.Message, remedy))
		case failover.Possible == application.No:
			findings = append(findings, check.found(Problem, "it can't fail over: "+failover.Why, remedy))
		case wait.Fault():
			findings = append(findings, check.found(Problem, wait.Message, remedy))
		case !failover.Ready():
			findings = append(findings, check.found(Problem, "it is not ready to fail over: "+failover.Why, remedy))
		case wait != nil:
			findings = append(findings, check.found(Warning, wait.Message, remedy))
		}
	}
	for _, outage := range application.BySite(outages) {
		bySite = append(bySite, exam{"outage", outage.Cluster}.outage(&outage))
	}
	all, tally := exam{"application", "all"}, fmt.Sprintf("%d of %d", len(f.Applications)-len(findings), len(f.Applications))
	if f.Manager.Stopped {
		return append(findings, all.found(Warning, tally+" were settled and protected when the hub manager last ran", "start the hub manager")), bySite
	}
	return append(findings, all.ok("%s are settled and protected", tally)), bySite
}

func (e exam) outage(outage *application.Outage) Finding {
	detail := []string{outage.Message}
	if outage.WouldLose != "" {
		detail = append(detail, "A failover would lose "+outage.WouldLose+".")
	}
	finding := e.found(Problem, strings.Join(append(detail, outage.Notes...), " "), cmp.Or(outage.Advice, "see each application below"))
	finding.Commands = outage.Commands
	return finding
}

func values[T any](index map[string]*T) (items []T) {
	for _, item := range index {
		items = append(items, *item)
	}
	return items
}
