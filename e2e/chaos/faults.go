package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// fault breaks something, keeps it broken for a while, and repairs it.
type fault struct {
	kind    history.FaultKind
	inflict func(*injection, context.Context) error
}

const (
	hubAPIServerKilled  history.FaultKind = "hub's API server killed"
	siteAPIServerKilled history.FaultKind = "site's API server killed"
)

// costly are the faults after which an API server starts again. That takes more CPU time than anything that Lifeboat does.
var costly = []history.FaultKind{history.HubRestored, history.SiteKilled, hubAPIServerKilled, siteAPIServerKilled}

// faultGroup has faults that never overlap each other. Those of different groups do.
type faultGroup struct {
	faults []fault
	// respite bounds the pause before each. No relocation or restore would get anywhere without one.
	respite time.Duration
}

func (s settings) faultGroups() (faultGroups []faultGroup) {
	for _, cards := range []faultGroup{
		{hubFaults(), 16 * time.Second}, {siteFaults(), 16 * time.Second}, {storeFaults(), 12 * time.Second}, {writerFaults(), time.Minute},
	} {
		cards.faults = slices.DeleteFunc(cards.faults, func(f fault) bool { return !strings.Contains(string(f.kind), s.faults) })
		if len(cards.faults) > 0 {
			faultGroups = append(faultGroups, cards)
		}
	}
	return faultGroups
}

// injection is one occurrence of a fault. Its entry goes into the history.
type injection struct {
	*campaign
	dice   dice
	site   string
	length time.Duration
	entry  history.Fault
	// meanwhile, if set, runs during an outage, which lasts until it returns.
	meanwhile func() error
}

func (c *campaign) newInjection(d dice) *injection {
	return &injection{campaign: c, dice: d, site: pick(d, sites), length: d.between(time.Second, 7*time.Second)}
}

// injectFrom injects a group's faults in random order, again and again. A costly one sits out every other round.
func (c *campaign) injectFrom(ctx context.Context, d dice, cards faultGroup) error {
	for round := d.IntN(2); ; round++ {
		for _, at := range d.Perm(len(cards.faults)) {
			if slices.Contains(costly, cards.faults[at].kind) && (round+at)%2 == 1 {
				continue
			}
			s := c.newInjection(d.split())
			if within(ctx, d.between(0, cards.respite), func() bool { return !c.stormy(ctx) }) {
				return nil
			}
			if err := s.run(ctx, cards.faults[at]); err != nil {
				return err
			}
		}
	}
}

func (s *injection) run(ctx context.Context, f fault) error {
	s.entry = history.Fault{Kind: f.kind, Target: s.site, Span: history.Span{From: time.Now()}}
	err := f.inflict(s, ctx)
	s.entry.Until = time.Now()
	if !s.entry.From.IsZero() {
		s.recorder.Note(func(h *history.History) { h.Faults = append(h.Faults, s.entry) })
	}
	if err != nil {
		return fmt.Errorf("the fault %q on %s: %w", f.kind, s.entry.Target, err)
	}
	return nil
}

// hold keeps what was broken so for the injection's length, and then undoes the fault.
func (s *injection) hold(ctx context.Context, breakErr error, undo func() error) error {
	if breakErr != nil {
		return breakErr
	}
	pause(ctx, s.length)
	return undo()
}

// withWholeSites waits until no other fault has a site, and calls it off if the time for faults is over by then.
func withWholeSites(inflict func(*injection, context.Context) error) func(*injection, context.Context) error {
	return func(s *injection, ctx context.Context) error {
		s.sitesWhole.Lock()
		defer s.sitesWhole.Unlock()
		if s.entry.From = time.Now(); !s.stormy(ctx) {
			s.entry.From = time.Time{}
			return nil
		}
		return inflict(s, ctx)
	}
}
