package agenttask

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/backup"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/restore"
)

const (
	// maxAttempts keeps a task that kills the agent from doing so for ever.
	maxAttempts = 3
	// storePatience is how long a task waits for the hub to send its bucket.
	storePatience = 20 * time.Second
	storeRecheck  = 50 * time.Millisecond
	maxCleanPause = 30 * time.Second
)

// perform returns the task's result. It leaves the Run empty unless a record fixes it.
func (r run) perform(alive, wanted context.Context) (status lifeboatv1.AgentTaskStatus, err error) {
	switch spec := r.task.Spec; {
	case spec.Backup != nil:
		var record *backuprecord.Record
		if record, err = r.backup(objectstore.WithLongRetry(alive), objectstore.WithLongRetry(wanted), *spec.Backup); err == nil {
			status.Run = record.Run
		}
	case spec.Restore != nil:
		status.Result, err = r.restore(alive, objectstore.WithLongRetry(wanted), *spec.Restore)
	case spec.Drill != nil:
		status.Drill, err = r.drill(alive, wanted, *spec.Drill)
	case spec.Clean != nil:
		err = r.clean(wanted, spec.Clean.Stored)
	case spec.Catalog != nil:
		var from objectstore.Store
		if from, err = r.awaitStore(wanted); err == nil {
			status.Catalog, err = backuprecord.Catalog(wanted, from, spec.Catalog.After, r.tracker.Warn)
		}
	default:
		err = errors.New("this agent does not know the task's kind: upgrade the agent")
	}
	return status, err
}

func (r run) resumed() bool { return r.task.Status.Attempts > 0 }

func (r run) mayAttempt(wanted context.Context) error {
	if r.task.Status.Attempts >= maxAttempts {
		return fmt.Errorf("the agent stopped during each of %d attempts: see its log and its memory limit, then try again", maxAttempts)
	}
	return wanted.Err()
}

func (r run) awaitStore(ctx context.Context) (found objectstore.Store, err error) {
	r.tracker.Step("waiting for the hub to send bucket " + r.task.Spec.Bucket)
	_ = wait.PollUntilContextTimeout(ctx, storeRecheck, storePatience, true, func(context.Context) (bool, error) {
		found, err = r.stores.Get(r.task.Spec.Bucket)
		return err == nil, nil
	})
	r.tracker.Step("reading the bucket")
	return found, err
}

func (r run) backup(alive, wanted context.Context, order lifeboatv1.BackupOrder) (*backuprecord.Record, error) {
	looking := wanted
	if r.resumed() {
		r.tracker.Step("running the post hooks that an earlier attempt owes")
		for _, failure := range r.backups.Hooks.Session(r.scribe.owe, r.task.Status.OwedHooks).Post(alive) {
			r.tracker.Fault(failure.Error())
		}
		// A backup that has its record is past cancelling.
		looking = alive
	}
	to, err := r.awaitStore(looking)
	if err != nil {
		return nil, err
	}
	place := backuprecord.Location{Store: to, Stored: order.Stored}
	if record, err := place.Read(looking); !errors.Is(err, objectstore.ErrNotFound) {
		return record, err
	}
	if err := r.mayAttempt(wanted); err != nil {
		return nil, err
	}
	return backup.Backup{Cluster: r.backups, Order: order, Location: place, Ledger: r.scribe.owe, Tracker: r.tracker}.Take(wanted)
}

func (r run) restore(alive, wanted context.Context, order lifeboatv1.RestoreOrder) (*lifeboatv1.RestoreResult, error) {
	tidy := func() {
		if err := r.restores.Tidy(alive, r.task.UID); err != nil {
			r.tracker.Warn("tidying up temporary volumes: " + err.Error())
		}
	}
	if r.resumed() {
		tidy()
		r.tracker.Warn("the agent restarted, so what the restore had created before is counted as skipped")
	}
	if err := r.mayAttempt(wanted); err != nil {
		return nil, err
	}
	from, err := r.awaitStore(wanted)
	if err != nil {
		return nil, err
	}
	defer tidy()
	return restore.Restore{
		Cluster: r.restores, Task: r.task.UID, Resumed: r.resumed(), Order: order,
		Location: backuprecord.Location{Store: from, Stored: order.Stored}, Tracker: r.tracker,
	}.Run(wanted)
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
