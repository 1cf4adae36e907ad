package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/node"
)

const moverHunt = 30 * time.Millisecond

// The outages of a whole site.
var (
	siteKilled = fault{history.SiteKilled, func(s *injection, ctx context.Context) error { return s.outage(ctx, s.Lab.Kill) }}
	siteFrozen = fault{history.SiteFrozen, func(s *injection, ctx context.Context) error { return s.outage(ctx, s.Lab.Freeze) }}
)

func siteFaults() []fault {
	cards := []fault{
		siteKilled, siteFrozen,
		{"agent killed", killing(lab.Lifeboat)},
		{siteAPIServerKilled, killing(lab.APIServer)},
		{"movers killed", (*injection).killMovers},
		{"link cut", func(s *injection, ctx context.Context) error {
			link := s.Lab.Process(s.site, lab.Network)
			return s.hold(ctx, link.Kill(), link.Start)
		}},
		{"link hangs", func(s *injection, ctx context.Context) error {
			s.length *= 2 // The hub gives a connection up after six seconds.
			return s.hold(ctx, s.Lab.Cut(s.site), func() error { return s.Lab.Heal(s.site) })
		}},
	}
	for i := range cards {
		cards[i].inflict = withWholeSites(cards[i].inflict)
	}
	return cards
}

func killing(part lab.Part) func(*injection, context.Context) error {
	return func(s *injection, ctx context.Context) error {
		s.length /= 3 // Coming back takes its time too.
		return s.hold(ctx, s.Lab.Process(s.site, part).Kill(), func() error { return s.Lab.Start(ctx, s.site) })
	}
}

func (s *injection) outage(ctx context.Context, strikeDown func(string) error) error {
	s.entry.OnStore = true
	err := strikeDown(s.site)
	if err == nil && s.meanwhile != nil {
		err = s.meanwhile()
	}
	return s.hold(ctx, err, func() error { return s.Lab.Start(ctx, s.site) })
}

// disaster takes a site down until all of its applications have failed over, with no other fault to blame.
func (s *injection) disaster(ctx context.Context, evacuated chan<- struct{}) error {
	s.sitesWhole.Lock()
	defer s.sitesWhole.Unlock()
	s.length, s.meanwhile = s.length/3, func() error {
		defer close(evacuated)
		return s.eachApp(func(a *subject) error {
			if a.Preferred != s.site {
				return nil
			}
			err := s.move(ctx, a, history.Failover, other(s.site))
			within(ctx, history.Timeout, func() bool { return err != nil || meets(s.tend(ctx, a), available) })
			return err
		})
	}
	return s.run(ctx, pick(s.dice, []fault{siteKilled, siteFrozen}))
}

func (s *injection) killMovers(ctx context.Context) (err error) {
	total := 0
	for end := time.Now().Add(s.length); time.Now().Before(end) && ctx.Err() == nil; pause(ctx, moverHunt) {
		for _, site := range sites {
			killed, killErr := node.KillContainers(s.Lab.Dir(site), "lifeboat-agent", "mover")
			total, err = total+killed, errors.Join(err, killErr)
		}
	}
	s.entry.Target, s.entry.Missed, s.entry.Note = "both sites", total == 0, fmt.Sprintf("(%d)", total)
	return err
}
