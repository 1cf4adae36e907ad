package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

type rollbackOptions struct {
	waiting
	point, before                   string
	yes, force, dryRun, keepNewPVCs bool
}

func newRollbackCommand(p plugin) *cobra.Command {
	var o rollbackOptions
	command := applications.verb(p, "rollback APPLICATION", "Take an application back to a recovery point, where it runs", o.run)
	command.Long = "Has the site check the point, stops the application, saves the present as a point, restores the one that you name, and waits until the application runs. " +
		"It ends with the command that undoes it. If it fails or is aborted, the application goes on with its present data. Mirrored and shared volumes can't be rolled back."
	command.Example = "kubectl lifeboat rollback wiki --point 1-9f2c41d7-1798182000000\nkubectl lifeboat rollback wiki --before 90m"
	flags := command.Flags()
	flags.StringVar(&o.point, "point", "", "A recovery point that describe lists")
	flags.StringVar(&o.before, "before", "", "Take the newest point from before this time, such as 2027-01-02T10:15:00Z, or this long ago, such as 90m")
	flags.BoolVar(&o.keepNewPVCs, "keep-new-pvcs", false, "Leave the PVCs that were added since the point as they are")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Only say which point it would take. The site checks nothing")
	flags.BoolVar(&o.force, "force", false, "Ask for a point that is not listed, is marked as damaged, or was just rolled back to. The site still checks it")
	bindYes(command, &o.yes)
	o.bind(command, actionTimeout)
	return command
}

func (o *rollbackOptions) run(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
	id, err := o.choose(drpc, time.Now())
	if err != nil {
		return err
	}
	// The same command again follows the same rollback.
	last := drpc.Status.Rollback
	underWay := application.RollingBack(drpc) || last.Answers(drpc.Spec.Rollback) && last.In(dr.RollbackStarting)
	if o.dryRun || !underWay || drpc.Spec.Rollback.Point != id {
		if err := o.request(ctx, s, drpc, id); err != nil || o.dryRun {
			return err
		}
	}
	return applications.follow(ctx, s, o.waiting, drpc, "", untilRolledBack(*drpc.Spec.Rollback))
}

// choose returns the point that the flags name.
func (o *rollbackOptions) choose(drpc *dr.DRPlacementControl, now time.Time) (dr.PointID, error) {
	id, before := dr.PointID(strings.ToLower(strings.Trim(o.point, " \t\r\n\"'`.,/"))), strings.TrimSpace(o.before)
	switch epoch, sequence := id.Split(); {
	case (id == "") == (before == ""):
		return "", fail(exitUsage, "give either --point or --before: kubectl lifeboat describe %s -o wide lists the points", drpc.Name)
	case id != "" && (sequence <= 0 || dr.NewPointID(epoch, sequence) != id):
		return "", fail(exitUsage, "%q is not the ID of a point, such as 1-9f2c41d7-1798182000000: see kubectl lifeboat describe %s -o wide", o.point, drpc.Name)
	case id != "":
		return id, nil
	}
	moment, err := parseMoment(before, now)
	if err != nil {
		return "", err
	}
	point := application.PointBefore(drpc, moment)
	if point == nil {
		return "", noSuchPoint(drpc, "from before "+moment.UTC().Format(time.RFC3339))
	}
	return point.ID, nil
}

// parseMoment takes no time without a zone, since a guess could be hours on the wrong side of a bad write.
func parseMoment(text string, now time.Time) (time.Time, error) {
	if ago := new(lifeboatv1.Duration(strings.ToLower(text))).Or(0); ago > 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		switch moment, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); {
		case err != nil:
		case moment.After(now):
			return moment, fail(exitUsage, "--before %s is in the future: check its time zone", text)
		default:
			return moment, nil
		}
	}
	return now, fail(exitUsage, "--before %q is neither a time with its zone, such as 2027-01-02T10:15:00Z, nor a duration, such as 90m or 2d", text)
}

func noSuchPoint(drpc *dr.DRPlacementControl, which string) error {
	if len(drpc.Status.RecoveryPoints) == 0 {
		return refuse(drpc, errors.New("it has no recovery point that holds data. Mirrored and shared volumes have no history, so restore a backup of those"))
	}
	return fail(exitNotFound, "%s has no recovery point %s: see kubectl lifeboat describe %[1]s -o wide", drpc.Name, which)
}

// request tells what the rollback would do, asks, and writes it to the spec.
func (o *rollbackOptions) request(ctx context.Context, s *session, drpc *dr.DRPlacementControl, id dr.PointID) error {
	sites, err := s.sites(ctx)
	if err != nil {
		return err
	}
	edit, err := application.RequestRollback(drpc, sites, id, o.keepNewPVCs)
	if err != nil {
		return refuse(drpc, err)
	}
	if err := o.brief(s, drpc, id); err != nil {
		return err
	}
	if o.dryRun && o.output.structured() {
		drpc.Spec = edit.Spec
		return printObjects(s, o.output, true, drpc)
	}
	if o.dryRun {
		printer.Line(s.out, "%s would go back to point %s (dry run)", drpc.Name, id)
		return nil
	}
	if err := s.confirm(ctx, o.yes, fmt.Sprintf("Roll %s back?", drpc.Name)); err != nil {
		return err
	}
	if drpc.Status.Rollback.Answers(edit.Spec.Rollback) {
		if err := o.clearRefusal(ctx, s, drpc, edit); err != nil {
			return err
		}
	}
	return s.order(ctx, drpc, edit.From, edit.Spec)
}

func (o *rollbackOptions) brief(s *session, drpc *dr.DRPlacementControl, id dr.PointID) error {
	point, live, last := application.Listed(drpc, id), drpc.Status.Protection.Live, drpc.Status.Rollback
	switch {
	case o.force:
	case point == nil && (last == nil || last.Request.Point != id): // The last rollback's point is kept, whatever the history.
		return noSuchPoint(drpc, string(id))
	case point != nil && point.Damaged:
		return refuse(drpc, fmt.Errorf("no store has all the data of point %s: name another", id))
	case live.Cause == dr.CauseRollback && live.BasePoint == id:
		return refuse(drpc, fmt.Errorf("it was rolled back to point %s already: to go back there once more, add --force", id))
	}
	captured, what := "", "Its volumes go back, and its objects stay as the GitOps tool deploys them."
	if point != nil {
		captured = fmt.Sprintf(" of %s, %s ago", stamp(&point.CaptureTime), age(&point.CaptureTime))
	}
	if drpc.Spec.ProtectsObjects() {
		what = "Its volumes and objects go back."
	}
	s.say("%s stops on %s, and starts again from point %s%s. %s", drpc.Name, live.Cluster, id, captured, what)
	s.say("The present is saved as a point first, so that you can undo this for %d days.", dr.UndoWindow/(24*time.Hour))
	if point != nil && point.NotCrashConsistent {
		s.say("Point %s is not crash-consistent, so files that were being written may be torn or missing.", id)
	}
	return nil
}

// clearRefusal lets a request be made again, which the hub would otherwise take for the one that it has answered.
func (o *rollbackOptions) clearRefusal(ctx context.Context, s *session, drpc *dr.DRPlacementControl, edit application.Edit) error {
	if edit.Spec.Rollback = nil; drpc.Spec.Rollback != nil {
		if err := s.order(ctx, drpc, edit.From, edit.Spec); err != nil {
			return err
		}
	}
	_, seen := applications.await(ctx, s, o.timeout, drpc, "", func(drpc *dr.DRPlacementControl) observation {
		if drpc.Status.ObservedGeneration == drpc.Generation {
			return observation{result: "cleared"}
		}
		return observation{step: "clearing the refused request, before it is made again"}
	})
	return seen.err
}

// untilRolledBack ends a wait once the application runs again: from the point, or on the data that it had.
func untilRolledBack(request dr.Rollback) func(*dr.DRPlacementControl) observation {
	look := untilRunning(untilPaused(func(drpc *dr.DRPlacementControl) observation { return rollbackOf(drpc, request) }))
	return func(drpc *dr.DRPlacementControl) observation {
		seen := look(drpc)
		// The undo is needed most if the application does not run from the point.
		last := drpc.Status.Rollback
		if undo := application.UndoCommand(drpc); undo != "" && seen.err != nil && last.Answers(&request) && last.In(dr.RollbackStarting, dr.RollbackCompleted) {
			seen.notes = []string{"to undo the rollback, run: " + undo}
		}
		return seen
	}
}

func rollbackOf(drpc *dr.DRPlacementControl, request dr.Rollback) observation {
	last := drpc.Status.Rollback
	switch {
	case drpc.Spec.Rollback == nil || *drpc.Spec.Rollback != request:
		return observation{err: fail(exitFailed, "someone else has withdrawn or changed the rollback of %s: see kubectl lifeboat describe", drpc.Name)}
	case drpc.Status.ObservedGeneration != drpc.Generation || !last.Answers(&request):
		return stepOf(drpc)
	case last.In(dr.RollbackRefused, dr.RollbackIgnored):
		return observation{err: fail(exitRefused, "%s was neither stopped nor rolled back: %s", drpc.Name, last.Message)}
	case !isTrue(drpc, dr.ConditionAvailable):
		seen := stepOf(drpc)
		if last.In(dr.RollbackFailed) {
			seen.step = "the rollback has failed, so the present data is put back. " + seen.step
		}
		return seen
	case last.In(dr.RollbackFailed, dr.RollbackWithdrawn):
		return observation{err: fail(exitFailed, "%s was not rolled back, and goes on with its present data: %s", drpc.Name, last.Message)}
	}
	result := fmt.Sprintf("%s was rolled back to point %s on %s in %s", drpc.Name, request.Point, primaryOf(drpc), cmp.Or(span(drpc.Status.ActionDuration), "no time"))
	if undo := application.UndoCommand(drpc); undo != "" {
		result += fmt.Sprintf(". To undo that until %s, run: %s", stamp(last.UndoPoint.KeepUntil), undo)
	}
	return observation{result: result}
}

// describeRollback adds the last rollback to an application's page.
func describeRollback(sheet *page, drpc *dr.DRPlacementControl) {
	if last := drpc.Status.Rollback; last != nil {
		sheet.fact("Rollback", joined(": ", fmt.Sprintf("to %s, %s", last.Request.Point, last.Phase), last.Message))
		switch undo := application.UndoCommand(drpc); {
		case undo == "" || application.Listed(drpc, last.UndoPoint.ID) == nil:
		case last.In(dr.RollbackStarting, dr.RollbackCompleted):
			sheet.fact("To undo it", undo)
		default:
			sheet.fact("To undo the one before", undo)
		}
	}
}
