package controller

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// After a paced pass its object rests for restFactor times as long, and for longestRest at most.
const (
	restFactor  = 4
	longestRest = time.Second
)

// Paced is for a reconciler with few objects, whose every pass reads many others. A burst
// of changes to those then costs a few passes, and not one for each change.
func Paced(reconciler reconcile.Reconciler) reconcile.Reconciler {
	var rested sync.Map
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		stored, _ := rested.Load(request)
		if until, _ := stored.(time.Time); time.Until(until) > 0 {
			return reconcile.Result{RequeueAfter: max(time.Until(until), time.Millisecond)}, nil
		}
		began := time.Now()
		result, err := reconciler.Reconcile(ctx, request)
		rested.Store(request, time.Now().Add(min(restFactor*time.Since(began), longestRest)))
		return result, err
	})
}
