// Package controller has what all of Lifeboat's controllers share: options, a priority queue, cache expectations, and the one
// place that turns an error into a retry, a condition, an Event and a log line.
package controller

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// StaleRetry is the delay after a reconcile that read stale data. The newer write's watch event usually comes sooner.
const StaleRetry = 100 * time.Millisecond

const (
	firstRetry = 10 * time.Millisecond
	// lastRetry is the longest back-off, so a fault that has been fixed is noticed within this time.
	lastRetry        = 5 * time.Second
	reconcileTimeout = 30 * time.Second
	workers          = 4
)

// Options gives a controller a few workers, a timeout for each reconcile and a short back-off.
func Options() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   reconcileTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, lastRetry),
	}
}

// New begins a controller that has those options.
func New(mgr manager.Manager, name string) *builder.Builder {
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(Options())
}

// IsStale reports whether a write failed only because it was based on an outdated read.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// Loop is a controller that runs only while one cluster is connected. It has its own workers, so a cluster that hangs delays
// no other.
type Loop struct {
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// NewLoop returns a Loop. Requests that are enqueued before Run wait in its queue.
func NewLoop() *Loop {
	return &Loop{queue: newQueue()}
}

// Enqueue asks for a reconcile of one object.
func (l *Loop) Enqueue(key types.NamespacedName) {
	l.queue.Add(reconcile.Request{NamespacedName: key})
}

// Source is what a loop reconciles: the objects of one kind in one namespace.
type Source struct {
	Informers cache.Informers
	Kind      client.Object
	Namespace string
}

// Run reconciles the source's objects whenever they change, until ctx ends.
func (l *Loop) Run(ctx context.Context, name string, source Source, reconciler reconcile.Reconciler) error {
	defer l.queue.ShutDown()
	informer, err := source.Informers.GetInformer(ctx, source.Kind)
	if err != nil {
		return err
	}
	registration, err := informer.AddEventHandler(OnChange(func(key types.NamespacedName) {
		if key.Namespace == source.Namespace {
			l.Enqueue(key)
		}
	}))
	if err != nil {
		return err
	}
	// The informer outlives the loop. Removing a handler fails only if the registration is not this informer's.
	defer func() { _ = informer.RemoveEventHandler(registration) }()

	options := Options()
	options.Reconciler, options.Logger, options.SkipNameValidation = reconciler, log.FromContext(ctx), new(true)
	options.NewQueue = func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		return l.queue
	}
	runner, err := controller.NewUnmanaged(name, options)
	if err != nil {
		return err
	}
	return runner.Start(ctx)
}

// OnChange calls notify with the name of each object that is added, changed or deleted.
func OnChange(notify func(types.NamespacedName)) toolscache.ResourceEventHandlerFuncs {
	handle := func(object any) {
		if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
			notify(name.AsNamespacedName())
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    handle,
		UpdateFunc: func(_, object any) { handle(object) },
		DeleteFunc: handle,
	}
}
