package agenttask

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/backup"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/restore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/velero"
)

const (
	// maxAttempts keeps a task that crashes the agent from doing so for ever.
	maxAttempts = 3
	// storeTimeout is how long a task waits for the hub to send its bucket.
	storeTimeout  = 20 * time.Second
	storeRecheck  = 50 * time.Millisecond
	maxCleanPause = 30 * time.Second
)

// perform returns the task's result. It leaves Run empty, unless that comes from a backup's record.
func (r run) perform(agentCtx, taskCtx context.Context) (status lifeboatv1.AgentTaskStatus, err error) {
	switch spec := r.task.Spec; {
	case spec.Backup != nil:
		var record *backuprecord.Record
		if record, err = r.backup(objectstore.WithLongRetry(agentCtx), objectstore.WithLongRetry(taskCtx), *spec.Backup); err == nil {
			status.Run = record.Run
		}
	case spec.Restore != nil:
		replacer := r.replacer(agentCtx, *spec.Restore)
		status.Result, err = r.restore(agentCtx, objectstore.WithLongRetry(taskCtx), *spec.Restore, replacer)
		status.Replacement = replacer.State
	case spec.Copy != nil:
		status.Run, err = r.copyBackup(agentCtx, taskCtx, *spec.Copy)
	case spec.Drill != nil:
		status.Drill, err = r.drill(agentCtx, taskCtx, *spec.Drill)
	case spec.Download != nil:
		status.Download, err = r.download(agentCtx, taskCtx, *spec.Download)
	case spec.Clean != nil:
		err = r.clean(taskCtx, spec.Clean.Stored)
	case spec.Verify != nil:
		status.Verified, err = r.verify(taskCtx, *spec.Verify)
	case spec.HubSave != nil:
		status.HubSave, err = r.hubSave(taskCtx, *spec.HubSave)
	case spec.Catalog != nil:
		status.Catalog, err = r.catalog(taskCtx, *spec.Catalog)
	default:
		err = errors.New("this agent does not know the task's kind: upgrade the agent")
	}
	return status, err
}

func (r run) resumed() bool { return r.task.Status.Attempts > 0 }

func (r run) mayAttempt(taskCtx context.Context) error {
	if r.task.Status.Attempts >= maxAttempts {
		return fmt.Errorf("the agent stopped during each of %d attempts: see its log and its memory limit, then try again", maxAttempts)
	}
	return taskCtx.Err()
}

func (r run) awaitStore(ctx context.Context) (objectstore.Store, error) {
	return r.awaitBucket(ctx, r.task.Spec.Bucket)
}

func (r run) awaitBucket(ctx context.Context, name string) (found objectstore.Store, err error) {
	r.tracker.Step("waiting for the hub to send bucket " + name)
	_ = wait.PollUntilContextTimeout(ctx, storeRecheck, storeTimeout, true, func(context.Context) (bool, error) {
		found, err = r.stores.Get(name)
		return err == nil, nil
	})
	r.tracker.Step("reading the bucket")
	return found, err
}

func (r run) backup(agentCtx, taskCtx context.Context, order lifeboatv1.BackupOrder) (*backuprecord.Record, error) {
	readCtx, cluster := taskCtx, r.backups
	if order.Tenant {
		cluster = cluster.As(r.identity(order.Stored.Namespace))
	}
	if r.resumed() {
		r.tracker.Step("running the post hooks that an earlier attempt owes")
		for _, failure := range cluster.Hooks.Session(r.status.savePendingHooks, r.task.Status.OwedHooks).Post(agentCtx) {
			r.tracker.Fault(failure.Error())
		}
		// Look for the record even if the task was cancelled: a backup that has one is complete.
		readCtx = agentCtx
	}
	to, err := r.awaitStore(readCtx)
	if err != nil {
		return nil, err
	}
	location := backuprecord.Location{Store: to, Stored: order.Stored}
	if record, err := location.Read(readCtx); !errors.Is(err, objectstore.ErrNotFound) {
		return record, err
	}
	if err := r.mayAttempt(taskCtx); err != nil {
		return nil, err
	}
	return backup.Backup{Cluster: cluster, Order: order, Location: location, Ledger: r.status.savePendingHooks, Tracker: r.tracker}.Take(taskCtx)
}

func (r run) replacer(agentCtx context.Context, order lifeboatv1.RestoreOrder) *restore.Replacer {
	backups := r.backups
	if order.Tenant != "" {
		backups = backups.As(r.identity(order.Tenant))
	}
	return &restore.Replacer{
		Cluster: r.restores, Stopper: workload.Stopper{Client: r.client, Live: r.live}, Backups: backups, Tracker: r.tracker,
		Task: r.task.UID, Attempt: r.task.Status.Attempts + 1, Agent: agentCtx, State: r.task.Status.Replacement,
		Updates: order.ExistingResourcePolicy == lifeboatv1.ExistingUpdate,
		Store: func(state lifeboatv1.Replacement) error {
			return r.status.mustWrite(agentCtx, func(status *lifeboatv1.AgentTaskStatus) { status.Replacement = state })
		},
	}
}

func (r run) restore(agentCtx, taskCtx context.Context, order lifeboatv1.RestoreOrder, replacer *restore.Replacer) (*lifeboatv1.RestoreResult, error) {
	cleanUp := func(final bool) {
		if err := replacer.Settle(final); err != nil {
			r.tracker.Fault(err.Error())
		}
		if err := r.restores.CleanUp(agentCtx, r.task.UID); err != nil {
			r.tracker.Warn("tidying up temporary volumes: " + err.Error())
		}
	}
	defer cleanUp(true)
	if r.resumed() {
		cleanUp(false)
		r.tracker.Warn("the agent restarted, so what the restore had created before is counted as skipped")
	}
	if err := r.mayAttempt(taskCtx); err != nil {
		return nil, err
	}
	from, err := r.awaitStore(taskCtx)
	if err != nil {
		return nil, err
	}
	return restore.Restore{
		Cluster: r.restores.As(r.identity(order.Tenant)), Task: r.task.UID, Resumed: r.resumed(), Order: order,
		Location: backuprecord.Location{Store: from, Stored: order.Stored}, Tracker: r.tracker, Replacer: replacer,
	}.Run(taskCtx)
}

// catalog begins by putting hidden objects back, since a new hub must not take an emptied bucket for an empty one.
func (r run) catalog(ctx context.Context, order lifeboatv1.CatalogOrder) (*lifeboatv1.CatalogPage, error) {
	from, err := r.awaitStore(ctx)
	if err != nil {
		return nil, err
	}
	if from.IsVelero() {
		return velero.Catalog(ctx, from, order.After, r.tracker.Warn)
	}
	if order.After == nil {
		if err := from.PutBack(ctx, repository.Expendable); objectstore.Transient(err) {
			return nil, err
		} else if err != nil {
			r.tracker.Warn(err.Error())
		}
	}
	return backuprecord.Catalog(ctx, from, order.After, r.tracker.Warn)
}

// clean tries until it succeeds or is cancelled.
func (r run) clean(ctx context.Context, stored lifeboatv1.StoredBackup) error {
	r.tracker.Step("deleting under the keeper's lease, which a hub that has just started grants only after the length of one lease")
	for pause := retryPause / 4; ; pause = min(2*pause, maxCleanPause) {
		err := r.keepers.Clean(ctx, r.task.Spec.Bucket, stored)
		if err == nil {
			return nil
		}
		r.tracker.Update(func(run *lifeboatv1.Run) { run.Message = err.Error() })
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// verify waits a while for a keeper that has just been chosen.
func (r run) verify(ctx context.Context, order lifeboatv1.VerifyOrder) (answers []lifeboatv1.VerifiedBackup, err error) {
	if err := r.mayAttempt(ctx); err != nil {
		return nil, err
	}
	r.tracker.Step("the bucket's keeper checks the data, once it has finished what it is doing")
	_ = wait.PollUntilContextTimeout(ctx, storeRecheck, storeTimeout, true, func(context.Context) (bool, error) {
		answers, err = r.keepers.Verify(ctx, r.task.Spec.Bucket, order)
		return !errors.Is(err, maintenance.ErrNotKeeper), nil
	})
	return answers, err
}

// drill starts from scratch after an agent's restart, and always cleans up.
func (r run) drill(agentCtx, taskCtx context.Context, order lifeboatv1.DrillOrder) (*lifeboatv1.DrillResult, error) {
	if r.resumed() {
		r.tracker.Step("removing what an earlier attempt left")
		if err := r.drills.Tidy(agentCtx, r.task.UID); err != nil {
			return nil, err
		}
		r.tracker.Warn("the agent restarted, so the drill began again")
	}
	if err := r.mayAttempt(taskCtx); err != nil {
		return nil, err
	}
	if _, err := r.awaitStore(taskCtx); err != nil {
		return nil, err
	}
	defer func() {
		r.tracker.Step("cleaning up")
		if err := r.drills.Tidy(agentCtx, r.task.UID); err != nil {
			r.tracker.Fault(err.Error())
		}
	}()
	return r.drills.Run(taskCtx, r.task.UID, order, r.tracker)
}
