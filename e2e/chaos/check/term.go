package check

import (
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// The causes of a promotion, as the ledger spells them.
const (
	causeDeploy   = "Deploy"
	causeFailover = "Failover"
	causeRelocate = "Relocate"
	causeKeep     = "Keep"
)

// term is one site's time as the primary: a promotion, and the withdrawals that left it in place.
type term struct {
	history.Promotion
	// live is the write that made it so.
	live   history.Write
	parent *term
	runs   []history.Run
}

// arrivals lists the versions of the ledger that are the first with their live epoch.
func (s *story) arrivals() (arrivals []history.Ledger) {
	seen := map[history.Epoch]bool{}
	for _, l := range s.ledgers {
		if l.Live != nil && !seen[l.Live.Epoch] {
			seen[l.Live.Epoch], arrivals = true, append(arrivals, l)
		}
	}
	return arrivals
}

// traceTerms must come before the checks of runs.
func (s *story) traceTerms() {
	var current *term
	for _, l := range s.arrivals() {
		switch {
		case current != nil && l.Live.Cause == causeDeploy:
			s.broke(UnknownIsNotAbsent, l.Until, "was deployed afresh in epoch %s, although it was protected", l.Live.Epoch)
		case current != nil && l.Live.Cause == causeKeep:
			current = s.keep(current, l)
		default:
			current = &term{Promotion: *l.Live, live: l.Write, parent: current}
			s.terms = append(s.terms, current)
		}
	}
	for _, run := range s.runs {
		t, found := last(s.terms, func(t *term) bool { return t.Site == run.Site && (t.parent == nil || t.live.From.Before(run.Start)) })
		if !found {
			s.broke(OnePrimary, run.Start, "started on %s, where no epoch had gone live", run.Site)
			continue
		}
		t.runs = append(t.runs, run)
	}
}

// keep returns the term that a withdrawal leaves in place. It may undo one only if that was lost with the hub, unknown to every site.
func (s *story) keep(current *term, l history.Ledger) *term {
	if current.Site == l.Live.Site {
		return current
	}
	known := slices.ContainsFunc(s.reports, func(r history.Report) bool {
		return r.Live != nil && r.Live.Epoch == current.Epoch && r.Until.Before(l.From)
	})
	switch {
	case !s.hubRestored(history.Span{From: current.live.From, Until: l.Until}):
		s.broke(OnePrimary, l.Until, "went back to %s without an action, after epoch %s was live", l.Live.Site, current.Epoch)
	case known:
		s.broke(UnknownIsNotAbsent, l.Until, "was kept on %s by a restored hub, although a site knew of epoch %s", l.Live.Site, current.Epoch)
	}
	if current.parent == nil {
		return current
	}
	return current.parent
}

// eligible reports whether a point is the base of a promotion, or of its epoch.
func eligible(point string, live *history.Promotion) bool {
	return point == live.Base || strings.HasPrefix(point, live.Epoch.String()+"-")
}
