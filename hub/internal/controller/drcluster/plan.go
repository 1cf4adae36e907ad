package drcluster

import (
	"cmp"
	"slices"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Reasons of the conditions Fenced and Clean.
const (
	reasonFencing      = "Fencing"
	reasonFenced       = "Fenced"
	reasonFenceError   = "FenceError"
	reasonUnfencing    = "Unfencing"
	reasonUnfenceError = "UnfenceError"
	reasonUnfenceHeld  = "OldCopyMayRun"
	reasonUnfenced     = "Unfenced"
	reasonFenceKept    = "FenceKept"
	reasonCleaning     = "Cleaning"
	reasonClean        = "Clean"
	reasonDeletionHeld = "DeletionHeld"
)

// facts are all that a decision about a cluster's fence rests on.
type facts struct {
	cluster *dr.DRCluster
	// nodes are the cluster's, as last reported.
	nodes []lifeboatv1.Node
	// peers share the cluster's storage, in order of name.
	peers []peer
	// reports are by the name of their operation.
	reports map[string]report
	// oldCopies are the applications that may write from this cluster while they run on another.
	oldCopies []string
	// freshName is for a new operation.
	freshName string
}

// report is what is known of one operation's NetworkFence.
type report struct {
	succeeded bool
	// failure says why it has not succeeded, if the peer has said so.
	failure string
	// altered means that the NetworkFence no longer says what was ordered.
	altered bool
	// ownedByWork means that deleting its work removes the NetworkFence, and gone that the work has been deleted.
	ownedByWork, gone bool
	// abandoned means that its peer is gone for good.
	abandoned bool
}

// plan is the next ledger and its Fenced condition.
type plan struct {
	facts
	ledger dr.FenceLedger
	fenced conditions.Condition
}

// decide takes a cluster's fence one step towards its spec.
func decide(f facts) *plan {
	p := &plan{facts: f, ledger: *f.cluster.Status.Fencing.DeepCopy()}
	p.learn()
	switch asked := f.cluster.Spec.ClusterFence; {
	case asked == dr.Fenced:
		p.fenced = p.fence()
	case asked == dr.ManuallyFenced:
		p.fenced = p.takeAsFenced()
	case asked == dr.ManuallyUnfenced || len(p.ledger.Blocked) == 0:
		p.fenced = p.finish()
	case asked == dr.Unfenced:
		p.fenced = p.unfence()
	default:
		p.withdraw(dr.Unfenced)
		p.fenced = conditions.Unknown(reasonFenceKept, "Removing spec.clusterFence lifts no fence: set it to Unfenced, or back to Fenced")
	}
	return p
}

func (p *plan) learn() {
	p.ledger.Operations = slices.DeleteFunc(p.ledger.Operations, func(op dr.FenceOperation) bool {
		return op.Stage == dr.FenceRecalling && p.reports[op.Name].gone
	})
	for i := range p.ledger.Operations {
		op := &p.ledger.Operations[i]
		switch report := p.reports[op.Name]; {
		case op.Stage == dr.FenceRequested && report.succeeded:
			op.Stage = dr.FenceSucceeded
		case op.Stage == dr.FenceSucceeded && (report.altered || report.failure != ""):
			op.Stage = dr.FenceRequested
		case op.Stage == dr.FenceReleasing && (report.ownedByWork || report.abandoned):
			op.Stage = dr.FenceRecalling
		}
	}
}

func (p *plan) fence() conditions.Condition {
	if op := p.withdraw(dr.Unfenced); op != nil {
		return conditions.Unknown(reasonFencing, "%s", awaitRemoval(op))
	}
	if lacks := p.cluster.FencingLacks(); lacks != "" {
		return conditions.Unknown(reasonFenceError, "The cluster can't be fenced without %s. Set that, or fence it yourself and set ManuallyFenced", lacks)
	}
	if problem := checkRanges(p.cluster.Spec.CIDRs, p.peers); problem != "" {
		return conditions.Unknown(reasonFenceError, "%s", problem)
	}
	storage, _ := p.cluster.FenceStorage()
	op, problem := p.request(dr.Fenced, p.cluster.Spec.CIDRs, storage)
	if op != nil {
		p.ledger.Blocked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.ledger.Blocked, op.CIDRs))))
	}
	// The ranges are fenced even if they miss a node, but the cluster does not count as fenced then.
	switch problem := cmp.Or(checkNodes(p.cluster.Spec.CIDRs, p.nodes), problem); {
	case problem != "":
		return conditions.Unknown(reasonFenceError, "%s. Fix that, or fence the cluster yourself and set ManuallyFenced", problem)
	case op.Stage == dr.FenceSucceeded:
		return conditions.True(reasonFenced, "NetworkFence %s on %s has fenced the cluster", op.Name, op.Peer)
	}
	return conditions.Unknown(reasonFencing, "Waiting for csi-addons on %s to carry out NetworkFence %s", op.Peer, op.Name)
}

func (p *plan) takeAsFenced() conditions.Condition {
	if op := p.withdraw(dr.Unfenced); op != nil {
		return conditions.True(reasonFenced, "An operator has fenced the cluster. NetworkFence %s on %s may still unfence it at the storage", op.Name, op.Peer)
	}
	return conditions.True(reasonFenced, "An operator has fenced the cluster")
}

func (p *plan) unfence() conditions.Condition {
	if len(p.oldCopies) > 0 && !p.cluster.Spec.Lost {
		p.withdraw(dr.Unfenced)
		return conditions.Unknown(reasonUnfenceHeld, "The fence stays until the cluster reports that it has stopped its copy of %s, which could corrupt "+
			"the shared volumes. Bring the cluster back, or stop the copy, lift the fence yourself and set ManuallyUnfenced", some(p.oldCopies))
	}
	if op := p.withdraw(dr.Fenced); op != nil {
		return conditions.Unknown(reasonUnfencing, "%s", awaitRemoval(op))
	}
	storage, missing := p.cluster.FenceStorage()
	if len(missing) > 0 {
		return conditions.Unknown(reasonUnfenceError, "The cluster can't be unfenced without %s", p.cluster.FencingLacks())
	}
	op, problem := p.request(dr.Unfenced, p.ledger.Blocked, storage)
	switch {
	case problem != "":
		return conditions.Unknown(reasonUnfenceError, "%s. Fix that, or lift the fence yourself and set ManuallyUnfenced", problem)
	case op.Stage == dr.FenceSucceeded:
		return p.finish()
	}
	return conditions.Unknown(reasonUnfencing, "Waiting for csi-addons on %s to carry out NetworkFence %s", op.Peer, op.Name)
}

// finish cleans up after a fence that is lifted, or was never raised.
func (p *plan) finish() conditions.Condition {
	p.ledger.Blocked = nil
	p.withdraw(dr.Unfenced)
	if op := p.withdraw(dr.Fenced); op != nil {
		return conditions.Unknown(reasonUnfencing, "%s", awaitRemoval(op))
	}
	if p.ledger.Empty() {
		return conditions.False(reasonClean, "The cluster is not fenced")
	}
	return conditions.False(reasonUnfenced, "The cluster is not fenced")
}

// request finds or adds the operation that gives the ranges a state. An earlier
// one stays, since some versions of csi-addons unfence when one is deleted.
func (p *plan) request(state dr.FenceState, cidrs []string, storage dr.FenceStorage) (_ *dr.FenceOperation, problem string) {
	var waiting *dr.FenceOperation
	for i := range p.ledger.Operations {
		op := &p.ledger.Operations[i]
		if op.State != state || op.Storage != storage || slices.ContainsFunc(cidrs, func(cidr string) bool { return !slices.Contains(op.CIDRs, cidr) }) {
			continue
		}
		if op.Stage == dr.FenceSucceeded {
			return op, ""
		}
		if op.Stage == dr.FenceRequested && slices.ContainsFunc(p.peers, func(c peer) bool { return c.name == op.Peer && c.unfit == "" }) {
			waiting = op
		}
	}
	if waiting != nil {
		if failure := p.reports[waiting.Name].failure; failure != "" {
			problem = "NetworkFence " + waiting.Name + " on " + waiting.Peer + " has failed: " + failure
		}
		return waiting, problem
	}
	name, problem := choose(p.peers)
	if problem != "" {
		return nil, problem
	}
	op := dr.FenceOperation{Name: p.freshName, Peer: name, State: state, CIDRs: slices.Clone(cidrs), Storage: storage, Stage: dr.FenceRequested}
	p.ledger.Operations = append(p.ledger.Operations, op)
	return &op, ""
}

// withdraw gives up the operations for a state, and returns one that is not gone yet. Until
// all are, the opposite is not ordered: csi-addons repeats each one whenever it restarts.
func (p *plan) withdraw(state dr.FenceState) (remaining *dr.FenceOperation) {
	for i := range p.ledger.Operations {
		op := &p.ledger.Operations[i]
		if op.State != state {
			continue
		}
		remaining = op
		if state == dr.Unfenced {
			op.Stage = dr.FenceRecalling // It is tied to its work from the start.
		} else if op.Stage != dr.FenceRecalling {
			op.Stage = dr.FenceReleasing
		}
	}
	return remaining
}

func awaitRemoval(op *dr.FenceOperation) string {
	return "Waiting for " + op.Peer + " to remove NetworkFence " + op.Name + ". If " + op.Peer + " is gone for good, set spec.lost of its DRCluster"
}

func some(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}
