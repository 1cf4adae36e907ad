// Package browse reads listings, single files and single objects from a backup or a recovery point, with no restore.
package browse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/velero"
)

// Source is a backup or a recovery point, however it is stored.
type Source struct {
	// Noun names it in messages.
	Noun     string
	ID       string
	Captured time.Time
	// Lacks says what is wrong with it, if anything.
	Lacks   string
	Objects Objects
	Volumes []Volume
	Dump    *Dump
}

// Objects calls visit for each object. The body is JSON, and valid only during the call. Only a nil error proves that they were whole.
type Objects func(ctx context.Context, visit func(header archive.Header, body []byte)) error

// Volume is a PVC with the way to its files. Open is not called if it has NoFiles.
type Volume struct {
	download.Volume
	Open func(context.Context) (Files, error)
}

// Files are those of one volume, as filesync.Tree reads them.
type Files interface {
	List(ctx context.Context, path string) ([]download.Entry, error)
	Copy(ctx context.Context, to io.Writer, path string, offset, length int64) (size int64, _ error)
	Close(context.Context) error
}

// Dump is a database's dump with the way to a range of its bytes.
type Dump struct {
	download.Dump
	Copy func(ctx context.Context, to io.Writer, offset, length int64) error
}

// OfBackup reads a backup's record. If that is Velero's, only the volumes of the namespaces that it needs have a size and files.
func OfBackup(ctx context.Context, location backuprecord.Location, needs func(namespace string) bool) (Source, error) {
	if location.Store.IsVelero() {
		return ofVelero(ctx, location, needs)
	}
	record, err := location.Read(ctx)
	if errors.Is(err, objectstore.ErrNotFound) {
		return Source{}, download.NotFoundError(fmt.Sprintf("store %s has no record of this backup, which was deleted or never finished", location.Store.Name()))
	} else if err != nil {
		return Source{}, err
	}
	return ofRecord(location, record, objectsIn(location.Store, location.Stored.Namespace, record.Objects)), nil
}

func ofRecord(location backuprecord.Location, record *backuprecord.Record, objects Objects) Source {
	store, namespace := location.Store, location.Stored.Namespace
	source := Source{Noun: "the backup", ID: location.Stored.ID, Lacks: record.Run.Message, Objects: objects}
	if started := record.Run.StartTime; started != nil {
		source.Captured = started.UTC()
	}
	for _, saved := range record.Volumes {
		volume := volumeIn(store, saved.Namespace, saved.Name, saved.Data)
		if volume.Inconsistency = saved.Inconsistency; saved.Data == nil {
			volume.NoFiles = "its data is missing from the backup: " + saved.Missing
		}
		source.Volumes = append(source.Volumes, volume)
	}
	if dump := record.Dump; dump != nil {
		source.Dump = &Dump{download.Dump{Namespace: dump.Namespace, Size: dump.Data.Size}, func(ctx context.Context, to io.Writer, offset, length int64) error {
			return inRepository(ctx, store, namespace, dump.Data, func(r *repository.Repository) error { return r.CopyStream(ctx, to, dump.Data, offset, length) })
		}}
	}
	return source
}

// ofVelero opens no repository that is not needed: each takes time, and its failure would tell a tenant of another namespace.
func ofVelero(ctx context.Context, location backuprecord.Location, needs func(namespace string) bool) (Source, error) {
	backup, err := velero.Open(ctx, location.Store, location.Stored)
	if err != nil {
		return Source{}, err
	}
	record, err := backup.Record(ctx, needs)
	if err != nil {
		return Source{}, err
	}
	source := ofRecord(location, record, func(ctx context.Context, visit func(archive.Header, []byte)) error {
		return walk(ctx, backup.Objects, visit)
	})
	for _, claim := range backup.Claims() {
		volume := Volume{Volume: download.Volume{Namespace: claim.Namespace, Name: claim.Name, NoFiles: "its repository has not been read"}}
		if needs(claim.Namespace) {
			volume.NoFiles = "it was empty, or its data was left out of Velero's backup on purpose"
		}
		source.Volumes = append(source.Volumes, volume)
	}
	// The record's entry of a volume comes first, and stays. A long listing takes several requests, which must agree on the order.
	byName := func(a, b Volume) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(source.Volumes, byName)
	source.Volumes = slices.CompactFunc(source.Volumes, func(a, b Volume) bool { return byName(a, b) == 0 })
	return source, nil
}

func walk(ctx context.Context, open resources.Opener, visit func(archive.Header, []byte)) error {
	stream, err := open(ctx)
	if err != nil {
		return err
	}
	_, err = archive.Walk(stream, func(_ int, header archive.Header, body []byte) { visit(header, body) })
	return cmp.Or(err, stream.Close())
}

// ofPoint describes a point whose record is in a namespace of a store.
func ofPoint(store objectstore.Store, namespace string, record *recoverypoint.Record) Source {
	source := Source{Noun: "point " + string(record.ID), ID: string(record.ID), Captured: record.CaptureTime.UTC()}
	if record.NotCrashConsistent {
		source.Lacks = "it is not known to hold the data of one instant"
	}
	var (
		claims   []*corev1.PersistentVolumeClaim
		archived *snapshot.Snapshot
	)
	for _, saved := range record.Volumes {
		claim := saved.Claim.DeepCopy()
		claim.APIVersion, claim.Kind, claim.Namespace = "v1", "PersistentVolumeClaim", cmp.Or(claim.Namespace, namespace)
		volume := volumeIn(store, claim.Namespace, claim.Name, saved.Data)
		switch {
		case saved.Method == dr.MethodShared:
			volume.NoFiles = "it is on storage that both sites share, so no recovery point holds its files: take backups of it, and read those"
		case saved.Data == nil:
			volume.NoFiles = "it is mirrored by its storage, so no recovery point holds its files: take backups of it, and read those"
		}
		claims, source.Volumes = append(claims, claim), append(source.Volumes, volume)
	}
	if record.Objects != nil {
		archived = &record.Objects.Data
	}
	// A point has its PVCs in its record, and not in its archive.
	source.Objects = func(ctx context.Context, visit func(archive.Header, []byte)) error {
		for _, claim := range claims {
			body, err := json.Marshal(claim)
			if err != nil {
				return err
			}
			ref := archive.Ref{Kind: claim.Kind, Namespace: claim.Namespace, Name: claim.Name}
			visit(archive.Header{Item: archive.Item{Ref: ref, Version: claim.APIVersion, Resource: "persistentvolumeclaims"}}, body)
		}
		return objectsIn(store, namespace, archived)(ctx, visit)
	}
	return source
}

// partOf returns the source as if it had only ever held one namespace. It names each field that it keeps, so that no later one
// can tell a tenant of others. The faults of a platform's backup may name them too.
func (s Source) partOf(namespace string, ofPlatform bool) Source {
	part := Source{Noun: s.Noun, ID: s.ID, Captured: s.Captured, Lacks: s.Lacks}
	part.Volumes = slices.DeleteFunc(slices.Clone(s.Volumes), func(v Volume) bool { return v.Namespace != namespace })
	for i, volume := range part.Volumes {
		if ofPlatform && volume.Inconsistency != "" {
			part.Volumes[i].Inconsistency = "it is not known to be crash-consistent"
		}
	}
	part.Objects = func(ctx context.Context, visit func(archive.Header, []byte)) error {
		return s.Objects(ctx, func(header archive.Header, body []byte) {
			if resources.BelongsTo(header.Ref, namespace) {
				visit(header, body)
			}
		})
	}
	if s.Dump != nil && s.Dump.Namespace == namespace {
		part.Dump = s.Dump
	}
	if ofPlatform && s.Lacks != "" {
		part.Lacks = "an administrator can see in its status whether that concerns namespace " + namespace
	}
	return part
}

// objectsIn reads an archive in a namespace's repository. A nil one has no objects.
func objectsIn(store objectstore.Store, namespace string, data *snapshot.Snapshot) Objects {
	return func(ctx context.Context, visit func(archive.Header, []byte)) error {
		if data == nil {
			return nil
		}
		return inRepository(ctx, store, namespace, *data, func(r *repository.Repository) error {
			return walk(ctx, func(ctx context.Context) (io.ReadCloser, error) { return r.ReadStream(ctx, *data) }, visit)
		})
	}
}

func volumeIn(store objectstore.Store, namespace, name string, data *snapshot.Snapshot) Volume {
	volume := Volume{Volume: download.Volume{Namespace: namespace, Name: name}}
	if data != nil {
		volume.Size, volume.Block = data.Size, data.Block
		volume.Open = func(ctx context.Context) (Files, error) {
			opened, err := openRepository(ctx, store, namespace, *data)
			return filesync.Tree{Repository: opened, Snapshot: *data}, err
		}
	}
	return volume
}

func openRepository(ctx context.Context, store objectstore.Store, namespace string, data snapshot.Snapshot) (*repository.Repository, error) {
	return repository.OpenIn(ctx, store, namespace, data.Repository, repository.Options{ReadOnly: true})
}

func inRepository(ctx context.Context, store objectstore.Store, namespace string, data snapshot.Snapshot, read func(*repository.Repository) error) error {
	opened, err := openRepository(ctx, store, namespace, data)
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close(context.WithoutCancel(ctx)) }()
	return read(opened)
}
