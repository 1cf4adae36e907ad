package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// fault breaks something, holds it so, and mends it.
type fault struct {
	kind    history.FaultKind
	inflict func(*strike, context.Context) error
}

// deck has faults that never overlap each other. Those of different decks do.
type deck struct {
	faults []fault
	// respite bounds the pause before each. No relocation or restore would get anywhere without one.
	respite time.Duration
}

func (s settings) decks() (decks []deck) {
	for _, cards := range []deck{{hubFaults(), 8 * time.Second}, {siteFaults(), 8 * time.Second}, {storeFaults(), 5 * time.Second}} {
		cards.faults = slices.DeleteFunc(cards.faults, func(f fault) bool { return !strings.Contains(string(f.kind), s.faults) })
		if len(cards.faults) > 0 {
			decks = append(decks, cards)
		}
	}
	return decks
}

// strike is one fault as it is dealt. Its entry goes into the history.
type strike struct {
	*campaign
	dice   dice
	site   string
	length time.Duration
	entry  history.Fault
	// meanwhile, if set, runs during an outage, which lasts until it returns.
	meanwhile func() error
}

func (c *campaign) newStrike(d dice) *strike {
	return &strike{campaign: c, dice: d, site: pick(d, sites), length: d.between(time.Second, 7*time.Second)}
}

// deal goes through a shuffled deck, again and again.
func (c *campaign) deal(ctx context.Context, d dice, cards deck) error {
	for {
		for _, at := range d.Perm(len(cards.faults)) {
			s := c.newStrike(d.split())
			if pause(ctx, d.between(0, cards.respite)); !c.stormy(ctx) {
				return nil
			}
			if err := s.run(ctx, cards.faults[at]); err != nil {
				return err
			}
		}
	}
}

func (s *strike) run(ctx context.Context, f fault) error {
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

// hold keeps what was broken so for the strike's length, and then mends it.
func (s *strike) hold(ctx context.Context, breakErr error, mend func() error) error {
	if breakErr != nil {
		return breakErr
	}
	pause(ctx, s.length)
	return mend()
}

// withWholeSites waits until no other fault has a site, and calls it off if the storm is over by then.
func withWholeSites(inflict func(*strike, context.Context) error) func(*strike, context.Context) error {
	return func(s *strike, ctx context.Context) error {
		s.sitesWhole.Lock()
		defer s.sitesWhole.Unlock()
		if s.entry.From = time.Now(); !s.stormy(ctx) {
			s.entry.From = time.Time{}
			return nil
		}
		return inflict(s, ctx)
	}
}
