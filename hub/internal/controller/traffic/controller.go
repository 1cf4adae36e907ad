// Package traffic has clients follow an application. Once that is ready on a cluster, it stores the cluster in
// status.traffic of the DRPlacementControl, and then publishes it in a DNSEndpoint and to a webhook. No move waits for it.
package traffic

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drplacementcontrols/status,verbs=patch
// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

const (
	// faultRecheck replaces watches on what may fix a fault: a CRD, a Secret or another's DNSEndpoint.
	faultRecheck = 5 * time.Second
	// secretRecheck finds a signing secret that has gone before a move needs it.
	secretRecheck = 10 * time.Minute
)

type reconciler struct {
	hub        client.Client
	admins     tenancy.Admins
	publisher  conditions.Publisher
	endpoints  *endpoints
	deliveries *deliveries
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins) error {
	r := &reconciler{
		hub: mgr.GetClient(), admins: admins, publisher: conditions.NewPublisher(mgr, dr.ConditionTrafficPublished),
		endpoints: &endpoints{hub: mgr.GetClient()}, deliveries: &deliveries{},
	}
	routed := func(concerns func(*dr.DRPlacementControl, client.Object) bool) handler.EventHandler {
		return fleet.EnqueueMatching(r.hub, &dr.DRPlacementControlList{}, func(drpc *dr.DRPlacementControl, changed client.Object) bool {
			return drpc.Spec.Traffic != nil && concerns(drpc, changed)
		}, fleet.AllNamespaces)
	}
	usesPolicy := func(drpc *dr.DRPlacementControl, policy client.Object) bool {
		return drpc.PolicyInForce() == policy.GetName()
	}
	built, err := controller.New(mgr, "traffic").
		For(&dr.DRPlacementControl{}, fleet.When(inputsOf)).
		Watches(&dr.DRPolicy{}, routed(usesPolicy), fleet.When(client.Object.GetGeneration)).
		WatchesRawSource(admins.Changes(routed(func(*dr.DRPlacementControl, client.Object) bool { return true }))).
		WatchesRawSource(source.Func(r.deliveries.start)).
		Build(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, "TrafficReconciled"), r.reconcile, r.deliveries.stop))
	r.endpoints.watch = func() error {
		return built.Watch(source.Kind(mgr.GetCache(), newEndpoint(client.ObjectKey{}), &handler.TypedEnqueueRequestForObject[*unstructured.Unstructured]{}))
	}
	return err
}

// inputs is all of a DRPlacementControl that a reconcile depends on. The rest changes with every recovery point.
type inputs struct {
	Generation int64
	Policy     string
	Site       site
	Route      *dr.TrafficStatus
	Condition  conditions.Condition
}

func inputsOf(drpc *dr.DRPlacementControl) inputs {
	if drpc.Spec.Traffic == nil && drpc.Status.Traffic == nil {
		return inputs{Condition: conditions.Of(drpc.Status.Conditions, dr.ConditionTrafficPublished)}
	}
	return inputs{drpc.Generation, drpc.PolicyInForce(), siteOf(drpc), drpc.Status.Traffic, conditions.Of(drpc.Status.Conditions, dr.ConditionTrafficPublished)}
}

func (r *reconciler) reconcile(ctx context.Context, stored *dr.DRPlacementControl) (time.Duration, error) {
	key, ledger := client.ObjectKeyFromObject(stored), stored.Status.Protection
	switch {
	case stored.DeletionTimestamp != nil || ledger != nil && ledger.FormatVersion > dr.LedgerFormat:
		// An application that is no longer protected runs on, so its names stay as they are.
		r.deliveries.stop(key)
		return 0, nil
	case stored.Spec.Traffic == nil:
		r.deliveries.stop(key)
		return 0, r.withdraw(ctx, stored)
	}
	granted, err := r.grantOf(ctx, stored)
	if err != nil {
		return 0, controller.Unchecked(err, dr.ConditionTrafficPublished)
	}
	p := decide(stored, granted, time.Now())
	drpc := stored.DeepCopy()
	if !equality.Semantic.DeepEqual(p.route, stored.Status.Traffic) {
		// The optimistic lock also confirms that the application is still there. The write's event brings the next reconcile.
		drpc.Status.Traffic = p.route
		return 0, r.publisher.Publish(ctx, stored, drpc, &drpc.Status.Conditions, conditions.Unknown(reasonPublishing, "pointing traffic at %s", p.route.Cluster))
	}
	var (
		dns, webhook       conditions.Condition
		dnsErr, webhookErr error
	)
	if p.publish {
		dns, dnsErr = r.endpoints.publish(ctx, drpc, granted)
	}
	if p.webhook != nil {
		webhook, webhookErr = r.notify(ctx, drpc, p)
	} else {
		r.deliveries.stop(key)
	}
	if err := errors.Join(dnsErr, webhookErr); err != nil {
		return 0, controller.Unchecked(err, dr.ConditionTrafficPublished)
	}
	var recheck time.Duration
	if dns.Stalled || webhook.Stalled {
		recheck = faultRecheck
	} else if p.webhook != nil {
		recheck = secretRecheck
	}
	return recheck, r.publisher.Publish(ctx, stored, drpc, &drpc.Status.Conditions, summarize(p.fault, dns, webhook, p.waiting))
}

// withdraw removes what was published for a spec.traffic that has gone.
func (r *reconciler) withdraw(ctx context.Context, stored *dr.DRPlacementControl) error {
	drpc := stored.DeepCopy()
	if drpc.Status.Traffic != nil {
		if err := r.endpoints.remove(ctx, client.ObjectKeyFromObject(drpc)); err != nil {
			return err
		}
	}
	drpc.Status.Traffic = nil
	return r.publisher.Publish(ctx, stored, drpc, &drpc.Status.Conditions, conditions.Condition{})
}

func (r *reconciler) grantOf(ctx context.Context, drpc *dr.DRPlacementControl) (grant, error) {
	if r.admins.IsAdmin(drpc.Namespace) {
		return grant{admin: true}, nil
	}
	var policy dr.DRPolicy
	err := r.hub.Get(ctx, client.ObjectKey{Name: drpc.PolicyInForce()}, &policy)
	return grantIn(policy.Spec.TrafficGrants, drpc.PolicyInForce(), drpc.Namespace), client.IgnoreNotFound(err)
}

// summarize puts faults before waits, and says all that is in the way.
func summarize(parts ...conditions.Condition) conditions.Condition {
	var fault, waiting, done conditions.Condition
	for _, part := range parts {
		switch {
		case part.Stalled:
			fault = both(fault, part)
		case part.IsTrue():
			done = both(done, part)
		default:
			waiting = cmp.Or(waiting, part)
		}
	}
	return cmp.Or(fault, waiting, done)
}

// both keeps the reason of the first condition that says something, and the messages of both.
func both(first, second conditions.Condition) conditions.Condition {
	if !first.IsZero() && !second.IsZero() {
		first.Message += "; " + second.Message
	}
	return cmp.Or(first, second)
}
