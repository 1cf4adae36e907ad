package backuprecord

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/envelope"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

const (
	keyPurpose = "backups"
	recordName = "record"
	intentName = "intent"
	// callTimeout bounds one try at a call to the store.
	callTimeout = 30 * time.Second
)

// Location is where one backup lies, or will.
type Location struct {
	Store  objectstore.Store
	Stored lifeboatv1.StoredBackup
}

func home(namespace string) string { return objectstore.Root + namespace + "/backups/" }

func (p Location) key(name string) string { return home(p.Stored.Namespace) + p.Stored.ID + "/" + name }

func (p Location) secret() []byte { return p.Store.DeriveKey(p.Stored.Namespace, keyPurpose) }

// SourcePrefix begins the source of every snapshot of the backup.
func (p Location) SourcePrefix() string { return "backup/" + p.Stored.ID + "/" }

// Begin declares that the repositories of these namespaces, and of the backup's own, will be written.
func (p Location) Begin(ctx context.Context, namespaces []string) error {
	wanted := p.withOwn(namespaces)
	declared, err := read(ctx, p, intentName, intentFormat)
	switch {
	case errors.Is(err, objectstore.ErrNotFound):
		return write(ctx, p, intentName, intentFormat, &intent{wanted})
	case err == nil && slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(declared.Namespaces, name) }):
		return errors.New("an earlier attempt at this backup covered other namespaces: make a new Backup")
	}
	return err
}

// Commit makes the backup exist.
func (p Location) Commit(ctx context.Context, record *Record) error {
	return write(ctx, p, recordName, recordFormat, record)
}

// Read returns the backup's record, or store.ErrNotFound.
func (p Location) Read(ctx context.Context) (*Record, error) {
	return read(ctx, p, recordName, recordFormat)
}

// Namespaces names those whose repositories may hold the backup's data. Its error is store.ErrNotFound
// if the store holds nothing of the backup, and version.ErrNewer if a later release wrote any part.
func (p Location) Namespaces(ctx context.Context) ([]string, error) {
	declared, intentErr := read(ctx, p, intentName, intentFormat)
	record, recordErr := p.Read(ctx)
	for _, err := range []error{intentErr, recordErr} {
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) && !errors.Is(err, envelope.ErrDamaged) {
			return nil, err
		}
	}
	switch {
	case intentErr == nil:
		return declared.Namespaces, nil
	case recordErr == nil:
		return p.withOwn(record.Namespaces), nil
	case errors.Is(recordErr, objectstore.ErrNotFound):
		return nil, intentErr
	}
	return nil, recordErr
}

func (p Location) withOwn(namespaces []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{p.Stored.Namespace}, namespaces...))))
}

// DeleteRecord ends the backup. It leaves the data.
func (p Location) DeleteRecord(ctx context.Context) error { return p.delete(ctx, recordName) }

// DeleteIntent is for when the data has gone.
func (p Location) DeleteIntent(ctx context.Context) error { return p.delete(ctx, intentName) }

func (p Location) delete(ctx context.Context, name string) error {
	return objectstore.RetryCall(ctx, callTimeout, func(ctx context.Context) error { return p.Store.Delete(ctx, p.key(name)) })
}

// Writable opens the repository of the backup's own namespace, which it creates if need be.
func (p Location) Writable(ctx context.Context) (*repository.Repository, error) {
	id, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (string, error) { return repository.Ensure(ctx, p.Store, p.Stored.Namespace) })
	if err != nil {
		return nil, err
	}
	return p.open(ctx, p.Stored.Namespace, id, repository.Options{})
}

// Readable opens a repository that the record names.
func (p Location) Readable(ctx context.Context, namespace, id string) (*repository.Repository, error) {
	return p.open(ctx, namespace, id, repository.Options{ReadOnly: true})
}

func (p Location) open(ctx context.Context, namespace, id string, options repository.Options) (*repository.Repository, error) {
	return repository.Open(ctx, repository.Direct(p.Store, namespace, id), repository.Password(p.Store, namespace), options)
}

func read[T any](ctx context.Context, p Location, name string, format envelope.Format[T]) (*T, error) {
	value, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (*T, error) { return format.Get(ctx, p.Store, p.secret(), p.key(name)) })
	if errors.Is(err, envelope.ErrDamaged) {
		err = fmt.Errorf("%w: put back an earlier version of the object, or remove it", err)
	}
	return value, err
}

func write[T any](ctx context.Context, p Location, name string, format envelope.Format[T], value *T) error {
	stored, err := format.Seal(value, p.secret(), p.key(name))
	if errors.Is(err, envelope.ErrTooLarge) {
		return fmt.Errorf("the backup's %s takes %w: split the backup", name, err)
	} else if err != nil {
		return err
	}
	if err = objectstore.RetryCall(ctx, callTimeout, func(ctx context.Context) error { return p.Store.Put(ctx, p.key(name), stored) }); err != nil {
		// The answer may have been lost, and the retry refused as an overwrite.
		if _, readErr := read(ctx, p, name, format); readErr == nil {
			return nil
		}
	}
	return err
}
