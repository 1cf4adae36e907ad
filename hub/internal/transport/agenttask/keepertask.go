package agenttask

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

const (
	firstRetry = 2 * time.Second
	lastRetry  = 2 * time.Minute
)

// Attempt is the state of a keeper's task after one reconcile.
type Attempt struct {
	// Done is the agent's report, once a try has completed.
	Done *lifeboatv1.AgentTaskStatus
	// Waiting says why there is no progress.
	Waiting string
	// RequeueAfter is when the next try is due.
	RequeueAfter time.Duration
}

// Run advances a task that is retried until it succeeds, on the cluster that is now the keeper of the spec's bucket. It
// changes state, which the owner must then store.
func (d Dispatcher) Run(ctx context.Context, owner client.Object, state *lifeboatv1.KeeperTask, purpose string, spec lifeboatv1.AgentTaskSpec) (Attempt, error) {
	var bucket lifeboatv1.BackupBucket
	if err := client.IgnoreNotFound(d.hub.Get(ctx, client.ObjectKey{Name: spec.Bucket}, &bucket)); err != nil {
		return Attempt{}, err
	}
	keeper, now := fleet.KeeperOf(&bucket), time.Now()
	switch {
	case bucket.Name == "":
		state.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " does not exist"}, nil
	case keeper == "":
		state.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " has no keeper: see its condition Scheduled"}, nil
	case state.RetryTime != nil && now.Before(state.RetryTime.Time):
		return Attempt{Waiting: state.LastFailure, RequeueAfter: state.RetryTime.Sub(now)}, nil
	case state.Task == nil || state.Task.Cluster != keeper:
		state.Task, state.RetryTime = Reference(keeper, purpose, owner, owner.GetResourceVersion()), nil
		return Attempt{Waiting: state.LastFailure}, nil
	}
	report, err := d.Drive(ctx, owner, Order{Ref: state.Task, Spec: spec})
	if err != nil {
		return Attempt{}, err
	}
	return settle(state, report, now), nil
}

func settle(state *lifeboatv1.KeeperTask, report Report, now time.Time) Attempt {
	switch status := report.Status; {
	case status.Phase == lifeboatv1.PhaseCompleted:
		*state = lifeboatv1.KeeperTask{}
		return Attempt{Done: &status}
	case status.Phase.Final():
		pause := min(firstRetry<<min(max(state.Failures, 0), 10), lastRetry)
		*state = lifeboatv1.KeeperTask{
			Failures: state.Failures + 1, RetryTime: new(metav1.NewTime(now.Add(pause))),
			LastFailure: fmt.Sprintf("The last try, on cluster %s, ended %s: %s", state.Task.Cluster, status.Phase, status.Message),
		}
		return Attempt{Waiting: state.LastFailure, RequeueAfter: pause}
	}
	return Attempt{Waiting: cmp.Or(report.Waiting, state.LastFailure, report.Status.Progress.Step)}
}
