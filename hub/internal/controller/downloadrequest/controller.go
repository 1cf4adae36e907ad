// Package downloadrequest has a living cluster answer each DownloadRequest, answers those for logs itself, and deletes
// the ones that their readers have left behind. It needs no finalizer: the task of one that is deleted is deleted, which removes its parts.
package downloadrequest

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=downloadrequests,verbs=delete
// +kubebuilder:rbac:groups=lifeboat.io,resources=downloadrequests/status,verbs=patch

// unansweredLifetime is how long a request may go without an answer.
const unansweredLifetime = time.Hour

type reconciler struct {
	hub    client.Client
	live   client.Reader
	admins tenancy.Admins
	keys   *secrets.Keyring
	tasks  agenttask.Dispatcher
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins, keys *secrets.Keyring) error {
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), admins: admins, keys: keys, tasks: agenttask.NewDispatcher(mgr)}
	unsettled := fleet.EnqueueMatching(r.hub, &lifeboatv1.DownloadRequestList{}, func(request *lifeboatv1.DownloadRequest, _ client.Object) bool {
		return !request.Status.Phase.Final()
	})
	return agenttask.Watch(controller.New(mgr, "downloadrequest"), agenttask.KindDownload, unsettled).
		For(&lifeboatv1.DownloadRequest{}).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

// expiry is when the hub deletes a request.
func expiry(request *lifeboatv1.DownloadRequest) time.Time {
	if ended := request.Status.CompletionTime; ended != nil {
		return ended.Add(lifeboatv1.DownloadLifetime)
	}
	return request.CreationTimestamp.Add(unansweredLifetime)
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.DownloadRequest) (_ time.Duration, err error) {
	request, now := stored.DeepCopy(), time.Now()
	status := &request.Status
	switch {
	case !now.Before(expiry(stored)):
		return 0, client.IgnoreNotFound(r.hub.Delete(ctx, stored, client.Preconditions{UID: &stored.UID}))
	case status.Phase.Final():
		return expiry(stored).Sub(now), nil
	case request.Spec.Type == lifeboatv1.ContentLog:
		err = r.answerLog(ctx, request, now)
	case status.Task == nil:
		err = r.assign(ctx, request, now)
	default:
		err = r.follow(ctx, request, now)
	}
	if err != nil {
		return 0, err
	}
	// The task of an answer in the bucket stays, since its end deletes the parts.
	if status.Phase.Final() && (status.Answer == nil || !status.Answer.InBucket) {
		status.Task = nil
	}
	agenttask.Conditions(&status.Conditions, status.Run, false, request.Generation)
	return expiry(request).Sub(now), client.IgnoreNotFound(agenttask.Store(ctx, r.hub, stored, request))
}

// follow passes over a cluster that falls silent or refuses the task. Reading changes nothing, so another may simply begin again.
func (r *reconciler) follow(ctx context.Context, request *lifeboatv1.DownloadRequest, now time.Time) error {
	status := &request.Status
	order := &lifeboatv1.DownloadOrder{Stored: status.Stored, Tenant: validation.Tenant(r.admins, request.Namespace), DownloadContent: request.Spec.DownloadContent}
	if status.Stored == nil {
		var faults validation.Faults
		application, err := r.application(ctx, request, &faults)
		if application == nil {
			return refuse(request, faults, err, now)
		}
		order.Point = pointOf(application, request.Spec.Point, status.Bucket)
	}
	report, err := r.tasks.Drive(ctx, request, agenttask.Order{
		Ref: status.Task, Started: status.Phase == lifeboatv1.PhaseInProgress, Spec: lifeboatv1.AgentTaskSpec{Bucket: status.Bucket, Download: order},
	})
	if err != nil {
		return err
	}
	if report.Status.Download == nil {
		cause, err := r.unanswering(ctx, request)
		if err != nil {
			return err
		}
		if cause != "" {
			status.PassedOver = append(status.PassedOver, lifeboatv1.PassedOverCluster{Name: status.Task.Cluster, Reason: cause})
			status.Task = nil
			return r.assign(ctx, request, now)
		}
	}
	applyReport(status, report, now)
	return nil
}

// unanswering says why the request's cluster is not going to answer, or is empty.
func (r *reconciler) unanswering(ctx context.Context, request *lifeboatv1.DownloadRequest) (string, error) {
	site, err := r.tasks.Site(ctx, request.Status.Task.Cluster)
	if cause := unusable(site); cause != "" || err != nil {
		return cause, err
	}
	failure, err := r.tasks.DeliveryFailure(ctx, request, request.Status.Task)
	if failure != "" {
		failure = "it refuses the task, as it does until its agent is upgraded (" + failure + ")"
	}
	return failure, err
}

func unusable(site agenttask.Site) string {
	if site.Silent != "" {
		return "it does not answer"
	}
	return site.Gone
}

// applyReport completes a request as soon as its task has an answer.
func applyReport(status *lifeboatv1.DownloadRequestStatus, report agenttask.Report, now time.Time) {
	switch reported := &report.Status; {
	case reported.Download != nil && !reported.Phase.Final():
		reported.Phase, reported.Message = lifeboatv1.PhaseCompleted, ""
	case reported.Download == nil && reported.Phase == lifeboatv1.PhaseCompleted:
		reported.Phase, reported.Message = lifeboatv1.PhaseFailed, "The answer expired before the hub had read it: ask again"
	}
	// The request expires by the hub's clock.
	report.Status.CompletionTime = nil
	agenttask.ApplyReport(&status.Run, report, now)
	status.Answer = report.Status.Download
}

// refuse ends a request that has faults, unless an error has kept them from being known.
func refuse(request *lifeboatv1.DownloadRequest, faults validation.Faults, err error, now time.Time) error {
	if err == nil {
		agenttask.End(&request.Status.Run, lifeboatv1.PhaseFailedValidation, faults.String(), now)
	}
	return err
}
