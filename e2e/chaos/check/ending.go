package check

import (
	"slices"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// completed is both a progression and a task's phase.
const completed = "Completed"

func isOutage(f history.Fault) bool {
	return f.Kind == history.SiteKilled || f.Kind == history.SiteFrozen
}

// checkOutages finds a failover that waited for its source. The campaign keeps that down for as long as its patience lasts.
func (s *story) checkOutages() {
	for _, a := range those(s.actions, func(a history.Action) bool { return a.Verb == history.Failover }) {
		deadline := a.At.Add(history.Timeout)
		outage, down := first(s.all.Faults, func(f history.Fault) bool {
			return isOutage(f) && f.Target != a.Site && f.Holds(a.At) && f.Holds(deadline)
		})
		if down && !slices.ContainsFunc(s.ledgers, func(l history.Ledger) bool {
			return l.Available && l.Live != nil && l.Live.Site == a.Site && l.Overlaps(history.Span{From: a.At, Until: deadline})
		}) {
			s.broke(IndependentFailover, deadline, "did not fail over to %s while %s was down", a.Site, outage.Target)
		}
	}
}

func settled(l history.Ledger) bool {
	return l.Current && l.Live != nil && l.Pending == nil && (l.Target == "" || l.Target == l.Live.Site) &&
		l.Progression == completed && l.Available && l.PeerReady && l.Protected
}

// checkRest wants one copy, where the spec and the placement say, protected, and no further orders.
func (s *story) checkRest() {
	rest := s.all.Rest
	before, _ := last(s.ledgers, func(l history.Ledger) bool { return l.Until.Before(rest.From) })
	l, found := first(append(those(s.ledgers, func(l history.Ledger) bool { return l.Overlaps(rest) }), before), settled)
	if !found {
		s.broke(Settles, rest.From, "is stuck in %s/%s: %s", before.Phase, before.Progression, before.Lack)
		return
	}
	var running []string
	for _, r := range those(s.runs, func(r history.Run) bool { return slices.ContainsFunc(r.Writes, rest.Holds) }) {
		running = append(running, r.Site)
	}
	if len(running) > 1 {
		s.broke(OnePrimary, rest.From, "runs on %s at rest", running)
	} else if !slices.Contains(running, l.Live.Site) {
		s.broke(Settles, rest.From, "does not run on %s at rest", l.Live.Site)
	}
	if d, _ := last(s.decisions, func(d history.Decision) bool { return d.From.Before(rest.Until) }); !slices.Contains(d.Sites, l.Live.Site) {
		s.broke(Settles, rest.From, "is not placed on %s at rest", l.Live.Site)
	}
	if o, busy := first(s.orders, func(o history.Order) bool { return rest.Holds(o.From) && rest.Holds(o.Until) }); busy {
		s.broke(Settles, o.Until, "had %s ordered to %s at rest", o.Site, o.Step)
	}
}

func isFinal(t history.Task) bool {
	return slices.Contains([]string{completed, "PartiallyFailed", "Failed", "Cancelled", refused}, t.Phase)
}

// checkTasks wants each backup and restore to end once, unless it was lost with the hub.
func (s *story) checkTasks() {
	for _, a := range those(s.actions, func(a history.Action) bool { return a.Task != "" && a.Verb != history.Verify }) {
		versions := those(s.all.Tasks, func(t history.Task) bool { return t.Name == a.Task })
		end, ended := first(versions, isFinal)
		if !ended && !s.hubRestored(history.Span{From: a.At, Until: s.all.Rest.Until}) {
			s.broke(Settles, s.all.Rest.From, "has a %s that never ended: %s", a.Verb, a.Task)
		}
		if t, changed := first(versions, func(t history.Task) bool { return t.UID == end.UID && t.Seq > end.Seq && t.Phase != end.Phase }); ended && changed {
			s.broke(Settles, t.Until, "had %s go from %s to %q", a.Task, end.Phase, t.Phase)
		}
	}
}

// checkRelease wants the application and its points to outlive its DRPlacementControl.
func (s *story) checkRelease() {
	release := s.all.Release
	if release.From.IsZero() {
		return // The campaign was stuck, which checkRest says.
	}
	deleted, gone := last(s.ledgers, func(l history.Ledger) bool { return l.Deleted && l.Overlaps(release) })
	if !gone {
		s.broke(Settles, release.Until, "could not be unprotected")
	} else if !slices.ContainsFunc(s.runs, func(r history.Run) bool { return r.Start.Before(release.From) && r.End().After(deleted.From) }) {
		s.broke(NoUnaskedDeletion, deleted.Until, "stopped when its DRPlacementControl was deleted")
	}
	for _, p := range those(s.all.Points, func(p history.Point) bool { return p.App == s.app.Name }) {
		// Retention may remove a point, but never the newest.
		if !slices.ContainsFunc(s.all.Remaining, func(r history.Point) bool {
			return r.App == p.App && r.Store == p.Store && r.Epoch.Number >= p.Epoch.Number
		}) {
			s.broke(NoUnaskedDeletion, release.Until, "lost its newest points in store %s when its DRPlacementControl was deleted", p.Store)
		}
	}
}
