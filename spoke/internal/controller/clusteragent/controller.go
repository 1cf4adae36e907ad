// Package clusteragent is the agent's side of its link to the hub. It decrypts and probes the stores in the
// ClusterAgent's spec, runs their keepers, and writes its public key, the results and a heartbeat to the status. It
// also keeps the ClusterInventory current, and serves the ManagedClusterViews of an OCM hub.
package clusteragent

import (
	"context"
	"encoding/json"

	"filippo.io/age"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=clusteragents,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=clusteragents/status,verbs=patch
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups,verbs=get;list;watch
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// reconciler needs no lock: there is only one ClusterAgent, so reconciles never overlap.
type reconciler struct {
	client    client.Client
	reporter  *controller.Reporter
	namespace string
	identity  *age.X25519Identity
	stores    *stores
	keepers   *keepers
}

// Setup adds the controller that fills the registry. Its probes end with ctx.
func Setup(ctx context.Context, mgr manager.Manager, namespace string, registry *objectstore.Registry, keeperRegistry *maintenance.Registry) error {
	changes := make(chan event.GenericEvent, 1)
	wake := func() {
		select {
		case changes <- event.GenericEvent{Object: &lifeboatv1.ClusterAgent{ObjectMeta: metav1.ObjectMeta{Name: lifeboatv1.ClusterAgentName}}}:
		default:
		}
	}
	wake() // The registry is loaded by the first reconcile, even if there is no ClusterAgent.
	return controller.New(mgr, "clusteragent").
		For(&lifeboatv1.ClusterAgent{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Channel(changes, &handler.EnqueueRequestForObject{})).
		Complete(&reconciler{
			client: mgr.GetClient(), reporter: controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly),
			namespace: namespace, stores: newStores(ctx, registry, wake), keepers: newKeepers(ctx, keeperRegistry, wake),
		})
}

// Reconcile keeps the stores if the ClusterAgent is deleted, because that never means "stop protecting".
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	order := &lifeboatv1.ClusterAgent{ObjectMeta: metav1.ObjectMeta{Name: request.Name}}
	if err := r.load(ctx, request.NamespacedName, order); err != nil || order.UID == "" {
		return r.reporter.Finish(ctx, order, 0, err)
	}
	r.keepers.follow(order.Spec, r.stores.probed)
	return r.reporter.Finish(ctx, order, lifeboatv1.HeartbeatInterval, client.IgnoreNotFound(r.writeStatus(ctx, order)))
}

// load reads the ClusterAgent, if there is one, and opens its stores. It marks the registry as loaded
// even after a failure, so that the groups go on and report their missing stores.
func (r *reconciler) load(ctx context.Context, key client.ObjectKey, order *lifeboatv1.ClusterAgent) (err error) {
	defer r.stores.registry.MarkLoaded()
	if err := r.client.Get(ctx, key, order); err != nil {
		return client.IgnoreNotFound(err)
	}
	if r.identity == nil {
		if r.identity, err = loadIdentity(ctx, r.client, r.namespace); err != nil {
			return err
		}
	}
	r.stores.follow(order.Spec, r.identity)
	return nil
}

// writeStatus replaces the whole status. It has no other writer, so no optimistic lock is needed.
func (r *reconciler) writeStatus(ctx context.Context, order *lifeboatv1.ClusterAgent) error {
	var groups ramendrv1.VolumeReplicationGroupList
	if err := r.client.List(ctx, &groups, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	inUse := sets.New[string]()
	for i := range groups.Items {
		inUse.Insert(groups.Items[i].Spec.S3Profiles...)
	}
	status, err := json.Marshal(lifeboatv1.ClusterAgentStatus{
		PublicKey:   r.identity.Recipient().String(),
		Version:     version.String(),
		Heartbeat:   new(metav1.NowMicro()),
		Probes:      r.stores.probes(),
		StoresInUse: sets.List(inUse),
		Keeping:     r.keepers.reports(),
	})
	if err != nil {
		return err
	}
	patch := `[{"op":"add","path":"/status","value":` + string(status) + `}]`
	return r.client.Status().Patch(ctx, order, client.RawPatch(types.JSONPatchType, []byte(patch)))
}
