package broker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// Grant is one job's right to one repository in each store of its task.
type Grant struct {
	Ticket Ticket

	life      context.Context
	gate      *Gate
	namespace string
	task      Task
	lanes     map[string]*lane

	heard    atomic.Pointer[time.Time]
	progress chan Progress
	outcomes chan Outcome
}

// lane is the part of a grant for one store. Lanes share nothing that a store could hold up.
type lane struct {
	// found is closed once repository or err is set.
	found      chan struct{}
	repository string
	err        error
	// calls bounds what one pod can make the agent ask of a store at once.
	calls   chan struct{}
	settled sync.Once
}

const callsPerLane = 16

func newGrant(ctx context.Context, gate *Gate, namespace string, task Task) *Grant {
	g := &Grant{
		life: ctx, gate: gate, namespace: namespace, task: task, lanes: map[string]*lane{},
		progress: make(chan Progress, 1), outcomes: make(chan Outcome, len(task.Targets)),
	}
	for _, target := range task.Targets {
		g.lanes[target.Store] = &lane{found: make(chan struct{}), calls: make(chan struct{}, callsPerLane)}
	}
	// The repositories are found while the pod starts.
	for name, l := range g.lanes {
		go func() {
			defer close(l.found)
			if l.repository, l.err = g.findRepository(name); l.err != nil && ctx.Err() == nil {
				g.settle(l, failed(name, l.err))
			}
		}()
	}
	return g
}

// Outcomes yields at most one outcome for each store.
func (g *Grant) Outcomes() <-chan Outcome { return g.outcomes }

// Progress yields the pod's reports, except those that come while one is unread.
func (g *Grant) Progress() <-chan Progress { return g.progress }

// Heard is when the pod last called, or zero.
func (g *Grant) Heard() time.Time {
	if heard := g.heard.Load(); heard != nil {
		return *heard
	}
	return time.Time{}
}

func (g *Grant) findRepository(name string) (string, error) {
	s, err := g.gate.stores.Get(name)
	if err != nil {
		return "", err
	}
	if g.task.Apply != nil {
		id := g.task.Apply.Snapshot.Repository
		if !plainID.MatchString(id) {
			return "", fmt.Errorf("%w: the snapshot names the repository %.64q", repository.ErrDamaged, id)
		}
		return id, nil
	}
	return objectstore.Retry(g.life, g.gate.patience, func(context.Context) (string, error) {
		found, err, _ := g.gate.ensuring.Do(name+"/"+g.namespace, func() (any, error) {
			// Other jobs may wait for the answer, and not all are patient.
			ctx, cancel := context.WithTimeout(context.Background(), g.gate.patience)
			defer cancel()
			return repository.Ensure(ctx, s, g.namespace)
		})
		id, _ := found.(string)
		return id, err
	})
}

func failed(name string, err error) Outcome {
	if errors.Is(err, repository.ErrDamaged) {
		return Outcome{Store: name, Fault: FaultDamaged, Message: err.Error()}
	}
	return Outcome{Store: name, Fault: FaultStore, Message: err.Error()}
}

func (g *Grant) settle(l *lane, outcome Outcome) {
	l.settled.Do(func() { g.outcomes <- outcome })
}

// lane waits until the store's repository is known.
func (g *Grant) lane(ctx context.Context, name string) (*lane, error) {
	l, ok := g.lanes[name]
	if !ok {
		return nil, fmt.Errorf("%w: the job has no store %.64q", ErrRefused, name)
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.found:
		return l, l.err
	}
}

func (g *Grant) noteProgress(_ context.Context, progress Progress) (struct{}, error) {
	if progress != (Progress{}) {
		select {
		case g.progress <- Progress{Done: max(0, progress.Done), Total: max(0, progress.Done, progress.Total)}:
		default:
		}
	}
	return struct{}{}, nil
}

func (g *Grant) noteOutcome(ctx context.Context, outcome Outcome) (struct{}, error) {
	l, err := g.lane(ctx, outcome.Store)
	if err == nil {
		g.settle(l, vet(outcome, g.task, l.repository))
	}
	return struct{}{}, err
}
