package vrg

import (
	"cmp"
	"context"
	"slices"
	"sync"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// salvageEpochID is no real epoch's, so a salvaged point is never eligible by itself.
const salvageEpochID = "0"

// salvor keeps what a former primary's volumes hold as a point, before they are overwritten.
type salvor struct {
	job      job[struct{}]
	transfer *transfer
}

// retire ends a former primary's copy: it stops it, salvages it, parks its volumes and removes its objects.
func (p pass) retire(ctx context.Context, set volume.Set, next decider) (findings, error) {
	s, objects := &p.memory.salvor, p.group.Spec.KubeObjectProtection != nil
	present := objects && p.marks.any(copyRestoring, copyServing, copyStopped) && !p.marks.any(copyRetiring)
	unsalvaged := present && !p.marks.any(copyDrained(p.goal.Order.Live.Epoch))
	if unsalvaged {
		if stopping, err := p.stop(ctx, set, copyStopped); err != nil || !stopping.settled() {
			return stopping, err
		}
	}
	s.job.collect()
	p.goal.Salvaged, p.goal.CopyRemains = s.job.state.done, present || (objects && p.marks.any(copyRetiring))
	found, err := p.advance(ctx, set, next)
	found.resyncing = set.Resyncing()
	// All must have come to rest, since the point is of all.
	unready := func(v *volume.Volume) bool { return v.NeedsSalvage(p.goal) && !slices.Contains(found.work, v) }
	switch {
	case err != nil || found.moved || slices.ContainsFunc(set.Volumes, unready):
	case len(found.work) > 0 || (unsalvaged && !p.goal.Salvaged):
		p.salvage(set, present, &found)
	case p.goal.CopyRemains:
		var removing findings
		removing, err = p.remove(ctx)
		found.lack, found.recheck = cmp.Or(removing.lack, found.lack), sooner(found.recheck, removing.recheck)
	}
	return found, err
}

func (p pass) salvage(set volume.Set, withObjects bool, found *findings) {
	s := &p.memory.salvor
	if s.job.running == nil {
		s.transfer = newTransfer()
	}
	state := s.job.poll(p.salvageJob(set, withObjects))
	found.lack = &lack{reason: dr.ReasonSalvaging, message: "keeping what this cluster holds as a salvaged recovery point"}
	if state.err != nil {
		found.lack = lackOf(state.err)
		found.lack.message = "what this cluster holds can't be salvaged, so it is left as it is: " + found.lack.message
	}
	found.moved, found.recheck = state.done, sooner(found.recheck, state.retryIn)
	s.transfer.show(found)
}

func (p pass) salvageJob(set volume.Set, withObjects bool) func(context.Context) (struct{}, error) {
	s, group, goal := &p.memory.salvor, p.group, p.goal
	members := slices.DeleteFunc(slices.Clone(set.Volumes), func(v *volume.Volume) bool { return !v.Salvageable() })
	epoch := dr.Epoch{Number: max(1, goal.Order.Live.Epoch.Number-1), ID: salvageEpochID}
	summary := dr.Point{ID: dr.NewPointID(epoch, goal.Now.UnixMilli()), Salvaged: true}
	next := newRound(s.job.scope, group, newDraft(group, summary, members), members)
	if next.namespaces = p.marks.portable(); !withObjects {
		next.selection = nil
	}
	next.shipment.Meter = &s.transfer.meter
	// A target whose epoch never went live still holds the point that it was given.
	next.needless = func(delivery runner.Uploaded) bool {
		for i, source := range next.sources {
			if source != "" && delivery.Snapshots[source].Root != members[i].Annotations.RestoredRoot {
				return false
			}
		}
		return !withObjects
	}
	return func(ctx context.Context) (struct{}, error) {
		var (
			mutex    sync.Mutex
			failures []error
		)
		next.run(ctx, func(done result) {
			mutex.Lock()
			defer mutex.Unlock()
			if done.store != "" && done.err != nil {
				failures = append(failures, done.err)
			}
		})
		if len(failures) < len(next.stores) {
			return struct{}{}, nil
		}
		return struct{}{}, failures[0]
	}
}
