package standby

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// VerifyObjects reads a point's archive to its end, and asks for a repair if it is damaged.
// It fails with pvc.ErrNoStorage if the archive is whole, and one of its workloads could not start here.
func VerifyObjects(ctx context.Context, scope *job.Scope, point recoverypoint.Found) error {
	var noStorage error
	err := scope.InRepository(ctx, point.Store, point.Objects.Data.Repository, func(r *repository.Repository) error {
		stream, err := r.ReadStream(ctx, point.Objects.Data)
		if err != nil {
			return err
		}
		err = resources.CheckStorage(stream, sync.OnceValues(func() (pvc.Storage, error) { return pvc.Read(ctx, scope.Client) }))
		if errors.Is(err, pvc.ErrNoStorage) {
			noStorage, err = err, nil
		}
		return cmp.Or(err, stream.Close())
	})
	if errors.Is(err, repository.ErrDamaged) {
		return errors.Join(err, scope.CallStore(ctx, point.Store, scope.Prefix.ReportDamage))
	}
	return cmp.Or(err, noStorage)
}
