package check

import (
	"slices"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// The steps of an order.
const (
	stepServe   = "Serve"
	stepDrain   = "Drain"
	stepPromote = "Promote"
	stepKeep    = "Keep"
	stepStandby = "Standby"
)

const (
	// salvagedID is the epoch ID of points that are never eligible.
	salvagedID = "0"
	// fileTick bounds how far a file's time lags behind the clock.
	fileTick = 20 * time.Millisecond
)

func (s *story) ledgerBefore(w history.Write, chosen func(history.Ledger) bool) (history.Ledger, bool) {
	return last(s.ledgers, func(l history.Ledger) bool { return l.Seq < w.Seq && chosen(l) })
}

func isLive(epoch history.Epoch) func(history.Ledger) bool {
	return func(l history.Ledger) bool { return l.Live != nil && l.Live.Epoch == epoch }
}

func isPending(epoch history.Epoch) func(history.Ledger) bool {
	return func(l history.Ledger) bool { return l.Pending != nil && l.Pending.Epoch == epoch }
}

// checkOrders wants each order to follow from what the hub had stored.
func (s *story) checkOrders() {
	for _, o := range those(s.orders, func(o history.Order) bool { return o.Live != nil }) {
		_, live := s.ledgerBefore(o.Write, isLive(o.Live.Epoch))
		issued, pending := s.ledgerBefore(o.Write, isPending(o.Epoch))
		switch {
		case !live:
			s.broke(OnePrimary, o.Until, "had %s told that epoch %s is live, before the hub had stored that", o.Site, o.Live.Epoch)
		case !pending && o.Epoch != o.Live.Epoch:
			s.broke(OnePrimary, o.Until, "had an order carry epoch %s, before the hub had stored it", o.Epoch)
		case o.Step == stepServe && o.Site != o.Live.Site, o.Step == stepStandby && o.Site == o.Live.Site:
			s.broke(OnePrimary, o.Until, "had %s ordered to %s while %s was live", o.Site, o.Step, o.Live)
		case o.Step == stepPromote && pending && issued.Pending.Cause == causeRelocate && !s.reported(o.Write, o.Live.Site, o.Epoch, stepDrain, o.Point):
			s.broke(LosslessRelocation, o.Until, "was promoted in epoch %s from point %q, which is not its source's final one", o.Epoch, o.Point)
		}
		if r, ahead := first(s.reports, func(r history.Report) bool {
			return r.Site == o.Site && r.Epoch.Number > o.Epoch.Number && r.Until.Before(o.From) && !s.deletedBetween(r, o)
		}); ahead {
			s.broke(UnknownIsNotAbsent, o.Until, "had %s ordered back to epoch %s from %s", o.Site, o.Epoch, r.Epoch)
		}
	}
}

// deletedBetween reports whether the group that made a report was deleted before an order.
func (s *story) deletedBetween(r history.Report, o history.Order) bool {
	return slices.ContainsFunc(s.reports, func(later history.Report) bool {
		return later.Site == r.Site && later.Deleting && !later.Until.Before(r.Until) && later.Until.Before(o.From)
	})
}

// reported reports whether a site may have carried an order out by the time of a write.
func (s *story) reported(by history.Write, site string, epoch history.Epoch, step, point string) bool {
	return slices.ContainsFunc(s.reports, func(r history.Report) bool {
		return r.Done && r.Site == site && r.Epoch == epoch && r.Step == step && r.Result == point && r.From.Before(by.Until)
	})
}

// changedDecisions leaves out the versions that only repeat the last.
func (s *story) changedDecisions() []history.Decision {
	return slices.CompactFunc(slices.Clone(s.decisions), func(a, b history.Decision) bool { return slices.Equal(a.Sites, b.Sites) })
}

func (s *story) checkDecisions() {
	for _, d := range s.changedDecisions() {
		l, _ := s.ledgerBefore(d.Write, func(history.Ledger) bool { return true })
		if len(d.Sites) > 0 && (l.Live == nil || !slices.Equal(d.Sites, []string{l.Live.Site})) {
			s.broke(OnePrimary, d.Until, "was placed on %s while %s was live", d.Sites, l.Live)
		}
	}
}

func (s *story) checkSites() {
	highest := map[string]history.Epoch{}
	for _, r := range s.reports {
		if before := highest[r.Site]; r.Epoch != before && r.Epoch.Number <= before.Number {
			s.broke(OnePrimary, r.Until, "had %s return from epoch %s to %s", r.Site, before, r.Epoch)
			continue
		}
		if highest[r.Site] = r.Epoch; r.Deleting {
			delete(highest, r.Site)
		}
	}
}

// checkStops wants a site to have stopped the application by the time that it reports standing by for a later epoch.
func (s *story) checkStops() {
	for _, t := range s.terms {
		stood, found := first(s.reports, func(r history.Report) bool {
			return r.Done && r.Step == stepStandby && r.Site == t.Site && r.Live != nil && r.Live.Epoch.Number > t.Epoch.Number
		})
		if r, on := first(t.runs, func(r history.Run) bool { return r.End().After(stood.Until) }); found && on {
			s.broke(OnePrimary, stood.Until, "had run %s write on %s, which knew of epoch %s and claimed to stand by", r.ID, t.Site, stood.Live.Epoch)
		}
	}
}

// checkLineage wants a new hub to adopt the points that exist. Every application has some before the faults begin.
func (s *story) checkLineage() {
	live := those(s.ledgers, func(l history.Ledger) bool { return l.Live != nil })
	if l, found := first(live, func(l history.Ledger) bool { return l.Lineage != live[0].Lineage }); found {
		s.broke(WholeVolumes, l.Until, "began lineage %s, although the stores held the points of %s", l.Lineage, live[0].Lineage)
	}
}

func (s *story) checkPoints() {
	for _, p := range those(s.all.Points, func(p history.Point) bool { return p.App == s.app.Name && p.Epoch.ID != salvagedID }) {
		if l, live := first(s.ledgers, isLive(p.Epoch)); !live || p.Stored.Add(fileTick).Before(l.From) {
			s.broke(OnePrimary, p.Stored, "committed a point of epoch %s before that was live", p.Epoch)
		}
	}
}

// checkProofs wants a report behind each thing that the hub claims of a site.
func (s *story) checkProofs() {
	for _, l := range those(s.arrivals(), func(l history.Ledger) bool { return l.Live.Cause != causeDeploy }) {
		step := stepPromote
		if l.Live.Cause == causeKeep {
			step = stepKeep
		}
		if !s.reported(l.Write, l.Live.Site, l.Live.Epoch, step, l.Live.Base) {
			s.broke(UnknownIsNotAbsent, l.Until, "went live as %s with no report of that from %s", l.Live, l.Live.Site)
		}
		switch before, _ := s.ledgerBefore(l.Write, func(history.Ledger) bool { return true }); {
		case step == stepKeep:
		case l.Live.Base == "":
			s.broke(WholeVolumes, l.Until, "went live in epoch %s with no base point", l.Live.Epoch)
		case before.Live != nil && !eligible(l.Live.Base, before.Live):
			s.broke(NoSupersededWrites, l.Until, "went live from point %s, while %s was live", l.Live.Base, before.Live)
		}
	}
	for _, l := range those(s.ledgers, claimsAStandby) {
		if !slices.ContainsFunc(s.reports, func(r history.Report) bool {
			return r.Done && r.Step == stepStandby && r.Epoch == l.Live.Epoch && r.From.Before(l.Until)
		}) {
			s.broke(UnknownIsNotAbsent, l.Until, "claimed a standby of epoch %s that had reported no such thing", l.Live.Epoch)
		}
	}
}

func claimsAStandby(l history.Ledger) bool {
	return l.Live != nil && (l.PeerReady || (l.Progression == completed && l.Live.Cause != causeDeploy))
}
