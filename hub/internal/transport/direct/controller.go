package direct

import (
	"cmp"
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
	mcmanager "sigs.k8s.io/multicluster-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/linktoken"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=managedclusters/status,verbs=patch

// Reasons of the LifeboatDirectLinkReady condition.
const (
	reasonConnected   = "DirectLinkUp"
	reasonUnreachable = fleet.ReasonUnreachable
	reasonRefused     = "DirectLinkRefused"
	reasonExpired     = "DirectLinkTokenExpired"
	reasonInvalid     = "DirectLinkInvalid"
)

type reconciler struct {
	hub       client.Client
	secrets   *secrets.Keyring
	publisher conditions.Publisher
	// ensure runs a link that outlives the reconcile.
	ensure func(cluster string, settings settings, token linktoken.Token) conditions.Condition
	drop   func(cluster string)
}

// Setup adds the controller that starts and stops links. They end with ctx.
func (p *Provider) Setup(ctx context.Context, mgr mcmanager.Manager, keys *secrets.Keyring) error {
	local := mgr.GetLocalManager()
	changes := make(chan event.GenericEvent)
	w := wiring{scheme: local.GetScheme(), aware: mgr, changed: func(cluster string) {
		select {
		case changes <- event.GenericEvent{Object: &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: cluster}}}:
		case <-ctx.Done():
		}
	}}
	r := &reconciler{
		hub: local.GetClient(), secrets: keys, drop: p.drop,
		publisher: conditions.NewPublisher(local, lifeboatv1.ConditionDirectLinkReady),
		ensure: func(cluster string, settings settings, token linktoken.Token) conditions.Condition {
			return p.ensure(ctx, w, cluster, settings, token)
		},
	}
	return controller.New(local, "link").
		For(&clusterv1.ManagedCluster{}).
		Watches(secrets.Watched(), enqueueUsers(r.hub, keys)).
		WatchesRawSource(source.Channel(changes, &handler.EnqueueRequestForObject{})).
		Complete(controller.Reconciler(controller.NewReporter(local, conditions.Hub, "LifeboatLinkReconciled"), r.reconcile, func(key client.ObjectKey) { p.drop(key.Name) }))
}

func (r *reconciler) reconcile(ctx context.Context, stored *clusterv1.ManagedCluster) (time.Duration, error) {
	health, err := r.connect(ctx, stored)
	if err != nil {
		return 0, controller.Unchecked(err, lifeboatv1.ConditionDirectLinkReady)
	}
	managed := stored.DeepCopy()
	showAvailability(managed, health)
	return 0, r.publisher.Publish(ctx, stored, managed, &managed.Status.Conditions, health)
}

// connect returns the link's condition. It is zero for a cluster that has no direct link, or whose link has never been tried.
func (r *reconciler) connect(ctx context.Context, managed *clusterv1.ManagedCluster) (conditions.Condition, error) {
	if !fleet.HasDirectLink(managed) {
		r.drop(managed.Name)
		return conditions.Condition{}, nil
	}
	kubeconfig, fault, err := r.kubeconfig(ctx, managed)
	switch {
	case err != nil:
		return conditions.Condition{}, err
	case kubeconfig == "":
		r.drop(managed.Name)
		return fault, nil
	}
	token := linktoken.Of(managed, kubeconfig)
	health := r.ensure(managed.Name, settings{kubeconfig: token.ReplacedIn(kubeconfig, ""), joined: !token.IsZero(), klusterlet: fleet.UsesKlusterlet(managed)}, token)
	return cmp.Or(health, conditions.Of(managed.Status.Conditions, lifeboatv1.ConditionDirectLinkReady)), nil
}

func (r *reconciler) kubeconfig(ctx context.Context, managed *clusterv1.ManagedCluster) (kubeconfig string, fault conditions.Condition, err error) {
	ref := secretOf(managed)
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		return "", conditions.False(reasonInvalid, "The annotation %s must be the bare name of a Secret in namespace %s",
			lifeboatv1.AnnotationKubeconfigSecret, r.secrets.Locate(ref).Namespace), nil
	}
	data, err := r.secrets.Data(ctx, ref)
	switch {
	case apierrors.IsNotFound(err) && metav1.HasAnnotation(managed.ObjectMeta, lifeboatv1.AnnotationRestoredFrom):
		return "", conditions.False(fleet.ReasonNotLinked, "The cluster has no link since the hub was restored: once it runs, run kubectl lifeboat join %s", managed.Name), nil
	case apierrors.IsNotFound(err):
		return "", conditions.False(reasonInvalid, "Secret %s does not exist: create it with the cluster's kubeconfig in the entry %q, or run kubectl lifeboat join",
			r.secrets.Locate(ref), lifeboatv1.SecretKubeconfig), nil
	}
	return string(data[lifeboatv1.SecretKubeconfig]),
		conditions.False(reasonInvalid, "Secret %s has no entry %q: add it", r.secrets.Locate(ref), lifeboatv1.SecretKubeconfig), err
}

// showAvailability fills kubectl's column Available on a hub without OCM. Once OCM has accepted a cluster,
// its lease controller owns that condition, and would undo every write to it.
func showAvailability(managed *clusterv1.ManagedCluster, health conditions.Condition) {
	list := &managed.Status.Conditions
	if meta.FindStatusCondition(*list, clusterv1.ManagedClusterConditionHubAccepted) != nil {
		health = conditions.Condition{}
	}
	if shown := conditions.Of(*list, clusterv1.ManagedClusterConditionAvailable); shown.Status == "" || strings.HasPrefix(shown.Reason, "DirectLink") {
		health.Set(list, clusterv1.ManagedClusterConditionAvailable, managed.Generation)
	}
}

func secretOf(managed *clusterv1.ManagedCluster) lifeboatv1.SecretReference {
	return lifeboatv1.SecretReference{Name: managed.Annotations[lifeboatv1.AnnotationKubeconfigSecret]}
}

// enqueueUsers enqueues the clusters whose kubeconfig is in a Secret that has changed.
func enqueueUsers(hub client.Reader, keys *secrets.Keyring) handler.EventHandler {
	return fleet.EnqueueMatching(hub, &clusterv1.ManagedClusterList{}, func(managed *clusterv1.ManagedCluster, secret client.Object) bool {
		return keys.Locate(secretOf(managed)) == client.ObjectKeyFromObject(secret)
	}, fleet.AllNamespaces)
}
