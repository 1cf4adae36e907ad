package agenttask

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=tasklogs,verbs=get;create

// WithLogs returns a Dispatcher whose backups and restores keep a log.
func (d Dispatcher) WithLogs(keys *secrets.Keyring) Dispatcher {
	d.keys = keys
	return d
}

// logAnnotations ask the agent for a log. Without the key there are none, since a backup matters more than its log.
func (d Dispatcher) logAnnotations(ctx context.Context, spec lifeboatv1.AgentTaskSpec) map[string]string {
	if d.keys == nil || (spec.Backup == nil && spec.Restore == nil) {
		return nil
	}
	key, err := d.keys.LogKey(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "The task keeps no log")
		return nil
	}
	return map[string]string{lifeboatv1.AnnotationLogRecipient: key.Recipient().String()}
}

func logOf(owner client.Object) *lifeboatv1.TaskLog {
	return &lifeboatv1.TaskLog{ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: names.Derive(63, owner.GetName(), string(owner.GetUID()))}}
}

// keepLog stores the log of a task that has ended, before the owner lets go of the task.
func (d Dispatcher) keepLog(ctx context.Context, owner client.Object, report Report) error {
	if !report.Status.Phase.Final() || len(report.Status.Log) == 0 {
		return nil
	}
	kept := logOf(owner)
	kept.Attempts = report.Status.Log
	if err := controllerutil.SetOwnerReference(owner, kept, d.hub.Scheme()); err != nil {
		return err
	}
	err := client.IgnoreAlreadyExists(d.hub.Create(ctx, kept))
	// A namespace that is being deleted, a quota or an admission policy must not keep the owner from ending.
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) || meta.IsNoMatchError(err) {
		log.FromContext(ctx).Error(err, "The task's log is not kept")
		return nil
	}
	return err
}

// Log returns the encrypted log of an owner's task, as far as that has come. The reference is nil once the task has ended.
func (d Dispatcher) Log(ctx context.Context, owner client.Object, ref *lifeboatv1.TaskReference) ([]lifeboatv1.AttemptLog, error) {
	var (
		running lifeboatv1.AgentTask
		viewErr error
	)
	// The view is read first, since it is deleted only after the log has been stored.
	if ref != nil {
		_, viewErr = ocm.Read(ctx, d.hub, channelOf(owner, ref), &running)
	}
	kept := logOf(owner)
	err := d.live.Get(ctx, client.ObjectKeyFromObject(kept), kept)
	if apierrors.IsNotFound(err) {
		return running.Status.Log, viewErr
	}
	return kept.Attempts, errors.Join(viewErr, err)
}
