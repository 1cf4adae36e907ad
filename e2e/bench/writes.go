package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const (
	writesPerFailover = 25
	// calm is longer than Lifeboat puts off any write.
	calm = 7 * time.Second
	// restFor is longer than the slowest timer of an application.
	restFor = 65 * time.Second
	// writesPerSync carry its time to the group, the view and the DRPlacementControl.
	writesPerSync = 3
)

// countFailoverWrites follows one application with a pod, whose site is dead, from the edit until nothing more
// is written. It then counts the site's return too, which has no target.
func (b *bench) countFailoverWrites(ctx context.Context, f *app.Fleet) error {
	s := subject{App: f.New("shop")}
	s.Policy = slowPolicy
	if err := errors.Join(createSlowPolicy(ctx, f), s.deploy(ctx), f.Lab.Kill(lab.East)); err != nil {
		return err
	}
	// What says that the site and its store are gone is written whether anything fails over or not.
	if _, err := s.Await(ctx, bereft); err != nil {
		return err
	}
	if err := awaitBucket(ctx, f, lab.East, metav1.ConditionFalse); err != nil {
		return err
	}
	failover, err := writesOf(ctx, f, func() error {
		if err := errors.Join(s.Failover(ctx, lab.West), s.arrive(ctx, lab.West)); err != nil {
			return err
		}
		_, err := s.Await(ctx, failedOver, app.Goal{Name: "ready workloads", Holds: func(status *dr.DRPlacementControlStatus) bool {
			return status.Workloads != nil && status.Workloads.Ready
		}})
		return err
	})
	if err != nil {
		return err
	}
	b.record(figure{"writes for one failover, on all clusters", failover, writesPerFailover, writes})
	cleanUp, err := writesOf(ctx, f, func() error {
		if err := f.Lab.Start(ctx, lab.East); err != nil {
			return err
		}
		_, err := s.rest(ctx, dr.PhaseFailedOver, lab.West)
		return err
	})
	fmt.Printf("  The old primary's return, until it is a standby with a sync, took %.0f more.\n", cleanUp)
	return err
}

// writesOf counts the writes of an action between two calms.
func writesOf(ctx context.Context, f *app.Fleet, action func() error) (float64, error) {
	if err := awaitCalm(ctx, f); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := errors.Join(action(), awaitCalm(ctx, f)); err != nil {
		return 0, err
	}
	asked, err := requestsSince(f, began, everywhere...)
	if err != nil {
		return 0, err
	}
	return asked.without(func(r request) bool { return !r.writes() }).writesEach(1)
}

func awaitCalm(ctx context.Context, f *app.Fleet) error {
	ctx, cancel := context.WithTimeout(ctx, app.Patience)
	defer cancel()
	for {
		began := time.Now()
		if err := pause(ctx, calm); err != nil {
			return fmt.Errorf("wait for the writes to end: %w", err)
		}
		if asked, err := requestsSince(f, began, everywhere...); err != nil || len(asked.changes()) == 0 {
			return err
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// countWritesAtRest excuses an application's writes only if its last sync advanced meanwhile, and only so many.
func (b *bench) countWritesAtRest(ctx context.Context, h *herd) error {
	before, err := h.list(ctx)
	if err = errors.Join(err, pause(ctx, 2*calm)); err != nil {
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
	needless := asked.changes().without(excuser(due))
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

// excuser picks the first writesPerSync status writes of each of the applications, which are named as their namespaces.
func excuser(applications sets.Set[string]) func(request) bool {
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
