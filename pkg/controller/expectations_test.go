package controller

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// lagging answers every write with version 10, and every read with the version that it is told, or none.
type lagging struct {
	client.Client
	cached  string
	refusal error
}

func (l *lagging) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if into.SetResourceVersion(l.cached); l.cached == "" {
		return apierrors.NewNotFound(corev1.Resource("objects"), key.Name)
	}
	return nil
}

func (l *lagging) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	return l.Update(ctx, object)
}

func (l *lagging) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	object.SetResourceVersion("10")
	return l.refusal
}

func TestAReconcileWaitsForThePreviousOnesWrites(t *testing.T) {
	update := func(ctx context.Context, c client.Client) error { return c.Update(ctx, &corev1.Pod{}) }
	create := func(ctx context.Context, c client.Client) error { return c.Create(ctx, &corev1.Pod{}) }
	for name, test := range map[string]struct {
		write   func(context.Context, client.Client) error
		cache   lagging
		after   time.Duration
		another bool
		delayed bool
	}{
		"an update that the cache lacks":  {write: update, cache: lagging{cached: "9"}, delayed: true},
		"a creation that the cache lacks": {write: create, delayed: true},
		"a write that it shows":           {write: update, cache: lagging{cached: "10"}},
		"a later write":                   {write: update, cache: lagging{cached: "100"}},
		"an object that has gone":         {write: update},
		"a write that it never shows":     {write: create, after: expectationTimeout},
		"a write that failed":             {write: update, cache: lagging{cached: "9", refusal: errors.New("no")}},
		"another object's reconcile":      {write: create, another: true},
		"a kind that is not cached":       {write: func(ctx context.Context, c client.Client) error { return c.Create(ctx, &corev1.Secret{}) }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				expectations, reconciles := NewExpectations(&test.cache, &corev1.Pod{}), 0
				reconciler := expectations.Await(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
					reconciles++
					return reconcile.Result{}, test.write(ctx, expectations)
				}))
				var request reconcile.Request
				_, _ = reconciler.Reconcile(t.Context(), request)
				if time.Sleep(test.after); test.another {
					request.Name = "another"
				}
				result, _ := reconciler.Reconcile(t.Context(), request)
				NewWithT(t).Expect([]bool{reconciles == 1, result.RequeueAfter > 0}).To(HaveEach(test.delayed))
			})
		})
	}
}
