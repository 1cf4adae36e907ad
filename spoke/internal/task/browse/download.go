package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// readsAtOnce bounds the memory that downloads take from an agent which also replicates.
const readsAtOnce = 4

// Cluster is what downloads are answered with.
type Cluster struct {
	Stores  *objectstore.Registry
	Objects *resources.Engine
	slots   *semaphore.Weighted
}

// NewCluster returns an agent's one Cluster.
func NewCluster(stores *objectstore.Registry, objects *resources.Engine) Cluster {
	return Cluster{stores, objects, semaphore.NewWeighted(readsAtOnce)}
}

// Download is one attempt at an order.
type Download struct {
	Cluster
	Tenant tenant.Identity
	// Task tells this download's parts from any other's, across attempts.
	Task  types.UID
	Order lifeboatv1.DownloadOrder
	// Store is the task's. A recovery point may be read from another.
	Store objectstore.Store
	Warn  func(string)

	// written are the stores in which this attempt has put parts.
	written []objectstore.Store
}

// Answer reads and verifies all of the range before it returns. Its error may be a download.NotFoundError. Call CleanUp after it.
func (d *Download) Answer(ctx context.Context) (*lifeboatv1.DownloadAnswer, error) {
	if err := d.Tenant.Check(ctx); err != nil {
		return nil, err
	}
	if err := d.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.slots.Release(1)
	switch {
	case d.Order.Point != nil:
		return d.fromPoint(ctx, *d.Order.Point)
	case d.Order.Stored == nil:
		return nil, errors.New("this agent does not know what the task reads from: upgrade the agent")
	}
	source, err := OfBackup(ctx, backuprecord.Location{Store: d.Store, Stored: *d.Order.Stored}, d.needsVolumesOf)
	if err != nil {
		return nil, err
	}
	return d.answer(ctx, source, d.Store)
}

// needsVolumesOf reports whether the answer tells of a namespace's volumes.
func (d *Download) needsVolumesOf(namespace string) bool {
	switch order := d.Order; {
	case order.Tenant != "" && order.Tenant != namespace:
		return false
	case order.Type == lifeboatv1.ContentDirectory, order.Type == lifeboatv1.ContentFile:
		return order.Namespace == namespace
	default:
		return order.Type == lifeboatv1.ContentContents
	}
}

// fromPoint turns to another store's copy of the same point if the first is damaged, and never to another point.
func (d *Download) fromPoint(ctx context.Context, point lifeboatv1.StoredPoint) (*lifeboatv1.DownloadAnswer, error) {
	prefix := recoverypoint.Prefix{Namespace: point.Namespace, Name: point.Name, Lineage: point.Lineage}
	query := recoverypoint.Query{
		Stores: point.Buckets, Only: dr.PointID(point.ID), NewestKnown: dr.PointID(point.NewestKnown),
		Live: dr.Promotion{Epoch: dr.Epoch{Number: point.EpochNumber, ID: point.EpochID}, BasePoint: dr.PointID(point.BasePoint)},
	}
	var damage error
	for {
		found, err := prefix.Find(ctx, d.Stores, query)
		switch {
		case err != nil && damage != nil:
			return nil, damage
		case errors.Is(err, recoverypoint.ErrNone):
			return nil, download.NotFoundError(fmt.Sprintf("no bucket has a readable point %s of %s: it may have expired, so choose one that backup ls %[2]s lists",
				cmp.Or(point.ID, lifeboatv1.LatestPoint), point.Name))
		case err != nil:
			return nil, err
		case query.Only == "" && found.ID.Before(query.NewestKnown):
			d.Warn(fmt.Sprintf("point %s is newer than this one, and was not found. These buckets did not answer: %s", query.NewestKnown, cmp.Or(strings.Join(found.Unreached, ", "), "none")))
		}
		store, err := d.Stores.Get(found.Store)
		if err != nil {
			return nil, err
		}
		answer, err := d.answer(ctx, ofPoint(store, point.Namespace, found.Record), store)
		if !errors.Is(err, repository.ErrDamaged) {
			return answer, err
		}
		damage, query.Only, query.Skip = err, found.ID, append(query.Skip, found.Copy())
	}
}

// answer puts what does not fit into a status into the store that the source is in, which is known to be alive.
func (d *Download) answer(ctx context.Context, source Source, store objectstore.Store) (*lifeboatv1.DownloadAnswer, error) {
	if tenant := d.Order.Tenant; tenant != "" {
		// Velero's backups are the platform's even for a tenant whose namespace is called velero.
		source = source.partOf(tenant, store.IsVelero() || (d.Order.Stored != nil && d.Order.Stored.Namespace != tenant))
	}
	if source.Lacks != "" {
		d.Warn(source.Noun + " has a fault: " + source.Lacks)
	}
	parts := &partWriter{ctx: ctx, store: store, prefix: newPartPrefix(d.Task), begin: func() { d.written = append(d.written, store) }}
	sealer, err := download.NewSealer(parts, d.Order.Recipient)
	if err != nil {
		return nil, err
	}
	w := &window{to: sealer, offset: d.Order.Offset, length: min(cmp.Or(d.Order.Length, download.MaxLength), download.MaxLength)}
	if store.ReadOnly() {
		w.length = min(w.length, download.InlineLength)
	}
	if err := d.write(ctx, source, w); err != nil {
		return nil, err
	}
	if store.ReadOnly() && w.size > download.MaxThroughHub {
		return nil, fmt.Errorf("it has more than the %d MiB that can be read from BackupBucket %s, which is read-only: restore it instead",
			download.MaxThroughHub>>20, store.Name())
	}
	if err := sealer.Close(); err != nil {
		return nil, err
	}
	answer := &lifeboatv1.DownloadAnswer{ID: source.ID, Size: w.size, Length: min(max(w.size-w.offset, 0), w.length)}
	if answer.Sealed, answer.InBucket, err = parts.finish(d.Order.Recipient); err != nil {
		return nil, err
	}
	return answer, nil
}
