package controller

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func newTestErrors() (*Errors, *clocktesting.FakeClock, *events.FakeRecorder) {
	clock, recorder := clocktesting.NewFakeClock(time.Now()), events.NewFakeRecorder(100)
	handler := NewErrors(recorder, ReasonReconcileFailed)
	handler.Clock = clock
	return handler, clock, recorder
}

func TestErrors(t *testing.T) {
	const s, failed = time.Second, ReasonReconcileFailed
	broken, pods := errors.New("broken"), corev1.Resource("pods")
	waiting, stalled := conditions.WaitingError("Waiting", broken), fmt.Errorf("wrapped: %w", conditions.StalledError("Stalled", broken))
	// step is a reconcile that ends with err, some time after the previous one.
	type step struct {
		after  time.Duration
		err    error
		reason string
		retry  time.Duration
		events int
	}
	lasting := func(err error) []step {
		return []step{{0, err, "", StaleRetry, 0}, {2 * s, err, "", 2 * s, 0}, {3 * s, err, failed, lastRetry, 1}, {60 * s, err, failed, lastRetry, 1}, {0, nil, "", 0, 1}}
	}
	for name, steps := range map[string][]step{
		"transient":      lasting(broken),
		"conflict":       lasting(apierrors.NewConflict(pods, "a", broken)),
		"already exists": lasting(apierrors.NewAlreadyExists(pods, "a")),
		"not found":      lasting(apierrors.NewNotFound(pods, "a")),
		"waiting":        {{0, waiting, "Waiting", StaleRetry, 0}, {60 * s, waiting, "Waiting", lastRetry, 0}},
		"stalled":        {{0, stalled, "Stalled", StaleRetry, 1}, {60 * s, stalled, "Stalled", lastRetry, 1}},
		"a new reason":   {{0, waiting, "Waiting", StaleRetry, 0}, {0, stalled, "Stalled", StaleRetry, 1}},
		"a success between failures": {
			{0, broken, "", StaleRetry, 0}, {4 * s, nil, "", 0, 0}, {4 * s, broken, "", StaleRetry, 0},
		},
		"a text that keeps changing": {
			{0, broken, "", StaleRetry, 0}, {5 * s, errors.New("1"), failed, lastRetry, 1},
			{s, errors.New("2"), failed, lastRetry, 1}, {4 * s, errors.New("3"), failed, lastRetry, 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			handler, clock, recorder := newTestErrors()
			for i, want := range steps {
				clock.Step(want.after)
				got := step{after: want.after, err: want.err}
				result, err := handler.Handle(t.Context(), &corev1.Pod{}, 0, want.err, func(condition conditions.Condition) error {
					got.reason = condition.Reason
					return nil
				})
				if got.retry, got.events = result.RequeueAfter, len(recorder.Events); err != nil || got != want {
					t.Fatalf("step %d: got %+v and %v, want %+v", i, got, err, want)
				}
			}
		})
	}
}

func TestAnErrorIsNotHeldAgainstTheWrongObjectOrAShutdown(t *testing.T) {
	g, broken := NewWithT(t), errors.New("broken")
	handler, clock, recorder := newTestErrors()
	show := func(conditions.Condition) error { return nil }
	pod := &corev1.Pod{}
	g.Expect(handler.Handle(t.Context(), pod, time.Millisecond, broken, show)).To(HaveField("RequeueAfter", time.Millisecond))
	clock.Step(time.Minute)

	stopped, stop := context.WithCancel(t.Context())
	stop()
	g.Expect(handler.Handle(stopped, pod, 0, broken, show)).To(BeZero())
	pod.UID = "recreated"
	g.Expect(handler.Handle(t.Context(), pod, 0, broken, show)).To(HaveField("RequeueAfter", StaleRetry))
	g.Expect(recorder.Events).To(BeEmpty())
}
