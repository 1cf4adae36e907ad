package queue

import (
	"context"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backups/status,verbs=patch

// positionBatch is how many positions one reconcile writes, so that a long queue cannot delay the start of
// a backup. Each write causes another reconcile, which writes the next batch.
const positionBatch = 16

// reconciler uses one key for all clusters, since a backup can move between queues. Reconciles therefore never overlap, and
// need no lock.
type reconciler struct {
	hub      client.Client
	admins   tenancy.Admins
	limit    int
	reporter *controller.Reporter
	// admitted are the admissions that the cache does not show yet. They count as running.
	admitted map[types.UID]*admission
	// written holds the resource version that a position was last written over, until the cache shows a newer one.
	written map[types.UID]string
	// uncheckedSince says since when each waiting backup has lacked its validation or its finalizer.
	uncheckedSince map[types.UID]time.Time
	// failures are the failed writes of the current reconcile.
	failures map[types.UID]error
}

// admission is a write that starts a backup.
type admission struct {
	stored *lifeboatv1.Backup
	status lifeboatv1.BackupStatus
	// answered is false while the write may or may not have happened.
	answered bool
}

// Setup adds the controller to the hub's manager. At most limit backups run at once on each cluster.
func Setup(mgr manager.Manager, admins tenancy.Admins, limit int) error {
	all := fleet.Enqueue(func(context.Context, client.Object) ([]string, error) { return []string{"all"}, nil })
	ofInventory := predicate.NewPredicateFuncs(func(view client.Object) bool { return view.GetName() == clusteragent.InventoryView })
	return agenttask.WatchSites(controller.New(mgr, "queue"), all).
		Watches(&lifeboatv1.Backup{}, all).
		WatchesRawSource(admins.Changes(all)).
		Watches(&ramendrv1.DRPlacementControl{}, all, fleet.When(locationOf)).
		Watches(&viewv1.ManagedClusterView{}, all, builder.WithPredicates(ofInventory)).
		Complete(newReconciler(controller.NewReporter(mgr, conditions.Hub, "QueueReconciled"), admins, limit))
}

func newReconciler(reporter *controller.Reporter, admins tenancy.Admins, limit int) *reconciler {
	return &reconciler{hub: reporter.Client, reporter: reporter, admins: admins, limit: limit, admitted: map[types.UID]*admission{}, written: map[types.UID]string{}}
}

func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var backups lifeboatv1.BackupList
	if err := r.hub.List(ctx, &backups, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	r.failures = map[types.UID]error{}
	r.catchUp(ctx, backups.Items)
	r.uncheckedSince = uncheckedTimes(backups.Items, r.uncheckedSince, time.Now())
	queues, err := r.queues(ctx, backups.Items)
	if err != nil {
		return reconcile.Result{}, err
	}
	var waiting []queuedStatus
	for cluster, queue := range queues {
		waiting = append(waiting, r.advance(ctx, cluster, queue)...)
	}
	r.writePositions(ctx, waiting)
	var requeueAfter time.Duration
	if len(r.uncheckedSince) > 0 {
		requeueAfter = uncheckedTimeout
	}
	return controller.FinishEach(ctx, r.reporter, backups.Items, requeueAfter, r.failures)
}

// catchUp forgets the writes that the cache now shows, and repeats an admission whose write may not have happened.
func (r *reconciler) catchUp(ctx context.Context, backups []lifeboatv1.Backup) {
	versions := make(map[types.UID]string, len(backups))
	for i := range backups {
		versions[backups[i].UID] = backups[i].ResourceVersion
	}
	maps.DeleteFunc(r.written, func(uid types.UID, version string) bool { return versions[uid] != version })
	maps.DeleteFunc(r.admitted, func(uid types.UID, admitted *admission) bool { return versions[uid] != admitted.stored.ResourceVersion })
	for _, admitted := range r.admitted {
		if !admitted.answered {
			r.write(ctx, admitted)
		}
	}
}

func (r *reconciler) write(ctx context.Context, admitted *admission) {
	backup := admitted.stored.DeepCopy()
	backup.Status = *admitted.status.DeepCopy()
	err := client.IgnoreNotFound(agenttask.Store(ctx, r.hub, admitted.stored, backup))
	admitted.answered = err == nil || apierrors.IsConflict(err)
	r.failures[backup.UID] = err
}

// queuedStatus is a queued backup with what its status should say.
type queuedStatus struct {
	backup              *lifeboatv1.Backup
	cluster, waitingFor string
	position            int32
}

// advance starts what may start on one cluster, and returns those that wait.
func (r *reconciler) advance(ctx context.Context, cluster string, queue []member) (waiting []queuedStatus) {
	entries := make([]entry, len(queue))
	for i := range queue {
		entries[i] = queue[i].entry
	}
	for i, p := range admit(entries, r.limit) {
		switch m := queue[i]; {
		case p.start:
			admitted := &admission{stored: m.backup.DeepCopy(), status: started(m, cluster)}
			r.admitted[m.backup.UID] = admitted
			if r.write(ctx, admitted); r.failures[m.backup.UID] != nil {
				// The decisions that follow counted on this one.
				return nil
			}
		case m.state == ready || m.state == held:
			waiting = append(waiting, queuedStatus{m.backup, cluster, r.explain(queue, i, p), p.position})
		}
	}
	return waiting
}

// started binds a backup to its cluster, its namespaces and its place in the bucket.
func started(m member, cluster string) lifeboatv1.BackupStatus {
	return lifeboatv1.BackupStatus{
		Run:     lifeboatv1.Run{Phase: lifeboatv1.PhaseReadyToStart},
		Cluster: cluster, Namespaces: m.namespaces, Arrival: m.backup.Status.Arrival, RequestedBy: m.backup.Status.RequestedBy,
		Stored: &lifeboatv1.StoredBackup{Namespace: m.backup.Namespace, ID: string(m.backup.UID)},
		Task:   agenttask.Reference(cluster, "backup", m.backup),
	}
}

// writePositions writes the next batch of positions that have changed.
func (r *reconciler) writePositions(ctx context.Context, waiting []queuedStatus) {
	count := 0
	for _, w := range waiting {
		stored := &w.backup.Status
		if _, unseen := r.written[w.backup.UID]; unseen || w == (queuedStatus{w.backup, stored.Cluster, stored.WaitingFor, stored.QueuePosition}) {
			continue
		}
		backup := w.backup.DeepCopy()
		status := &backup.Status
		status.Cluster, status.QueuePosition, status.WaitingFor, status.Message = w.cluster, w.position, w.waitingFor, w.waitingFor
		err := client.IgnoreNotFound(agenttask.Store(ctx, r.hub, w.backup, backup))
		if r.failures[backup.UID] = err; err == nil {
			r.written[backup.UID] = w.backup.ResourceVersion
		}
		if count++; count == positionBatch {
			return
		}
	}
}
