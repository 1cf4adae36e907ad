package application

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// errHeld refuses an edit that is made without confirmation while the hub has paused. The hub takes any edit of the spec as
// proof that a person has checked where the application runs.
var errHeld = errors.New("the hub is not sure where it runs, and has ordered nothing: see kubectl lifeboat describe")

// Edit is the spec to write, and where the application will then run.
type Edit struct {
	Spec     dr.DRPlacementControlSpec
	From, To string
}

// Moves is false if the application is to stay.
func (e Edit) Moves() bool { return e.From != e.To }

// Target is where the spec's action leads. It is empty with none, and for a dry run.
func Target(drpc *dr.DRPlacementControl) string {
	if drpc.Spec.DryRun {
		return ""
	}
	return drpc.Destination()
}

func home(drpc *dr.DRPlacementControl) string {
	return cmp.Or(drpc.Spec.PreferredCluster, drpc.Status.PreferredDecision.ClusterName)
}

// RequestFailover asks for one from the given point, or from the newest.
func RequestFailover(drpc *dr.DRPlacementControl, sites Sites, to string, point dr.PointID) (Edit, error) {
	if to == "" && drpc.Spec.Action == dr.ActionFailover && slices.Contains(members(drpc), Target(drpc)) {
		if to = Target(drpc); !underWay(drpc) {
			return Edit{}, fmt.Errorf("it has failed over to %s already: to fail over again, add --to %s", to, strings.Join(Standbys(drpc), " or "))
		}
	}
	edit, err := begin(drpc, cmp.Or(to, FailoverTo(drpc, sites, "").Target))
	switch {
	case err != nil:
	case edit.Moves():
		edit.Spec.Action, edit.Spec.FailoverCluster, edit.Spec.RecoveryPoint, edit.Spec.DryRun = dr.ActionFailover, edit.To, point, false
	case point != "":
		err = fmt.Errorf("it runs on %s, and a point is restored on another cluster: name one with --to", edit.From)
	}
	return edit, err
}

// RequestRelocate asks for a move to the given cluster, or home.
func RequestRelocate(drpc *dr.DRPlacementControl, to string) (Edit, error) {
	edit, err := begin(drpc, cmp.Or(to, home(drpc)))
	switch {
	case err != nil || !edit.Moves():
	case drpc.Status.Protection.HeldGeneration != 0:
		err = errHeld
	case drpc.Spec.Action == dr.ActionFailover && underWay(drpc):
		err = fmt.Errorf("a failover to %s is under way: let it finish, or abort it", Target(drpc))
	default:
		edit.Spec.Action, edit.Spec.PreferredCluster, edit.Spec.RecoveryPoint, edit.Spec.DryRun = dr.ActionRelocate, edit.To, "", false
		if !slices.Contains(members(drpc), edit.Spec.FailoverCluster) {
			edit.Spec.FailoverCluster = ""
		}
	}
	return edit, err
}

// Abort withdraws an action that is not live yet. It must be written under an
// optimistic lock, so that it fails if the action has gone live meanwhile.
func Abort(drpc *dr.DRPlacementControl) (Edit, error) {
	from, err := primary(drpc)
	switch {
	case err != nil:
		return Edit{}, err
	case drpc.Status.Protection.HeldGeneration != 0:
		return Edit{}, errHeld
	case RollingBack(drpc):
		spec := *drpc.Spec.DeepCopy()
		if underWay(drpc) {
			spec = Stay(drpc)
		}
		spec.Rollback = nil
		return Edit{Spec: spec, From: from, To: from}, nil
	case drpc.Status.Protection.Live.Cause == dr.CauseRollback && drpc.Status.Protection.Pending == nil && !underWay(drpc) && !drpc.Spec.DryRun:
		return Edit{}, errors.New("its rollback is live, so there is nothing to abort: kubectl lifeboat describe has the command that undoes it")
	case Target(drpc) == from && !underWay(drpc):
		return Edit{}, fmt.Errorf("it is live on %s, so there is nothing to abort: going back takes a relocate or a failover", from)
	}
	return Edit{Spec: Stay(drpc), From: from, To: from}, nil
}

// Stay returns the spec without its action, and without invalid cluster names that would make the hub refuse it. It never
// restores an earlier action, since that could move the application.
func Stay(drpc *dr.DRPlacementControl) dr.DRPlacementControlSpec {
	spec := *drpc.Spec.DeepCopy()
	spec.Action, spec.FailoverCluster, spec.RecoveryPoint, spec.DryRun = "", "", "", false
	if !slices.Contains(members(drpc), spec.PreferredCluster) {
		spec.PreferredCluster = ""
	}
	return spec
}

// members are the clusters of the policy in force, and so those that an action may go to.
func members(drpc *dr.DRPlacementControl) []string {
	if drpc.Status.Protection == nil {
		return nil
	}
	return dr.ClusterNames(drpc.Status.Protection.Clusters)
}

// begin checks a target, and leaves the spec as it is.
func begin(drpc *dr.DRPlacementControl, to string) (Edit, error) {
	from, err := primary(drpc)
	switch to = cmp.Or(to, from); {
	case err != nil:
	case !slices.Contains(members(drpc), to):
		err = fmt.Errorf("its policy has no cluster %q%s", to, printer.Hint(to, members(drpc)))
	case to == from && underWay(drpc):
		err = fmt.Errorf("it has not left %s yet: to keep it there, use kubectl lifeboat abort", from)
	}
	return Edit{Spec: *drpc.Spec.DeepCopy(), From: from, To: to}, err
}

func primary(drpc *dr.DRPlacementControl) (string, error) {
	switch ledger := drpc.Status.Protection; {
	case drpc.DeletionTimestamp != nil:
		return "", errors.New("its protection is being removed")
	case ledger == nil || ledger.Live == nil:
		return "", errors.New("it is not protected yet: see kubectl lifeboat describe")
	default:
		return ledger.Live.Cluster, nil
	}
}

// underWay reports whether a move is asked for or pending, and not live.
func underWay(drpc *dr.DRPlacementControl) bool {
	ledger, target := drpc.Status.Protection, Target(drpc)
	if ledger == nil || ledger.Live == nil {
		return true
	}
	return (target != "" && target != ledger.Live.Cluster) || (ledger.Pending != nil && ledger.Pending.Cause != dr.CauseKeep && ledger.Pending.Cause != dr.CauseRollback)
}
