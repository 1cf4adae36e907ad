package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Write is an intercepted API request. Calling Send makes it.
type Write struct {
	Object  client.Object
	Creates bool
	Send    func() error
}

// Intercept returns a client that hands each creation, update, patch and deletion to around.
func Intercept(c client.Client, around func(context.Context, Write) error) client.Client {
	return intercepted{c, around}
}

type intercepted struct {
	client.Client
	around func(context.Context, Write) error
}

func (c intercepted) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	return c.around(ctx, Write{Object: object, Creates: true, Send: func() error { return c.Client.Create(ctx, object, options...) }})
}

func (c intercepted) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return c.around(ctx, Write{Object: object, Send: func() error { return c.Client.Update(ctx, object, options...) }})
}

func (c intercepted) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.around(ctx, Write{Object: object, Send: func() error { return c.Client.Patch(ctx, object, patch, options...) }})
}

func (c intercepted) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.around(ctx, Write{Object: object, Send: func() error { return c.Client.Delete(ctx, object, options...) }})
}

func (c intercepted) Status() client.SubResourceWriter {
	return interceptedStatus{c.Client.Status(), c.around}
}

type interceptedStatus struct {
	client.SubResourceWriter
	around func(context.Context, Write) error
}

func (s interceptedStatus) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	return s.around(ctx, Write{Object: object, Send: func() error { return s.SubResourceWriter.Update(ctx, object, options...) }})
}

func (s interceptedStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return s.around(ctx, Write{Object: object, Send: func() error { return s.SubResourceWriter.Patch(ctx, object, patch, options...) }})
}
