package controller

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// expectationTimeout ends the wait for a write that the cache will never show, as of an object that was deleted at once.
const expectationTimeout = 2 * time.Second

// Expectations delays a reconcile until the cache shows what the previous one wrote. Otherwise it would repeat the write and
// get a conflict. This only saves requests: correctness does not depend on it.
type Expectations struct {
	client.Client
	kinds []reflect.Type

	mu      sync.Mutex
	awaited map[reconcile.Request][]expectedWrite
}

// expectedWrite is a write that the cache should come to show. Blank is an empty object of its kind to read into.
type expectedWrite struct {
	blank   client.Object
	key     client.ObjectKey
	version string
	created bool
	until   time.Time
}

type requestKey struct{}

// NewExpectations returns a client that notes the writes to objects of the given kinds, which c must cache.
func NewExpectations(c client.Client, kinds ...client.Object) *Expectations {
	e := &Expectations{awaited: map[reconcile.Request][]expectedWrite{}}
	e.Client = Intercept(c, e.note)
	for _, kind := range kinds {
		e.kinds = append(e.kinds, reflect.TypeOf(kind))
	}
	return e
}

// Await wraps the reconciler that writes through e.
func (e *Expectations) Await(reconciler reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		if e.pending(ctx, request) {
			return reconcile.Result{RequeueAfter: StaleRetry}, nil // The write's own event usually comes sooner.
		}
		return reconciler.Reconcile(context.WithValue(ctx, requestKey{}, request), request)
	})
}

func (e *Expectations) pending(ctx context.Context, request reconcile.Request) bool {
	e.mu.Lock()
	awaited := e.awaited[request]
	e.mu.Unlock()
	if slices.ContainsFunc(awaited, func(write expectedWrite) bool { return time.Now().Before(write.until) && !e.shows(ctx, write) }) {
		return true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.awaited, request)
	return false
}

func (e *Expectations) shows(ctx context.Context, write expectedWrite) bool {
	if err := e.Get(ctx, write.key, write.blank, client.UnsafeDisableDeepCopy); err != nil {
		return !write.created || !apierrors.IsNotFound(err)
	}
	return Reached(write.blank, write.version)
}

// Reached reports whether an object is provably no older than a resource version of its kind.
func Reached(object metav1.Object, version string) bool {
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), version)
	return err == nil && order >= 0
}

func (e *Expectations) note(ctx context.Context, write Write) error {
	object, err := write.Object, write.Send()
	request, inReconcile := ctx.Value(requestKey{}).(reconcile.Request)
	if kind := reflect.TypeOf(object); err == nil && inReconcile && slices.Contains(e.kinds, kind) {
		blank, _ := reflect.New(kind.Elem()).Interface().(client.Object)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.awaited[request] = append(e.awaited[request], expectedWrite{blank, client.ObjectKeyFromObject(object), object.GetResourceVersion(), write.Creates, time.Now().Add(expectationTimeout)})
	}
	return err
}
