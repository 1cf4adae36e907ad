package vrg

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/namespacelabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/primary"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/promotion"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

const parallelMoves = 8

// act carries out a plan. The stores are watched even if a write fails, but no job starts then.
func (r *reconciler) act(ctx context.Context, work *orderWork, o decide.Observed, plan decide.Plan) error {
	work.watchStores(o, plan)
	if err := r.write(ctx, work, o, plan); err != nil {
		return err
	}
	r.startJobs(work, o, plan)
	return nil
}

func (work *orderWork) watchStores(o decide.Observed, plan decide.Plan) {
	if plan.WatchEpoch != nil {
		work.epochs.Watch(o.Group, *plan.WatchEpoch, plan.WriteEpochMarker)
	}
	if plan.CancelSync {
		work.syncer.Cancel()
	}
	if plan.DropPoint {
		work.base.Drop()
		work.follower.Drop()
		work.restorer.ForgetDamage(o.Restores)
	}
	if plan.Follow != nil {
		work.follower.Follow(*plan.Follow, decide.Interval(o.Group))
	}
	if plan.Search != nil {
		work.base.Search(*plan.Search)
	}
	if plan.CheckRollback {
		work.rollback.Ensure(o.Group)
	}
	if plan.Survey {
		work.survey.Ensure(o.Group.Spec.S3Profiles)
	}
}

func (r *reconciler) write(ctx context.Context, work *orderWork, o decide.Observed, plan decide.Plan) error {
	if o.Group.DeletionTimestamp == nil && controllerutil.AddFinalizer(o.Group, volume.Finalizer) {
		if err := r.Client.Update(ctx, o.Group); err != nil {
			return err
		}
	}
	for _, namespace := range plan.CreateNamespaces {
		if err := workload.CreateNamespace(ctx, r.Client, namespace); err != nil {
			return err
		}
	}
	if plan.CopyState != nil {
		if err := o.Namespaces.Set(ctx, r.Client, *plan.CopyState); err != nil {
			return err
		}
		if *plan.CopyState == workload.Serving {
			delete(work.jobs, decide.CheckNamespaces) // Its answer held for these namespaces alone.
		}
	}
	if plan.Labels != nil {
		// An admission policy that refuses a label must not hold up a failover.
		if err := namespacelabels.Add(ctx, r.Client, plan.Labels.Namespace, plan.Labels.Recorded); err != nil {
			r.errors.Recorder.Eventf(o.Group, nil, corev1.EventTypeWarning, "LabelsRefused", "Promote", "%.900s", err.Error())
		}
	}
	if plan.Stop != nil {
		if err := r.Stopper.Stop(ctx, r.copyOf(o), o.Running, plan.Stop.RefusePods); err != nil {
			return err
		}
		if plan.Stop.RefusePods && !work.stopped && o.Group.Spec.KubeObjectProtection != nil {
			// Without this, the pods that an idle operator makes are still stopped as they come.
			if err := r.Stopper.RefuseChildren(ctx, r.copyOf(o), o.Running, r.Objects, workload.Selection(o.Group)); err != nil {
				log.FromContext(ctx).Error(err, "Refusing what operators make for the application's custom resources")
			}
		}
		work.stopped = true
	}
	var moves errgroup.Group
	moves.SetLimit(parallelMoves)
	for _, move := range plan.Moves {
		log.FromContext(ctx).V(1).Info(string(move.Decision.Move), "pvc", move.Volume.Name)
		moves.Go(func() error { return move.Volume.Apply(ctx, r.Client, plan.Goal, move.Decision) })
	}
	if err := moves.Wait(); err != nil {
		return err
	}
	work.restorer.Moved(plan.Moves)
	return nil
}

func (r *reconciler) startJobs(work *orderWork, o decide.Observed, plan decide.Plan) {
	for _, restore := range plan.Restores {
		work.restorer.Ensure(restore, plan.From.Store, decide.Urgent(o.Group))
	}
	if plan.Sync != nil {
		work.syncer.Begin(o.Group, *plan.Sync, o.Namespaces.Portable())
	}
	if plan.Salvage != nil {
		work.salvage.Ensure(o.Group, *plan.Salvage, o.Namespaces.Portable())
	}
	if plan.Commit {
		work.syncer.Commit(o.Group.Spec.S3Profiles)
	}
	for _, name := range plan.Jobs {
		if name == decide.VerifyObjects {
			work.base.VerifyObjects(o.Group.DeepCopy())
			continue
		}
		if work.jobs[name] == nil {
			work.jobs[name] = &job.Task{}
		}
		work.jobs[name].Ensure(work.scope, r.objectsJob(name, work, o))
	}
}

// objectsJob returns one attempt at a job. It works on a copy of the group, whose status is about to be written.
func (r *reconciler) objectsJob(name decide.Job, work *orderWork, o decide.Observed) func(context.Context) error {
	scope, group, application := work.scope, o.Group.DeepCopy(), r.copyOf(o)
	return map[decide.Job]func(context.Context) error{
		decide.CheckNamespaces: func(ctx context.Context) error {
			return primary.CheckNamespaces(ctx, scope, group, o.Namespaces.Annotation)
		},
		decide.CheckVolumes: func(ctx context.Context) error { return primary.CheckVolumes(ctx, scope, group) },
		decide.RestoreObjects: func(ctx context.Context) error {
			if group.Spec.KubeObjectProtection.Recipe() != nil {
				return promotion.RestoreByRecipe(ctx, scope, group, application, &work.workflow)
			}
			return promotion.RestoreObjects(ctx, scope, group, application, &work.restoreBegun, nil)
		},
		decide.StartWorkloads: func(ctx context.Context) error {
			if err := r.Stopper.Resume(ctx, application); err != nil || group.Spec.KubeObjectProtection == nil {
				return err
			}
			return promotion.DropSavedObjects(ctx, r.Client, group)
		},
		decide.AdmitPods:      func(ctx context.Context) error { return r.Stopper.AdmitPods(ctx, application) },
		decide.PrepareCleanUp: func(ctx context.Context) error { return work.cleanUp.Prepare(ctx, scope, group, application) },
		decide.AwaitCleanUp:   func(ctx context.Context) error { return work.cleanUp.Await(ctx, scope, group) },
		decide.RemoveObjects: func(ctx context.Context) error {
			return r.Stopper.Remove(ctx, application, r.Objects.As(r.Identity(group)), workload.Selection(group), primary.Unsaved(scope, group), group.Spec.Order.Saved != nil)
		},
		decide.ListObjects: func(ctx context.Context) error { return primary.CheckObjects(ctx, scope, group) },
	}[name]
}
