package drpc

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// confirmingClient returns the client of one reconcile. The reconcile reads its ledger from the cache, and must not act on a
// stale one. So before its first write to any other object, the client confirms that this version is current: by a successful
// write of the DRPlacementControl, or by a live read.
func confirmingClient(c client.Client, live client.Reader, drpc *dr.DRPlacementControl) client.Client {
	confirmed := false
	return controller.Intercept(c, func(ctx context.Context, write controller.Write) error {
		if write.Object == client.Object(drpc) {
			err := write.Send() // It is under the optimistic lock.
			confirmed = err == nil
			return err
		}
		if !confirmed {
			var stored dr.DRPlacementControl
			if err := live.Get(ctx, client.ObjectKeyFromObject(drpc), &stored); client.IgnoreNotFound(err) != nil {
				return err
			}
			if confirmed = stored.ResourceVersion == drpc.ResourceVersion; !confirmed {
				return apierrors.NewConflict(dr.GroupVersion.WithResource("drplacementcontrols").GroupResource(), drpc.Name, errors.New("it has changed"))
			}
		}
		return write.Send()
	})
}

// onlyOverGeneration returns a client that writes a ManifestWork only if it is still of the generation that was observed. A leader
// that hangs after it has confirmed its ledger would otherwise wake up, read its successor's order, and replace it with an older one.
func onlyOverGeneration(c client.Client, observed int64) client.Client {
	return controller.Intercept(c, func(_ context.Context, write controller.Write) error {
		if write.Object.GetGeneration() != observed {
			return apierrors.NewConflict(workv1.Resource("manifestworks"), write.Object.GetName(), errors.New("its order has changed"))
		}
		return write.Send()
	})
}
