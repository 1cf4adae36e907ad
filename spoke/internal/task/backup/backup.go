// Package backup takes one backup: objects and volumes, or a database's dump.
package backup

import (
	"context"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/capture"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/database"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

// +kubebuilder:rbac:groups=*,resources=*,verbs=get;list

// Cluster is what backups are taken with.
type Cluster struct {
	Tenant    tenant.Identity
	Live      client.Reader
	Objects   *resources.Engine
	Movers    *runner.Runner
	Hooks     hook.Runner
	Databases database.Cluster
}

// As returns the cluster as an identity sees it.
func (c Cluster) As(identity tenant.Identity) Cluster {
	c.Tenant, c.Objects, c.Hooks, c.Databases.Exec = identity, c.Objects.As(identity), c.Hooks.As(identity), c.Databases.Exec.As(identity)
	return c
}

// Backup is one attempt at an order.
type Backup struct {
	Cluster
	Order    lifeboatv1.BackupOrder
	Location backuprecord.Location
	Ledger   hook.Ledger
	Tracker  *progress.Tracker
	// Stopped, unless it is nil, has the only PVCs to save, each with how it was used before its workloads were stopped. No hook runs for them.
	Stopped map[types.NamespacedName]volume.Use
}

// Take returns the record that it has committed. When it returns, no mover runs and no hook is owed.
func (b Backup) Take(ctx context.Context) (*backuprecord.Record, error) {
	var rights []tenant.Right
	if len(b.Order.Hooks) > 0 || b.Order.Database != nil {
		rights = append(rights, tenant.Exec)
	}
	err := b.Tenant.Check(ctx, rights...)
	if err != nil {
		return nil, err
	}
	if b.Order.Namespaces, err = b.namespaces(ctx); err != nil {
		return nil, err
	}
	b.Tracker.Step("opening the repository")
	if err := b.Location.Begin(ctx, b.Order.Namespaces); err != nil {
		return nil, err
	}
	streams, err := b.Location.Writable(ctx, repository.Options{Pace: b.Movers.Pace})
	if err != nil {
		return nil, err
	}
	defer func() { _ = streams.Close(context.WithoutCancel(ctx)) }() // All is flushed by then.

	record := &backuprecord.Record{CatalogEntry: lifeboatv1.CatalogEntry{
		Stored: b.Order.Stored, Name: b.Order.Name, Cluster: b.Order.Cluster, Schedule: b.Order.Schedule, Namespaces: b.Order.Namespaces,
	}, Filter: b.Order.Filter, Accept: b.Order.Accept}
	if b.Order.Database != nil {
		err = b.dump(ctx, streams, record)
	} else {
		err = b.objectsAndVolumes(ctx, streams, record)
	}
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	record.Run = b.Tracker.Ended(nil)
	record.Run.Volumes = record.SavedClaims()
	b.Tracker.Step("writing the record")
	// A cancel that comes now is too late: the phase must say whether there is a record.
	return record, b.Location.Commit(context.WithoutCancel(ctx), record)
}

// run makes a capture with the order's hooks, and reports what was wrong with it.
func (b Backup) run(ctx context.Context, c capture.Capture) error {
	c.Namespaces, c.Hooks, c.HookRunner, c.OwedHooks = b.Order.Namespaces, b.Order.Hooks, b.Hooks, b.Ledger
	b.Tracker.Step("running pre hooks")
	result, err := c.Run(ctx)
	for _, warning := range slices.Concat(result.HookWarnings, result.AnnotationWarnings, result.Objects.Warnings) {
		b.Tracker.Warn(warning)
	}
	if result.Refusal != nil {
		b.Tracker.Refuse(result.Refusal)
	}
	for _, gap := range result.Objects.Gaps {
		b.Tracker.Fault(gap.String())
	}
	for _, failure := range result.PostHooks {
		b.Tracker.Fault(failure.Error())
	}
	return err
}

func (b Backup) dump(ctx context.Context, streams *repository.Repository, record *backuprecord.Record) error {
	db := database.Database{Cluster: b.Databases, Spec: *b.Order.Database, Namespaces: b.Order.Namespaces, Tracker: b.Tracker}
	// Nothing is frozen while there is no member.
	if _, err := db.Await(ctx, database.ForDump); err != nil {
		return err
	}
	return b.run(ctx, capture.Capture{SaveData: func(ctx context.Context, _ resources.Captured, _ func(), _ []client.ObjectKey, _ hook.Freeze) (err error) {
		record.Dump = &backuprecord.Dump{Database: db.Spec}
		record.Dump.Data, record.Dump.Namespace, err = db.Dump(ctx, streams, b.Location.SourcePrefix()+"dump")
		return err
	}})
}

func (b Backup) objectsAndVolumes(ctx context.Context, streams *repository.Repository, record *backuprecord.Record) error {
	count := func(objects int64) { b.Tracker.Update(func(run *lifeboatv1.Run) { run.Progress.Objects = objects }) }
	selection := resources.Selection{Namespaces: b.Order.Namespaces, Filter: b.Order.Filter, Tenant: b.Order.Tenant, Progress: count}
	if b.Stopped != nil {
		selection.Skip = func(item resources.Item) bool {
			_, stopped := b.Stopped[types.NamespacedName{Namespace: item.Namespace, Name: item.Name}]
			return item.Namespace != "" && !stopped
		}
	}
	faults, err := b.Objects.CheckKinds(ctx, selection)
	if err != nil {
		return err
	}
	for _, fault := range faults {
		b.Tracker.Fault(fault)
	}
	uses, err := b.readDataUse(ctx)
	if err != nil {
		b.Tracker.Fault("it is not known whether all of the workloads' data is in the backup: " + err.Error())
	}
	// This comes before the hooks, which may freeze the application.
	previous, err := b.Location.Previous(ctx, record)
	if err != nil {
		log.FromContext(ctx).Error(err, "Reading all files of the volumes whose last backup was not found")
	}
	replacing := b.replacingFaults(ctx)
	return b.run(ctx, capture.Capture{
		Objects:   b.Objects,
		Selection: &selection,
		Annotated: b.annotatedHooks(ctx, selection, uses),
		SaveObjects: func(ctx context.Context, write func(context.Context, io.Writer) error) error {
			b.Tracker.Step("capturing objects")
			stream, err := streams.WriteFrom(ctx, b.Location.SourcePrefix()+"objects", write)
			if record.Objects = &stream; err != nil {
				return fmt.Errorf("capture objects: %w", err)
			}
			return nil
		},
		SaveData: func(ctx context.Context, objects resources.Captured, captured func(), quiesced []client.ObjectKey, freeze hook.Freeze) (err error) {
			if count(objects.Objects); objects.Unmatched != nil {
				return objects.Unmatched
			}
			if faults := uncaptured(b.Order.Filter, uses, objects); len(faults) > 0 {
				b.Tracker.Fault(coverage.Describe(faults, "the Backup's labelSelector and kinds"))
			}
			b.checkNotStandby(ctx, objects)
			// A replacement may have begun or ended while the objects were read.
			for _, fault := range sets.List(sets.New(replacing...).Insert(b.replacingFaults(ctx)...)) {
				b.Tracker.Fault(fault)
			}
			claims, warnings := withoutOptedOut(objects.Claims, uses)
			for _, warning := range warnings {
				b.Tracker.Warn(warning)
			}
			record.Volumes, err = b.saveVolumes(ctx, claims, previous, captured, quiesced, freeze)
			return err
		},
	})
}
