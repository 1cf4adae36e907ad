package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const (
	// settleFor lets the writes that follow the start of protection end.
	settleFor = 14 * time.Second
	// restFor is longer than the slowest timer of an application.
	restFor = 65 * time.Second
	// writesPerSync carry its time to the group, the view and the DRPlacementControl.
	writesPerSync = 3
)

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// countWritesAtRest excuses an application's writes only if its last sync advanced meanwhile, and only so many.
func (b *bench) countWritesAtRest(ctx context.Context, h *batch) error {
	before, err := h.list(ctx)
	if err = errors.Join(err, pause(ctx, settleFor)); err != nil {
		return err
	}
	var asked requests
	began := time.Now()
	if _, err := b.meter(ctx, h.Fleet, fmt.Sprint("resting with ", len(h.apps)), func() error { return pause(ctx, restFor) }); err != nil {
		return err
	}
	minutes := time.Since(began).Minutes()
	if asked, err = requestsSince(h.Fleet, began, everywhere...); err != nil {
		return err
	}
	if len(asked) == 0 {
		return errors.New("the audit logs show not even a heartbeat")
	}
	if err := pause(ctx, time.Second); err != nil { // A sync's writes may straddle the end.
		return err
	}
	after, err := h.list(ctx)
	if err != nil {
		return err
	}
	due := synced(before, after)
	needless := asked.changes().without(syncWriteFilter(due))
	fmt.Printf("  At rest Lifeboat made %.0f requests a minute, and %d syncs came due. The other writes:\n", float64(len(asked))/minutes, due.Len())
	needless.print(1)
	b.record(figure{fmt.Sprintf("writes in %.0f s at rest with %d applications", restFor.Seconds(), len(h.apps)), float64(len(needless)), 0, writes})
	return nil
}

// synced names the applications whose last sync has advanced.
func synced(before, after []dr.DRPlacementControl) sets.Set[string] {
	last, advanced := map[string]time.Time{}, sets.New[string]()
	for _, drpc := range before {
		last[drpc.Name] = drpc.Status.LastGroupSyncTime.Time
	}
	for _, drpc := range after {
		if sync := drpc.Status.LastGroupSyncTime; sync != nil && sync.After(last[drpc.Name]) {
			advanced.Insert(drpc.Name)
		}
	}
	return advanced
}

// syncWriteFilter picks the first writesPerSync status writes of each of the applications, which are named as their namespaces.
func syncWriteFilter(applications sets.Set[string]) func(request) bool {
	allowance := map[string]*int{}
	for name := range applications {
		left := new(writesPerSync)
		allowance[name], allowance[names.Derive(validation.DNS1123LabelMaxLength, "vrg", name, name)] = left, left
	}
	return func(r request) bool {
		left := allowance[r.Object.Name]
		if left == nil || r.Object.Subresource != "status" {
			return false
		}
		*left--
		return *left >= 0
	}
}
