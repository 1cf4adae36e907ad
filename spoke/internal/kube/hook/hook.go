// Package hook runs commands in an application's pods around a capture. A post
// hook is stored as owed before its pre hook begins, so it runs at least once.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/kubevirt"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
)

const (
	defaultTimeout = 30 * time.Second
	// grace lets a pre hook that is under way end before its post hook begins.
	grace = 2 * time.Second
	// postHookTimeout is how long a post hook is tried while its pod can't be reached.
	postHookTimeout = 5 * time.Minute
	retryPause      = time.Second
	apiTimeout      = 10 * time.Second
)

// Runner runs the hooks of one cluster.
type Runner struct {
	// Pods should read past any cache.
	Pods client.Reader
	Exec *podexec.Executor
	// Freezer has the agent's own rights for every identity, as stopping a guest does.
	Freezer kubevirt.Freezer
	// Writer annotates the guests that could not be thawed, with those rights too.
	Writer client.Writer
}

// As returns a runner whose hooks run under an identity.
func (r Runner) As(identity tenant.Identity) Runner {
	r.Exec = r.Exec.As(identity)
	return r
}

// Ledger stores all that is owed where a restarted agent finds it.
type Ledger func(context.Context, []lifeboatv1.OwedHook) error

// Session is the hooks of one capture. One goroutine uses it at a time.
type Session struct {
	runner Runner
	ledger Ledger
	owed   []lifeboatv1.OwedHook
	// absent are the hooks that had no pod.
	absent []Call
	// holding are the calls whose pre hook has run, and is to hold until their post hook.
	holding []Call
	// failed are the pre hooks after whose failure the capture went on.
	failed []error
	// turns are the pods whose annotated hooks no other capture may run now.
	turns []string
}

// Session begins with what the ledger holds already, if anything.
func (r Runner) Session(ledger Ledger, owed []lifeboatv1.OwedHook) *Session {
	return &Session{runner: r, ledger: ledger, owed: slices.Clone(owed)}
}

// Pre runs the pre hooks in order, and stops at the first that fails, unless that one says to continue. Call Post whatever it returns.
// Call Exec.Check first, since a post hook that is owed runs even without a grant.
func (s *Session) Pre(ctx context.Context, calls []Call) error {
	if err := s.awaitTurn(ctx, calls); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })()
	for _, call := range calls {
		if ctx.Err() != nil {
			break
		}
		if !call.Runs() {
			s.absent = append(s.absent, call)
			continue
		}
		if call.Post != nil {
			owed := append(slices.Clone(s.owed), lifeboatv1.OwedHook{PodContainer: cmp.Or(call.postIn, call.In), Hook: call.Name, Command: *call.Post})
			if err := s.ledger(ctx, owed); err != nil {
				return fmt.Errorf("note that post hook %s is owed: %w", call.Name, err)
			}
			s.owed = owed
		}
		if call.Pre != nil {
			switch err := s.runner.run(running, phasePre, call.Name, call.In, *call.Pre); {
			case err != nil && call.continues:
				s.failed = append(s.failed, err)
			case err != nil:
				return err
			case call.Post != nil:
				s.holding = append(s.holding, call)
			}
		}
	}
	return ctx.Err()
}

// Post runs all that is owed, last first, even if ctx has ended. It returns the failure of each,
// of each pre hook that let the capture go on, of each hook whose container has restarted, and of each that should have run and had no pod.
func (s *Session) Post(ctx context.Context) (failures []error) {
	defer s.endTurn()
	ctx = context.WithoutCancel(ctx)
	failures = slices.Concat(s.failed, s.runner.checkRestarts(ctx, s.holding))
	for began := time.Now(); len(s.owed) > 0; {
		for i := len(s.owed) - 1; i >= 0; i-- {
			owed := s.owed[i]
			err := s.runner.runOwed(ctx, owed)
			if worthRetrying(err, time.Since(began)) && !s.runner.gone(ctx, owed.PodContainer) {
				continue
			}
			if errors.Is(err, errNotThawed) && !s.runner.handOver(ctx, owed) {
				continue
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("%w; check that the application is not left frozen", err))
			}
			s.owed = slices.Delete(s.owed, i, i+1)
			s.store(ctx)
		}
		if len(s.owed) > 0 {
			time.Sleep(retryPause)
		}
	}
	for _, call := range s.absent {
		if err := s.runner.checkAbsent(ctx, call); err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

// worthRetrying gives up sooner on a thaw, since later captures go on with that.
func worthRetrying(err error, tried time.Duration) bool {
	return (errors.Is(err, podexec.ErrConnection) && tried < postHookTimeout) || (errors.Is(err, errNotThawed) && tried < freezeLimit)
}

// store notes that less is owed than before.
func (s *Session) store(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	_ = s.ledger(ctx, slices.Clone(s.owed)) // At worst a hook runs again after a restart.
}

func (r Runner) runOwed(ctx context.Context, owed lifeboatv1.OwedHook) error {
	if instance, is := thawedBy(owed); is {
		return r.thaw(ctx, instance)
	}
	return r.run(ctx, phasePost, owed.Hook, owed.PodContainer, owed.Command)
}

// phase is when a hook's command runs.
type phase string

const (
	phasePre  phase = "pre"
	phasePost phase = "post"
)

func (r Runner) run(ctx context.Context, when phase, name string, in lifeboatv1.PodContainer, command lifeboatv1.Command) (err error) {
	timeout := cmp.Or(command.Timeout.Or(0), defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it timed out after %s: fix the command, or raise its timeout", timeout))
	defer cancel()
	// The command stays out of the log, since people put passwords into its arguments.
	log := tasklog.From(ctx)
	log.Printf("%s hook %s begins in container %s of pod %s/%s", when, name, in.Container, in.Namespace, in.Pod)
	if when == phasePost {
		err = r.Exec.RunOwed(ctx, in, command.Command)
	} else {
		err = r.Exec.Run(ctx, in, command.Command, nil, nil)
	}
	if err != nil {
		err = fmt.Errorf("%s hook %s failed in pod %s/%s: %w", when, name, in.Namespace, in.Pod, err)
		log.Printf("%v", err)
		return err
	}
	log.Printf("%s hook %s succeeded in pod %s/%s", when, name, in.Namespace, in.Pod)
	return nil
}

// gone reports whether the pod is known to run no more.
func (r Runner) gone(ctx context.Context, in lifeboatv1.PodContainer) bool {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	var pod corev1.Pod
	err := r.Pods.Get(ctx, client.ObjectKey{Namespace: in.Namespace, Name: in.Pod}, &pod)
	return apierrors.IsNotFound(err) || (err == nil && pod.Status.Phase != corev1.PodRunning)
}
