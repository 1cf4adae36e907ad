package application

import (
	"errors"
	"fmt"
	"slices"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// RequestRollback asks for one to the point, from the live epoch. It leaves the rest of the spec as it is.
func RequestRollback(drpc *dr.DRPlacementControl, sites Sites, point dr.PointID, keepNewPVCs bool) (Edit, error) {
	on, err := primary(drpc)
	if err != nil {
		return Edit{}, err
	}
	ledger := drpc.Status.Protection
	edit := Edit{Spec: *drpc.Spec.DeepCopy(), From: on, To: on}
	edit.Spec.Rollback = &dr.Rollback{Point: point, FromEpoch: ledger.Live.Epoch.String(), KeepNewPVCs: keepNewPVCs}
	switch obstacle := sites[on].Obstacle(); {
	case ledger.HeldGeneration != 0:
		err = errHeld
	case ledger.Replication.Synchronous():
		err = errors.New("its clusters share their storage, so no recovery point holds earlier data: restore a backup instead")
	case obstacle != "":
		err = fmt.Errorf("cluster %s %s: fix that first, or go back on another cluster with failover --point", on, obstacle)
	case RollingBack(drpc):
		err = fmt.Errorf("a rollback to %s is under way: let it finish, or abort it", drpc.Spec.Rollback.Point)
	case underWay(drpc) || ledger.Pending != nil:
		err = errors.New("an action is under way: let it finish, or abort it")
	case drpc.Spec.DryRun:
		err = errors.New("a dry run is in force: end it with kubectl lifeboat abort")
	}
	return edit, err
}

// RollingBack reports whether the spec asks for a rollback that has neither gone live nor ended.
func RollingBack(drpc *dr.DRPlacementControl) bool {
	request, ledger := drpc.Spec.Rollback, drpc.Status.Protection
	if drpc.Status.Rollback.Answers(request) {
		return drpc.Status.Rollback.Withdrawable()
	}
	return request != nil && ledger != nil && ledger.Live != nil && request.FromEpoch == ledger.Live.Epoch.String()
}

// PointBefore returns the newest listed point that has no write from after the moment, or nil. It passes over
// those that a failover would not take by itself, and those whose writes had been given up by then.
func PointBefore(drpc *dr.DRPlacementControl, moment time.Time) *dr.Point {
	points := drpc.Status.RecoveryPoints
	fits := func(point dr.Point) bool {
		// The capture began within the second of its time, and a live volume is read for as long as it lasts.
		end := point.CaptureTime.Add(time.Second)
		if point.Duration != nil {
			end = end.Add(point.Duration.Duration)
		}
		return !end.After(moment) && !point.Damaged && !point.Salvaged && (!point.NotCrashConsistent || drpc.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent))
	}
	at := slices.IndexFunc(points, fits)
	if at < 0 {
		return nil
	}
	id := points[at].ID
	if epoch, base := epochAt(drpc, moment); id.Epoch().Number < epoch.Number && base.Before(id) {
		if at = slices.IndexFunc(points, func(point dr.Point) bool { return point.ID == base && fits(point) }); at < 0 {
			return nil
		}
	}
	return &points[at]
}

// epochAt returns the last epoch that is known to have started from a point by the moment, and that point.
func epochAt(drpc *dr.DRPlacementControl, moment time.Time) (dr.Epoch, dr.PointID) {
	status := &drpc.Status
	// A new hub has no history, but the last rollback's saved point dates it.
	if ledger := status.Protection; ledger != nil && ledger.Live != nil && ledger.Live.BasePoint != "" {
		live := ledger.Live
		at := slices.IndexFunc(status.RecoveryPoints, func(point dr.Point) bool { return point.KeepUntil != nil && point.ID.Epoch() != live.Epoch })
		if at >= 0 && live.BasePoint.Before(status.RecoveryPoints[at].ID) && !status.RecoveryPoints[at].CaptureTime.After(moment) {
			return live.Epoch, live.BasePoint
		}
	}
	for _, record := range status.History {
		if record.WentLive() && !record.StartTime.After(moment) {
			return record.Epoch, dr.PointID(record.Point)
		}
	}
	return dr.Epoch{}, ""
}

// UndoPoint is the point that undoes the last rollback that went live, or nil. A later request keeps it until it has saved its own.
func UndoPoint(last *dr.RollbackStatus) *dr.Point {
	if last == nil || last.UndoPoint == nil ||
		last.In(dr.RollbackRestoring, dr.RollbackFailed, dr.RollbackWithdrawn) && last.UndoPoint.ID.Epoch().String() == last.Request.FromEpoch {
		return nil
	}
	return last.UndoPoint
}

// UndoCommand is the one that goes back to the undo point. It is empty if there is none, or if the last rollback did just that.
func UndoCommand(drpc *dr.DRPlacementControl) string {
	last, ledger := drpc.Status.Rollback, drpc.Status.Protection
	if UndoPoint(last) == nil || ledger != nil && ledger.Live != nil && ledger.Live.Cause == dr.CauseRollback && ledger.Live.BasePoint == last.UndoPoint.ID {
		return ""
	}
	return fmt.Sprintf("kubectl lifeboat rollback %s -n %s --point %s", drpc.Name, drpc.Namespace, last.UndoPoint.ID)
}
