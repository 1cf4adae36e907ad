// Package round runs tests side by side in one lab, around one outage or none.
package round

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Round names a set of tests and their outage.
type Round struct {
	Name string
	// Strike runs once every test is ready for the outage, and Mend once each is done with it.
	Strike, Mend func(context.Context) error
}

// Seat is one test's place in a round.
type Seat struct {
	// Namespace is the test's own. It is short, and still tells the test in a log.
	Namespace    string
	strike, mend ticket
}

// During runs part of a test in the round's outage.
func (s Seat) During(outage func()) error {
	if err := s.strike.pass(); err != nil {
		return err
	}
	outage()
	return s.mend.pass()
}

// Play runs each test under its function's name, with a scene of its own. It uses
// goroutines of its own: under t.Parallel, those waiting at a gate would use up -parallel.
func Play[Test ~func(Scene), Scene any](t *testing.T, r Round, tests []Test, newScene func(*testing.T, Seat) Scene) {
	t.Run(r.Name, func(t *testing.T) {
		strike, mend := &gate{open: make(chan struct{})}, &gate{open: make(chan struct{})}
		var running sync.WaitGroup
		var wanted atomic.Bool
		for _, test := range tests {
			name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
			name = name[strings.LastIndexByte(name, '.')+1:]
			seat := Seat{namespaceFor(name), strike.ticket(), mend.ticket()}
			running.Go(func() {
				defer seat.strike.arrive()
				defer seat.mend.arrive()
				t.Run(name, func(t *testing.T) {
					wanted.Store(true)
					if r.Mend != nil {
						// One that ends early cleans up only once the lab is whole.
						defer func() { seat.strike.arrive(); _ = seat.mend.pass() }()
					}
					test(newScene(t, seat))
				})
			})
		}
		if strike.pending.Wait(); !wanted.Load() {
			running.Wait()
			return // -run chose none of them
		}
		strike.keep(t.Context(), r.Strike)
		mend.keep(t.Context(), r.Mend)
		running.Wait()
		if err := errors.Join(strike.err, mend.err); err != nil {
			t.Fatal(err)
		}
	})
}

func namespaceFor(test string) string {
	name := strings.ToLower(test)
	return fmt.Sprintf("%.24s-%04x", name, crc32.ChecksumIEEE([]byte(name))>>16)
}

// gate holds tests until all have arrived or ended, and a change to the lab is made.
type gate struct {
	pending sync.WaitGroup
	open    chan struct{}
	err     error
}

// ticket is one test's place at a gate.
type ticket struct {
	*gate
	arrive func()
}

func (g *gate) ticket() ticket {
	g.pending.Add(1)
	return ticket{g, sync.OnceFunc(g.pending.Done)}
}

func (g *gate) keep(ctx context.Context, change func(context.Context) error) {
	defer close(g.open)
	if g.pending.Wait(); change != nil {
		g.err = change(ctx)
	}
}

func (t ticket) pass() error {
	t.arrive()
	<-t.open
	return t.err
}
