// Package backuprecord writes and finds the records of backups. An intent is written before any data, so that a failed backup can
// be cleaned up. The record is written after all the data, so a backup exists exactly if its record does.
package backuprecord

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/envelope"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

var (
	recordFormat = envelope.Format[Record]{Magic: "LBBR", Version: 2, VersionOf: (*Record).version, Valid: (*Record).valid}
	intentFormat = envelope.Format[intent]{Magic: "LBBI", Version: 1}
)

// Record is all that is needed to restore one backup. It has either Objects or a Dump.
type Record struct {
	lifeboatv1.CatalogEntry
	// Objects is a stream in the repository of the backup's own namespace.
	Objects *snapshot.Snapshot `json:"objects,omitempty"`
	// Volumes are the PVCs that had a volume. Those that had none are only objects.
	Volumes []Volume `json:"volumes,omitempty"`
	Dump    *Dump    `json:"dump,omitempty"`
	// Filter and Accept are the Backup's. Its restores follow them, even on a new hub.
	Filter lifeboatv1.Filter `json:"filter,omitzero"`
	Accept lifeboatv1.Gaps   `json:"accept,omitempty"`
	// Originals are set in a copy. They only spare the next copy from reading what has not changed.
	Originals []Original `json:"originals,omitempty"`
}

// Volume is the data of one PVC, in the repository of that PVC's namespace.
type Volume struct {
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	UID       types.UID      `json:"uid"`
	RunAs     identity.RunAs `json:"runAs,omitzero"`
	// Node is where it was mounted. Volumes that shared a node are restored to one.
	Node string `json:"node,omitempty"`
	// Origin describes the static PV that held the data, if it was one.
	Origin pvc.Origin `json:"origin,omitzero"`
	// Zone is the one that the volume was confined to, if any.
	Zone string `json:"zone,omitempty"`
	// Scheduling says where its workload can run.
	Scheduling scheduling.Constraints `json:"scheduling,omitzero"`
	// Data is nil if it could not be backed up, and Missing then says why.
	Data    *snapshot.Snapshot `json:"data,omitempty"`
	Missing string             `json:"missing,omitempty"`
	// Inconsistency says why the data is not known to be crash-consistent. InconsistencyAccepted means that the backup's spec accepted that.
	Inconsistency         string `json:"inconsistency,omitempty"`
	InconsistencyAccepted bool   `json:"inconsistencyAccepted,omitempty"`
}

// Dump is a database's dump, a stream in the repository of the backup's own namespace.
type Dump struct {
	// Namespace is where the database ran.
	Namespace string              `json:"namespace"`
	Database  lifeboatv1.Database `json:"database"`
	Data      snapshot.Snapshot   `json:"data"`
}

// intent names the namespaces whose repositories a backup may have written.
type intent struct {
	Namespaces []string `json:"namespaces"`
}

// Snapshots yields the backup's snapshots with the namespaces of their repositories.
func (l Location) Snapshots(r *Record) iter.Seq2[string, *snapshot.Snapshot] {
	return func(yield func(string, *snapshot.Snapshot) bool) {
		if (r.Objects != nil && !yield(l.Stored.Namespace, r.Objects)) || (r.Dump != nil && !yield(l.Stored.Namespace, &r.Dump.Data)) {
			return
		}
		for _, volume := range r.Volumes {
			if volume.Data != nil && !yield(volume.Namespace, volume.Data) {
				return
			}
		}
	}
}

// listedBytes bounds the names of PVCs in a Backup's status.
const listedBytes = 128 << 10

// SavedClaims names the PVCs whose data the backup holds, as many as a status has room for.
func (r *Record) SavedClaims() (claims []string) {
	room := listedBytes
	for _, volume := range r.Volumes {
		if volume.Data == nil {
			continue
		}
		claim := volume.Namespace + "/" + volume.Name
		if room -= len(claim); room < 0 {
			break
		}
		claims = append(claims, claim)
	}
	return claims
}

// version is 2 for a record with a block volume, whose image an earlier release would restore as a file.
func (r *Record) version() byte {
	if slices.ContainsFunc(r.Volumes, func(v Volume) bool { return v.Data != nil && v.Data.Block }) {
		return 2
	}
	return 1
}

func (r *Record) valid() bool {
	for _, volume := range r.Volumes {
		if volume.Namespace == "" || volume.Name == "" || (volume.Data == nil) == (volume.Missing == "") {
			return false
		}
	}
	if r.Dump != nil && (r.Dump.Namespace == "" || len(r.Dump.Database.LoadCommand) == 0) {
		return false
	}
	return (r.Objects == nil) != (r.Dump == nil) &&
		(r.Run.Phase == lifeboatv1.PhaseCompleted || r.Run.Phase == lifeboatv1.PhasePartiallyFailed)
}

const (
	recordName = "record"
	intentName = "intent"
	// callTimeout bounds one try at a call to the store.
	callTimeout = 30 * time.Second
)

// Location is where one backup is stored, or is going to be.
type Location struct {
	Store  objectstore.Store
	Stored lifeboatv1.StoredBackup
}

func backupsDir(namespace string) string { return objectstore.Root + namespace + "/backups/" }

func (l Location) key(name string) string {
	return backupsDir(l.Stored.Namespace) + l.Stored.ID + "/" + name
}

// Directory is the one that holds a namespace's records and intents.
func Directory(namespace string) envelope.Directory {
	return envelope.Directory{Owner: envelope.Owner{Namespace: namespace, Purpose: credentials.Backups}, Path: backupsDir(namespace)}
}

func (l Location) owner() envelope.Owner { return Directory(l.Stored.Namespace).Owner }

// SourcePrefix begins the source of every snapshot of the backup.
func (l Location) SourcePrefix() string { return "backup/" + l.Stored.ID + "/" }

// Begin writes the intent, which lists the namespaces whose repositories the backup may write to.
func (l Location) Begin(ctx context.Context, namespaces []string) error {
	wanted := l.withOwn(namespaces)
	declared, err := read(ctx, l, intentName, intentFormat)
	switch {
	case errors.Is(err, objectstore.ErrNotFound):
		return write(ctx, l, intentName, intentFormat, &intent{wanted}, time.Time{})
	case err == nil && slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(declared.Namespaces, name) }):
		return errors.New("an earlier attempt at this backup covered other namespaces: make a new Backup")
	}
	return err
}

// Commit writes the record, which makes the backup exist. In a bucket with immutableFor it first locks the backup's data, and says so in the record.
func (l Location) Commit(ctx context.Context, record *Record) error {
	until, err := repository.LockForRecord(ctx, l.Store, l.Snapshots(record))
	if err != nil {
		return err
	}
	if !until.IsZero() {
		record.Run.LockedUntil = new(metav1.NewTime(until))
	}
	return write(ctx, l, recordName, recordFormat, record, until)
}

// Read returns the backup's record, or objectstore.ErrNotFound.
func (l Location) Read(ctx context.Context) (*Record, error) {
	return read(ctx, l, recordName, recordFormat)
}

// Namespaces names those whose repositories may hold the backup's data. Its error is objectstore.ErrNotFound
// if the store holds nothing of the backup, and version.ErrNewer if a later release wrote any part.
func (l Location) Namespaces(ctx context.Context) ([]string, error) {
	declared, intentErr := read(ctx, l, intentName, intentFormat)
	record, recordErr := l.Read(ctx)
	for _, err := range []error{intentErr, recordErr} {
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) && !errors.Is(err, envelope.ErrDamaged) {
			return nil, err
		}
	}
	switch {
	case intentErr == nil:
		return declared.Namespaces, nil
	case recordErr == nil:
		return l.withOwn(record.Namespaces), nil
	case errors.Is(recordErr, objectstore.ErrNotFound):
		return nil, intentErr
	}
	return nil, recordErr
}

func (l Location) withOwn(namespaces []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{l.Stored.Namespace}, namespaces...))))
}

// DeleteRecord deletes the record, after which the backup no longer exists. It leaves the data, and refuses while the record is locked.
func (l Location) DeleteRecord(ctx context.Context) error {
	until, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (time.Time, error) { return l.Store.LockedUntil(ctx, l.key(recordName)) })
	switch {
	case err != nil:
		return err
	case !until.IsZero():
		return fmt.Errorf("the backup is locked in store %s, and stays until %s", l.Store.Name(), until.UTC().Format(time.RFC3339))
	}
	return l.delete(ctx, recordName)
}

// DeleteIntent deletes the intent. Call it only once the data has been deleted.
func (l Location) DeleteIntent(ctx context.Context) error { return l.delete(ctx, intentName) }

func (l Location) delete(ctx context.Context, name string) error {
	return objectstore.RetryCall(ctx, callTimeout, func(ctx context.Context) error { return l.Store.Delete(ctx, l.key(name)) })
}

// Writable opens the repository of the backup's own namespace, which it creates if need be.
func (l Location) Writable(ctx context.Context, options repository.Options) (*repository.Repository, error) {
	id, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (string, error) { return repository.Ensure(ctx, l.Store, l.Stored.Namespace) })
	if err != nil {
		return nil, err
	}
	return l.open(ctx, l.Stored.Namespace, id, options)
}

// Readable opens a repository that the record names.
func (l Location) Readable(ctx context.Context, namespace, id string) (*repository.Repository, error) {
	return l.open(ctx, namespace, id, repository.Options{ReadOnly: true})
}

func (l Location) open(ctx context.Context, namespace, id string, options repository.Options) (*repository.Repository, error) {
	return repository.OpenIn(ctx, l.Store, namespace, id, options)
}

func read[T any](ctx context.Context, l Location, name string, format envelope.Format[T]) (*T, error) {
	value, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (*T, error) { return format.Get(ctx, l.Store, l.owner(), l.key(name)) })
	if errors.Is(err, envelope.ErrDamaged) {
		err = fmt.Errorf("%w: put back an earlier version of the object, or remove it", err)
	}
	return value, err
}

func write[T any](ctx context.Context, l Location, name string, format envelope.Format[T], value *T, lockedUntil time.Time) error {
	err := objectstore.RetryCall(ctx, callTimeout, func(ctx context.Context) error {
		return format.Put(ctx, l.Store, l.owner(), l.key(name), value, lockedUntil)
	})
	if errors.Is(err, envelope.ErrTooLarge) {
		return fmt.Errorf("the backup's %s takes %w: split the backup", name, err)
	}
	if err != nil {
		// The write may have succeeded with its response lost, and the retry been refused as an overwrite.
		if _, readErr := read(ctx, l, name, format); readErr == nil {
			return nil
		}
	}
	return err
}
