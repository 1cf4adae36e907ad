package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Ship captures the job's claim in every target's store, with one pod, or a second as another user. It calls each
// exactly once for every store, from the calling goroutine, as soon as that store has
// finished or failed. It returns once the pod's process has ended. Its error is the
// pod's own failure, which each has then been given for the unfinished stores.
func (r *Runner) UploadVolume(ctx context.Context, job Job, source string, targets []Target, each func(store string, shipped filesync.UploadResult, err error)) error {
	p := plan{Job: job, repoNamespace: job.Namespace, task: broker.Task{Source: source}}
	if job.Clone != nil {
		p.task.Captured = job.Clone.Captured
	}
	unfinished := map[string]broker.Target{}
	for _, target := range targets {
		if unfinished[target.Store] = broker.Target(target); target.Previous != nil {
			p.owner = cmp.Or(p.owner, target.Previous.Owner)
		}
	}
	var err error
	for attempt := 1; len(unfinished) > 0 && err == nil; attempt++ {
		p.task.Targets = slices.SortedFunc(maps.Values(unfinished), func(a, b broker.Target) int { return cmp.Compare(a.Store, b.Store) })
		err = r.run(ctx, p, func(outcome broker.Outcome) {
			// Only the files can tell as whom the workload's image runs.
			if asOwner, ok := job.RunAs.AsOwner(outcome.Owner); ok && outcome.Fault == broker.FaultPermission && attempt == 1 {
				p.RunAs, p.owner = asOwner, outcome.Owner
				return
			}
			delete(unfinished, outcome.Store)
			err := explain(outcome, job)
			if err == nil {
				err = r.checkClone(ctx, job.Clone)
			}
			if err != nil {
				outcome.Shipped = filesync.UploadResult{}
			}
			each(outcome.Store, outcome.Shipped, err)
		})
	}
	for _, store := range slices.Sorted(maps.Keys(unfinished)) {
		each(store, filesync.UploadResult{}, err)
	}
	return err
}

// Apply makes the job's claim equal to target, which is in a repository of repoNamespace.
// It first ends any other mover on that claim, and returns once its own process has ended.
func (r *Runner) Restore(ctx context.Context, job Job, store, repoNamespace string, target snapshot.Snapshot, known []snapshot.Snapshot) (filesync.RestoreResult, error) {
	p := plan{
		Job: job, repoNamespace: cmp.Or(repoNamespace, job.Namespace), owner: target.Owner,
		task: broker.Task{Targets: []broker.Target{{Store: store}}, Apply: &broker.Apply{Snapshot: target, Known: known}},
		// An fsGroup may make the kubelet change every file, so it goes only with a comparison of them all.
		fsGroup: len(known) == 0,
	}
	if err := r.checkBlank(ctx, p); err != nil {
		return filesync.RestoreResult{}, fmt.Errorf("write PVC %s: %w", job.Claim.Name, err)
	}
	var outcome broker.Outcome
	keep := func(reported broker.Outcome) { outcome = reported }
	asOwner, mayBeOwner := job.RunAs.AsOwner(target.Owner)
	p.task.Apply.ProveChown = mayBeOwner && job.RunAs.Root
	err := r.run(ctx, p, keep)
	if err == nil && outcome.Fault == broker.FaultNoChown {
		// A file server takes root for nobody. The workload can then only have written as the files' owner.
		p.RunAs, p.task.Apply = asOwner, &broker.Apply{Snapshot: target, Known: known}
		err = r.run(ctx, p, keep)
	}
	// A new volume belongs to root until a pod with an fsGroup has mounted it. So may a copy, if its workload has since changed user.
	if err == nil && (outcome.Fault == broker.FaultRootClosed || outcome.Fault == broker.FaultPermission && !p.RunAs.Root) {
		p.rootClosed, p.task.Apply = true, &broker.Apply{Snapshot: target}
		err = r.run(ctx, p, keep)
	}
	if err = errors.Join(explain(outcome, job), err); err != nil {
		return filesync.RestoreResult{}, fmt.Errorf("write PVC %s: %w", job.Claim.Name, err)
	}
	return outcome.Applied, nil
}
