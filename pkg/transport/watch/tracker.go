// Package watch tracks the objects on a spoke that ManifestWorks and ManagedClusterViews refer to, whatever their kind.
package watch

import (
	"context"
	"errors"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// Ref names an object on a spoke.
type Ref struct {
	Kind schema.GroupVersionKind
	Key  types.NamespacedName
}

// Object returns an empty object with the ref's kind and name.
func (r Ref) Object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(r.Kind)
	object.SetNamespace(r.Key.Namespace)
	object.SetName(r.Key.Name)
	return object
}

// Read returns the object, or nil if the reader says that there is none. A 404
// for the whole kind, as from an API server that is starting, is an error.
func (r Ref) Read(ctx context.Context, reader client.Reader) (*unstructured.Unstructured, error) {
	object := r.Object()
	err := reader.Get(ctx, r.Key, object)
	switch {
	case err == nil:
		object.SetManagedFields(nil)
		return object, nil
	case apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err):
		return nil, nil
	}
	return nil, err
}

// IsRefusal reports whether the spoke's API server rejected a request, as opposed to being unreachable or overloaded.
func IsRefusal(err error) bool {
	if meta.IsNoMatchError(err) {
		return true
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || controller.IsStale(err) {
		return false
	}
	switch status.ErrStatus.Code {
	case http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	}
	return true
}

// Tracker enqueues an owner on the hub when an object that it tracks on the spoke changes.
type Tracker struct {
	spoke   cluster.Cluster
	enqueue func(owner types.NamespacedName)

	mu      sync.Mutex
	watched sets.Set[schema.GroupVersionKind]
	owners  map[Ref]sets.Set[types.NamespacedName]
	refs    map[types.NamespacedName][]Ref
}

// New returns a Tracker that is good for as long as the spoke's cache runs.
func New(spoke cluster.Cluster, enqueue func(owner types.NamespacedName)) *Tracker {
	return &Tracker{
		spoke: spoke, enqueue: enqueue,
		watched: sets.New[schema.GroupVersionKind](),
		owners:  map[Ref]sets.Set[types.NamespacedName]{},
		refs:    map[types.NamespacedName][]Ref{},
	}
}

// Track replaces the set of objects that owner tracks. Once it has returned nil, the spoke's cache has a synced watch on each
// of their kinds.
func (f *Tracker) Track(ctx context.Context, owner types.NamespacedName, refs ...Ref) error {
	f.record(owner, refs)
	var failures []error
	for _, ref := range refs {
		failures = append(failures, f.watch(ctx, ref.Kind))
	}
	return errors.Join(failures...)
}

// Forget stops tracking the owner's objects.
func (f *Tracker) Forget(owner types.NamespacedName) { f.record(owner, nil) }

func (f *Tracker) record(owner types.NamespacedName, refs []Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, ref := range f.refs[owner] {
		if f.owners[ref].Delete(owner).Len() == 0 {
			delete(f.owners, ref)
		}
	}
	delete(f.refs, owner)
	for _, ref := range refs {
		f.owners[ref] = f.owners[ref].Union(sets.New(owner))
		f.refs[owner] = append(f.refs[owner], ref)
	}
}

func (f *Tracker) watch(ctx context.Context, kind schema.GroupVersionKind) error {
	f.mu.Lock()
	watched := f.watched.Has(kind)
	f.mu.Unlock()
	if watched {
		return nil
	}
	// List first, because an informer would hide a rejection and retry it for ever.
	trial := &unstructured.UnstructuredList{}
	trial.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := f.spoke.GetAPIReader().List(ctx, trial, client.Limit(1)); err != nil {
		return err
	}
	informer, err := f.spoke.GetCache().GetInformer(ctx, Ref{Kind: kind}.Object())
	if err != nil {
		return err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watched.Has(kind) {
		return nil
	}
	if _, err := informer.AddEventHandler(controller.OnChange(func(key types.NamespacedName) { f.changed(Ref{kind, key}) })); err != nil {
		return err
	}
	f.watched.Insert(kind)
	return nil
}

func (f *Tracker) changed(ref Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for owner := range f.owners[ref] {
		f.enqueue(owner)
	}
}
