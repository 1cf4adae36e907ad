package vrg

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

// observe reads all that a decision rests on. The jobs come first, so that the cluster is read as they have left it.
func (r *reconciler) observe(ctx context.Context, group *dr.VolumeReplicationGroup, work *orderWork) (o decide.Observed, err error) {
	o = decide.Observed{Group: group, Since: work.scope.Began, Memory: work.memory, StopSucceeded: work.stopped}
	volumes := r.volumeObserver(ctx, group)
	if o.MirrorClasses, err = volumes.MirrorClasses(ctx, group); err != nil {
		return o, err
	}
	if err := decide.Validate(group.Spec.Order); err != nil {
		return o, conditions.StalledError(dr.ReasonAgentError, err)
	}
	// Protection never begins in a namespace that the tenant may not work in. Once it has, refusing would leave a replaced primary running.
	if group.Spec.Order.Step == dr.StepSurvey && group.DeletionTimestamp == nil {
		if err := r.Identity(group).Check(ctx); tenant.Refused(err) {
			return o, conditions.StalledError(dr.ReasonNamespaceNotAllowed, err)
		} else if err != nil {
			return o, err
		}
	}
	work.observeJobs(&o)
	if work.quotaRefused {
		o.Overflow = r.Movers.Namespace()
	}

	// The state of objects that Lifeboat restores and removes is never taken from the cache.
	namespaces := r.live
	if group.Spec.KubeObjectProtection == nil && !decide.Irreversible(group) {
		namespaces = r.Client
	}
	if o.Namespaces, err = workload.ReadNamespaces(ctx, namespaces, group.Spec.Order.Lineage, group.Namespaces()); err != nil {
		return o, err
	}
	if o.OtherPolicies, err = r.Stopper.OtherPolicies(ctx, o.Namespaces); err != nil {
		return o, err
	}
	if o.Volumes, err = volumes.Observe(ctx, group, o.Wanted()); err == nil && o.OverwritesOldWrites() {
		volumes.Live = r.live
		o.Volumes, err = volumes.Observe(ctx, group, o.Wanted())
	}
	if err != nil {
		return o, err
	}
	if o.Next, err = r.observeNextPolicy(ctx, volumes, o); err != nil {
		return o, err
	}
	work.restorer.Match(o.Volumes.Volumes, o.Restores)
	o.Target = observeTarget(ctx, work, volumes, o)
	if o.Rollback = work.rollback.Observe(group.Spec.Order); o.Rollback.Point != nil {
		wanted, err := volumes.Observe(ctx, group, o.Rollback.Point.Volumes)
		if o.Rollback.Volumes = wanted.Volumes; err != nil {
			return o, err
		}
	}
	o.Now = time.Now()
	work.observeTakeovers(&o)
	if stop, _ := o.Stopping(); stop != nil {
		o.Running, err = r.Stopper.Find(ctx, r.copyOf(o))
	}
	return o, err
}

func (work *orderWork) observeJobs(o *decide.Observed) {
	var syncing, salvaging, restoring *dr.Transfer
	o.Jobs = map[decide.Job]decide.JobState{}
	for name, task := range work.jobs {
		o.Jobs[name] = task.Observe()
	}
	o.NewerEpoch = work.epochs.NewerEpoch()
	o.Sync, syncing = work.syncer.Observe()
	o.Jobs[decide.Salvage], salvaging = work.salvage.Observe()
	o.Restores, restoring = work.restorer.Observe()
	o.Newest = work.follower.Observe(o.Group.Spec.Async.History, o.MoversRunning() || o.Memory.PointInUse)
	o.Base, o.Search, o.Jobs[decide.VerifyObjects] = work.base.Observe()
	o.Offered, o.Survey = work.base.Offered(), work.survey.Observe()
	o.Transfer = cmp.Or(syncing, salvaging, restoring)
}

func (work *orderWork) observeTakeovers(o *decide.Observed) {
	if !work.promoted {
		return
	}
	if !work.running && slices.ContainsFunc(o.Volumes.Volumes, func(v *volume.Volume) bool { return v.Running }) {
		work.running = true
		work.scope.Takeovers.Note(o.Group.UID, o.Now)
	}
	o.OtherTakeover = work.scope.Takeovers.LastBesides(o.Group.UID)
}

func (r *reconciler) volumeObserver(ctx context.Context, group *dr.VolumeReplicationGroup) volume.Observer {
	observer := volume.Observer{Cache: r.Client, Owners: r.live, AgentNamespace: r.Movers.Namespace(), Mirroring: r.mirroring.Present(), Grouping: r.grouping.Present()}
	observer.Machines = r.machines.Cache()
	observer.SnapshotClass = func(driver string) string {
		selector, err := metav1.LabelSelectorAsSelector(&group.Spec.Async.VolumeSnapshotClassSelector)
		if err != nil {
			return ""
		}
		name, _ := r.Movers.SnapshotClass(ctx, driver, selector)
		return name
	}
	if decide.Irreversible(group) {
		observer.Live = r.live
	}
	return observer
}

// copyOf describes the application on this cluster to package workload.
func (r *reconciler) copyOf(o decide.Observed) workload.Copy {
	application := workload.CopyOf(o.Group, o.Volumes)
	application.Keys = workload.KeysOf(o.Group, r.Stores)
	return application
}
