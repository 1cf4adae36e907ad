package ocm

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/viewserver"
)

// State is what a view proves about its object.
type State int

// The states. Unknown proves nothing.
const (
	Unknown State = iota
	Absent
	Present
)

// Answer is the last report from a spoke. It does not change while the spoke is unreachable.
type Answer struct {
	State State
	// Failure is the error that the view shows, if any.
	Failure string
}

// Watch ensures that the channel's view exists and looks at scope.
func Watch(ctx context.Context, c client.Client, p Channel, scope viewv1.ViewScope) error {
	if watching(ctx, c, p, scope) {
		return nil
	}
	view := &viewv1.ManagedClusterView{ObjectMeta: p.objectMeta()}
	_, err := controllerutil.CreateOrUpdate(ctx, c, view, func() error {
		p.mark(&view.ObjectMeta)
		view.Spec.Scope = scope
		return nil
	})
	if err != nil {
		return fmt.Errorf("write ManagedClusterView %s: %w", p.key(), err)
	}
	return nil
}

// watching reports whether the channel's view is as Watch would leave it.
func watching(ctx context.Context, c client.Reader, p Channel, scope viewv1.ViewScope) bool {
	var view viewv1.ManagedClusterView
	if c.Get(ctx, p.key(), &view, client.UnsafeDisableDeepCopy) != nil {
		return false
	}
	marked := view.ObjectMeta.DeepCopy()
	p.mark(marked)
	return view.Spec.Scope == scope && maps.Equal(marked.Labels, view.Labels) && maps.Equal(marked.Annotations, view.Annotations)
}

// Read says what the channel's view shows, and fills into when that is Present.
func Read(ctx context.Context, c client.Reader, p Channel, into client.Object) (Answer, error) {
	var view viewv1.ManagedClusterView
	if err := c.Get(ctx, p.key(), &view, client.UnsafeDisableDeepCopy); err != nil {
		return Answer{}, client.IgnoreNotFound(err)
	}
	return Interpret(&view, into), nil
}

// Watched reports whether the channel has a view.
func Watched(ctx context.Context, c client.Reader, p Channel) (bool, error) {
	err := c.Get(ctx, p.key(), &viewv1.ManagedClusterView{}, client.UnsafeDisableDeepCopy)
	return err == nil, client.IgnoreNotFound(err)
}

// Interpret is Read for a view that is already in hand.
func Interpret(view *viewv1.ManagedClusterView, into client.Object) Answer {
	processing := currentCondition(view, viewv1.ConditionProcessing)
	switch {
	case missing(view) != nil:
		return Answer{State: Absent}
	case processing == nil:
		return Answer{}
	case processing.Status != metav1.ConditionTrue:
		return Answer{Failure: processing.Reason + ": " + processing.Message}
	case len(view.Status.Result.Raw) > 0:
		return result(view, into)
	}
	return Answer{}
}

// missing returns the Exists condition if Lifeboat's view server says that there is no such object. That holds even if ACM's
// server reports the same absence as a failure.
func missing(view *viewv1.ManagedClusterView) *metav1.Condition {
	exists := meta.FindStatusCondition(view.Status.Conditions, viewv1.ConditionExists)
	if exists == nil || exists.ObservedGeneration != view.Generation || exists.Status != metav1.ConditionFalse || len(view.Status.Result.Raw) > 0 {
		return nil
	}
	return exists
}

func result(view *viewv1.ManagedClusterView, into client.Object) Answer {
	found, err := decode(view.Status.Result.Raw, into)
	switch {
	case err != nil:
		return Answer{Failure: "the view's result cannot be decoded: " + err.Error()}
	case !found || into.GetName() != view.Spec.Scope.Name || into.GetNamespace() != view.Spec.Scope.Namespace:
		return Answer{Failure: "the view shows another object than the one asked for"}
	case viewserver.Superseded(view, into.GetResourceVersion()):
		// Some callers look at the object whatever the state.
		reflect.ValueOf(into).Elem().SetZero()
		return Answer{}
	}
	return Answer{State: Present}
}

// currentCondition drops a condition that describes an earlier scope. Other
// servers than ours stamp no generation.
func currentCondition(view *viewv1.ManagedClusterView, conditionType string) *metav1.Condition {
	condition := meta.FindStatusCondition(view.Status.Conditions, conditionType)
	if condition == nil || (condition.ObservedGeneration != 0 && condition.ObservedGeneration != view.Generation) {
		return nil
	}
	return condition
}
