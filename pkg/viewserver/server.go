// Package viewserver keeps one cluster's ManagedClusterViews current, by watch.
// Whoever has a connection to both the hub and that cluster can run it.
package viewserver

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/control"
	"github.com/lifeboat-dr/lifeboat/pkg/follow"
)

// These make the role that an agent has in its own cluster's namespace on the hub.
// +kubebuilder:rbac:groups=view.open-cluster-management.io,resources=managedclusterviews,verbs=get;list;watch
// +kubebuilder:rbac:groups=view.open-cluster-management.io,resources=managedclusterviews/status,verbs=update

// The label of Lifeboat's own works and views, and its value.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	Manager        = "lifeboat"
)

type server struct {
	// kinds is nil where the spoke's RBAC is the limit.
	kinds    []schema.GroupKind
	hub      client.Client
	spoke    cluster.Cluster
	follower *follow.Follower
}

// Serve answers the views that the hub's cache has in the cluster's namespace,
// until ctx ends. While the spoke does not answer, they stay as they are.
func Serve(ctx context.Context, hub, spoke cluster.Cluster, clusterName string) error {
	return ServeOnly(ctx, hub, spoke, clusterName, nil)
}

// ServeOnly is Serve for credentials that can read more than a view may show.
func ServeOnly(ctx context.Context, hub, spoke cluster.Cluster, clusterName string, kinds []schema.GroupKind) error {
	loop := control.NewLoop()
	views := control.Subject{Informers: hub.GetCache(), Kind: &viewv1.ManagedClusterView{}, Namespace: clusterName}
	return loop.Run(ctx, "view", views, &server{kinds: kinds, hub: hub.GetClient(), spoke: spoke, follower: follow.New(spoke, loop.Wake)})
}

func (s *server) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	view := &viewv1.ManagedClusterView{}
	if err := s.hub.Get(ctx, request.NamespacedName, view); err != nil {
		if apierrors.IsNotFound(err) {
			s.follower.Forget(request.NamespacedName)
		}
		return control.Result(0, client.IgnoreNotFound(err))
	}
	before := view.Status.DeepCopy()
	failure := s.answer(ctx, view)
	if equality.Semantic.DeepEqual(before, &view.Status) {
		return control.Result(0, failure)
	}
	// The lock proves that nobody wrote a newer result since the spoke was read.
	return control.Result(0, errors.Join(failure, client.IgnoreNotFound(s.hub.Status().Update(ctx, view))))
}

// answer updates the view's status in memory. An error asks for another try.
func (s *server) answer(ctx context.Context, view *viewv1.ManagedClusterView) error {
	object, err := s.look(ctx, view)
	if err == nil {
		return show(view, object)
	}
	if invalid, ok := errors.AsType[*scopeError](err); ok {
		s.follower.Forget(client.ObjectKeyFromObject(view))
		showFailure(view, invalid.reason, err)
		return nil
	}
	if follow.IsRefusal(err) {
		showFailure(view, refusalReason(err), err)
	}
	return err
}

func (s *server) look(ctx context.Context, view *viewv1.ManagedClusterView) (*unstructured.Unstructured, error) {
	ref, err := resolve(s.spoke.GetRESTMapper(), view.Spec.Scope)
	if err != nil {
		return nil, err
	}
	if kind := ref.Kind.GroupKind(); s.kinds != nil && !slices.Contains(s.kinds, kind) {
		return nil, &scopeError{viewv1.ReasonTypeInvalid, "the agent shows only the kinds that Lifeboat uses, and not " + kind.String()}
	}
	if err := s.follower.Follow(ctx, client.ObjectKeyFromObject(view), ref); err != nil {
		return nil, err
	}
	watched, err := ref.Read(ctx, s.spoke.GetCache())
	if err != nil || continues(shown(view), watched) {
		return watched, err
	}
	return ref.Read(ctx, s.spoke.GetAPIReader())
}
