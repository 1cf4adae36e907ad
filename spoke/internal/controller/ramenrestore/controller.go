package ramenrestore

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=ramenrestores,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=ramenrestores/status,verbs=update
// +kubebuilder:rbac:groups="",resources=persistentvolumes;persistentvolumeclaims,verbs=list;create
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=list

// attemptTimeout is shorter than the reconcile's timeout, to leave time to report a store that hangs.
const attemptTimeout = 25 * time.Second

const reasonNotRestored = "NotRestored"

type reconciler struct {
	errors *controller.Errors
	client client.Client
	live   client.Reader
	stores *objectstore.Registry
}

// Setup adds the controller to the agent's manager.
func Setup(mgr manager.Manager, stores *objectstore.Registry) error {
	return controller.New(mgr, "ramenrestore").
		For(&lifeboatv1.RamenRestore{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(&reconciler{
			client: mgr.GetClient(), live: mgr.GetAPIReader(), stores: stores,
			errors: controller.NewErrors(mgr.GetEventRecorder("lifeboat-agent"), reasonNotRestored),
		})
}

// Reconcile retries until it succeeds, and then never runs again: a PVC that is deleted later is not recreated.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	restore := &lifeboatv1.RamenRestore{}
	if err := r.live.Get(ctx, request.NamespacedName, restore); apierrors.IsNotFound(err) {
		r.errors.Forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil || conditions.Of(restore.Status.Conditions, lifeboatv1.ConditionRestored).IsTrue() {
		return reconcile.Result{}, err
	}
	show := func(condition conditions.Condition) error {
		updated := restore.DeepCopy()
		condition.Set(&updated.Status.Conditions, lifeboatv1.ConditionRestored, restore.Generation)
		if equality.Semantic.DeepEqual(updated.Status, restore.Status) {
			return nil
		}
		return r.client.Status().Update(ctx, updated)
	}
	count, err := r.restore(ctx, restore.Spec)
	if err != nil {
		return r.errors.Handle(ctx, restore, 0, conditions.StalledError(reasonNotRestored, err), show)
	}
	return r.errors.Handle(ctx, restore, 0, show(conditions.True("Restored", "PVCs in place: %d", count)), show)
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
