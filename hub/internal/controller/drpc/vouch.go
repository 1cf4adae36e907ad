package drpc

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// vouching is one pass's client. The pass reads its ledger from the cache, and nothing may follow from
// an old one. So it writes other objects only once the API server has vouched for that version.
func vouching(c client.Client, live client.Reader, drpc *dr.DRPlacementControl) client.Client {
	vouched := false
	return controller.Intercept(c, func(ctx context.Context, write controller.Write) error {
		if write.Object == client.Object(drpc) {
			err := write.Send() // It is under the optimistic lock.
			vouched = err == nil
			return err
		}
		if !vouched {
			var stored dr.DRPlacementControl
			if err := live.Get(ctx, client.ObjectKeyFromObject(drpc), &stored); client.IgnoreNotFound(err) != nil {
				return err
			}
			if vouched = stored.ResourceVersion == drpc.ResourceVersion; !vouched {
				return apierrors.NewConflict(dr.GroupVersion.WithResource("drplacementcontrols").GroupResource(), drpc.Name, errors.New("it has changed"))
			}
		}
		return write.Send()
	})
}
