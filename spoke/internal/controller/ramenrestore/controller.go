package ramenrestore

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=ramenrestores,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=ramenrestores/status,verbs=update
// +kubebuilder:rbac:groups="",resources=persistentvolumes;persistentvolumeclaims,verbs=list;create
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=list

const (
	retryEvery = 10 * time.Second
	// attemptTimeout leaves a pass the time to report a store that hangs.
	attemptTimeout = 25 * time.Second
)

type reconciler struct {
	client client.Client
	live   client.Reader
	stores *objectstore.Registry
}

// Setup adds the controller to the agent's manager.
func Setup(mgr manager.Manager, stores *objectstore.Registry) error {
	return builder.ControllerManagedBy(mgr).Named("ramenrestore").WithOptions(controller.Options()).
		For(&lifeboatv1.RamenRestore{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(&reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), stores: stores})
}

// Reconcile tries until it succeeds, and then never again: a PVC that is deleted later stays so.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	wish := &lifeboatv1.RamenRestore{}
	if err := r.live.Get(ctx, request.NamespacedName, wish); err != nil || meta.IsStatusConditionTrue(wish.Status.Conditions, lifeboatv1.ConditionRestored) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	count, err := r.restore(ctx, wish.Spec)
	again, outcome := time.Duration(0), metav1.Condition{
		Type: lifeboatv1.ConditionRestored, ObservedGeneration: wish.Generation,
		Status: metav1.ConditionTrue, Reason: "Restored", Message: fmt.Sprintf("PVCs in place: %d", count),
	}
	if err != nil {
		again, outcome.Status, outcome.Reason, outcome.Message = retryEvery, metav1.ConditionFalse, "NotRestored", fmt.Sprintf("%.2000s", err)
	}
	if !meta.SetStatusCondition(&wish.Status.Conditions, outcome) {
		return controller.Result(again, nil)
	}
	return controller.Result(again, r.client.Status().Update(ctx, wish))
}

func (r *reconciler) restore(ctx context.Context, spec lifeboatv1.RamenRestoreSpec) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	bucket, err := r.stores.Get(spec.Bucket)
	if err != nil {
		return 0, err
	}
	found, err := readRecords(ctx, bucket, spec.Namespace, spec.Name)
	if err != nil {
		return 0, err
	}
	here, err := r.observe(ctx)
	if err != nil {
		return 0, err
	}
	namespaces := spec.ProtectedNamespaces
	if len(namespaces) == 0 {
		namespaces = []string{spec.Namespace}
	}
	pairs, err := plan(found, namespaces, here)
	if err != nil {
		return 0, err
	}
	if err := r.create(ctx, pairs, client.DryRunAll); err != nil {
		return 0, err
	}
	return len(pairs), r.create(ctx, pairs)
}

func (r *reconciler) observe(ctx context.Context) (cluster, error) {
	var (
		pvs     corev1.PersistentVolumeList
		claims  corev1.PersistentVolumeClaimList
		classes storagev1.StorageClassList
	)
	err := errors.Join(r.live.List(ctx, &pvs), r.live.List(ctx, &claims), r.live.List(ctx, &classes))
	return cluster{records{pvs.Items, claims.Items}, classes.Items}, err
}

func (r *reconciler) create(ctx context.Context, pairs []pair, options ...client.CreateOption) error {
	for _, p := range pairs {
		for _, object := range []client.Object{p.pv.DeepCopy(), p.claim.DeepCopy()} {
			if err := r.client.Create(ctx, object, options...); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("PVC %s/%s: %w", p.claim.Namespace, p.claim.Name, err)
			}
		}
	}
	return nil
}
