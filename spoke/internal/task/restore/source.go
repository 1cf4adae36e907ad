package restore

import (
	"context"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/velero"
)

// read returns the backup's record. If the backup is Velero's it returns that too, with a record that is made from it.
func (r Restore) read(ctx context.Context) (*backuprecord.Record, *velero.Backup, error) {
	if !r.Location.Store.IsVelero() {
		record, err := r.Location.Read(ctx)
		return record, nil, err
	}
	backup, err := velero.Open(ctx, r.Location.Store, r.Order.Stored)
	if err != nil {
		return nil, nil, err
	}
	record, err := backup.Record(ctx, r.selects)
	return record, backup, err
}

// selects reports whether a namespace of the backup is to be restored.
func (r Restore) selects(namespace string) bool {
	return r.reaches(namespace) && pattern.Selects(r.Order.IncludedNamespaces, r.Order.ExcludedNamespaces, namespace)
}

// openObjects returns the backup's archive of objects, which can be opened until release is called.
func (r Restore) openObjects(ctx context.Context, record *backuprecord.Record) (_ resources.Opener, release func(), _ error) {
	if r.velero != nil {
		return r.velero.Objects, func() {}, nil
	}
	streams, err := r.Location.Readable(ctx, r.Order.Stored.Namespace, record.Objects.Repository)
	if err != nil {
		return nil, nil, err
	}
	open := func(ctx context.Context) (io.ReadCloser, error) { return streams.ReadStream(ctx, *record.Objects) }
	return open, func() { _ = streams.Close(context.WithoutCancel(ctx)) }, nil
}

// faultUnrestoredData makes a fault of each volume that comes back blank with a pod or a PVC from one of Velero's backups.
func (r Restore) faultUnrestoredData(options *resources.Options) {
	if r.velero == nil {
		return
	}
	next, faults := options.Mutate, map[resources.Ref][]string{}
	for source, texts := range r.velero.Faults() {
		// One that is not selected may have the name to which another is mapped.
		if r.selects(source.Namespace) {
			source.Namespace = r.mapped(source.Namespace)
			faults[source] = texts
		}
	}
	options.Mutate = func(object *unstructured.Unstructured) error {
		kind := object.GroupVersionKind()
		target := resources.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
		for _, text := range faults[target] {
			r.Tracker.Fault(text)
		}
		delete(faults, target) // An object that is retried comes here again.
		if next == nil {
			return nil
		}
		return next(object)
	}
}
