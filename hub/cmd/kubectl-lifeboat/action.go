package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	actionTimeout = 15 * time.Minute
	// pausedTimeout is how long an application must wait for a person before the command gives up. The hub's caches may lag for a
	// moment.
	pausedTimeout = 5 * time.Second
	// failingTimeout is how long workloads must keep failing before the command gives up. A pod may crash until its database is up.
	failingTimeout = time.Minute
)

// edit writes the spec that plan returns, under an optimistic lock. After a conflict, plan sees the object anew.
func (s *session) edit(ctx context.Context, drpc *dr.DRPlacementControl, plan func() (dr.DRPlacementControlSpec, error)) error {
	uid, backoff := drpc.UID, retry.DefaultRetry
	backoff.Steps = 20
	return retry.RetryOnConflict(backoff, func() error {
		var fresh dr.DRPlacementControl
		if err := s.hub.Get(ctx, client.ObjectKeyFromObject(drpc), &fresh); err != nil {
			return err
		}
		if *drpc = *fresh.DeepCopy(); drpc.UID != uid {
			return changedMeanwhile(drpc)
		}
		spec, err := plan()
		if err != nil {
			return err
		}
		drpc.Spec = spec
		return s.hub.Patch(ctx, drpc, client.MergeFromWithOptions(&fresh, client.MergeFromWithOptimisticLock{}))
	})
}

// order writes a spec, provided that the application still is as the person saw it.
func (s *session) order(ctx context.Context, drpc *dr.DRPlacementControl, from string, spec dr.DRPlacementControlSpec) error {
	// The API server lets no one edit both end a dry run and leave an action.
	if drpc.Spec.DryRun && spec.Action != "" {
		if err := s.order(ctx, drpc, from, application.Stay(drpc)); err != nil {
			return err
		}
	}
	seen := drpc.Generation
	return s.edit(ctx, drpc, func() (dr.DRPlacementControlSpec, error) {
		if drpc.Generation != seen || primaryOf(drpc) != from {
			return spec, changedMeanwhile(drpc)
		}
		return spec, nil
	})
}

func primaryOf(drpc *dr.DRPlacementControl) string {
	return application.Of(drpc, nil, time.Now()).Cluster
}

func changedMeanwhile(drpc *dr.DRPlacementControl) error {
	return refuse(drpc, errors.New("it was edited or has moved meanwhile: look again"))
}

func refuse(drpc *dr.DRPlacementControl, why error) error {
	return fail(exitRefused, "nothing was changed for %s, since %w", drpc.Name, why)
}

// followMove follows an application until it runs on the edit's target, and its traffic goes there.
func (s *session) followMove(ctx context.Context, w waiting, drpc *dr.DRPlacementControl, edit application.Edit) error {
	return applications.follow(ctx, s, w, drpc, "", untilRouted(edit.To, time.Now, untilRunning(untilPlaced(drpc, edit))))
}

// untilPlaced ends a wait once the application is placed on the edit's target, with usable volumes.
func untilPlaced(edited *dr.DRPlacementControl, edit application.Edit) func(*dr.DRPlacementControl) observation {
	asked := application.Target(edited)
	return untilPaused(func(drpc *dr.DRPlacementControl) observation {
		if application.Target(drpc) != asked {
			return observation{err: fail(exitFailed, "someone else has changed the action of %s: see kubectl lifeboat describe", drpc.Name)}
		}
		if !isTrue(drpc, dr.ConditionAvailable) {
			return stepOf(drpc)
		}
		switch primary := primaryOf(drpc); {
		case primary != edit.To:
			return observation{err: fail(exitFailed, "%s runs on %s, and not on %s: see kubectl lifeboat describe", drpc.Name, primary, edit.To)}
		case edit.Moves():
			return observation{result: fmt.Sprintf("%s moved to %s in %s", drpc.Name, primary, cmp.Or(span(drpc.Status.ActionDuration), "no time"))}
		default:
			return observation{result: fmt.Sprintf("%s stays on %s", drpc.Name, primary)}
		}
	})
}

// untilRunning holds back a result until the workloads are ready, and fails if they keep failing.
func untilRunning(look func(*dr.DRPlacementControl) observation) func(*dr.DRPlacementControl) observation {
	healthy := time.Now()
	return func(drpc *dr.DRPlacementControl) observation {
		seen, wait := look(drpc), application.WorkloadsWait(drpc)
		if seen.result == "" || !wait.Fault() {
			healthy = time.Now()
		}
		switch {
		case seen.result == "" || wait == nil:
			return seen
		case time.Since(healthy) >= failingTimeout:
			return observation{err: fail(exitFailed, "%s is on %s, and does not run (%s): %s", drpc.Name, primaryOf(drpc), wait.Reason, wait.Message)}
		default:
			return observation{step: string(wait.Reason) + ": " + wait.Message}
		}
	}
}

// untilRouted holds back a result until traffic goes to the cluster, and fails if a fault keeps it from that.
func untilRouted(cluster string, now func() time.Time, look func(*dr.DRPlacementControl) observation) func(*dr.DRPlacementControl) observation {
	healthy := now()
	return func(drpc *dr.DRPlacementControl) observation {
		seen, wait := look(drpc), application.TrafficWait(drpc, cluster)
		if seen.result == "" || !wait.Fault() {
			healthy = now()
		}
		switch {
		case seen.result == "" || wait == nil:
			return seen
		case now().Sub(healthy) >= application.TrafficFaultTimeout:
			return observation{err: fail(exitFailed, "%s and runs there, but its traffic may not have followed (%s): %s", seen.result, wait.Reason, wait.Message)}
		default:
			return observation{step: fmt.Sprintf("%s runs on %s, and its traffic has yet to follow: %s", drpc.Name, cluster, wait.Message)}
		}
	}
}

// isTrue reports whether a condition is True for the current generation.
func isTrue(drpc *dr.DRPlacementControl, condition string) bool {
	return drpc.Status.ObservedGeneration == drpc.Generation && meta.IsStatusConditionTrue(drpc.Status.Conditions, condition)
}

func stepOf(drpc *dr.DRPlacementControl) observation {
	status := &drpc.Status
	if status.ObservedGeneration != drpc.Generation {
		return observation{step: unseen}
	}
	seen := observation{step: string(status.Phase)}
	if wait := application.ProtectionWait(drpc); wait != nil {
		seen.step += ": " + wait.Message
	}
	if status.Transfer != nil {
		seen.bytesDone, seen.bytesTotal = status.Transfer.BytesDone, status.Transfer.BytesTotal
	}
	return seen
}

// untilPaused also ends a wait that only a person can end.
func untilPaused(look func(*dr.DRPlacementControl) observation) func(*dr.DRPlacementControl) observation {
	moving := time.Now()
	return func(drpc *dr.DRPlacementControl) observation {
		seen := look(drpc)
		// A clean-up that is paused leaves the application available, and holds up no wait.
		available := conditions.Of(drpc.Status.Conditions, dr.ConditionAvailable).IsTrue()
		if drpc.Status.ObservedGeneration != drpc.Generation || drpc.Status.Progression != dr.ProgressionPaused || available {
			moving = time.Now()
		} else if seen.err == nil && time.Since(moving) >= pausedTimeout {
			seen.err = fail(exitRefused, "%s waits for you, and the request stays in force: %s", drpc.Name, conditions.Of(drpc.Status.Conditions, dr.ConditionAvailable).Message)
		}
		return seen
	}
}

// staying says where an application with no action is.
func staying(drpc *dr.DRPlacementControl) string {
	text := drpc.Name + " stays on " + primaryOf(drpc)
	if application.AwaitsPrimary(drpc) {
		text += fmt.Sprintf(", which the hub can't reach. To run it elsewhere: kubectl lifeboat failover %s -n %s", drpc.Name, drpc.Namespace)
	}
	return text
}

func newAbortCommand(p plugin) *cobra.Command {
	var w waiting
	command := applications.verb(p, "abort APPLICATION", "Withdraw a failover, a relocation or a rollback that is not live yet",
		func(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
			if application.NothingToAbort(drpc) {
				return applications.follow(ctx, s, waiting{wait: true, timeout: w.timeout, output: w.output}, drpc, "", func(drpc *dr.DRPlacementControl) observation {
					return observation{result: "there is nothing to abort: " + staying(drpc)}
				})
			}
			var edit application.Edit
			err := s.edit(ctx, drpc, func() (_ dr.DRPlacementControlSpec, err error) {
				if edit, err = application.Abort(drpc); err != nil {
					err = refuse(drpc, err)
				}
				return edit.Spec, err
			})
			if err != nil {
				return err
			}
			placed := untilPlaced(drpc, edit)
			return applications.follow(ctx, s, w, drpc, "", func(drpc *dr.DRPlacementControl) observation {
				if application.AwaitsPrimary(drpc) {
					return observation{result: staying(drpc)}
				}
				return placed(drpc)
			})
		})
	command.Long = "The application stays where it is, with every write. Once an action is live, abort refuses and changes nothing."
	w.bind(command, actionTimeout)
	return command
}
