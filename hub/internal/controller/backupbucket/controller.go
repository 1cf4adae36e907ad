// Package backupbucket gives each BackupBucket a key, and says from the agents' probes
// whether it is usable, maintained and whole. The hub itself never touches a store.
package backupbucket

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backupbuckets/status,verbs=patch

const keepKey = "KEEP A COPY OF THE KEY IN SECRET %s OUTSIDE THE HUB: nothing in the bucket can be restored without it"

type reconciler struct {
	hub       client.Client
	secrets   *secrets.Keyring
	publisher conditions.Publisher
	probes    probeReader
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, keys *secrets.Keyring) error {
	r := &reconciler{hub: mgr.GetClient(), secrets: keys, publisher: conditions.NewPublisher(mgr, lifeboatv1.ConditionReady)}
	all := fleet.EnqueueAll(r.hub, &lifeboatv1.BackupBucketList{})
	ofAgent := predicate.NewPredicateFuncs(func(view client.Object) bool { return view.GetName() == clusteragent.ChannelName })
	return controller.New(mgr, "backupbucket").
		For(&lifeboatv1.BackupBucket{}).
		Watches(secrets.Watched(), fleet.Enqueue(keys.BucketsUsing)).
		Watches(&lifeboatv1.Backup{}, all, builder.WithPredicates(damageChanges)).
		Watches(&clusterv1.ManagedCluster{}, all, fleet.When(clusteragent.Readiness)).
		Watches(&viewv1.ManagedClusterView{}, all, builder.WithPredicates(predicate.And(ofAgent, fleet.Changes(storeReports)))).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

// damageChanges passes a Backup that becomes damaged or whole, and one that is deleted while it is damaged.
var damageChanges = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool { return isDamaged(e.ObjectOld) != isDamaged(e.ObjectNew) },
	DeleteFunc: func(e event.DeleteEvent) bool { return isDamaged(e.Object) },
}

func isDamaged(object client.Object) bool {
	backup, isBackup := object.(*lifeboatv1.Backup)
	return isBackup && backup.Damaged()
}

// storeReports is what an agent says about stores, without the heartbeat and nonces that change all the time.
func storeReports(view *viewv1.ManagedClusterView) lifeboatv1.ClusterAgentStatus {
	var agent lifeboatv1.ClusterAgent
	ocm.Interpret(view, &agent)
	for i := range agent.Status.Keeping {
		agent.Status.Keeping[i].LeaseRequest = ""
	}
	return lifeboatv1.ClusterAgentStatus{Probes: agent.Status.Probes, Keeping: agent.Status.Keeping}
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.BackupBucket) (time.Duration, error) {
	f, err := fleet.Read(ctx, r.hub)
	if err != nil {
		return 0, err
	}
	bucket := stored.DeepCopy()
	ready, checkErr := r.provideKey(ctx, f, bucket)
	generated := secrets.KeyRef(stored) == nil && secrets.KeyRef(bucket) != nil
	if secrets.KeyRef(bucket) != nil {
		ready, checkErr = r.check(ctx, f, bucket)
	}
	if err := errors.Join(checkErr, r.updateFromKeeper(ctx, f, bucket)); err != nil {
		return 0, controller.Unchecked(err, lifeboatv1.ConditionReady, lifeboatv1.ConditionMaintained, lifeboatv1.ConditionVerified)
	}
	if err := r.publisher.Publish(ctx, stored, bucket, &bucket.Status.Conditions, ready); err != nil {
		return 0, controller.Unchecked(err, lifeboatv1.ConditionReady, lifeboatv1.ConditionMaintained, lifeboatv1.ConditionVerified)
	}
	if generated {
		r.publisher.Announce(bucket, conditions.False("KeyGenerated", keepKey, r.secrets.Locate(*bucket.Status.KeySecretRef)))
	}
	for _, conditionType := range []string{lifeboatv1.ConditionMaintained, lifeboatv1.ConditionVerified} {
		now := conditions.Of(bucket.Status.Conditions, conditionType)
		if now.Status != metav1.ConditionUnknown && now != conditions.Of(stored.Status.Conditions, conditionType) {
			r.publisher.Announce(bucket, now)
		}
	}
	if secrets.KeyRef(bucket) == nil && ready.Status == metav1.ConditionUnknown {
		return keyRecheck, nil
	}
	return 0, nil
}

// check computes the bucket's Ready condition, and names its key in the status.
func (r *reconciler) check(ctx context.Context, f *fleet.Fleet, bucket *lifeboatv1.BackupBucket) (conditions.Condition, error) {
	keys, err := r.secrets.Open(ctx, bucket)
	if fault, ok := errors.AsType[*conditions.Error](err); ok {
		return fault.Condition, nil
	}
	if err != nil {
		return conditions.Condition{}, err
	}
	reports, err := r.probes.reports(ctx, r.hub, f.LiveClusters(), bucket.Name, keys.Revision(bucket.Spec.Location))
	if err != nil {
		return conditions.Condition{}, err
	}
	key := r.secrets.Locate(*secrets.KeyRef(bucket))
	ready := readyCondition(reports, key)
	// Keep the reference to a key that is known to work until the new one has passed a probe.
	if ready.IsTrue() || ready.Reason == string(lifeboatv1.BucketLifecycleRule) || bucket.Status.KeySecretRef == nil {
		bucket.Status.KeySecretRef = &lifeboatv1.SecretReference{Namespace: key.Namespace, Name: key.Name}
	}
	return ready, nil
}
