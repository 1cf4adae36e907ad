package maintenance

import (
	"cmp"
	"context"
	"errors"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Repair copies what a store has lost of some points from the other stores that have them. It deletes no data, so any agent
// that has the stores may run it, with no lease. The keeper's next check says whether the points are whole again.
func Repair(ctx context.Context, to objectstore.Store, others []objectstore.Store, damaged lifeboatv1.DamagedPoints) (failure error) {
	prefix := recoverypoint.Prefix{Namespace: damaged.Namespace, Name: damaged.Name, Lineage: damaged.Lineage}
	for _, from := range others {
		r := repair{prefix: prefix, to: openRepositories{store: to}, from: openRepositories{store: from}}
		failure = cmp.Or(failure, r.points(ctx, damaged.Points))
		r.to.close(ctx)
		r.from.close(ctx)
	}
	return failure
}

type repair struct {
	prefix   recoverypoint.Prefix
	to, from openRepositories
}

// points goes on after a point that the other store lacks, or has lost too.
func (r *repair) points(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if err := r.point(ctx, dr.PointID(id)); err != nil && !isLost(err) {
			return err
		}
	}
	return nil
}

func isLost(err error) bool {
	return errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, recoverypoint.ErrDamaged) || errors.Is(err, repository.ErrDamaged)
}

func (r *repair) read(ctx context.Context, in objectstore.Store, id dr.PointID) (*recoverypoint.Record, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return r.prefix.Read(ctx, in, id)
}

func (r *repair) point(ctx context.Context, id dr.PointID) error {
	whole, err := r.read(ctx, r.from.store, id)
	if err != nil {
		return err
	}
	own, err := r.read(ctx, r.to.store, id)
	if isLost(err) {
		return r.replace(ctx, whole)
	} else if err != nil {
		return err
	}
	sources := dataOf(r.prefix, whole)
	for _, data := range dataOf(r.prefix, own) {
		i := slices.IndexFunc(sources, func(other Data) bool { return other.Namespace == data.Namespace && other.Source == data.Source })
		if i < 0 {
			continue
		}
		to, err := r.to.get(ctx, data.repositoryID())
		if isLost(err) {
			return r.replace(ctx, whole)
		} else if err != nil {
			return err
		}
		from, err := r.from.get(ctx, sources[i].repositoryID())
		if err == nil {
			err = to.Heal(ctx, data.Snapshot, from, sources[i].Snapshot)
		}
		if err != nil && !isLost(err) {
			return err
		}
	}
	// A volume in use is read once for each store, so the two may differ in the very data that is lost.
	if err := r.to.check(ctx, dataOf(r.prefix, own)); !isLost(err) || whole.NotCrashConsistent && !own.NotCrashConsistent {
		return err
	}
	return r.replace(ctx, whole)
}

// replace copies a whole point, if the other store has all of it.
func (r *repair) replace(ctx context.Context, record *recoverypoint.Record) error {
	err := r.from.check(ctx, dataOf(r.prefix, record))
	for namespace, s := range r.prefix.Snapshots(record) {
		if err == nil {
			*s, err = r.copy(ctx, Data{namespace, *s})
		}
	}
	if err != nil {
		return err
	}
	return r.prefix.Commit(ctx, r.to.store, record)
}

func (r *repair) copy(ctx context.Context, data Data) (snapshot.Snapshot, error) {
	id, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (string, error) {
		return repository.EnsureFor(ctx, r.to.store, data.Namespace, repository.ScopeOf(data.Repository))
	})
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	to, toErr := r.to.get(ctx, repositoryID{data.Namespace, id})
	from, fromErr := r.from.get(ctx, data.repositoryID())
	if err := cmp.Or(toErr, fromErr); err != nil {
		return snapshot.Snapshot{}, err
	}
	return to.CopyFrom(ctx, from, data.Snapshot, repository.CopyOptions{})
}

// openRepositories opens each repository of a store once.
type openRepositories struct {
	store  objectstore.Store
	opened map[repositoryID]*repository.Repository
}

func (o *openRepositories) get(ctx context.Context, id repositoryID) (*repository.Repository, error) {
	if opened := o.opened[id]; opened != nil {
		return opened, nil
	}
	opened, err := id.open(ctx, o.store)
	if err != nil {
		return nil, err
	}
	if o.opened == nil {
		o.opened = map[repositoryID]*repository.Repository{}
	}
	o.opened[id] = opened
	return opened, nil
}

// check returns the first damage of some snapshots, or why it could not tell.
func (o *openRepositories) check(ctx context.Context, all []Data) error {
	for _, data := range all {
		opened, err := o.get(ctx, data.repositoryID())
		if err != nil {
			return err
		}
		damage, err := opened.Check(ctx, []snapshot.Snapshot{data.Snapshot}, repository.Existence)
		if err = cmp.Or(err, cmp.Or(damage...)); err != nil {
			return err
		}
	}
	return nil
}

func (o *openRepositories) close(ctx context.Context) {
	for _, opened := range o.opened {
		_ = opened.Close(ctx) // All that was written has been flushed.
	}
}
