package restarts

import (
	"context"
	"errors"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func (w *world) byMover(name string) *app.App {
	a := w.New(name)
	a.StorageClass, a.Policy = "standard", longInterval
	return a
}

func mirrored(a *app.App) bool { return a.StorageClass == "mirrored" }

// moves relocates an application to west and fails it over to east, once while
// the hub manager is being killed and once while the agents are.
func (w *world) moves(a *app.App) {
	ctx := w.t.Context()
	w.must(a.Deploy(ctx))
	_, err := a.Await(ctx, app.Settled(dr.PhaseDeployed))
	w.must(err)
	round := func(clusters ...string) func(*world) {
		return func(w *world) {
			_ = w.run("relocation", func(w *world) { w.relocate(a, newPass(clusters...)) }) &&
				w.run("failover", func(w *world) { w.failOver(a, newPass(clusters...)) })
		}
	}
	if everything() {
		w.run("hub", round(hub))
	}
	w.run("agents", round(agents...))
	w.must(a.Unprotect(ctx))
	w.must(a.AwaitUnprotected(ctx))
}

func (w *world) relocate(a *app.App, p *pass) {
	earlier := w.writes(a, east)
	records := w.move(a, p, east, west, dr.PhaseRelocated, a.Relocate)
	w.Expect(records.Extends(earlier)).To(BeTrue(), "west has %v, which does not start with %v", records, earlier)
	w.Expect(records.Runs()[len(earlier.Runs())-1].Last).To(BeTrue(), "east's last writes are missing from %v", records)
}

// failOver leaves the source alive, so that the writes of its clean-up count too.
func (w *world) failOver(a *app.App, p *pass) {
	safe, since := w.writes(a, west), time.Now()
	if !mirrored(a) {
		// A new agent makes a point at once, and a point's time is in whole seconds.
		time.Sleep(time.Until(since.Truncate(time.Second).Add(time.Second)))
		w.must(w.restarter.victims[west].restart())
	}
	_, err := a.Await(w.t.Context(), app.Settled(dr.PhaseRelocated), app.SyncedAfter(since))
	w.must(err)
	records := w.move(a, p, west, east, dr.PhaseFailedOver, a.Failover)
	w.Expect(records.Extends(safe)).To(BeTrue(), "east has %v, which does not start with %v", records, safe)
}

func (w *world) writes(a *app.App, site string) app.Records {
	w.t.Helper()
	records, err := a.AwaitWrites(w.t.Context(), site)
	w.must(err)
	return records
}

func (w *world) group(a *app.App, site string) *dr.VolumeReplicationGroup {
	w.t.Helper()
	group := &dr.VolumeReplicationGroup{}
	w.must(w.Client(site).Get(w.t.Context(), a.Group(), group))
	return group
}

// move checks that one epoch leads to one primary, and returns that one's records.
func (w *world) move(a *app.App, p *pass, from, to string, end dr.Phase, ask func(context.Context, string) error) app.Records {
	ctx := w.t.Context()
	before := map[string]*dr.VolumeReplicationGroup{from: w.group(a, from), to: w.group(a, to)}
	p.stage = func(site string) dr.Step {
		var group dr.VolumeReplicationGroup
		p.failure = errors.Join(p.failure, w.Client(site).Get(ctx, a.Group(), &group))
		return group.Spec.Order.Step
	}
	w.runWithRestarts(p, func(ctx context.Context) error { return ask(ctx, to) }, func(ctx context.Context) error {
		_, err := a.Await(ctx, app.Settled(end))
		return err
	})
	records := w.writes(a, to)

	for site, state := range map[string]dr.State{from: dr.SecondaryState, to: dr.PrimaryState} {
		group := w.group(a, site)
		w.Expect(group.Status.State).To(Equal(state), site)
		w.Expect(group.Spec.Order.Live.Cluster).To(Equal(to), site)
		w.Expect(group.Spec.Order.Epoch.Number).To(Equal(before[site].Spec.Order.Epoch.Number+1), "a restart issued an epoch")
		if p.clusters[0] == hub {
			orders := group.Generation - before[site].Generation
			w.Expect(p.killsAfter(site+" volumereplicationgroups")).To(BeEquivalentTo(orders), "each order to %s is a write", site)
		}
	}
	w.Expect(a.Decision(ctx)).To(ConsistOf(to))
	w.must(a.AwaitNoPods(ctx, from))
	var mirrors replicationv1.VolumeReplicationList
	w.must(w.Client(from).List(ctx, &mirrors, client.InNamespace(a.Namespace)))
	w.Expect(mirrors.Items).To(BeEmpty())
	for _, site := range agents {
		w.awaitNoMovers(site, a.Namespace)
	}
	w.Expect(p.kills).To(ContainElements(unavoidable(a, p, from, to)))
	if p.clusters[0] == hub {
		w.Expect(p.spared).To(BeEmpty(), "a new hub manager repeated a write")
	}
	return records
}

// unavoidable lists the targets that any move must write to.
func unavoidable(a *app.App, p *pass, from, to string) []string {
	if p.clusters[0] == hub {
		return []string{"hub drplacementcontrols/status", "hub manifestworks", "hub managedclusterviews/status", "hub placementrules/status"}
	}
	targets := []string{
		from + " volumereplicationgroups/status", from + " persistentvolumes", from + " persistentvolumeclaims",
		to + " volumereplicationgroups/status", to + " persistentvolumes", to + " persistentvolumeclaims",
	}
	if mirrored(a) {
		return append(targets, from+" volumereplications", to+" volumereplications")
	}
	if !a.ByGitOps() {
		targets = append(targets, from+" deployments", to+" deployments", from+" namespaces", to+" namespaces")
	}
	return append(targets, from+" pods", to+" pods", to+" volumesnapshots")
}

// awaitNoMovers waits until the pods and the temporary PVCs of all attempts have gone.
func (w *world) awaitNoMovers(site, namespace string) {
	w.t.Helper()
	options := []client.ListOption{client.InNamespace(namespace), client.HasLabels{"lifeboat.io/mover"}}
	var pods corev1.PodList
	w.until("the movers to go", site, &pods, func() bool { return len(pods.Items) == 0 }, options...)
	var claims corev1.PersistentVolumeClaimList
	w.until("the movers' PVCs to go", site, &claims, func() bool { return len(claims.Items) == 0 }, options...)
}
