// Package vrg is the VolumeReplicationGroup controller: it carries out the hub's
// order on this cluster's volumes, commits recovery points, and reports back.
package vrg

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/crdwatch"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups/status,verbs=update

const (
	// quietStart spares the hub the progress reports of an order that is soon done, even if it had to wake the binder.
	quietStart = time.Second
	// arrivalLull bridges the gaps between the first orders of a site's failover, before they are a crowd.
	arrivalLull = 2 * time.Second
)

type reconciler struct {
	*site
	groups *groupReader
	// live reads past the cache.
	live      client.Reader
	memories  *memories
	mirroring *crdwatch.Kinds
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// With only some of its stores, a new process could promote an older point than another holds.
	select {
	case <-r.stores.Loaded():
	case <-ctx.Done():
		return reconcile.Result{}, ctx.Err()
	}
	group, err := r.groups.read(ctx, request.NamespacedName)
	if err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.forget(request.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if group.Spec.Order.Lineage == "" {
		return reconcile.Result{}, nil // It is another product's.
	}
	recheck, err := r.step(ctx, group)
	if outdated(err) {
		return reconcile.Result{RequeueAfter: controller.StaleRetry}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	r.groups.passed(group)
	return reconcile.Result{RequeueAfter: recheck}, nil
}

// outdated reports whether a write failed only because the cache lagged.
func outdated(err error) bool {
	return controller.IsStale(err) || apierrors.IsNotFound(err)
}

func (r *reconciler) step(ctx context.Context, group *dr.VolumeReplicationGroup) (time.Duration, error) {
	if group.DeletionTimestamp == nil && controllerutil.AddFinalizer(group, volume.Finalizer) {
		if err := r.client.Update(ctx, group); err != nil {
			return 0, err
		}
	}
	memory := r.memories.of(group)
	if group.DeletionTimestamp == nil && final(group) {
		return 0, nil
	}
	slower := controller.Slowdown(r.memories.newOrders())
	usualStep := time.Duration(slower) * quietStart
	found, err := r.carryOut(ctx, group, memory, slower)
	if outdated(err) {
		return 0, err
	}
	if err != nil {
		found.lack = memory.lackOfWrite(err)
	} else if found.moved {
		return time.Second, nil // Each move's own event brings the next pass much sooner.
	}
	if group.DeletionTimestamp != nil && found.lack == nil {
		controllerutil.RemoveFinalizer(group, volume.Finalizer)
		return 0, r.client.Update(ctx, group)
	}
	if quiet := usualStep - time.Since(memory.scope.began); quiet > 0 && found.lack != nil && !found.lack.blocked {
		return sooner(quiet, found.recheck), nil
	}
	if reportErr := r.report(ctx, group, found); err == nil {
		err = reportErr
	}
	return found.recheck, err
}

// done reports whether the status says that the current order was carried out.
func done(group *dr.VolumeReplicationGroup) bool {
	return group.Status.ObservedGeneration == group.Generation && group.Status.Outcome.Result == dr.Done
}

// final reports whether the group has reported a point. The hub may have stored
// that already, so nothing may change until its next order.
func final(group *dr.VolumeReplicationGroup) bool {
	step := group.Spec.Order.Step
	return done(group) && (step == dr.StepPromote || step == dr.StepDrain || step == dr.StepKeep)
}

func (r *reconciler) report(ctx context.Context, group *dr.VolumeReplicationGroup, found findings) error {
	classes, err := volume.Observer{Cache: r.client, Mirroring: r.mirroring.Present()}.MirrorClasses(ctx, group)
	if err != nil {
		return err
	}
	found.mirrorClasses = classes
	before, status := group.Status, statusOf(group, found)
	if !newsworthy(before, status, found.committing) {
		return nil
	}
	group.Status = status
	if err := r.client.Status().Update(ctx, group); err != nil {
		return err
	}
	if outcome := status.Outcome; outcome != before.Outcome {
		log.FromContext(ctx).Info("reported", "epoch", outcome.Epoch, "step", outcome.Step, "result", outcome.Result, "message", outcome.Message)
	}
	return nil
}

// sooner returns the shorter of two delays, of which zero means never.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return b
	}
	return a
}
