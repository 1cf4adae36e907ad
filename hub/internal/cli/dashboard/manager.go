package dashboard

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

// followManager keeps asking whether the hub manager runs. No watch shows that a lease is not being renewed.
func (h *hub) followManager(ctx context.Context) {
	for wait := probeInterval; pause(ctx, wait); {
		if wait = probeInterval; h.checkManager(ctx) {
			wait = refusedPause
		}
	}
}

// checkManager keeps what it knew if the hub does not answer, which the page says by itself. It reports whether the user may not ask.
func (h *hub) checkManager(ctx context.Context) (refused bool) {
	leases := h.client.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases")).Namespace(deploy.Namespace)
	manager, err := application.ObserveManager(ctx, deploy.Namespace, func(ctx context.Context) (*coordinationv1.Lease, error) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		object, err := leases.Get(ctx, deploy.Hub, metav1.GetOptions{})
		if refused = apierrors.IsForbidden(err); err != nil {
			return nil, err
		}
		lease, err := decode[coordinationv1.Lease](object)
		return &lease, err
	})
	if err == nil {
		h.change(func() { h.manager = manager })
	}
	return refused
}
