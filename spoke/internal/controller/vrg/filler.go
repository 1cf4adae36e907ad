package vrg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// filler applies recovery points to waiting volumes.
type filler struct {
	scope *scope
	// applies are by the UID of the PVC.
	applies map[types.UID]*apply
	// untouched has the PVCs that this filler found whole, and on which no mover has started since.
	untouched sets.Set[types.UID]
	transfer  *transfer
}

type apply struct {
	job    job[*volume.Replica]
	target snapshot.Snapshot
	writer string
}

// busy reports whether a mover runs. The point must not change meanwhile.
func (f *filler) busy() (busy bool) {
	for _, a := range f.applies {
		a.job.collect()
		busy = busy || a.job.running != nil
	}
	return busy
}

// fill takes every waiting volume one step towards the point. It also returns the failure of a mover.
func (p pass) fill(ctx context.Context, set volume.Set, from recoverypoint.Found) (found findings, failure, err error) {
	group, f, goal := p.group, &p.memory.filler, p.goal
	if from.Objects != nil {
		if err := p.marks.provide(ctx, p.client, from.Objects.Namespaces); err != nil {
			return found, nil, err
		}
	}
	if !f.busy() {
		f.transfer = newTransfer()
	}
	for _, v := range set.Volumes {
		if v.Claim != nil && f.applies[v.Claim.UID] != nil {
			v.Restored = f.applies[v.Claim.UID].job.state.value
		}
	}
	if found, err = p.advance(ctx, set, (*volume.Volume).Restore); err != nil {
		return found, nil, err
	}
	for _, v := range set.Volumes {
		// The write that ended it has succeeded, so the volume was whole until now.
		if replica := v.Annotations.Replica; replica != nil && replica.Whole && v.Restore(goal).Move == volume.AnnotatePV {
			f.untouched.Insert(v.Claim.UID)
		}
	}
	for _, v := range found.work {
		node, ready := set.FirstNode(v)
		if !ready {
			continue
		}
		state := f.poll(group, v, from.Store, node)
		found.moved, found.recheck = found.moved || state.done, sooner(found.recheck, state.retryIn)
		if state.err != nil && !errors.Is(failure, repository.ErrDamaged) {
			failure = fmt.Errorf("PVC %s, recovery point %s in store %s: %w", v.Name, from.ID, from.Store, state.err)
			found.lack = lackOf(failure)
		}
	}
	if len(found.work) > 0 {
		f.transfer.show(&found)
	}
	return found, failure, nil
}

func (f *filler) poll(group *dr.VolumeReplicationGroup, v *volume.Volume, store, node string) jobState[*volume.Replica] {
	target, current := *v.Wanted.Data, f.applies[v.Claim.UID]
	if current == nil || current.target.Root != target.Root || current.target.Repository != target.Repository || current.writer != v.Writer() {
		current = &apply{job: job[*volume.Replica]{scope: f.scope}, target: target, writer: v.Writer()}
		f.applies[v.Claim.UID] = current
	}
	job := runner.Job{
		Owner: ownerOf(group), Namespace: v.Namespace, Claim: client.ObjectKeyFromObject(v.Claim), RunAs: v.Wanted.RunAs, Scheduling: v.Wanted.Scheduling,
		Node: node, NodeBound: volume.NodeBound(v.PV), Urgent: group.Spec.Order.Step == dr.StepPromote, Progress: f.transfer.meter.For(v.Key().String()),
	}
	before := ptr.Deref(v.Annotations.Replica, volume.Replica{})
	known := before.Known
	if f.untouched.Has(v.Claim.UID) && len(known) == 2 {
		known = known[:1]
	}
	f.untouched.Delete(v.Claim.UID)
	shelf := shelfOf(group)
	return current.job.poll(func(ctx context.Context) (*volume.Replica, error) {
		applied, err := f.scope.movers.Restore(ctx, job, store, job.Namespace, target, known)
		if errors.Is(err, repository.ErrDamaged) {
			if err := f.scope.withStore(ctx, store, shelf.ReportDamage); err != nil {
				log.FromContext(ctx).Error(err, "Asking for a repair")
			}
		}
		if err != nil {
			return nil, err
		}
		// An apply passes over unchanged files, so what an earlier one could not set still stands.
		warning := cmp.Or(strings.Join(applied.Warnings, "; "), before.Warning)
		return &volume.Replica{Known: []snapshot.Snapshot{target}, Whole: true, Writer: current.writer, Warning: warning}, nil
	})
}

// forgetFailures lets a failed apply start at once, should its point come up again.
func (f *filler) forgetFailures() {
	for claim, a := range f.applies {
		if a.job.state.err != nil && a.job.running == nil {
			delete(f.applies, claim)
		}
	}
}
