package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
)

// waiting are the flags of a verb that changes something.
type waiting struct {
	wait    bool
	timeout time.Duration
	output  format
}

func (w *waiting) bind(command *cobra.Command, timeout time.Duration) {
	w.output.bind(command)
	command.Flags().BoolVar(&w.wait, "wait", true, "Wait for the outcome, and show the steps")
	command.Flags().Var(durationflag.New(&w.timeout, timeout), "timeout", "How long to wait, or 0 for no limit")
}

// observation is what one read of an object shows.
type observation struct {
	// news are shown once, before the step.
	news                  []string
	step                  string
	bytesDone, bytesTotal int64
	// result or err ends the wait.
	result string
	err    error
	// notes are shown with the outcome.
	notes []string
	// report is printed before the outcome, whether that is good or bad.
	report report
}

const unseen = "waiting for the hub manager to take it up"

// follow shows an object's steps until look ends the wait, and prints the result. It outlasts an outage of
// the hub. If gone is not empty, it is the result of the object's disappearance.
func (k kind[T]) follow(ctx context.Context, s *session, w waiting, object T, gone string, look func(T) observation) error {
	seen := observation{result: fmt.Sprintf("%s %s: requested", k.noun, object.GetName())}
	if w.wait {
		object, seen = k.await(ctx, s, w.timeout, object, gone, look)
	}
	for _, note := range seen.notes {
		s.say("note: %s", note)
	}
	if w.output.structured() {
		return cmp.Or(seen.err, printObjects(s, w.output, true, object))
	}
	if seen.report != nil {
		seen.err = cmp.Or(seen.err, s.showReport(seen.report))
	}
	if seen.err == nil {
		printer.Line(s.out, "%s", seen.result)
	}
	return seen.err
}

func (k kind[T]) await(ctx context.Context, s *session, timeout time.Duration, object T, gone string, look func(T) observation) (T, observation) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if timeout != 0 {
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	progress, wait := printer.NewProgress(s.log, s.isTerminal(s.log)), k.changes(ctx, s, client.ObjectKeyFromObject(object))
	defer progress.Clear()
	var manager managerCheck
	for seen := (observation{step: unseen}); ; wait() {
		fresh := k.newObject()
		switch err := s.hub.Get(ctx, client.ObjectKeyFromObject(object), fresh); {
		case ctx.Err() != nil:
			return object, observation{err: k.gaveUp(ctx, object, seen.step)}
		case apierrors.IsNotFound(err) || (err == nil && fresh.GetUID() != object.GetUID()):
			if gone == "" {
				return object, observation{err: fail(exitNotFound, "%s %s was deleted meanwhile", k.noun, object.GetName())}
			}
			return object, observation{result: gone}
		case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
			return object, observation{err: err}
		case err != nil:
			seen = observation{step: "the hub does not answer, so trying again"}
		default:
			object, seen = fresh, look(fresh)
			seen.step = cmp.Or(manager.obstacle(), reconcileFailure(fresh), seen.step)
		}
		for _, line := range seen.news {
			progress.Step(line)
		}
		if seen.result != "" || seen.err != nil {
			return object, seen
		}
		progress.Step(seen.step)
		progress.Bytes(seen.bytesDone, seen.bytesTotal)
		manager.refresh(ctx, s.hub)
	}
}

func (k kind[T]) gaveUp(ctx context.Context, object T, step string) error {
	how := "interrupted"
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		how = "timed out"
	}
	return fail(exitTimeout, "%s, and the request for %s %s stays in force. Its last step: %s", how, k.noun, object.GetName(), cmp.Or(step, "see above"))
}

// changes returns a function that waits until the object changes, or for a second in case the watch is down or denied.
// The watch ends with ctx.
func (k kind[T]) changes(ctx context.Context, s *session, key client.ObjectKey) func() {
	changed := make(chan struct{}, 1)
	wait := func(wake <-chan struct{}) {
		select {
		case <-wake:
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	go func() {
		for hub, watches := s.hub.(client.WithWatch); watches && ctx.Err() == nil; wait(nil) {
			if events, err := hub.Watch(ctx, k.newList(), client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name}); err == nil {
				relay(ctx, events, changed)
			}
		}
	}()
	return func() { wait(changed) }
}

func relay(ctx context.Context, events watch.Interface, changed chan<- struct{}) {
	defer context.AfterFunc(ctx, events.Stop)()
	for range events.ResultChan() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}
