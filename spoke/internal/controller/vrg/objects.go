package vrg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

var errObjects = errors.New("the application's objects can't be captured")

// selectionOf keeps a group that protects only its own namespace to that, as a tenant's.
func selectionOf(group *dr.VolumeReplicationGroup) resources.Selection {
	namespaces := group.Namespaces()
	return resources.Selection{
		Namespaces: namespaces, Tenant: slices.Equal(namespaces, []string{group.Namespace}),
		Filter: lifeboatv1.Filter{IncludedNamespaces: namespaces, LabelSelector: group.Spec.KubeObjectProtection.KubeObjectSelector},
	}
}

// capturedObjects is an archive, compressed, which every store is given alike.
type capturedObjects struct {
	resources.Captured
	packed []byte
}

// captureObjects leaves out what a point has by other means, and what belongs to the cluster.
func (s *scope) captureObjects(ctx context.Context, selection resources.Selection, volumes []recoverypoint.Volume) (*capturedObjects, error) {
	selection.Skip = func(item resources.Item) bool {
		return item.Kind == "Namespace" || item.Kind == "StorageClass" || item.Kind == "PersistentVolumeClaim" &&
			slices.ContainsFunc(volumes, func(v recoverypoint.Volume) bool {
				return v.Claim.Namespace == item.Namespace && v.Claim.Name == item.Name
			})
	}
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	captured, err := s.engine.Capture(ctx, zip, selection)
	if err = cmp.Or(err, zip.Close()); err != nil {
		return nil, fmt.Errorf("%w: %w", errObjects, err)
	}
	return &capturedObjects{captured, packed.Bytes()}, nil
}

func (c *capturedObjects) gap() error {
	if c == nil || len(c.Gaps) == 0 {
		return nil
	}
	return fmt.Errorf("%w whole: %s", errObjects, c.Gaps[0])
}

// lacksAKind reports whether a list failed. An API group that is down as a whole, as an
// aggregated one may be for weeks, does not keep the volumes from being protected.
func (c *capturedObjects) lacksAKind() bool {
	return c != nil && slices.ContainsFunc(c.Gaps, func(gap resources.Gap) bool { return gap.Kind != "" })
}

// inRepository opens one of the shelf's own repositories, or the one that is written to if id is empty.
func (s *scope) inRepository(ctx context.Context, shelf recoverypoint.Prefix, name, id string, do func(*repository.Repository) error) (err error) {
	from, err := s.stores.Get(name)
	if err == nil && id == "" {
		id, err = objectstore.Retry(ctx, storeTimeout, func(ctx context.Context) (string, error) { return repository.Ensure(ctx, from, shelf.Namespace) })
	}
	if err != nil {
		return storeFailure{err}
	}
	opened, err := repository.Open(ctx, repository.Direct(from, shelf.Namespace, id), repository.Password(from, shelf.Namespace), repository.Options{})
	if err == nil {
		err = cmp.Or(do(opened), opened.Close(ctx))
	}
	if err != nil && !errors.Is(err, repository.ErrDamaged) {
		return storeFailure{err}
	}
	return err
}

// storeObjects uploads an archive, unless the store's last point has the same.
func (s *scope) storeObjects(ctx context.Context, shelf recoverypoint.Prefix, name string, captured *capturedObjects, last *recoverypoint.Objects, repair bool) (recoverypoint.Objects, error) {
	if last != nil && last.Digest == captured.Digest && !repair {
		var current string
		err := s.withStore(ctx, name, func(ctx context.Context, in objectstore.Store) (err error) {
			current, err = repository.Ensure(ctx, in, shelf.Namespace)
			return err
		})
		// A store that was emptied has a new repository.
		if err != nil || current == last.Data.Repository {
			return *last, err
		}
	}
	stored := recoverypoint.Objects{Digest: captured.Digest}
	archive, err := gzip.NewReader(bytes.NewReader(captured.packed))
	if err != nil {
		return stored, err
	}
	err = s.inRepository(ctx, shelf, name, "", func(r *repository.Repository) (err error) {
		write := r.WriteStream
		if repair {
			write = r.RepairStream
		}
		stored.Data, err = write(ctx, shelf.Source(shelf.Namespace, "objects"), archive)
		return err
	})
	return stored, err
}

// verifyObjects reads a point's archive to its end, and asks for a repair if it is damaged.
// It fails with binding.ErrNoStorage if the archive is whole, and one of its workloads could not start here.
func (s *scope) verifyObjects(ctx context.Context, shelf recoverypoint.Prefix, base recoverypoint.Found) error {
	var unfit error
	err := s.inRepository(ctx, shelf, base.Store, base.Objects.Data.Repository, func(r *repository.Repository) error {
		stream, err := r.ReadStream(ctx, base.Objects.Data)
		if err != nil {
			return err
		}
		err = resources.CheckStorage(stream, sync.OnceValues(func() (pvc.Storage, error) { return s.storage(ctx) }))
		if errors.Is(err, pvc.ErrNoStorage) {
			unfit, err = err, nil
		}
		return cmp.Or(err, stream.Close())
	})
	if errors.Is(err, repository.ErrDamaged) {
		return errors.Join(err, s.withStore(ctx, base.Store, shelf.ReportDamage))
	}
	return cmp.Or(err, unfit)
}

// restoreObjects restores the live epoch's base point from the first store that has it whole.
// A second attempt leaves alone what the first has started.
func (s *scope) restoreObjects(ctx context.Context, group *dr.VolumeReplicationGroup, again bool) error {
	shelf, query := shelfOf(group), recoverypoint.Query{Stores: localFirst(group), Only: group.Spec.Order.Live.BasePoint}
	var unreadable error
	for query.Only != "" {
		base, err := shelf.Find(ctx, s.stores, query)
		if err != nil {
			return cmp.Or(unreadable, err)
		}
		if base.Objects == nil {
			break
		}
		var failures error
		unreadable = s.inRepository(ctx, shelf, base.Store, base.Objects.Data.Repository, func(r *repository.Repository) error {
			if err := r.Verify(ctx, base.Objects.Data); err != nil {
				return err
			}
			failures = s.restoreArchive(ctx, group, func(ctx context.Context) (io.ReadCloser, error) { return r.ReadStream(ctx, base.Objects.Data) }, again)
			return nil
		})
		if unreadable == nil {
			return failures
		}
		query.Skip = append(query.Skip, base.Copy())
	}
	return errors.New("the epoch's base point holds no objects")
}

// restoreArchive never changes what is cluster-scoped and exists: other applications rest on that.
func (s *scope) restoreArchive(ctx context.Context, group *dr.VolumeReplicationGroup, open resources.Opener, again bool) error {
	options := resources.Options{Volumes: s.blankClaims, Storage: s.storage, SpareClusterScoped: true}
	if !again {
		options.ExistingResourcePolicy = lifeboatv1.ExistingUpdate
	}
	if selectionOf(group).Tenant {
		options.Tenant = group.Namespace
	}
	restored, err := s.engine.Restore(ctx, open, options)
	if err == nil && restored.Failed > 0 {
		first := restored.Items[0]
		return fmt.Errorf("%d failed, such as %s %s: %s", restored.Failed, first.Kind, path.Join(first.Namespace, first.Name), first.Reason)
	}
	return err
}

func (s *scope) storage(ctx context.Context) (pvc.Storage, error) {
	return pvc.Read(ctx, s.client)
}

// blankClaims creates the PVCs that the application's pvcSelector leaves out. They have no data to bring.
func (s *scope) blankClaims(ctx context.Context, claims []resources.Claim) (outcomes []resources.Outcome) {
	storage, listErr := s.storage(ctx)
	for _, claim := range claims {
		outcome := resources.Outcome{Verdict: lifeboatv1.VerdictSkipped}
		if claim.Existing == nil {
			if class := claim.PVC.Spec.StorageClassName; class != nil && *class != "" {
				*class, _ = storage.StandIn(*class)
			}
			outcome.Verdict = lifeboatv1.VerdictCreated
			if err := cmp.Or(listErr, s.client.Create(ctx, claim.PVC)); err != nil {
				outcome = resources.Outcome{Verdict: lifeboatv1.VerdictFailed, Reason: err.Error()}
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}
