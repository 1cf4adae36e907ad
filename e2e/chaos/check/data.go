package check

import (
	"slices"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// left is what a run's volume held after so many of its writes.
func left(r history.Run, writes int) history.Content {
	return slices.Concat(r.Found, slices.Repeat(history.Content{r.ID}, writes))
}

func startsWith(c, prefix history.Content) bool {
	return len(c) >= len(prefix) && slices.Equal(c[:len(prefix)], prefix)
}

// held reports whether the run's volume had the content at some time. A kill may have hidden its last write.
func held(r history.Run, c history.Content) bool { return startsWith(left(r, len(r.Writes)+1), c) }

// follows reports whether the content is just what the run left.
func follows(r history.Run, c history.Content) bool {
	return held(r, c) && startsWith(c, left(r, len(r.Writes)))
}

// writtenBy is what the runs had certainly written before a moment.
func writtenBy(runs []history.Run, moment time.Time) history.Content {
	r, found := last(runs, func(r history.Run) bool { return r.Start.Before(moment) })
	if !found {
		return nil
	}
	begun, _ := slices.BinarySearchFunc(r.Writes, moment, time.Time.Compare)
	return left(r, max(begun-1, 0))
}

func (s *story) checkRuns() {
	for _, t := range s.terms {
		for i, r := range t.runs {
			switch {
			case i > 0:
				s.checkRestart(t, t.runs[i-1], r)
			case t.parent != nil:
				s.checkArrival(t, r)
			}
			if next, back := first(s.terms, func(n *term) bool { return n.Site == t.Site && n.live.Seq > t.live.Seq }); back && r.End().After(next.live.Until) {
				s.broke(NoSupersededWrites, next.live.Until, "had run %s of epoch %s write on into epoch %s", r.ID, t.Epoch, next.Epoch)
			}
			deleted := slices.ContainsFunc(s.actions, func(a history.Action) bool {
				return a.Verb == history.DeletePrimary && a.Site == r.Site && a.At.After(r.Start)
			})
			if r.VolumeGone && !deleted {
				s.broke(NoUnaskedDeletion, r.End(), "lost the volume that it had on %s", r.Site)
			}
		}
	}
}

// checkRestart wants a site to keep every write for as long as no action has brought it other data.
func (s *story) checkRestart(t *term, before, r history.Run) {
	if follows(before, r.Found) {
		return
	}
	if slices.ContainsFunc(s.terms, func(later *term) bool { return later.parent == t && later.live.From.Before(r.Start) }) {
		s.broke(OnePrimary, r.Start, "started on %s with other data (%s), while no epoch was live there", r.Site, r.Found)
		return
	}
	s.broke(NoUnaskedDeletion, r.Start, "restarted on %s with %s, where it had left %s", r.Site, r.Found, left(before, len(before.Writes)))
}

// checkArrival compares what a term's first run found with what the last term that ran had.
func (s *story) checkArrival(t *term, r history.Run) {
	heir, lossless, named := t, t.Cause == causeRelocate, s.named(t)
	for heir.parent.parent != nil && (len(heir.parent.runs) == 0 || s.rereads(heir)) {
		heir = heir.parent
		lossless, named = lossless && heir.Cause == causeRelocate, named || s.named(heir)
	}
	source := heir.parent.runs
	if len(source) == 0 {
		return
	}
	final := source[len(source)-1]
	switch {
	case len(r.Found) == 0 || slices.Contains(r.Found, ""):
		s.broke(WholeVolumes, r.Start, "started on %s on a blank or garbled volume: %s", r.Site, r.Found)
	case r.Torn && !named:
		s.broke(GreenMeansRecoverable, r.Start, "started on %s on a torn state, from a point that nobody had named", r.Site)
	case lossless && final.End().After(r.Start):
		s.broke(LosslessRelocation, r.Start, "ran on %s and %s at once during the relocation of epoch %s", final.Site, r.Site, t.Epoch)
	case lossless && !follows(final, r.Found):
		s.broke(LosslessRelocation, r.Start, "was relocated to %s with %s, and had left %s", r.Site, r.Found, left(final, len(final.Writes)))
	case !held(final, r.Found) || !startsWith(r.Found, source[0].Found):
		s.broke(NoSupersededWrites, r.Start, "started on %s with %s, which epoch %s never held", r.Site, r.Found, heir.parent.Epoch)
	case len(r.Found) > max(len(source[0].Found), len(writtenBy(source, heir.live.Until))+2):
		s.broke(NoSupersededWrites, r.Start, "started on %s with what was written after epoch %s had ended", r.Site, heir.parent.Epoch)
	case heir.Cause == causeFailover && !named && len(r.Found) < len(s.promised(heir)):
		s.broke(GreenMeansRecoverable, r.Start, "failed over to %s with %s, and lastGroupSyncTime had promised %d", r.Site, r.Found, len(s.promised(heir)))
	}
}

// named reports whether the operator had consented to the term's point.
func (s *story) named(t *term) bool {
	return slices.ContainsFunc(s.actions, func(a history.Action) bool { return a.Point != "" && a.Point == t.Base && a.At.Before(t.live.Until) })
}

// rereads reports whether a failover went back to its source's own base point, whose copy in another store may be longer or shorter.
func (s *story) rereads(t *term) bool {
	return s.app.ReadLive && t.Cause == causeFailover && t.parent.Cause == causeFailover && t.Base == t.parent.Base
}

// promised is what the status called safe when a failover began.
func (s *story) promised(t *term) history.Content {
	began, found := first(s.ledgers, isPending(t.Epoch))
	if !found || began.Live == nil || began.Live.Site != t.parent.Site || began.SyncedTo.IsZero() {
		return nil
	}
	return writtenBy(t.parent.runs, began.SyncedTo.Add(-s.all.Clocks[t.parent.Site]))
}

// checkSalvage wants the writes that the last failover left behind to be in a salvaged point. Retention may have removed those of earlier ones.
func (s *story) checkSalvage() {
	t, found := last(s.terms, func(t *term) bool { return t.Cause == causeFailover })
	if !found || t.parent == nil || len(t.runs) == 0 || len(t.parent.runs) == 0 || s.all.Release.From.IsZero() {
		return
	}
	final := t.parent.runs[len(t.parent.runs)-1]
	behind := len(final.Found) + len(final.Writes) - len(t.runs[0].Found)
	deleted := slices.ContainsFunc(s.actions, func(a history.Action) bool {
		return a.Verb == history.DeletePrimary && a.Site == final.Site && a.At.After(final.Start)
	})
	lost := s.faulted(history.Span{From: t.live.From, Until: s.all.Rest.Until}, func(f history.Fault) bool {
		return slices.ContainsFunc(f.Lost, func(key string) bool {
			return strings.Contains(key, "/points/"+s.app.Name+"/") && strings.Contains(key, "-"+salvagedID+"/")
		})
	})
	if behind > 0 && len(final.Writes) > 0 && !deleted && !lost && !slices.ContainsFunc(s.all.Points, func(p history.Point) bool {
		return p.App == s.app.Name && p.Epoch.ID == salvagedID && p.Stored.After(final.End())
	}) {
		s.broke(NoUnaskedDeletion, t.live.Until, "left %d records behind on %s in the failover of epoch %s, and no salvaged point has them", behind, final.Site, t.Epoch)
	}
}
