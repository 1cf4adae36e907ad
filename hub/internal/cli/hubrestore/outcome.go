package hubrestore

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// stallTimeout is how long the hub may learn of no further application before the restore ends without the rest.
const stallTimeout = time.Minute

// Outcome is the hub after a restore.
type Outcome struct {
	survivor string
	fleet    *fleet.Fleet
	sites    application.Sites
	missing  []string
	refused  int
	// protected are the applications that the survivor has a group of.
	protected sets.Set[client.ObjectKey]
}

func (p *Prepared) awaitOutcome(ctx context.Context) (*Outcome, error) {
	o := &Outcome{survivor: p.survivor.Name, missing: slices.Concat(p.plan.missing, slices.Sorted(slices.Values(p.plan.refused))), refused: len(p.plan.refused)}
	o.protected = sets.KeySet(p.survivor.live)
	least, since := -1, time.Now()
	err := wait.PollUntilContextCancel(ctx, 5*pollInterval, true, func(ctx context.Context) (_ bool, err error) {
		if o.fleet, err = fleet.Read(ctx, p.Hub); err != nil {
			return false, err
		}
		if o.sites, err = application.ReadSites(ctx, p.Hub); err != nil {
			return false, err
		}
		left := o.count(o.isAwaited)
		if least < 0 || left < least {
			least, since = left, time.Now()
		}
		return left == 0 && o.sites[o.survivor].Heard || time.Since(since) >= stallTimeout, nil
	})
	return o, err
}

func (o *Outcome) count(holds func(*dr.DRPlacementControl) bool) (count int) {
	for i := range o.fleet.Applications {
		if holds(&o.fleet.Applications[i]) {
			count++
		}
	}
	return count
}

// isAwaited reports whether the survivor has more to tell the hub about an application that was protected.
func (o *Outcome) isAwaited(drpc *dr.DRPlacementControl) bool {
	ofSurvivor := slices.ContainsFunc(o.fleet.Policies, func(policy dr.DRPolicy) bool {
		return policy.Name == drpc.Spec.DRPolicyRef.Name && slices.Contains(policy.Spec.ClusterNames(), o.survivor)
	})
	switch ledger := drpc.Status.Protection; {
	case !ofSurvivor || drpc.Annotations[dr.LastPrimaryAnnotation] == "":
		return false
	case ledger == nil || ledger.Live == nil:
		return true
	case ledger.HeldGeneration != 0:
		return false
	case o.sites[ledger.Live.Cluster].Heard:
		return !meta.IsStatusConditionTrue(drpc.Status.Conditions, dr.ConditionAvailable) && drpc.Status.Phase != dr.PhaseWaitForUser
	}
	// The standby has yet to answer its order, and to say what a failover would lose.
	lossUnknown := drpc.Status.LastGroupSyncTime == nil && !drpc.Status.Protection.Replication.Synchronous()
	return lossUnknown || conditions.Of(drpc.Status.Conditions, dr.ConditionPeerReady).Reason == string(dr.ReasonWaitingForCluster)
}

// unsaved names the survivor's applications that the hub lacks, as when one was protected after the last save.
func (o *Outcome) unsaved() (names []string) {
	lacking := o.protected.Clone()
	for i := range o.fleet.Applications {
		lacking.Delete(client.ObjectKeyFromObject(&o.fleet.Applications[i]))
	}
	for key := range lacking {
		names = append(names, key.String())
	}
	slices.Sort(names)
	return names
}

// Err says why the hub can't yet do for the survivor what the lost one could, if that is so.
func (o *Outcome) Err() error {
	if o.refused > 0 {
		return fmt.Errorf("the hub has refused %d of the saved objects: do what is left, and run this again", o.refused)
	}
	if cluster := o.fleet.Clusters[o.survivor]; cluster != nil && meta.FindStatusCondition(cluster.Status.Conditions, lifeboatv1.ConditionAgentReady) == nil {
		return fmt.Errorf("the objects are restored, but the hub manager does not run: see its pods in namespace %s, and run this again", deploy.Namespace)
	}
	if !o.sites[o.survivor].Heard {
		return fmt.Errorf("the objects are restored, but the hub does not hear cluster %s: do what is left, and run this again", o.survivor)
	}
	if unknown := o.count(func(drpc *dr.DRPlacementControl) bool {
		return o.isAwaited(drpc) && application.Of(drpc, nil, time.Now()).Cluster == ""
	}); unknown > 0 {
		return fmt.Errorf("the objects are restored, but the hub does not know where %d applications of cluster %s run: do what is left, and run this again", unknown, o.survivor)
	}
	if unsaved := o.unsaved(); len(unsaved) > 0 {
		return fmt.Errorf("the saved objects are restored, but the hub lacks applications that cluster %s protects (%s): do what is left", o.survivor, abridged(unsaved))
	}
	return nil
}

// Print says what is left to do, the most urgent first.
func (o *Outcome) Print(out io.Writer, now time.Time) {
	var (
		failovers   = map[string][]string{}
		questions   []string
		gitOps, dns bool
	)
	for i := range o.fleet.Applications {
		drpc := &o.fleet.Applications[i]
		summary := application.Of(drpc, o.sites, now)
		gitOps = gitOps || !drpc.Spec.ProtectsObjects()
		dns = dns || drpc.Spec.Traffic != nil && len(drpc.Spec.Traffic.Hostnames) > 0 && drpc.Status.Traffic == nil
		switch wait := summary.WaitingFor; {
		case summary.Cluster != "" && !o.sites[summary.Cluster].Heard && drpc.Status.Protection.HeldGeneration == 0 && summary.Failover.Possible != application.No:
			failovers[summary.Cluster] = append(failovers[summary.Cluster], failoverCommand(drpc, summary))
		case wait != nil && (summary.Cluster == "" || wait.OnPerson):
			questions = append(questions, describeCommand(drpc, wait.Message))
		case summary.Cluster != "" && !o.sites[summary.Cluster].Heard:
			questions = append(questions, describeCommand(drpc, "it can't fail over: "+summary.Failover.Why))
		case wait != nil && o.isAwaited(drpc):
			questions = append(questions, describeCommand(drpc, wait.Message))
		}
	}
	var steps [][]string
	for _, cluster := range slices.Sorted(maps.Keys(failovers)) {
		steps = append(steps, append([]string{fmt.Sprintf("Cluster %s is silent. If it is down, fail its applications over. If it runs, link it instead, which loses nothing.", cluster)}, failovers[cluster]...))
	}
	if unsaved := o.unsaved(); len(unsaved) > 0 {
		steps = append(steps, append([]string{fmt.Sprintf("Cluster %s protects these applications, and the save lacks them. Apply each as it was, or repeat its protect command with --wait=false: "+
			"the hub then takes it over with its data. If its protection was to end, delete its VolumeReplicationGroup there instead.", o.survivor)}, unsaved...))
	}
	for _, text := range o.missing {
		steps = append(steps, []string{text})
	}
	if len(questions) > 0 {
		steps = append(steps, append([]string{"See what these applications wait for."}, questions...))
	}
	steps = append(steps, o.links()...)
	if dns {
		steps = append(steps, []string{"Run this hub's external-dns with --policy=upsert-only until each application with host names has its DNSEndpoint. With sync it deletes the others' records."})
	}
	if gitOps {
		steps = append(steps, []string{"Give the GitOps tool each application only once that is Available. With an empty decision it may prune it."})
	}
	if len(steps) == 0 {
		printer.Line(out, "Nothing is left to do.")
		return
	}
	printer.Line(out, "Left to do:")
	for i, step := range steps {
		printer.Line(out, "%d. %s", i+1, step[0])
		for _, command := range step[1:] {
			printer.Line(out, "     %s", command)
		}
	}
}

func describeCommand(drpc *dr.DRPlacementControl, why string) string {
	return fmt.Sprintf("kubectl lifeboat describe %s -n %s   # %s", drpc.Name, drpc.Namespace, why)
}

func failoverCommand(drpc *dr.DRPlacementControl, summary application.Summary) string {
	loss := summary.Loss.String()
	if summary.Loss.After != nil {
		loss = "what was written after " + summary.Loss.After.UTC().Format(time.RFC3339)
	}
	if summary.Failover.Why != "" {
		loss += ". Take note: " + summary.Failover.Why
	}
	return fmt.Sprintf("kubectl lifeboat failover %s -n %s --to %s   # loses %s", drpc.Name, drpc.Namespace, summary.Failover.Target, loss)
}

// links has a step for each cluster that the hub does not hear, unless it is declared lost.
func (o *Outcome) links() (steps [][]string) {
	for _, name := range sets.List(sets.KeySet(o.fleet.Stores())) {
		switch site := o.sites[name]; {
		case site.Heard || site.Lost:
		case fleet.HasDirectLink(o.fleet.Clusters[name]):
			steps = append(steps, []string{"Link cluster " + name + ", now or once it is back.", fmt.Sprintf("kubectl lifeboat join %s --cluster-kubeconfig %[1]s.kubeconfig", name)})
		default:
			steps = append(steps, []string{"Register cluster " + name + " with this hub's OCM under that name, as with clusteradm join, now or once it is back."})
		}
	}
	return steps
}
