// Package restore brings one backup back: objects and volumes, or a database's dump.
package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/database"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

// +kubebuilder:rbac:groups=*,resources=*,verbs=get;list;watch;create;update;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;clusterroles,verbs=bind;escalate

// Cluster holds the clients and engines that restores use.
type Cluster struct {
	Client    client.Writer
	Live      client.Reader
	Objects   *resources.Engine
	Movers    *runner.Runner
	Databases database.Cluster
}

// Restore is one attempt at an order.
type Restore struct {
	Cluster
	// Task tells this restore's volumes from any other's, across attempts.
	Task types.UID
	// Resumed means that an agent stopped during an earlier attempt.
	Resumed  bool
	Order    lifeboatv1.RestoreOrder
	Location backuprecord.Location
	Tracker  *progress.Tracker
}

// Run restores the backup. With an error it may return what was done until then. Call Tidy after it.
func (r Restore) Run(ctx context.Context) (*lifeboatv1.RestoreResult, error) {
	if !r.reaches(r.Order.Stored.Namespace) {
		return nil, r.outside(r.Order.Stored.Namespace)
	}
	r.Tracker.Step("checking the backup")
	record, err := r.Location.Read(ctx)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, fmt.Errorf("store %s has no record of this backup, which was deleted or never finished: restore another", r.Location.Store.Name())
	} else if err != nil {
		return nil, err
	}
	if record.Run.Phase == lifeboatv1.PhasePartiallyFailed {
		r.Tracker.Warn("the backup is PartiallyFailed: " + record.Run.Message)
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
	streams, err := r.Location.Readable(ctx, r.Order.Stored.Namespace, record.Objects.Repository)
	if err != nil {
		return nil, err
	}
	defer func() { _ = streams.Close(context.WithoutCancel(ctx)) }()

	volumes := &volumeRestorer{Restore: r, saved: saved}
	options := resources.Options{RestoreOptions: r.Order.RestoreOptions, Tenant: r.Order.Tenant, Volumes: volumes.restoreClaims, Progress: func(p resources.Progress) {
		r.Tracker.Update(func(run *lifeboatv1.Run) { run.Progress.Step, run.Progress.Objects = p.Step, p.Done })
	}}
	options.Storage = func(ctx context.Context) (pvc.Storage, error) { return pvc.Read(ctx, r.Live) }
	if r.Order.DryRun {
		options.Mutate = volumes.checkDryRun(ctx)
	}
	restored, err := r.Objects.Restore(ctx, func(ctx context.Context) (io.ReadCloser, error) { return streams.ReadStream(ctx, *record.Objects) }, options)
	for _, warning := range restored.Warnings {
		r.Tracker.Warn(warning)
	}
	if restored.Failed > 0 {
		r.Tracker.Fault(failedObjects(restored.RestoreResult))
	}
	return &restored.RestoreResult, cmp.Or(volumes.failure, err)
}

func failedObjects(result lifeboatv1.RestoreResult) string {
	text := fmt.Sprintf("%d of the objects failed (see status.result.items)", result.Failed)
	for _, item := range result.Items {
		if item.Verdict == lifeboatv1.VerdictFailed {
			return fmt.Sprintf("%s, such as %s %s: %s", text, item.Kind, item.Name, item.Reason)
		}
	}
	return text
}
