package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// listenFor is a whole number of heartbeats.
const listenFor = 5 * lifeboatv1.HeartbeatInterval

var (
	spokeCounts = []int{50, 100, 200}

	hubManager   = part{lab.Hub, "lifeboat-hub"}
	hubAPIServer = part{lab.Hub, "kube-apiserver"}
)

// hubCost is what a fleet of spokes costs the hub.
type hubCost struct {
	// joining is the hub manager's CPU for all the spokes so far, and the next two are CPU at rest.
	joining, manager, apiServer time.Duration
	memory                      float64
}

// costSpokes grows a fleet of simulated spokes, in pairs with a policy each. The lab's own sites are dead meanwhile,
// so that their constant cost does not hide the growth.
func (b *bench) costSpokes(ctx context.Context, f *app.Fleet) error {
	if err := errors.Join(f.Lab.Kill(lab.East), f.Lab.Kill(lab.West)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	spokes, ctx := errgroup.WithContext(ctx)
	spokes.Go(func() error {
		defer cancel()
		return b.growFleet(ctx, f, func(name string) {
			spokes.Go(func() error { return simulateSpoke(ctx, f.Hub, name) })
		})
	})
	return spokes.Wait()
}

func (b *bench) growFleet(ctx context.Context, f *app.Fleet, start func(spoke string)) error {
	var (
		costs  []hubCost
		now    hubCost
		joined int
	)
	for _, count := range spokeCounts {
		joining, err := b.meter(ctx, f, fmt.Sprint("growing to ", count, " spokes"), func() error {
			for ; joined < count; joined += 2 {
				if err := registerPair(ctx, f, joined, start); err != nil {
					return err
				}
			}
			return awaitSpokes(ctx, f, count)
		})
		if err := errors.Join(err, pause(ctx, lifeboatv1.HeartbeatInterval)); err != nil {
			return err
		}
		resting, err := b.meter(ctx, f, fmt.Sprint("hearing ", count, " spokes"), func() error { return pause(ctx, listenFor) })
		memory, memoryErr := peakMemory(f, lab.Hub)
		if err := errors.Join(err, memoryErr, awaitSpokes(ctx, f, count)); err != nil {
			return err
		}
		now = hubCost{now.joining + joining.cpu[hubManager], resting.cpu[hubManager], resting.cpu[hubAPIServer], memory}
		costs = append(costs, now)
		fmt.Printf("  With %d spokes the hub manager uses %.1f%% of a core and %.0f MiB, and the API server %.1f%%.\n",
			count, 100*now.manager.Seconds()/listenFor.Seconds(), memory, 100*now.apiServer.Seconds()/listenFor.Seconds())
	}
	first, growth := costs[0], float64(joined)/float64(spokeCounts[0])
	b.record(
		figure{"the hub manager's CPU at rest with 200 spokes, against 50", float64(now.manager) / float64(first.manager), growth, times},
		figure{"the hub API server's CPU at rest with 200 spokes, against 50", float64(now.apiServer) / float64(first.apiServer), growth, times},
		figure{"the hub manager's peak memory with 200 spokes, against 50", now.memory / first.memory, growth, times},
		figure{"the hub manager's CPU for 200 spokes to join, against 50", float64(now.joining) / float64(first.joining), growth, times},
	)
	return nil
}

func spokeName(i int) string { return fmt.Sprintf("spoke-%03d", i) }

func registerPair(ctx context.Context, f *app.Fleet, first int, start func(spoke string)) error {
	policy := &dr.DRPolicy{ObjectMeta: metav1.ObjectMeta{Name: spokeName(first)}}
	policy.Spec.SchedulingInterval = "5m"
	for i, store := range []string{lab.East, lab.West} {
		name := spokeName(first + i)
		policy.Spec.DRClusters = append(policy.Spec.DRClusters, name)
		if err := create(ctx, f.Hub,
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}},
			&clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{addOnLabel: "available"}}},
			&dr.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: dr.DRClusterSpec{S3ProfileName: store}},
		); err != nil {
			return err
		}
		start(name)
	}
	return f.Hub.Create(ctx, policy)
}

// awaitSpokes waits until the hub hears every simulated agent and has validated every pair's policy.
func awaitSpokes(ctx context.Context, f *app.Fleet, count int) error {
	var ready, valid int
	err := wait.PollUntilContextTimeout(ctx, time.Second, app.Timeout, true, func(ctx context.Context) (bool, error) {
		var (
			clusters clusterv1.ManagedClusterList
			policies dr.DRPolicyList
		)
		err := errors.Join(f.Hub.List(ctx, &clusters), f.Hub.List(ctx, &policies))
		ready, valid = 0, 0
		for _, managed := range clusters.Items {
			if simulated(managed.Name) && meta.IsStatusConditionTrue(managed.Status.Conditions, lifeboatv1.ConditionAgentReady) {
				ready++
			}
		}
		for _, policy := range policies.Items {
			if simulated(policy.Name) && meta.IsStatusConditionTrue(policy.Status.Conditions, dr.ConditionValidated) {
				valid++
			}
		}
		return ready == count && valid == count/2, err
	})
	if err != nil {
		return fmt.Errorf("of %d spokes %d are ready, and %d policies are valid: %w", count, ready, valid, err)
	}
	return nil
}

func simulated(name string) bool { return strings.HasPrefix(name, "spoke-") }
