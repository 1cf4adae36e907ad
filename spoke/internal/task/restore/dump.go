package restore

import (
	"context"
	"errors"
	"fmt"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/database"
)

func (r Restore) load(ctx context.Context, dump *backuprecord.Dump) (*lifeboatv1.RestoreResult, error) {
	namespace := r.mapped(dump.Namespace)
	switch {
	case r.Resumed && !r.Order.DryRun:
		// A second load could double rows, or run beside the first.
		return nil, errors.New("the agent stopped during the restore, and the database may hold part of the dump: check it, then make a new Restore")
	case !r.reaches(namespace):
		return nil, r.outside(namespace)
	case !pattern.Selects(r.Order.IncludedNamespaces, r.Order.ExcludedNamespaces, dump.Namespace):
		return nil, fmt.Errorf("the backup holds only a database of namespace %s, which the Restore leaves out: include it", dump.Namespace)
	}
	streams, err := r.Location.Readable(ctx, r.Order.Stored.Namespace, dump.Data.Repository)
	if err != nil {
		return nil, err
	}
	defer func() { _ = streams.Close(context.WithoutCancel(ctx)) }()
	r.Tracker.Step("verifying the dump")
	if err := streams.Verify(ctx, dump.Data); err != nil {
		return nil, fmt.Errorf("the dump cannot be read, and none of it was loaded: %w", err)
	}
	db := database.Database{Cluster: r.Databases, Spec: dump.Database, Namespaces: []string{namespace}, Tracker: r.Tracker}
	if !r.Order.DryRun {
		return nil, db.Load(ctx, streams, dump.Data)
	}
	member, err := db.Find(ctx, database.ForLoad)
	if member != nil {
		r.Tracker.Update(func(run *lifeboatv1.Run) { run.Member = &member.PodContainer })
	} else if err == nil {
		r.Tracker.Warn(fmt.Sprintf("namespace %s has no ready primary, so the restore would wait", namespace))
	}
	return nil, err
}
