package storage

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	addonsv1 "github.com/csi-addons/kubernetes-csi-addons/api/csiaddons/v1alpha1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/disk"
)

const fenceFinalizer = "csiaddons.openshift.io/network-fence"

// Fencer carries out NetworkFences as csi-addons does: once for each generation
// and again after a restart, and with no effect when one is deleted.
type Fencer struct {
	// Sites maps the address by which the shared storage knows a site to its disk.
	Sites map[netip.Addr]disk.Site
	// Evict ends those of a site's pod processes that hold something under dir open.
	Evict func(siteDir, dir string) error

	cluster client.Client
}

// Register adds the fencer to mgr.
func (f Fencer) Register(mgr ctrl.Manager) error {
	f.cluster = mgr.GetClient()
	return control.Addon{
		Name:      "fence-crds",
		Resources: resources(addonsv1.GroupVersion, "networkfences"),
		Objects:   func() []client.Object { return nil },
		Start: func() error {
			return control.New(mgr, "fence", 1).For(&addonsv1.NetworkFence{}).WithEventFilter(predicate.GenerationChangedPredicate{}).
				Complete(reconcile.AsReconciler(f.cluster, f))
		},
	}.Register(mgr)
}

// Reconcile carries out one NetworkFence.
func (f Fencer) Reconcile(ctx context.Context, fence *addonsv1.NetworkFence) (reconcile.Result, error) {
	if fence.DeletionTimestamp != nil {
		return control.Outcome(control.Edit(ctx, f.cluster, fence, func() bool { return controllerutil.RemoveFinalizer(fence, fenceFinalizer) }))
	}
	if err := control.Edit(ctx, f.cluster, fence, func() bool { return controllerutil.AddFinalizer(fence, fenceFinalizer) }); err != nil {
		return control.Outcome(err)
	}
	err := f.apply(fence.Spec)
	fence.Status.Result, fence.Status.Message = addonsv1.FencingOperationResultSucceeded, addonsv1.UnFenceOperationSuccessfulMessage
	if err != nil {
		fence.Status.Result, fence.Status.Message = addonsv1.FencingOperationResultFailed, err.Error()
	} else if fence.Spec.FenceState == addonsv1.Fenced {
		fence.Status.Message = addonsv1.FenceOperationSuccessfulMessage
	}
	return control.Outcome(errors.Join(err, f.cluster.Status().Update(ctx, fence)))
}

func (f Fencer) apply(spec addonsv1.NetworkFenceSpec) error {
	if spec.Driver != SharedProvisioner {
		return fmt.Errorf("the lab fences only for the driver %s, not %q", SharedProvisioner, spec.Driver)
	}
	for _, cidr := range spec.Cidrs {
		prefix, err := netip.ParsePrefix(cidr)
		for address, site := range f.Sites {
			if prefix.Contains(address) {
				err = errors.Join(err, f.set(site, spec.FenceState))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f Fencer) set(site disk.Site, state addonsv1.FenceState) error {
	if state == addonsv1.Unfenced {
		return site.Unfence()
	}
	dir, err := site.SharedDir()
	if err != nil {
		return err
	}
	if err := site.Fence(); err != nil {
		return err
	}
	return f.Evict(string(site), dir)
}
