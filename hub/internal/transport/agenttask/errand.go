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

// Attempt is where an errand stands after one pass.
type Attempt struct {
	// Done is the agent's report, once a try has completed.
	Done *lifeboatv1.AgentTaskStatus
	// Waiting says why there is no progress.
	Waiting string
	// Again is when the next try is due.
	Again time.Duration
}

// Run takes an errand one step on, at whichever cluster keeps the spec's bucket now.
// It changes the errand, which the owner must then store.
func (d Dispatcher) Run(ctx context.Context, owner client.Object, errand *lifeboatv1.Errand, purpose string, spec lifeboatv1.AgentTaskSpec) (Attempt, error) {
	var bucket lifeboatv1.BackupBucket
	if err := client.IgnoreNotFound(d.hub.Get(ctx, client.ObjectKey{Name: spec.Bucket}, &bucket)); err != nil {
		return Attempt{}, err
	}
	keeper, now := fleet.KeeperOf(&bucket), time.Now()
	switch {
	case bucket.Name == "":
		errand.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " does not exist"}, nil
	case keeper == "":
		errand.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " has no keeper: see its condition Scheduled"}, nil
	case errand.RetryTime != nil && now.Before(errand.RetryTime.Time):
		return Attempt{Waiting: errand.LastFailure, Again: errand.RetryTime.Sub(now)}, nil
	case errand.Task == nil || errand.Task.Cluster != keeper:
		errand.Task, errand.RetryTime = Reference(keeper, purpose, owner, owner.GetResourceVersion()), nil
		return Attempt{Waiting: errand.LastFailure}, nil
	}
	report, err := d.Drive(ctx, owner, Order{Ref: errand.Task, Spec: spec})
	if err != nil {
		return Attempt{}, err
	}
	return settle(errand, report, now), nil
}

func settle(errand *lifeboatv1.Errand, report Report, now time.Time) Attempt {
	switch status := report.Status; {
	case status.Phase == lifeboatv1.PhaseCompleted:
		*errand = lifeboatv1.Errand{}
		return Attempt{Done: &status}
	case status.Phase.Final():
		pause := min(firstRetry<<min(max(errand.Failures, 0), 10), lastRetry)
		*errand = lifeboatv1.Errand{
			Failures: errand.Failures + 1, RetryTime: new(metav1.NewTime(now.Add(pause))),
			LastFailure: fmt.Sprintf("The last try, on cluster %s, ended %s: %s", errand.Task.Cluster, status.Phase, status.Message),
		}
		return Attempt{Waiting: errand.LastFailure, Again: pause}
	}
	return Attempt{Waiting: cmp.Or(report.Waiting, errand.LastFailure, report.Status.Progress.Step)}
}
