// Package backupbucket gives each BackupBucket a key, chooses who keeps copies of that, and says from the agents' probes
// whether it is usable, maintained and whole. The hub itself never touches a store.
package backupbucket

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backupbuckets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get

type reconciler struct {
	hub       client.Client
	secrets   *secrets.Keyring
	publisher conditions.Publisher
	agents    agentReader
	live      client.Reader
	// hubID is the UID of the hub's namespace kube-system, once it has been read.
	hubID atomic.Pointer[string]
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, keys *secrets.Keyring) error {
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), secrets: keys, publisher: conditions.NewPublisher(mgr, lifeboatv1.ConditionReady)}
	all := fleet.EnqueueAll(r.hub, &lifeboatv1.BackupBucketList{})
	ofAgent := predicate.NewPredicateFuncs(func(view client.Object) bool { return view.GetName() == clusteragent.ChannelName })
	return controller.New(mgr, "backupbucket").
		For(&lifeboatv1.BackupBucket{}).
		Watches(secrets.Watched(), fleet.Enqueue(keys.BucketsUsing)).
		Watches(&lifeboatv1.Backup{}, all, builder.WithPredicates(damageChanges)).
		Watches(&clusterv1.ManagedCluster{}, all, fleet.When(clusteragent.Readiness)).
		Watches(&ramendrv1.DRCluster{}, all, fleet.When(client.Object.GetGeneration)).
		Watches(&ramendrv1.DRPolicy{}, all, fleet.When(client.Object.GetGeneration)).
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
	return lifeboatv1.ClusterAgentStatus{Probes: agent.Status.Probes, Keeping: agent.Status.Keeping, KeysHeld: agent.Status.KeysHeld, SealFormat: agent.Status.SealFormat}
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.BackupBucket) (time.Duration, error) {
	f, err := fleet.Read(ctx, r.hub)
	if err != nil {
		return 0, err
	}
	bucket := stored.DeepCopy()
	ready, err := r.update(ctx, f, bucket)
	if err == nil {
		err = r.publisher.Publish(ctx, stored, bucket, &bucket.Status.Conditions, ready)
	}
	if err != nil {
		return 0, controller.Unchecked(err, lifeboatv1.ConditionReady, lifeboatv1.ConditionMaintained, lifeboatv1.ConditionVerified, lifeboatv1.ConditionKeySaved)
	}
	r.announce(stored, bucket)
	switch {
	case ready.Status == metav1.ConditionUnknown && conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionKeySaved).Status == metav1.ConditionUnknown:
		return keyRecheck, nil
	case len(bucket.Status.Key.Copies) < len(bucket.Status.Key.Holders):
		return holderGrace / 4, nil
	}
	return 0, nil
}

// update brings the bucket's status up to date, apart from the condition Ready, which it returns.
func (r *reconciler) update(ctx context.Context, f *fleet.Fleet, bucket *lifeboatv1.BackupBucket) (ready conditions.Condition, _ error) {
	agents, agentsErr := r.agents.read(ctx, r.hub, f, time.Now())
	hubID, err := r.readHubID(ctx)
	if err := errors.Join(agentsErr, err); err != nil {
		return ready, err
	}
	if bucket.Spec.IsVelero() {
		return r.updateVelero(ctx, bucket, agents)
	}
	updateFromKeeper(f, bucket, keeperReport(agents, bucket))
	access := f.Access()
	outcome, err := r.provideKey(ctx, bucket, agents, access.MayKeep(bucket))
	if err != nil {
		return ready, err
	}
	if !outcome.event.IsZero() {
		// The Secret exists now, so no later reconcile would say this if the status can't be written.
		r.publisher.Announce(bucket, outcome.event)
	}
	key, ref, keyErr := r.secrets.Key(ctx, bucket)
	opened, err := r.secrets.Open(ctx, bucket)
	if fault, isFault := errors.AsType[*conditions.Error](err); isFault {
		ready = cmp.Or(outcome.waiting, fault.Condition)
	} else if err != nil {
		return ready, err
	} else {
		ready = readyCondition(reportsOn(agents, bucket, opened), bucket.Spec.AsOf != nil)
	}
	if keyErr != nil {
		conditions.Unknown(string(lifeboatv1.BucketKeyNotFound), "The hub does not have the bucket's key: see the condition %s", lifeboatv1.ConditionReady).
			Set(&bucket.Status.Conditions, lifeboatv1.ConditionKeySaved, bucket.Generation)
		return ready, nil
	}
	// Keep the reference to a key that is known to work until the new one has passed a probe.
	readable := lifeboatv1.BucketReason(ready.Reason).Readable()
	if where := r.secrets.Locate(*ref); readable || bucket.Status.KeySecretRef == nil {
		bucket.Status.KeySecretRef = &lifeboatv1.SecretReference{Namespace: where.Namespace, Name: where.Name}
	}
	users := sets.New[string]()
	for cluster, stores := range f.Stores() {
		if stores.Has(bucket.Name) {
			users.Insert(cluster)
		}
	}
	updateKey(keyFacts{bucket: bucket, key: key, agents: agents, readable: readable, users: users, candidates: secondHolders(access, bucket), hubID: hubID})
	return ready, nil
}

func (r *reconciler) readHubID(ctx context.Context) (string, error) {
	if known := r.hubID.Load(); known != nil {
		return *known, nil
	}
	var system corev1.Namespace
	if err := r.live.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", err
	}
	r.hubID.Store(new(string(system.UID)))
	return string(system.UID), nil
}

// announce records Events for what has changed besides the condition Ready.
func (r *reconciler) announce(stored, bucket *lifeboatv1.BackupBucket) {
	for _, conditionType := range []string{lifeboatv1.ConditionMaintained, lifeboatv1.ConditionVerified, lifeboatv1.ConditionKeyRotated} {
		now := conditions.Of(bucket.Status.Conditions, conditionType)
		if !now.IsZero() && now.Status != metav1.ConditionUnknown && now != conditions.Of(stored.Status.Conditions, conditionType) {
			r.publisher.Announce(bucket, now)
		}
	}
	if found := bucket.Status.Verification.Tampering; found != nil && !equality.Semantic.DeepEqual(found, stored.Status.Verification.Tampering) {
		r.publisher.Announce(bucket, conditions.False("ObjectsPutBack", "%d locked objects had been deleted or overwritten, and were put back: "+
			"find out who did that, and replace the bucket's credentials", found.Objects))
	}
}
