// Package viewserver keeps one cluster's ManagedClusterViews current, by watch.
// Whoever has a connection to both the hub and that cluster can run it.
package viewserver

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/watch"
)

// These make the role that an agent has in its own cluster's namespace on the hub.
// +kubebuilder:rbac:groups=view.open-cluster-management.io,resources=managedclusterviews,verbs=get;list;watch
// +kubebuilder:rbac:groups=view.open-cluster-management.io,resources=managedclusterviews/status,verbs=update;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// The label of Lifeboat's own works and views, and its value.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	Manager        = "lifeboat"
)

type server struct {
	// kinds limits what views may show. It is nil if only the spoke's RBAC limits that.
	kinds   []schema.GroupKind
	hub     client.Client
	spoke   cluster.Cluster
	tracker *watch.Tracker
}

// Serve answers the views that the hub's cache has in the cluster's namespace,
// until ctx ends. While the spoke does not answer, they stay as they are.
func Serve(ctx context.Context, hub, spoke cluster.Cluster, clusterName string) error {
	return ServeOnly(ctx, hub, spoke, clusterName, nil)
}

// ServeOnly is Serve restricted to some kinds, for credentials that can read more than a view may show.
func ServeOnly(ctx context.Context, hub, spoke cluster.Cluster, clusterName string, kinds []schema.GroupKind) error {
	loop := controller.NewLoop()
	views := controller.Source{Informers: hub.GetCache(), Kind: &viewv1.ManagedClusterView{}, Namespace: clusterName}
	expectations := controller.NewExpectations(hub.GetClient(), views.Kind)
	s := &server{kinds: kinds, hub: expectations, spoke: spoke, tracker: watch.New(spoke, loop.Enqueue)}
	reporter := controller.NewReporter(hub, "lifeboat-view-server", controller.ConditionReconciled)
	return loop.Run(ctx, "view", views, expectations.Await(controller.Reconciler(reporter, s.reconcile, s.tracker.Forget)))
}

func (s *server) reconcile(ctx context.Context, view *viewv1.ManagedClusterView) (time.Duration, error) {
	conditions, result, old := slices.Clone(view.Status.Conditions), view.Status.Result.Raw, shown(view)
	object, failure := s.read(ctx, view, old)
	if failure != nil {
		failure = s.refuse(view, failure)
	} else {
		failure = show(view, old, object)
	}
	if slices.Equal(conditions, view.Status.Conditions) && bytes.Equal(result, view.Status.Result.Raw) {
		return 0, failure
	}
	// The optimistic lock proves that nobody wrote a newer result since the spoke was read.
	return 0, errors.Join(failure, client.IgnoreNotFound(s.hub.Status().Update(ctx, view)))
}

// refuse records in the view that its scope is invalid or that the spoke rejected the read. A connection error leaves the last
// result in place. It returns the error if a retry could help.
func (s *server) refuse(view *viewv1.ManagedClusterView, err error) error {
	if invalid, ok := errors.AsType[*scopeError](err); ok {
		s.tracker.Forget(client.ObjectKeyFromObject(view))
		showFailure(view, invalid.reason, err)
		return nil
	}
	if meta.IsNoMatchError(err) {
		showFailure(view, viewv1.ReasonGVKInvalid, err)
	} else if watch.IsRefusal(err) {
		showFailure(view, viewv1.ReasonFailed, err)
	}
	return err
}

func (s *server) read(ctx context.Context, view *viewv1.ManagedClusterView, old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ref, err := resolve(s.spoke.GetRESTMapper(), view.Spec.Scope)
	if err != nil {
		return nil, err
	}
	if kind := ref.Kind.GroupKind(); s.kinds != nil && !slices.Contains(s.kinds, kind) {
		return nil, &scopeError{viewv1.ReasonTypeInvalid, "the agent shows only the kinds that Lifeboat uses, and not " + kind.String()}
	}
	if err := s.tracker.Track(ctx, client.ObjectKeyFromObject(view), ref); err != nil {
		return nil, err
	}
	watched, err := ref.Read(ctx, s.spoke.GetCache())
	if err != nil || isNotOlder(old, watched) {
		return watched, err
	}
	return ref.Read(ctx, s.spoke.GetAPIReader())
}

// scopeError is a scope that no change on the spoke can make valid.
type scopeError struct{ reason, message string }

func (e *scopeError) Error() string { return e.message }

func resolve(mapper meta.RESTMapper, scope viewv1.ViewScope) (watch.Ref, error) {
	if scope.Name == "" || len(rest.IsValidPathSegmentName(scope.Name)) > 0 {
		return watch.Ref{}, &scopeError{viewv1.ReasonNameInvalid, "set spec.scope.name to the name of an object"}
	}
	mapping, err := mappingOf(mapper, scope)
	if err != nil {
		return watch.Ref{}, err
	}
	ref := watch.Ref{Kind: mapping.GroupVersionKind, Key: types.NamespacedName{Name: scope.Name}}
	if ref.Kind.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
		return watch.Ref{}, errSecret
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		if scope.Namespace == "" {
			return watch.Ref{}, &scopeError{viewv1.ReasonNameInvalid, ref.Kind.Kind + " is namespaced: set spec.scope.namespace"}
		}
		ref.Key.Namespace = scope.Namespace
	}
	return ref, nil
}

var errSecret = &scopeError{viewv1.ReasonTypeInvalid, "a view never shows a Secret"}

func mappingOf(mapper meta.RESTMapper, scope viewv1.ViewScope) (*meta.RESTMapping, error) {
	kind := schema.GroupVersionKind{Group: scope.Group, Version: scope.Version, Kind: scope.Kind}
	if kind.Kind == "" {
		if scope.Resource == "" {
			return nil, &scopeError{viewv1.ReasonTypeInvalid, "set spec.scope.kind or spec.scope.resource"}
		}
		var err error
		if kind, err = mapper.KindFor(kind.GroupVersion().WithResource(strings.ToLower(scope.Resource))); err != nil {
			return nil, err
		}
	}
	if kind.Version == "" {
		return mapper.RESTMapping(kind.GroupKind())
	}
	return mapper.RESTMapping(kind.GroupKind(), kind.Version)
}
