package controller

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	// ConditionReconciled is False while an object's reconciles fail, and absent otherwise.
	ConditionReconciled = "Reconciled"
	// EventsOnly is the condition type for objects whose status the controller must not write.
	EventsOnly = ""
	// ReasonReconcileFailed is the reason of an error that has none of its own.
	ReasonReconcileFailed = "ReconcileFailed"

	reportTimeout = 5 * time.Second
)

// Reporter ends reconciles through Errors, and keeps the resulting condition in the
// object's status.conditions. It changes nothing else, and needs the verb patch on the status.
type Reporter struct {
	*Errors
	Client client.Client
	// Live reads from the API server, because a stale cache may be the very error to report.
	Live client.Reader
	// ConditionType must differ between controllers of the same kind.
	ConditionType string
}

// NewReporter returns one controller's Reporter. Its Events come from the named component.
func NewReporter(c cluster.Cluster, component, conditionType string) *Reporter {
	return &Reporter{NewErrors(c.GetEventRecorder(component), ReasonReconcileFailed), c.GetClient(), c.GetAPIReader(), conditionType}
}

// Reconciler reads the requested object from the cache, calls step with it and reports the result. Step returns
// when to reconcile again, or zero to wait for an event. For an object that is gone it calls onDelete instead.
func Reconciler[O client.Object](r *Reporter, step func(context.Context, O) (time.Duration, error), onDelete ...func(types.NamespacedName)) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		var object O
		object = newLike(object)
		if err := r.Client.Get(ctx, request.NamespacedName, object); apierrors.IsNotFound(err) {
			r.Forget(request.NamespacedName)
			for _, notify := range onDelete {
				notify(request.NamespacedName)
			}
			return reconcile.Result{}, nil
		} else if err != nil {
			return reconcile.Result{}, err
		}
		requeueAfter, err := step(ctx, object)
		return r.Finish(ctx, object, requeueAfter, err)
	})
}

// Finish ends a reconcile of the object: it shows an error that lasts, and removes the condition after a success.
func (r *Reporter) Finish(ctx context.Context, object client.Object, requeueAfter time.Duration, err error) (reconcile.Result, error) {
	if err == nil {
		// The cache may not have the condition yet if it was only just written.
		run, _ := r.failureOf(object)
		if clearErr := r.show(ctx, object, conditions.Condition{}, nil, !run.shown.IsZero()); clearErr != nil {
			return r.Handle(ctx, object, requeueAfter, clearErr, func(conditions.Condition) error { return nil })
		}
	}
	var unchecked []string
	if typed, ok := errors.AsType[*uncheckedError](err); ok {
		unchecked = typed.conditionTypes
	}
	return r.Handle(ctx, object, requeueAfter, err, func(condition conditions.Condition) error {
		// The error may be that ctx has timed out.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
		defer cancel()
		return r.show(ctx, object, condition, unchecked, false)
	})
}

// FinishEach is Finish for a reconcile that covers many objects. Failures holds the error of each that failed.
func FinishEach[T any, O interface {
	*T
	client.Object
}](ctx context.Context, r *Reporter, objects []T, requeueAfter time.Duration, failures map[types.UID]error) (reconcile.Result, error) {
	for i := range objects {
		object := O(&objects[i])
		_, failing := r.failureOf(object)
		if err := failures[object.GetUID()]; err != nil || failing || meta.FindStatusCondition(*conditionsOf(object), r.ConditionType) != nil {
			result, _ := r.Finish(ctx, object, 0, err) // It turns every error into a result.
			requeueAfter = Sooner(requeueAfter, result.RequeueAfter)
		}
	}
	return reconcile.Result{RequeueAfter: requeueAfter}, nil
}

// show stores the condition, or removes it if it is zero, and turns the unchecked conditions from True to Unknown.
func (r *Reporter) show(ctx context.Context, object client.Object, condition conditions.Condition, unchecked []string, skipCache bool) error {
	if r.ConditionType == EventsOnly || conditionsOf(object) == nil {
		return nil
	}
	update := func(current client.Object) (changed bool) {
		list := conditionsOf(current)
		before := *list
		*list = slices.Clone(before) // The cache shares its own.
		condition.Set(list, r.ConditionType, current.GetGeneration())
		for _, conditionType := range unchecked {
			if meta.IsStatusConditionTrue(*list, conditionType) {
				conditions.Unknown(condition.Reason, "It cannot be checked: see the condition %s", r.ConditionType).Set(list, conditionType, current.GetGeneration())
			}
		}
		return !equality.Semantic.DeepEqual(before, *list)
	}
	key := client.ObjectKeyFromObject(object)
	if cached := newLike(object); !skipCache && (r.Client.Get(ctx, key, cached, client.UnsafeDisableDeepCopy) != nil || !update(cached)) {
		return nil
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live := newLike(object)
		if err := r.Live.Get(ctx, key, live); err != nil || live.GetUID() != object.GetUID() {
			return err
		}
		before, _ := live.DeepCopyObject().(client.Object)
		if !update(live) {
			return nil
		}
		return r.Client.Status().Patch(ctx, live, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}))
}

// Unchecked marks an error that kept a reconcile from computing some of the object's conditions. If the error lasts,
// those that are True become Unknown, until a reconcile sets them again. It returns nil for nil.
func Unchecked(err error, conditionTypes ...string) error {
	if err == nil {
		return nil
	}
	return &uncheckedError{err, conditionTypes}
}

type uncheckedError struct {
	error
	conditionTypes []string
}

func (e *uncheckedError) Unwrap() error { return e.error }

// newLike returns an empty object of the same Go type.
func newLike[O client.Object](object O) O {
	empty, _ := reflect.New(reflect.TypeOf(object).Elem()).Interface().(O)
	return empty
}

// ConditionsOf returns the status.conditions of an object of any kind that has them.
func ConditionsOf(object client.Object) []metav1.Condition {
	if list := conditionsOf(object); list != nil {
		return *list
	}
	return nil
}

// conditionsOf returns an object's status.conditions, or nil if its kind has no standard ones.
func conditionsOf(object client.Object) *[]metav1.Condition {
	field := reflect.ValueOf(object).Elem()
	for _, name := range []string{"Status", "Conditions"} {
		if field.Kind() != reflect.Struct {
			return nil
		}
		field = field.FieldByName(name)
	}
	if !field.IsValid() {
		return nil
	}
	list, _ := field.Addr().Interface().(*[]metav1.Condition)
	return list
}
