// Package clusteragent is the agent's side of its link to the hub. It decrypts and probes the stores in the
// ClusterAgent's spec, asks for the keys that its work needs, runs the stores' keepers, and writes its public key, the results and a heartbeat to the status. It
// also keeps the ClusterInventory current, and serves the ManagedClusterViews of an OCM hub.
package clusteragent

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=clusteragents;agenttasks,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=clusteragents/status,verbs=patch
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups,verbs=get;list;watch
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// reconciler needs no lock: there is only one ClusterAgent, so reconciles never overlap.
type reconciler struct {
	client     client.Client
	reporter   *controller.Reporter
	namespace  string
	identity   *age.X25519Identity
	stores     *stores
	keepers    *keepers
	keys       *namespaceKeys
	keySecrets *keySecrets
	keyCopies  *keyCopies
	// limitBandwidth is told the cluster's limit, in bytes a second.
	limitBandwidth func(int64)
}

// Setup adds the controller that fills the registry. Its probes end with ctx.
func Setup(ctx context.Context, mgr manager.Manager, namespace string, registry *objectstore.Registry, keeperRegistry *maintenance.Registry, limitBandwidth func(int64)) error {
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
			keys: &namespaceKeys{ask: wake}, keySecrets: &keySecrets{client: mgr.GetClient(), namespace: namespace},
			keyCopies: &keyCopies{client: mgr.GetClient(), namespace: namespace}, limitBandwidth: limitBandwidth,
		})
}

// Reconcile keeps the stores if the ClusterAgent is deleted, because that never means "stop protecting".
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	order := &lifeboatv1.ClusterAgent{ObjectMeta: metav1.ObjectMeta{Name: request.Name}}
	found, err := r.load(ctx, request.NamespacedName, order)
	if err != nil || order.UID == "" {
		return r.reporter.Finish(ctx, order, 0, err)
	}
	r.keepers.follow(order.Spec, r.stores.probed)
	saveErr := r.keySecrets.save(ctx, found.keys.lasting)
	if saveErr != nil {
		clear(found.keys.complete) // A restart would lose them.
	}
	held, copyErr := r.keyCopies.follow(ctx, order.Spec, r.identity)
	return r.reporter.Finish(ctx, order, lifeboatv1.HeartbeatInterval, errors.Join(saveErr, copyErr, client.IgnoreNotFound(r.writeStatus(ctx, order, found, held))))
}

// usage is what the cluster's work needs of the stores.
type usage struct {
	stores []string
	keys   keyState
}

// load reads the ClusterAgent, if there is one, opens its stores and gives them their keys. It marks the registry as loaded
// even after a failure, so that the groups go on and report their missing stores.
func (r *reconciler) load(ctx context.Context, key client.ObjectKey, order *lifeboatv1.ClusterAgent) (found usage, err error) {
	defer r.stores.registry.MarkLoaded()
	if err := r.client.Get(ctx, key, order); err != nil {
		return found, client.IgnoreNotFound(err)
	}
	r.limitBandwidth(order.Spec.BandwidthLimit.BytesPerSecond())
	if r.identity == nil {
		if r.keys.held, err = r.keySecrets.load(ctx); err != nil {
			return found, err
		}
		if r.identity, err = loadIdentity(ctx, r.client, r.namespace); err != nil {
			return found, err
		}
	}
	r.stores.follow(order.Spec, r.identity)
	var (
		groups ramendrv1.VolumeReplicationGroupList
		tasks  lifeboatv1.AgentTaskList
	)
	if err := errors.Join(r.client.List(ctx, &groups, client.UnsafeDisableDeepCopy), r.client.List(ctx, &tasks, client.UnsafeDisableDeepCopy)); err != nil {
		return found, err
	}
	needs := keyNeedsOf(groups.Items, tasks.Items)
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		if needs[name].groups != nil {
			found.stores = append(found.stores, name)
		}
	}
	found.keys = r.keys.update(order.Spec, needs, r.stores.registry, r.identity)
	return found, nil
}

// writeStatus replaces the whole status. It has no other writer, so no optimistic lock is needed.
func (r *reconciler) writeStatus(ctx context.Context, order *lifeboatv1.ClusterAgent, found usage, held []lifeboatv1.HeldKey) error {
	var system corev1.Namespace
	if err := r.client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); client.IgnoreNotFound(err) != nil {
		return err
	}
	status, err := json.Marshal(lifeboatv1.ClusterAgentStatus{
		PublicKey:   r.identity.Recipient().String(),
		Version:     version.String(),
		Heartbeat:   new(metav1.NowMicro()),
		Probes:      r.stores.probes(found.keys.complete),
		StoresInUse: found.stores,
		SealFormat:  credentials.Format,
		ClusterID:   string(system.UID),
		KeysWanted:  found.keys.wanted,
		KeysHeld:    held,
		Keeping:     r.keepers.reports(),

		RestoreFormat:  lifeboatv1.RestoreFormat,
		StoresHubSaves: true,
	})
	if err != nil {
		return err
	}
	patch := `[{"op":"add","path":"/status","value":` + string(status) + `}]`
	return r.client.Status().Patch(ctx, order, client.RawPatch(types.JSONPatchType, []byte(patch)))
}
