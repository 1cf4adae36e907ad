package node

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// unreadyProbeEvery replaces the period while a container is not ready, which saves tests from waiting.
const unreadyProbeEvery = 250 * time.Millisecond

func readinessCommand(spec corev1.Container) []string {
	if spec.ReadinessProbe == nil || spec.ReadinessProbe.Exec == nil {
		return nil
	}
	return spec.ReadinessProbe.Exec.Command
}

// probeReadiness keeps a running container's readiness up to date, until stop has returned.
func (w *worker) probeReadiness(ctx context.Context, spec corev1.Container, box *sandbox) (stop func()) {
	if readinessCommand(spec) == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var probing sync.WaitGroup
	probing.Go(func() {
		ready, failures := false, int32(0)
		for ctx.Err() == nil {
			if failures++; w.probe(ctx, spec, box) {
				failures = 0
			}
			if was := ready; was != (failures == 0 || was && failures < spec.ReadinessProbe.FailureThreshold) {
				ready = !was
				w.update(spec.Name, func(s *corev1.ContainerStatus) { s.Ready = ready })
			}
			period := unreadyProbeEvery
			if ready {
				period = time.Duration(spec.ReadinessProbe.PeriodSeconds) * time.Second
			}
			w.pause(ctx, period, nil)
		}
	})
	return func() { cancel(); probing.Wait() }
}

func (w *worker) probe(ctx context.Context, spec corev1.Container, box *sandbox) bool {
	var argv []string
	for _, word := range readinessCommand(spec) {
		argv = append(argv, box.mounts.rewrite(word))
	}
	cmd := box.command(argv)
	reap, err := w.node.launch(cmd, box)
	if err != nil {
		return false
	}
	defer reap()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(spec.ReadinessProbe.TimeoutSeconds)*time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, reap)()
	return cmd.Wait() == nil
}
