package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/backup"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

const (
	restartPause   = time.Second
	restartTimeout = 2 * time.Minute
)

// Replacer keeps the state of a task's replacement of data, and brings that to an end from wherever it stands.
type Replacer struct {
	Cluster Cluster
	Stopper workload.Stopper
	Backups backup.Cluster
	Tracker *progress.Tracker
	Task    types.UID
	// Attempt counts from 1.
	Attempt int32
	// Updates means that the restore takes the workloads back to the backup's version too.
	Updates bool
	// Agent ends when the agent stops, and not when the task is cancelled.
	Agent context.Context
	// State is as Store last stored it. Store fails only if the agent or the task has ended, so this attempt never acts on a write that is in doubt.
	State lifeboatv1.Replacement
	Store func(lifeboatv1.Replacement) error

	// released means that this attempt has begun to start the workloads on the backup's data.
	released bool
}

func (p *Replacer) store(state lifeboatv1.Replacement) error {
	if err := p.Store(state); err != nil {
		return err
	}
	p.State = state
	return nil
}

// replaced reports whether the task has given the PVC the backup's data.
func (p *Replacer) replaced(claim types.NamespacedName) bool {
	return p != nil && p.State.Committed && slices.Contains(p.State.Claims, lifeboatv1.ClaimReference(claim))
}

// usersOf describes whatever mounts the PVCs.
func usersOf(task types.UID, claims []lifeboatv1.ClaimReference) workload.Copy {
	users, namespaces := workload.Copy{ID: workload.RestorePrefix + string(task), Claims: sets.New[types.NamespacedName]()}, sets.New[string]()
	for _, claim := range claims {
		users.Claims.Insert(types.NamespacedName(claim))
		namespaces.Insert(claim.Namespace)
	}
	users.Namespaces = sets.List(namespaces)
	return users
}

// Settle gives each PVC its new volume if the replacement is committed, and otherwise gives the new
// volumes up. Then it starts the workloads. If those are to be updated, it does so only when final is
// set, since a newer version might migrate the restored data. It is idempotent.
func (p *Replacer) Settle(final bool) error {
	if len(p.State.Claims) == 0 {
		return nil
	}
	var failures error
	// It has no timeout, since the workloads must not start while some PVCs have the old data and some the new.
	err := wait.PollUntilContextCancel(p.Agent, pollInterval, true, func(ctx context.Context) (bool, error) {
		done, failure := p.settleVolumes(ctx)
		failures = errors.Join(failures, failure)
		return done, nil
	})
	if err != nil {
		return err
	}
	if p.holds() {
		if !final {
			return failures
		}
		p.released, failures = true, errors.Join(failures, p.checkUpdated())
	}
	return errors.Join(failures, p.release())
}

// holds reports whether the PVCs have the backup's data, and their workloads wait to be updated.
func (p *Replacer) holds() bool { return p.Updates && p.State.Committed && !p.released }

// checkUpdated names the workloads that are about to start as they were. An update removes the notes of their stop.
func (p *Replacer) checkUpdated() error {
	stale, err := p.Stopper.StillStopped(p.Agent, usersOf(p.Task, p.State.Claims))
	switch {
	case err != nil:
		return fmt.Errorf("it is not known whether the workloads were updated before they started on the backup's data (%w): check their versions", err)
	case len(stale) > 0:
		return fmt.Errorf("%s started on the backup's data without being updated to the backup's version, and may have changed that data: "+
			"restore again together with it, or without existingResourcePolicy Update if its present version is to run", strings.Join(stale, ", "))
	}
	return nil
}

// holdWorkloads has a restore start the workloads once it has written them, and not before.
func (p *Replacer) holdWorkloads(options *resources.Options) {
	options.Hold = &resources.Hold{Refused: workload.RefusedByStop, Lift: func() {
		if err := p.Settle(true); err != nil {
			p.Tracker.Fault(err.Error())
		}
	}}
}

// settleVolumes takes one step for each new volume. Its error is that of the volumes which will never get their PVC.
func (p *Replacer) settleVolumes(ctx context.Context) (done bool, failures error) {
	var staged corev1.PersistentVolumeList
	if p.Cluster.Live.List(ctx, &staged, client.MatchingLabels{taskLabel: string(p.Task)}) != nil {
		return false, nil
	}
	var (
		step       string
		unreadable error
	)
	for i := range staged.Items {
		pv := &staged.Items[i]
		h, err := readHandover(pv)
		if unreadable = errors.Join(unreadable, err); err != nil || h.Replaces == "" {
			continue
		}
		var ended bool
		if p.State.Committed {
			ended, err = p.Cluster.advance(ctx, pv.Name, h)
		} else {
			ended, err = p.Cluster.end(ctx, pv, h, nil)
		}
		switch name := client.ObjectKeyFromObject(h.Claim); {
		case ended && err != nil:
			failures = errors.Join(failures, fmt.Errorf("PVC %s did not get its new volume: %w", name, err))
		case !ended && err != nil && !controller.IsStale(err):
			step = fmt.Sprintf("PVC %s waits for PersistentVolume %s: %v", name, pv.Name, err)
		case !ended && step == "":
			step = "giving the PVCs their volumes"
		}
	}
	if step != "" {
		p.Tracker.Step(step)
		return false, failures
	}
	return true, errors.Join(failures, unreadable)
}

func (p *Replacer) release() (failure error) {
	users := usersOf(p.Task, p.State.Claims)
	_ = wait.PollUntilContextTimeout(p.Agent, restartPause, restartTimeout, true, func(ctx context.Context) (bool, error) {
		if failure = p.Stopper.Readmit(ctx, users); failure == nil {
			failure = p.Stopper.Resume(ctx, users)
		}
		return failure == nil, nil
	})
	if failure != nil {
		return fmt.Errorf("the workloads were not started again (%w): remove the annotation copy.lifeboat.io/%s from their namespaces, "+
			"and set each back to what its annotation stopped.lifeboat.io/was says", failure, users.ID)
	}
	return nil
}
