package agenttask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// Dispatcher sends tasks and reads their reports.
type Dispatcher struct {
	hub  client.Client
	live client.Reader
	// keys is set if tasks keep logs.
	keys *secrets.Keyring
}

// NewDispatcher returns a Dispatcher on the hub's manager.
func NewDispatcher(mgr manager.Manager) Dispatcher {
	return Dispatcher{hub: mgr.GetClient(), live: mgr.GetAPIReader()}
}

// Order is a task as its owner wants it.
type Order struct {
	// Ref must be in the owner's stored status.
	Ref  *lifeboatv1.TaskReference
	Spec lifeboatv1.AgentTaskSpec
	// Started means that the owner has stored a report of the task.
	Started bool
}

// Drive sends the task if it has never been sent, passes on a cancellation, and
// says where it stands. Calls for one owner must not overlap.
func (d Dispatcher) Drive(ctx context.Context, owner client.Object, order Order) (Report, error) {
	channel := channelOf(owner, order.Ref)
	var sent lifeboatv1.AgentTask
	f, err := d.observe(ctx, owner, order, &sent)
	if err != nil {
		return Report{}, err
	}
	report, send := decide(f)
	if !send {
		return report, d.keepLog(ctx, owner, report)
	}
	switch {
	case !f.delivery.Exists:
		err = d.send(ctx, channel, order.Spec)
		if apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) {
			report.Status.Phase, report.Status.Message, report.Untouched = lifeboatv1.PhaseFailed, err.Error(), true
			return report, nil
		}
	case order.Spec.Cancel && !sent.Spec.Cancel:
		sent.Spec.Cancel = true
		err = d.send(ctx, channel, sent.Spec)
	}
	if err != nil && !errors.Is(err, ocm.ErrDeleting) {
		return Report{}, err
	}
	return report, ocm.Watch(ctx, d.hub, channel, viewv1.ViewScope{
		Group: lifeboatv1.GroupVersion.Group, Version: lifeboatv1.GroupVersion.Version, Kind: agentTask, Resource: agentTasks, Name: channel.Name,
	})
}

// DeliveryFailure says why a task's cluster has not taken it, or is empty.
func (d Dispatcher) DeliveryFailure(ctx context.Context, owner client.Object, ref *lifeboatv1.TaskReference) (string, error) {
	delivery, err := ocm.Sent(ctx, d.hub, channelOf(owner, ref), &lifeboatv1.AgentTask{})
	return delivery.Failure, err
}

const agentTask, agentTasks = "AgentTask", "agenttasks"

func (d Dispatcher) send(ctx context.Context, channel ocm.Channel, spec lifeboatv1.AgentTaskSpec) error {
	return ocm.Send(ctx, d.hub, channel, ocm.Manifest{Resource: agentTasks, DeleteWithWork: true, Object: &lifeboatv1.AgentTask{
		TypeMeta:   metav1.TypeMeta{APIVersion: lifeboatv1.GroupVersion.String(), Kind: agentTask},
		ObjectMeta: metav1.ObjectMeta{Name: channel.Name, Annotations: d.logAnnotations(ctx, spec)},
		Spec:       spec.ForAgent(),
	}})
}

func (d Dispatcher) observe(ctx context.Context, owner client.Object, order Order, sent *lifeboatv1.AgentTask) (facts, error) {
	channel := channelOf(owner, order.Ref)
	f := facts{cluster: channel.Cluster, bucket: order.Spec.Bucket, started: order.Started, cancel: order.Spec.Cancel}
	var (
		reported                  lifeboatv1.AgentTask
		siteErr, sentErr, readErr error
	)
	f.site, siteErr = d.Site(ctx, channel.Cluster)
	f.delivery, sentErr = ocm.Sent(ctx, d.hub, channel, sent)
	f.answer, readErr = ocm.Read(ctx, d.hub, channel, &reported)
	if f.answer.State == ocm.Present {
		f.reported = reported.Status
	}
	err := errors.Join(siteErr, sentErr, readErr)
	if err != nil || f.delivery.Exists || f.reported.Phase.Final() {
		return f, err
	}
	// The cache may not show the work yet, or may show an owner whose task has since ended and been deleted.
	if f.delivery, err = ocm.Sent(ctx, d.live, channel, sent); err != nil || f.delivery.Exists {
		return f, err
	}
	if err := d.confirm(ctx, owner); err != nil {
		return f, err
	}
	f.access, err = d.access(ctx, owner.GetNamespace(), channel.Cluster, order.Spec)
	return f, err
}

// confirm gives a Conflict unless the owner is as the API server has it.
func (d Dispatcher) confirm(ctx context.Context, owner client.Object) error {
	kind, _ := tasksOf(owner)
	current := kind.blank()
	if err := client.IgnoreNotFound(d.live.Get(ctx, client.ObjectKeyFromObject(owner), current)); err != nil {
		return err
	}
	if current.GetResourceVersion() != owner.GetResourceVersion() {
		return apierrors.NewConflict(schema.GroupResource{Resource: string(kind)}, owner.GetName(), errors.New("the cache is behind"))
	}
	return nil
}

const (
	firstRetry = 2 * time.Second
	lastRetry  = 2 * time.Minute
)

// RetryPause is how long to wait after a failed try, given how many failed before it.
func RetryPause(failures int32) time.Duration {
	return min(firstRetry<<min(max(failures, 0), 10), lastRetry)
}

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
	keeper := fleet.KeeperOf(&bucket)
	switch {
	case bucket.Name == "":
		state.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " does not exist"}, nil
	case bucket.Spec.IsVelero() && (spec.Clean != nil || spec.Verify != nil):
		state.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " is Velero's, and Lifeboat neither deletes nor verifies what is in it: " +
			"delete a backup with Velero, and try one by restoring it into another namespace"}, nil
	case keeper == "":
		state.Task = nil
		return Attempt{Waiting: "BackupBucket " + spec.Bucket + " has no keeper: see its condition Scheduled"}, nil
	}
	return d.RunOn(ctx, keeper, owner, state, purpose, spec)
}

// RunOn is Run on a cluster of the caller's choice.
func (d Dispatcher) RunOn(ctx context.Context, cluster string, owner client.Object, state *lifeboatv1.KeeperTask, purpose string, spec lifeboatv1.AgentTaskSpec) (Attempt, error) {
	now := time.Now()
	switch {
	case state.RetryTime != nil && now.Before(state.RetryTime.Time):
		return Attempt{Waiting: state.LastFailure, RequeueAfter: state.RetryTime.Sub(now)}, nil
	case state.Task == nil || state.Task.Cluster != cluster:
		state.Task, state.RetryTime = Reference(cluster, purpose, owner, owner.GetResourceVersion()), nil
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
		pause := RetryPause(state.Failures)
		*state = lifeboatv1.KeeperTask{
			Failures: state.Failures + 1, RetryTime: new(metav1.NewTime(now.Add(pause))),
			LastFailure: fmt.Sprintf("The last try, on cluster %s, ended %s: %s", state.Task.Cluster, status.Phase, status.Message),
		}
		return Attempt{Waiting: state.LastFailure, RequeueAfter: pause}
	}
	return Attempt{Waiting: cmp.Or(report.Waiting, state.LastFailure, report.Status.Progress.Step)}
}
