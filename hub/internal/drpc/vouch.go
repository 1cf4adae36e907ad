package drpc

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// voucher is one pass's client. The pass reads its ledger from the cache, and nothing may follow from
// an old one. So it writes other objects only once the API server has vouched for that version.
type voucher struct {
	client.Client
	live    client.Reader
	drpc    *dr.DRPlacementControl
	vouched bool
}

func (v *voucher) write(ctx context.Context, object client.Object, do func() error) error {
	if object == client.Object(v.drpc) {
		err := do() // It is under the optimistic lock.
		v.vouched = err == nil
		return err
	}
	if !v.vouched {
		var stored dr.DRPlacementControl
		if err := v.live.Get(ctx, client.ObjectKeyFromObject(v.drpc), &stored); client.IgnoreNotFound(err) != nil {
			return err
		}
		if v.vouched = stored.ResourceVersion == v.drpc.ResourceVersion; !v.vouched {
			return apierrors.NewConflict(dr.GroupVersion.WithResource("drplacementcontrols").GroupResource(), v.drpc.Name, errors.New("it has changed"))
		}
	}
	return do()
}

func (v *voucher) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	return v.write(ctx, object, func() error { return v.Client.Create(ctx, object, options...) })
}

func (v *voucher) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return v.write(ctx, object, func() error { return v.Client.Update(ctx, object, options...) })
}

func (v *voucher) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return v.write(ctx, object, func() error { return v.Client.Patch(ctx, object, patch, options...) })
}

func (v *voucher) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return v.write(ctx, object, func() error { return v.Client.Delete(ctx, object, options...) })
}

func (v *voucher) Status() client.SubResourceWriter { return statusVoucher{v.Client.Status(), v} }

type statusVoucher struct {
	client.SubResourceWriter
	voucher *voucher
}

func (s statusVoucher) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	return s.voucher.write(ctx, object, func() error { return s.SubResourceWriter.Update(ctx, object, options...) })
}

func (s statusVoucher) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return s.voucher.write(ctx, object, func() error { return s.SubResourceWriter.Patch(ctx, object, patch, options...) })
}
