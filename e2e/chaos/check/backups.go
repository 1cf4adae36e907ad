package check

import (
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
)

// adminNamespace holds the Backups, and so their records and their objects in the store.
const adminNamespace = "lifeboat-system"

// end is the first version of a task that has a final phase.
func (s *story) end(task string) (history.Task, bool) {
	return first(s.all.Tasks, func(t history.Task) bool { return t.Name == task && isFinal(t) })
}

// throughout lists the runs that wrote on the backup's site from before it was asked for until it had ended.
func (s *story) throughout(backup history.Action) []history.Run {
	end, _ := s.end(backup.Task)
	return those(s.runs, func(r history.Run) bool {
		return r.Site == backup.Site && r.Start.Before(backup.At) && r.End().After(end.Until)
	})
}

// checkCopies wants a completed restore to bring back one instant, with what the application had when its backup was asked for.
func (s *story) checkCopies() {
	for _, c := range s.all.Copies {
		restore, ours := first(s.actions, func(a history.Action) bool { return a.Task == c.Task })
		if !ours {
			continue
		}
		if !slices.ContainsFunc(s.runs, func(r history.Run) bool { return held(r, c.Content) }) {
			s.broke(WholeVolumes, restore.At, "was restored by %s with %s, which it never held", c.Task, c.Content)
		}
		backup, _ := first(s.actions, func(a history.Action) bool { return a.Task == restore.Source })
		throughout := s.throughout(backup)
		if due := writtenBy(throughout, backup.At); len(throughout) > 0 && (!c.HasPVC || !startsWith(c.Content, due)) {
			s.broke(WholeVolumes, restore.At, "was restored by %s with %s, and had %s before its backup", c.Task, c.Content, due)
		}
		// A volume is itself torn from the promotion of a named point until the application has recovered it.
		if c.Torn && !slices.ContainsFunc(s.runs, func(r history.Run) bool { return r.Torn && slices.Equal(r.Found, c.Content) }) {
			s.broke(GreenMeansRecoverable, restore.At, "was restored by %s in a torn state, from the Completed %s", c.Task, backup.Task)
		}
	}
}

// checkBackups wants a Completed backup to be whole, unless the store has lost some of it since and it is marked for that.
func (s *story) checkBackups() {
	for _, backup := range those(s.actions, func(a history.Action) bool { return a.Verb == history.Backup }) {
		end, ended := s.end(backup.Task)
		if end.Phase != completed {
			if backup.Calm && ended {
				s.broke(GreenMeansRecoverable, end.Until, "could not be backed up after the faults: %s is %s: %s", end.Name, end.Phase, end.Message)
			}
			continue
		}
		if len(s.throughout(backup)) > 0 && end.Volumes < s.app.Volumes {
			s.broke(GreenMeansRecoverable, end.Until, "has %s Completed with %d of its %d volumes", end.Name, end.Volumes, s.app.Volumes)
		}
		versions := those(s.all.Tasks, func(t history.Task) bool { return t.Name == backup.Task })
		if marked, found := first(versions, func(t history.Task) bool { return t.Damaged }); found && !s.lostSince(backup) {
			s.broke(StoredDataIsChecked, marked.Until, "has %s damaged, although store %s has lost nothing of it since it began", backup.Task, backup.Store)
		}
		s.checkAudit(backup, versions[len(versions)-1])
	}
}

// checkAudit compares what a verification said of a backup with how a restore fared, both after the faults.
func (s *story) checkAudit(backup history.Action, latest history.Task) {
	asked, audited := first(s.actions, func(a history.Action) bool { return a.Verb == history.Verify && a.Task == backup.Task })
	if audited && !latest.Verified {
		s.broke(StoredDataIsChecked, asked.At, "never verified %s", backup.Task)
	}
	for _, restore := range those(s.actions, func(a history.Action) bool { return a.Calm && a.Source == backup.Task }) {
		switch end, ended := s.end(restore.Task); {
		case !ended || end.Phase == completed || latest.Damaged:
		case s.lostSince(backup):
			s.broke(StoredDataIsChecked, end.Until, "has damage in %s that its verification did not find: %s is %s: %s", backup.Task, end.Name, end.Phase, end.Message)
		default:
			s.broke(GreenMeansRecoverable, end.Until, "has %s, which is Completed and not marked, but %s is %s: %s", backup.Task, end.Name, end.Phase, end.Message)
		}
	}
}

// lostSince reports whether the backup's store has lost anything that the backup may need, after it was asked for.
func (s *story) lostSince(backup history.Action) bool {
	return slices.ContainsFunc(s.all.Faults, func(f history.Fault) bool {
		return f.Target == backup.Store && f.Until.After(backup.At) && slices.ContainsFunc(f.Lost, func(key string) bool {
			return strings.Contains(key, "/"+s.app.Name+"/repos/") || strings.Contains(key, "/"+adminNamespace+"/repos/") || strings.Contains(key, "/backups/")
		})
	})
}
