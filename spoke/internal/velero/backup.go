package velero

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// Backup is one of Velero's backups, whose tarball has proved whole.
type Backup struct {
	store   objectstore.Store
	summary *summary
	index   *index
	plan    volumePlan
}

// Open reads a backup that Catalog has listed.
func Open(ctx context.Context, store objectstore.Store, stored lifeboatv1.StoredBackup) (*Backup, error) {
	found, err := find(ctx, store, stored)
	if err != nil {
		return nil, err
	}
	if !found.run().Phase.Restorable() {
		return nil, fmt.Errorf("the backup is %.64q for Velero: restore one that is Completed or PartiallyFailed", found.Status.Phase)
	}
	b := &Backup{store: store, summary: found, index: newIndex()}
	if err := b.walk(ctx, b.index.add); err != nil {
		return nil, err
	}
	b.plan = planVolumes(found, b.index)
	return b, nil
}

func (b *Backup) walk(ctx context.Context, visit func(stored) error) error {
	key := b.summary.key(".tar.gz")
	err := unpack(ctx, b.store, key, maxTarballBytes, func(unpacked io.Reader) error { return walk(unpacked, visit) })
	if errors.Is(err, objectstore.ErrNotFound) {
		return damaged(key, objectstore.ErrNotFound)
	}
	return err
}

// Objects yields the backup's objects as an archive. Each call reads the tarball again.
func (b *Backup) Objects(ctx context.Context) (io.ReadCloser, error) {
	converted, out := io.Pipe()
	go func() {
		c := converter{index: b.index, out: archive.NewWriter(out), wholeCluster: b.summary.takesWholeCluster()}
		err := b.walk(ctx, c.addNamespaced)
		if err == nil {
			err = c.finish()
		}
		out.CloseWithError(err)
	}()
	return converted, nil
}

// Faults says, for each pod and PVC that comes back without some of its data, what is left out and why.
func (b *Backup) Faults() map[archive.Ref][]string { return b.plan.faults }

// Claims names the PVCs that had a volume. Record lacks those that were empty, or whose data was left out on purpose.
func (b *Backup) Claims() (claims []archive.Ref) {
	for ref, claim := range b.index.claims {
		if claim.Spec.VolumeName != "" {
			claims = append(claims, ref)
		}
	}
	return claims
}

// Record describes the backup as Lifeboat's own are, but has no Objects. It has the volumes of the selected namespaces,
// whose Data is in the repository that Location.Readable opens, and is a tree or an image for filesync.
func (b *Backup) Record(ctx context.Context, selects func(namespace string) bool) (*backuprecord.Record, error) {
	record := &backuprecord.Record{CatalogEntry: b.summary.entry()}
	// What Lifeboat can't restore is a fault only of the restores that ask for it.
	record.Run = b.summary.run()
	for namespace, planned := range b.plan.volumes {
		if !selects(namespace) {
			continue
		}
		volumes, err := b.openVolumes(ctx, namespace, planned)
		if err != nil {
			return nil, fmt.Errorf("the volumes of namespace %s: %w", namespace, err)
		}
		record.Volumes = append(record.Volumes, volumes...)
	}
	return record, nil
}

// openVolumes finds the volumes' snapshots. Damage only marks a volume's data as missing, so that a filter can still save the rest.
func (b *Backup) openVolumes(ctx context.Context, namespace string, planned []plannedVolume) (volumes []backuprecord.Volume, _ error) {
	var (
		opened  *repository.Repository
		openErr error
	)
	if slices.ContainsFunc(planned, func(p plannedVolume) bool { return p.manifest != "" }) {
		if opened, openErr = repository.OpenVelero(ctx, b.store, namespace); openErr == nil {
			defer func() { _ = opened.Close(context.WithoutCancel(ctx)) }()
		}
	}
	for _, p := range planned {
		if p.manifest != "" {
			err := openErr
			if err == nil {
				err = b.openVolume(ctx, opened, &p)
			}
			if errors.Is(err, repository.ErrDamaged) || errors.Is(err, objectstore.ErrWrongPassword) {
				p.Missing = err.Error()
			} else if err != nil {
				return nil, err
			}
		}
		volumes = append(volumes, p.Volume)
	}
	return volumes, nil
}

func (b *Backup) openVolume(ctx context.Context, from *repository.Repository, p *plannedVolume) error {
	data, err := filesync.OpenStock(ctx, from, p.manifest, p.block)
	if err == nil {
		data.Source = backuprecord.Location{Stored: b.summary.stored()}.SourcePrefix() + "volumes/" + p.Namespace + "/" + p.Name
		p.Data = &data
	}
	return err
}
