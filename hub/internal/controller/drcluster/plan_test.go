package drcluster

import (
	"fmt"
	"strings"
	"testing"

	addonsv1 "github.com/csi-addons/kubernetes-csi-addons/api/csiaddons/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// world is east with two peers. Its operations are named 1, 2 and so on.
type world struct {
	facts
	made int
	last *plan
}

func newWorld() *world {
	east := &dr.DRCluster{Spec: dr.DRClusterSpec{CIDRs: []string{"192.0.2.1/32"}}}
	east.Annotations = map[string]string{dr.FenceClassAnnotation: "san"}
	return &world{facts: facts{cluster: east, nodes: nodeAt("192.0.2.1"), peers: []peer{{name: "north"}, {name: "west", cidrs: []string{"192.0.2.2/32"}}}, reports: map[string]report{}}}
}

type change func(*world)

func ask(state dr.FenceState) change    { return func(w *world) { w.cluster.Spec.ClusterFence = state } }
func hear(name string, r report) change { return func(w *world) { w.reports[name] = r } }
func ranges(cidrs ...string) change     { return func(w *world) { w.cluster.Spec.CIDRs = cidrs } }
func dies(index int) change             { return func(w *world) { w.peers[index].unfit = "does not answer" } }
func copies(names ...string) change     { return func(w *world) { w.oldCopies = names } }

// play decides after each change, and again to see that the decision stands.
func (w *world) play(changes []change) {
	for _, apply := range changes {
		apply(w)
		for range 2 {
			w.freshName = fmt.Sprint(w.made + 1)
			w.last = decide(w.facts)
			w.cluster.Status.Fencing = w.last.ledger
			if ops := w.last.ledger.Operations; len(ops) > 0 && ops[len(ops)-1].Name == w.freshName {
				w.made++
			}
		}
	}
}

func (w *world) String() string {
	words := []string{string(w.last.fenced.Status), w.last.fenced.Reason}
	for _, op := range w.last.ledger.Operations {
		words = append(words, fmt.Sprintf("%s:%s:%s:%s:%d", op.Name, op.Peer, op.State, op.Stage, len(op.CIDRs)))
	}
	return strings.Join(words, " ")
}

func TestTheFenceFollowsTheSpec(t *testing.T) {
	then := func(before []change, more ...change) []change {
		return append(before[:len(before):len(before)], more...)
	}
	done, ownedByWork, gone := report{succeeded: true}, report{ownedByWork: true}, report{gone: true}
	fencing := []change{ask(dr.Fenced)}
	fenced := then(fencing, hear("1", done))
	unfencing := then(fenced, ask(dr.Unfenced), hear("1", ownedByWork), hear("1", gone))
	const stands = " 1:north:Fenced:Succeeded:1"

	for name, test := range map[string]struct {
		changes []change
		want    string
	}{
		"never fenced":        {[]change{ask(dr.Unfenced)}, "False Clean"},
		"asked":               {fencing, "Unknown Fencing 1:north:Fenced:Requested:1"},
		"fenced":              {fenced, "True Fenced" + stands},
		"the storage refuses": {then(fencing, hear("1", report{failure: "no"})), "Unknown FenceError 1:north:Fenced:Requested:1"},
		"no ranges":           {then([]change{ranges()}, fencing...), "Unknown FenceError"},
		"a peer's range":      {then([]change{ranges("192.0.2.0/24")}, fencing...), "Unknown FenceError"},
		"no storage":          {then([]change{func(w *world) { w.cluster.Annotations = nil }}, fencing...), "Unknown FenceError"},
		"no peer":             {then([]change{dies(0), dies(1)}, fencing...), "Unknown FenceError"},
		"the peer dies first": {then(fencing, dies(0)), "Unknown Fencing 1:north:Fenced:Requested:1 2:west:Fenced:Requested:1"},
		"the peer dies after": {then(fenced, dies(0), hear("1", report{})), "True Fenced" + stands},
		"someone edits it":    {then(fenced, hear("1", report{altered: true})), "Unknown Fencing 1:north:Fenced:Requested:1"},
		"the ranges change":   {then(fenced, ranges("192.0.2.0/31")), "Unknown Fencing" + stands + " 2:north:Fenced:Requested:1"},
		"a node is missed":    {then([]change{nodes("192.0.2.7")}, fenced...), "Unknown FenceError" + stands},
		"a node is added":     {then(fenced, nodes("192.0.2.1", "192.0.2.7")), "Unknown FenceError" + stands},
		"and then covered": {
			then(fenced, nodes("192.0.2.1", "192.0.2.7"), ranges("192.0.2.1/32", "192.0.2.7/32"), hear("2", done)), "True Fenced" + stands + " 2:north:Fenced:Succeeded:2",
		},
		"the field is removed": {then(fenced, ask("")), "Unknown FenceKept" + stands},
		"an old copy may run":  {then(fenced, copies("shop/shop"), ask(dr.Unfenced)), "Unknown OldCopyMayRun" + stands},
		"the fence goes first": {then(fenced, ask(dr.Unfenced)), "Unknown Unfencing 1:north:Fenced:Releasing:1"},
		"its peer is lost":     {then(fenced, ask(dr.Unfenced), hear("1", report{abandoned: true})), "Unknown Unfencing 1:north:Fenced:Recalling:1"},
		"unfencing":            {unfencing, "Unknown Unfencing 2:north:Unfenced:Requested:1"},
		"unfenced":             {then(unfencing, hear("2", done)), "False Unfenced 2:north:Unfenced:Recalling:1"},
		"clean":                {then(unfencing, hear("2", done), hear("2", gone)), "False Clean"},
		"every range is unfenced": {
			then(fenced, ranges("192.0.2.9/32"), ask(dr.Unfenced), hear("1", ownedByWork), hear("2", ownedByWork), hear("1", gone), hear("2", gone)),
			"Unknown Unfencing 3:north:Unfenced:Requested:2",
		},
		"a withdrawn fence never counts": {
			then(fenced, ask(dr.Unfenced), ask(dr.Fenced)), "Unknown Fencing 1:north:Fenced:Releasing:1 2:north:Fenced:Requested:1",
		},
		"an unfence goes before a new fence": {then(unfencing, ask(dr.Fenced)), "Unknown Fencing 2:north:Unfenced:Recalling:1"},
		"a new fence needs a new result":     {then(unfencing, ask(dr.Fenced), hear("2", gone)), "Unknown Fencing 3:north:Fenced:Requested:1"},
		"by hand":                            {[]change{ranges(), ask(dr.ManuallyFenced)}, "True Fenced"},
		"by hand, over a fence":              {then(fenced, ask(dr.ManuallyFenced)), "True Fenced" + stands},
		"lifted by hand":                     {then(fenced, copies("shop/shop"), ask(dr.ManuallyUnfenced), hear("1", ownedByWork), hear("1", gone)), "False Clean"},
	} {
		w := newWorld()
		if w.play(test.changes); w.String() != test.want {
			t.Errorf("%s: got %s (%s), want %s", name, w, w.last.fenced.Message, test.want)
		}
	}
}

func TestOnlyTheOrderedResultCounts(t *testing.T) {
	op := dr.FenceOperation{State: dr.Fenced, CIDRs: []string{"192.0.2.1/32"}}
	for name, test := range map[string]struct {
		edit func(*addonsv1.NetworkFence)
		want bool
	}{
		"as ordered":          {func(*addonsv1.NetworkFence) {}, true},
		"no result":           {func(f *addonsv1.NetworkFence) { f.Status.Result = "" }, false},
		"failed":              {func(f *addonsv1.NetworkFence) { f.Status.Result = addonsv1.FencingOperationResultFailed }, false},
		"other ranges":        {func(f *addonsv1.NetworkFence) { f.Spec.Cidrs = nil }, false},
		"other state":         {func(f *addonsv1.NetworkFence) { f.Spec.FenceState = addonsv1.Unfenced }, false},
		"an unfence's result": {func(f *addonsv1.NetworkFence) { f.Status.Message = addonsv1.UnFenceOperationSuccessfulMessage }, false},
	} {
		found := networkFence(op)
		found.Status.Result = addonsv1.FencingOperationResultSucceeded
		if test.edit(found); interpret(op, found).succeeded != test.want {
			t.Errorf("%s: got %+v", name, interpret(op, found))
		}
	}
}

func TestAnOldCopyMayRunUntilItsClusterStandsBy(t *testing.T) {
	epoch := dr.Epoch{Number: 2, ID: "b"}
	type group = dr.VolumeReplicationGroup
	failingOver := func(stage dr.Stage) func(*dr.Protection, *group) {
		return func(p *dr.Protection, _ *group) {
			p.Live.Cluster, p.Pending = "east", &dr.PendingPromotion{Promotion: dr.Promotion{Cause: dr.CauseFailover}, Stage: stage}
		}
	}
	for name, test := range map[string]struct {
		edit func(*dr.Protection, *group)
		want bool
	}{
		"stands by":          {func(*dr.Protection, *group) {}, false},
		"an earlier epoch":   {func(_ *dr.Protection, g *group) { g.Spec.Order.Epoch.Number = 1 }, true},
		"an earlier order":   {func(_ *dr.Protection, g *group) { g.Generation++ }, true},
		"not done":           {func(_ *dr.Protection, g *group) { g.Status.Outcome.Result = dr.Blocked }, true},
		"no shared storage":  {func(p *dr.Protection, g *group) { p.Replication.SchedulingInterval, *g = "5m", group{} }, false},
		"the only copy":      {func(p *dr.Protection, g *group) { p.Live.Cluster, *g = "east", group{} }, false},
		"awaiting the fence": {failingOver(dr.StageFencing), false},
		"being failed over":  {failingOver(dr.StagePromoting), true},
	} {
		protection := &dr.Protection{Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}, Live: &dr.Promotion{Cluster: "west", Epoch: epoch}}
		reported := &group{ObjectMeta: metav1.ObjectMeta{Generation: 3}}
		reported.Spec.Order.Step, reported.Spec.Order.Epoch = dr.StepStandby, epoch
		reported.Status.ObservedGeneration, reported.Status.Outcome.Result = 3, dr.Done
		if test.edit(protection, reported); mayHaveOldCopy(protection, "east", reported) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}
