// Package restore brings one backup back: objects and volumes, or a database's dump.
package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/override"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/database"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/velero"
)

// +kubebuilder:rbac:groups=*,resources=*,verbs=get;list;watch;create;update;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;clusterroles,verbs=bind;escalate

// Cluster holds the clients and engines that restores use.
type Cluster struct {
	Tenant    tenant.Identity
	Client    client.Writer
	Live      client.Reader
	Objects   *resources.Engine
	Movers    *runner.Runner
	Databases database.Cluster
}

// As returns the cluster as an identity sees it.
func (c Cluster) As(identity tenant.Identity) Cluster {
	c.Tenant, c.Objects, c.Databases.Exec = identity, c.Objects.As(identity), c.Databases.Exec.As(identity)
	return c
}

// Restore is one attempt at an order.
type Restore struct {
	Cluster
	// Task tells this restore's volumes from any other's, across attempts.
	Task types.UID
	// velero is the backup, once it has been read, if it is one of Velero's.
	velero *velero.Backup
	// Resumed means that an agent stopped during an earlier attempt.
	Resumed  bool
	Order    lifeboatv1.RestoreOrder
	Location backuprecord.Location
	Tracker  *progress.Tracker
	// Replacer is needed for replaceData. Call its Settle after Run.
	Replacer *Replacer
}

// Run restores the backup. With an error it may return what was done until then. Call CleanUp after it.
func (r Restore) Run(ctx context.Context) (*lifeboatv1.RestoreResult, error) {
	if !r.reaches(r.Order.Stored.Namespace) && !r.Order.FromPlatform {
		return nil, r.outside(r.Order.Stored.Namespace)
	}
	var rights []tenant.Right
	if len(r.Order.Patches)+len(r.Order.Registries)+len(r.Order.StorageClassMapping) > 0 {
		rights = append(rights, tenant.Override)
	}
	if err := r.Tenant.Check(ctx, rights...); err != nil {
		return nil, err
	}
	r.Tracker.Step("checking the backup")
	record, ofVelero, err := r.read(ctx)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, fmt.Errorf("store %s has no record of this backup, which was deleted or never finished: restore another", r.Location.Store.Name())
	} else if err != nil {
		return nil, err
	}
	r.velero = ofVelero
	if r.Order.FromPlatform {
		if record, err = partOf(record, r.Order.Tenant); err != nil {
			return nil, err
		}
	}
	if record.Run.Phase == lifeboatv1.PhasePartiallyFailed {
		// It is noted last, so that the message gives a fault of the restore itself if there is one.
		defer r.Tracker.Fault("the backup is PartiallyFailed, so check what was restored, or restore one that is Completed: " + record.Run.Message)
	}
	if record.Dump != nil {
		return r.load(ctx, record.Dump)
	}
	return r.restoreObjects(ctx, record)
}

func (r Restore) reaches(namespace string) bool {
	return r.Order.Tenant == "" || namespace == r.Order.Tenant
}

func (r Restore) outside(namespace string) error {
	return fmt.Errorf("a Restore in namespace %s cannot reach namespace %s: make it in an admin namespace", r.Order.Tenant, namespace)
}

func (r Restore) mapped(namespace string) string {
	return cmp.Or(r.Order.NamespaceMapping[namespace], namespace)
}

func (r Restore) restoreObjects(ctx context.Context, record *backuprecord.Record) (*lifeboatv1.RestoreResult, error) {
	saved, err := r.checkVolumes(ctx, record.Volumes)
	if err != nil {
		return nil, err
	}
	open, release, err := r.openObjects(ctx, record)
	if err != nil {
		return nil, err
	}
	defer release()

	volumes := &volumeRestorer{Restore: r, saved: saved, accept: record.Accept}
	options := resources.Options{RestoreOptions: r.Order.RestoreOptions, Tenant: r.Order.Tenant, Volumes: volumes.restoreClaims, Progress: func(p resources.Progress) {
		r.Tracker.Update(func(run *lifeboatv1.Run) { run.Progress.Step, run.Progress.Objects = p.Step, p.Done })
	}}
	options.Resume = r.Resumed
	options.Done = func(object resources.Ref, verdict lifeboatv1.Verdict, note string) {
		r.Tracker.Log.Printf("%s", strings.TrimSuffix(fmt.Sprintf("%s %s: %s", verdict, object, note), ": "))
	}
	options.Backup = &resources.Backup{Namespaces: record.Namespaces, Filter: record.Filter}
	options.Storage = func(ctx context.Context) (pvc.Storage, error) { return pvc.Read(ctx, r.Live) }
	if r.Order.DryRun {
		options.Mutate = volumes.checkDryRun(ctx)
	}
	overrides, err := override.New(override.Options{Overrides: r.Order.Overrides, Tenant: r.Order.Tenant != ""})
	if err != nil {
		return nil, err
	}
	overrides.Attach(&options)
	r.faultUnrestoredData(&options)
	r.faultRestoreHooks(&options)
	volumes.planReplacements(ctx, &options)
	if r.Order.ReplaceData && r.Replacer.Updates && !r.Order.DryRun {
		r.Replacer.holdWorkloads(&options)
	}
	if r.Order.FromPlatform {
		open = r.Objects.PartOf(open, r.Order.Tenant)
	}
	restored, err := r.Objects.Restore(ctx, open, options)
	for _, warning := range slices.Concat(restored.Warnings, restored.Changes) {
		r.Tracker.Warn(warning)
	}
	if unused := overrides.UnusedRegistries(); err == nil && len(unused) > 0 {
		r.Tracker.Warn("registries: no image that was restored is from " + strings.Join(unused, " or "))
	}
	if restored.Refusal != nil {
		r.Tracker.Refuse(fmt.Errorf("%d of the objects failed (see status.result.items): %w", restored.Failed, restored.Refusal))
	} else if restored.Failed > 0 {
		first := restored.Items[0]
		r.Tracker.Fault(fmt.Sprintf("%d of the objects failed (see status.result.items), such as %s %s: %s", restored.Failed, first.Kind, first.Name, first.Reason))
	}
	for _, fault := range restored.Faults {
		r.Tracker.Fault(fault)
	}
	return &restored.RestoreResult, cmp.Or(volumes.failure, err)
}

func (r Restore) load(ctx context.Context, dump *backuprecord.Dump) (*lifeboatv1.RestoreResult, error) {
	namespace := r.mapped(dump.Namespace)
	switch {
	case r.Resumed && !r.Order.DryRun:
		// A second load could double rows, or run beside the first.
		return nil, errors.New("the agent stopped during the restore, and the database may hold part of the dump: check it, then make a new Restore")
	case !r.reaches(namespace):
		return nil, r.outside(namespace)
	case len(r.Order.Registries)+len(r.Order.Patches) > 0:
		return nil, errors.New("nothing was restored: the backup holds a dump, and no objects: remove registries and patches")
	}
	if err := cmp.Or(resources.CheckDump(r.Order.RestoreOptions, dump.Namespace), r.Tenant.Check(ctx, tenant.Exec)); err != nil {
		return nil, err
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
	find := db.Await
	if r.Order.DryRun {
		find = db.Find
	}
	member, err := find(ctx, database.ForLoad)
	switch {
	case err != nil:
		return nil, err
	case member == nil:
		return nil, fmt.Errorf("namespace %s has no ready primary, so the restore would wait: start the database", namespace)
	}
	r.Tracker.Update(func(run *lifeboatv1.Run) { run.Member = &member.PodContainer })
	if r.Order.ExistingResourcePolicy != lifeboatv1.ExistingUpdate {
		err = db.CheckEmpty(ctx, member)
	}
	if err != nil || r.Order.DryRun {
		return nil, err
	}
	return nil, db.Load(ctx, member, streams, dump.Data)
}
