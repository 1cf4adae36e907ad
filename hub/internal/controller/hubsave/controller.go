// Package hubsave has the agents store the hub's own objects in each bucket, whenever those have changed.
package hubsave

import (
	"cmp"
	"context"
	"errors"
	"time"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	appsv1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backupbuckets/status,verbs=patch

// renewal is the age at which a save is written again though nothing has changed. That replaces one that was deleted or damaged.
const renewal = 24 * time.Hour

var saving = conditions.Unknown("Saving", "The hub's objects have changed, and are being saved")

type reconciler struct {
	hub       client.Client
	tasks     agenttask.Dispatcher
	publisher conditions.Publisher
	snapshots snapshots
	uploads   uploads
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, keys *secrets.Keyring, admins tenancy.Admins) error {
	r := &reconciler{
		hub: mgr.GetClient(), tasks: agenttask.NewDispatcher(mgr), publisher: conditions.NewPublisher(mgr, lifeboatv1.ConditionHubSaved),
		snapshots: snapshots{hub: mgr.GetClient(), secrets: keys, admins: admins},
	}
	concerned := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupBucketList{}, func(bucket *lifeboatv1.BackupBucket, changed client.Object) bool {
		_, isBucket := changed.(*lifeboatv1.BackupBucket)
		return !isBucket || changed.GetName() == bucket.Name
	})
	outdate := fleet.Enqueue(func(ctx context.Context, _ client.Object) ([]string, error) {
		r.snapshots.outdated.Store(true)
		return fleet.Names(ctx, r.hub, &lifeboatv1.BackupBucketList{})
	})
	ofAgent := predicate.NewPredicateFuncs(func(view client.Object) bool { return view.GetName() == clusteragent.ChannelName })
	b := agenttask.Watch(controller.New(mgr, "hubsave"), agenttask.KindBucket, concerned).
		Watches(&viewv1.ManagedClusterView{}, concerned, builder.WithPredicates(ofAgent, fleet.Changes(agentIn))).
		Watches(&lifeboatv1.Backup{}, outdate, fleet.When(fleet.UseByBackup)).
		Watches(secrets.Watched(), outdate, builder.WithPredicates(predicate.NewPredicateFuncs(keys.IsIdentity))).
		WatchesRawSource(admins.Changes(outdate))
	for _, kind := range []client.Object{
		&clusterv1beta2.ManagedClusterSet{}, &clusterv1.ManagedCluster{}, &lifeboatv1.BackupBucket{}, &dr.DRCluster{}, &dr.DRPolicy{},
		&clusterv1beta1.Placement{}, &appsv1.PlacementRule{}, &dr.DRPlacementControl{}, &lifeboatv1.DRDrill{}, &lifeboatv1.BackupSchedule{},
	} {
		b = b.Watches(kind, outdate, fleet.When(inputsOf))
	}
	return errors.Join(registerMetrics(mgr.GetCache()),
		b.Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, "HubSaveReconciled"), r.reconcile, r.uploads.forget)))
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.BackupBucket) (time.Duration, error) {
	bucket := stored.DeepCopy()
	saved, requeueAfter, err := r.advance(ctx, bucket)
	if err != nil {
		return 0, controller.Unchecked(err, lifeboatv1.ConditionHubSaved)
	}
	saved.Set(&bucket.Status.Conditions, lifeboatv1.ConditionHubSaved, bucket.Generation)
	if err := agenttask.Store(ctx, r.hub, stored, bucket); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	r.publisher.AnnounceFaults(bucket, stored.Status.Conditions, bucket.Status.Conditions)
	return requeueAfter, nil
}

// advance takes the bucket one step towards a current save. It changes the bucket's status, and returns its condition HubSaved.
func (r *reconciler) advance(ctx context.Context, bucket *lifeboatv1.BackupBucket) (conditions.Condition, time.Duration, error) {
	status := &bucket.Status.HubSave
	if !hubsave.GoesTo(bucket) {
		*status = lifeboatv1.HubSaveStatus{}
		r.uploads.forget(client.ObjectKeyFromObject(bucket))
		return conditions.Condition{}, 0, nil
	}
	objects, untilFresh, err := r.snapshots.get(ctx, time.Now())
	if err != nil {
		return conditions.Condition{}, 0, err
	}
	sites, err := readSites(ctx, r.hub, objects.readers[bucket.Name])
	if err != nil {
		return conditions.Condition{}, 0, err
	}
	digest, upload := objects.digestFor(sites), r.uploads.of(bucket.Name)
	dropUnfinished(status, upload, digest)
	if status.Writing == nil && status.Stored != nil && status.Stored.Digest == digest && time.Since(status.Stored.Time.Time) < renewal {
		upload.parts = nil
		if untilFresh > 0 && !conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionHubSaved).IsTrue() {
			return saving, untilFresh, nil
		}
		return conditions.True("Saved", "Save %s holds the hub's objects as they are", status.Stored.Name),
			controller.Sooner(untilFresh, time.Until(status.Stored.Time.Add(renewal))), nil
	}
	writer, waiting := chooseWriter(bucket, sites, objects.identity.ID)
	if writer == "" {
		status.Task = nil
		return waiting, untilFresh, nil
	}
	if status.Writing == nil {
		pause, err := upload.prepare(objects, bucket, sites, time.Now())
		if errors.Is(err, hubsave.ErrTooLarge) {
			return conditions.False("TooLarge", "Nothing is saved, since %v: delete old DRDrills, and look for objects with large annotations", err), untilFresh, nil
		} else if err != nil || pause > 0 {
			return cmp.Or(failure(status), saving), pause, err
		}
		status.Writing = upload.version.DeepCopy()
	}
	retry, err := r.write(ctx, bucket, writer, upload)
	return cmp.Or(failure(status), saving), controller.Sooner(retry, untilFresh), err
}

// dropUnfinished gives up a save whose bytes went with an earlier process, or that is outdated before any of it was stored.
func dropUnfinished(status *lifeboatv1.HubSaveStatus, upload *upload, digest string) {
	writing := status.Writing
	if writing == nil || writing.Name == upload.version.Name && upload.parts != nil && (writing.Digest == digest || status.Task != nil || status.PartsWritten > 0) {
		return
	}
	status.Writing, status.PartsWritten, status.Task = nil, 0, nil
	if status.Stored != nil {
		status.Stored.Digest = "" // The other may have reached the bucket after all, and would then be the newest there.
	}
}

// write sends one part at a time.
func (r *reconciler) write(ctx context.Context, bucket *lifeboatv1.BackupBucket, writer string, upload *upload) (retry time.Duration, _ error) {
	status := &bucket.Status.HubSave
	part := lifeboatv1.HubSavePart{Save: status.Writing.StoredHubSave, Index: status.PartsWritten, Data: upload.parts[status.PartsWritten]}
	attempt, err := r.tasks.RunOn(ctx, writer, bucket, &status.KeeperTask, "hub-save", lifeboatv1.AgentTaskSpec{Bucket: bucket.Name, HubSave: &lifeboatv1.HubSaveOrder{Write: &part}})
	if attempt.Done != nil {
		if status.PartsWritten++; status.PartsWritten == status.Writing.Parts {
			*status = lifeboatv1.HubSaveStatus{Stored: status.Writing}
		}
	}
	return attempt.RequeueAfter, err
}

func failure(status *lifeboatv1.HubSaveStatus) conditions.Condition {
	if status.Failures == 0 {
		return conditions.Condition{}
	}
	return conditions.False("WriteFailed", "The hub's objects can't be saved. %s", status.LastFailure)
}
