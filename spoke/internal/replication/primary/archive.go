package primary

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"slices"

	"k8s.io/utils/lru"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// selection leaves out what a point has by other means, and what belongs to the cluster.
func selection(group *dr.VolumeReplicationGroup, volumes []recoverypoint.Volume) resources.Selection {
	selection := workload.Selection(group)
	selection.Skip = func(item resources.Item) bool {
		return item.Kind == "Namespace" || item.Kind == "StorageClass" || item.Kind == "PersistentVolumeClaim" &&
			slices.ContainsFunc(volumes, func(v recoverypoint.Volume) bool {
				return v.Claim.Namespace == item.Namespace && v.Claim.Name == item.Name
			})
	}
	return selection
}

// archive is the application's objects, compressed in memory, so that every store is given the same.
type archive struct {
	packed bytes.Buffer
	digest string
}

func (a *archive) write(ctx context.Context, write func(context.Context, io.Writer) error) error {
	zip, _ := gzip.NewWriterLevel(&a.packed, gzip.BestSpeed) // The level is valid.
	if err := cmp.Or(write(ctx, zip), zip.Close()); err != nil {
		return conditions.StalledError(dr.ReasonObjectsFailed, fmt.Errorf("the application's objects can't be captured: %w", err))
	}
	return nil
}

// store uploads the archive, unless the store's last point has the same and the store still has all of it.
func (a *archive) store(ctx context.Context, scope *job.Scope, to destination) (recoverypoint.Objects, error) {
	prefix := scope.Prefix
	if last := to.objects; last != nil && last.Digest == a.digest && !to.Repair {
		if held, err := stillHeld(ctx, scope, to, last.Data); held || err != nil {
			return *last, err
		}
	}
	stored := recoverypoint.Objects{Digest: a.digest}
	unpacked, err := gzip.NewReader(bytes.NewReader(a.packed.Bytes()))
	if err != nil {
		return stored, err
	}
	err = scope.InRepository(ctx, to.Store, "", func(r *repository.Repository) (err error) {
		write := r.WriteStream
		if to.Repair {
			write = r.RepairStream
		}
		stored.Data, err = write(ctx, prefix.Source(prefix.Namespace, "objects"), unpacked)
		return err
	})
	return stored, err
}

// heldArchive is an archive that a repository was found to hold, when its listing had that fingerprint.
type heldArchive struct {
	root    string
	listing repository.Fingerprint
}

const cachedArchives = 4096

// heldArchives spare an application without movers the opening of its repository for every point.
var heldArchives = lru.New(cachedArchives)

// stillHeld reports whether a new point may refer to a stored archive.
func stillHeld(ctx context.Context, scope *job.Scope, to destination, data snapshot.Snapshot) (held bool, _ error) {
	var (
		current string
		known   *heldArchive
	)
	err := scope.CallStore(ctx, to.Store, func(ctx context.Context, in objectstore.Store) (err error) {
		namespace := scope.Prefix.Namespace
		// Movers change the listing with every point. If it fails, as a very long one may, the repository is opened.
		if current, err = repository.Ensure(ctx, in, namespace); err == nil && len(to.Previous) == 0 {
			if listing, err := repository.FingerprintOf(ctx, repository.Direct(in, namespace, current)); err == nil {
				known = &heldArchive{data.Root, listing}
			}
		}
		return err
	})
	root, malformed := repository.ParseID(data.Root)
	// A store that was emptied has a new repository.
	if err != nil || current != data.Repository || malformed != nil {
		return false, err
	}
	if known != nil {
		if _, found := heldArchives.Get(*known); found {
			return true, nil
		}
	}
	err = scope.InRepository(ctx, to.Store, current, func(r *repository.Repository) (err error) {
		held, err = r.Holds(ctx, root)
		return err
	})
	if held && known != nil {
		heldArchives.Add(*known, struct{}{})
	}
	return held, err
}

func gapIn(objects resources.Captured) error {
	if len(objects.Gaps) == 0 {
		return nil
	}
	gap, remedy := objects.Gaps[0], ""
	if gap.Kind == "" {
		remedy = ". Fix the server of its APIService, or delete the APIService if it is no longer needed"
	}
	return conditions.StalledError(dr.ReasonObjectsFailed, fmt.Errorf("the application's objects can't be captured whole: %s%s", gap, remedy))
}

// lacksAKind reports whether a list failed. An API group that is down as a whole, as an
// aggregated one may be for weeks, does not keep points from being made. They are reported as incomplete.
func lacksAKind(objects resources.Captured) bool {
	return slices.ContainsFunc(objects.Gaps, func(gap resources.Gap) bool { return gap.Kind != "" })
}
