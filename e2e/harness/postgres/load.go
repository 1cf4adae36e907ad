package postgres

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	writeEvery     = 20 * time.Millisecond
	reconnectEvery = 250 * time.Millisecond
)

// Commit is a row of the ledger that a server has acknowledged.
type Commit struct {
	Number int
	Member Member
	// Time is when the acknowledgement came, so the row was committed by then.
	Time time.Time
}

// Commits are in the order of their times.
type Commits []Commit

// Before returns those that were acknowledged before a moment.
func (c Commits) Before(moment time.Time) Commits {
	return slices.DeleteFunc(slices.Clone(c), func(commit Commit) bool { return !commit.Time.Before(moment) })
}

// Lost returns those that a ledger lacks. A ledger may hold more: rows whose acknowledgement never came.
func (c Commits) Lost(ledger []int) Commits {
	return slices.DeleteFunc(slices.Clone(c), func(commit Commit) bool {
		_, held := slices.BinarySearch(ledger, commit.Number)
		return held
	})
}

// Load adds up to 50 rows a second to the ledger of each of its members that takes them. No number is used twice.
type Load struct {
	stop    context.CancelFunc
	writers sync.WaitGroup

	mu      sync.Mutex
	issued  int
	commits Commits
}

// StartLoad writes until Stop or the end of ctx, and outlasts the members' outages. Give it
// the primary of both sites to follow a database that moves.
func StartLoad(ctx context.Context, members ...Member) *Load {
	l := &Load{}
	ctx, l.stop = context.WithCancel(ctx)
	for _, member := range members {
		l.writers.Go(func() {
			for ctx.Err() == nil {
				l.session(ctx, member)
				pause(ctx, reconnectEvery)
			}
		})
	}
	return l
}

// session writes until its connection fails, which is expected and shows as a gap in the commits' times.
func (l *Load) session(ctx context.Context, member Member) {
	cmd := member.psql(ctx)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if inputErr != nil || outputErr != nil || cmd.Start() != nil {
		return
	}
	defer func() { _, _ = input.Close(), cmd.Wait() }()
	for answers := bufio.NewScanner(output); ; pause(ctx, writeEvery) {
		l.mu.Lock()
		l.issued++
		number := l.issued
		l.mu.Unlock()
		// The second statement answers only once the first has committed.
		if _, err := fmt.Fprintf(input, "INSERT INTO ledger VALUES (%d);\nSELECT 1;\n", number); err != nil || !answers.Scan() {
			return
		}
		l.mu.Lock()
		l.commits = append(l.commits, Commit{number, member, time.Now()})
		l.mu.Unlock()
	}
}

func pause(ctx context.Context, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
}

// Commits returns what has been acknowledged so far.
func (l *Load) Commits() Commits {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.commits)
}

// Stop ends the load, and returns all that was acknowledged.
func (l *Load) Stop() Commits {
	l.stop()
	l.writers.Wait()
	return l.Commits()
}
