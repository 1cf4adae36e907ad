package controller

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// transientFor is how long an error may last before it is shown. It outlasts a lagging cache, and a
// quota that still counts an object that has gone.
const transientFor = 5 * time.Second

// maxMessage keeps a list of joined errors within what a condition may hold.
const maxMessage = 4096

// Errors turns the error of a reconcile into a retry, a condition, an Event and a log line.
//
//	kind        retry           condition   Event       log
//	waiting     with back-off   at once     no          no
//	stalled     with back-off   at once     once        once
//	transient   with back-off   after 5 s   after 5 s   once, but a conflict only after 5 s
type Errors struct {
	Recorder events.EventRecorder
	// Reason is that of a transient error that lasts.
	Reason string
	Clock  clock.PassiveClock

	mutex   sync.Mutex
	failing map[types.NamespacedName]failure
}

// failure is an object's unbroken run of failed reconciles.
type failure struct {
	uid            types.UID
	since, shownAt time.Time
	shown          conditions.Condition
	logged         string
}

// NewErrors returns the handler of one controller.
func NewErrors[R ~string](recorder events.EventRecorder, reason R) *Errors {
	return &Errors{Recorder: recorder, Reason: string(reason), Clock: clock.RealClock{}, failing: map[types.NamespacedName]failure{}}
}

// Handle ends a reconcile of the object. Without an error, it asks for the next after requeueAfter, unless that is zero.
// It calls show with the condition that the object's status should have for an error.
func (e *Errors) Handle(ctx context.Context, object client.Object, requeueAfter time.Duration, err error, show func(conditions.Condition) error) (reconcile.Result, error) {
	key := client.ObjectKeyFromObject(object)
	if err == nil {
		e.Forget(key)
		return reconcile.Result{RequeueAfter: requeueAfter}, nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return reconcile.Result{}, nil // The controller is stopping.
	}
	run, known := e.failureOf(object)
	if !known || run.uid != object.GetUID() {
		run = failure{uid: object.GetUID(), since: e.Clock.Now()}
	}
	lasted := e.Clock.Since(run.since)

	var condition conditions.Condition
	if typed, ok := errors.AsType[*conditions.Error](err); ok {
		condition = typed.Condition
		condition.Message = err.Error()
	} else if lasted >= transientFor {
		condition = conditions.Stalled(e.Reason, "%v", err)
	}
	condition.Message = conditions.Clip(condition.Message, maxMessage)
	// Each status write causes a reconcile, so an error whose text differs every time would otherwise spin.
	if condition.Reason == run.shown.Reason && e.Clock.Since(run.shownAt) < lastRetry {
		condition = run.shown
	}
	cacheLag := IsStale(err) || apierrors.IsNotFound(err)
	if (condition.Stalled || (condition.IsZero() && !cacheLag)) && run.logged != err.Error() {
		run.logged = err.Error()
		log.FromContext(ctx).Error(err, "Reconcile failed")
	}
	if condition != run.shown && !condition.IsZero() {
		run.shown, run.shownAt = condition, e.Clock.Now()
		if condition.Stalled {
			conditions.Announce(e.Recorder, object, condition)
		}
	}
	if !condition.IsZero() {
		if err := show(condition); err != nil && !IsStale(err) && !apierrors.IsNotFound(err) {
			log.FromContext(ctx).Error(err, "Writing the failure to the status")
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.failing[key] = run
	// Waiting as long again as the error has lasted doubles the delay, however many events come between.
	return reconcile.Result{RequeueAfter: Sooner(requeueAfter, min(max(lasted, StaleRetry), lastRetry))}, nil
}

// Sooner returns the shorter of two requeue delays, where zero means never.
func Sooner(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (e *Errors) failureOf(object client.Object) (_ failure, failing bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	run, failing := e.failing[client.ObjectKeyFromObject(object)]
	return run, failing
}

// Forget drops what is remembered of an object that is gone.
func (e *Errors) Forget(key types.NamespacedName) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.failing, key)
}
