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
// those that a failover would not take by itself.
func PointBefore(drpc *dr.DRPlacementControl, moment time.Time) *dr.Point {
	points := drpc.Status.RecoveryPoints
	at := slices.IndexFunc(points, func(point dr.Point) bool {
		// The capture began within the second of its time, and a live volume is read for as long as it lasts.
		end := point.CaptureTime.Add(time.Second)
		if point.Duration != nil {
			end = end.Add(point.Duration.Duration)
		}
		return !end.After(moment) && !point.Damaged && !point.Salvaged && (!point.NotCrashConsistent || drpc.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent))
	})
	if at < 0 {
		return nil
	}
	return &points[at]
}

// UndoCommand is the one that undoes the last rollback. It is empty unless that has gone live.
func UndoCommand(drpc *dr.DRPlacementControl) string {
	last := drpc.Status.Rollback
	if !last.In(dr.RollbackStarting, dr.RollbackCompleted) || last.UndoPoint == nil {
		return ""
	}
	return fmt.Sprintf("kubectl lifeboat rollback %s -n %s --point %s", drpc.Name, drpc.Namespace, last.UndoPoint.ID)
}
