package runner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/crdwatch"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create
// +kubebuilder:rbac:groups=snapshot.storage.k8s.io,resources=volumesnapshots,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=snapshot.storage.k8s.io,resources=volumesnapshotclasses,verbs=get;list;watch
// +kubebuilder:rbac:groups=snapshot.storage.k8s.io,resources=volumesnapshotcontents,verbs=patch

// Runner runs the movers of one cluster. It is safe for concurrent use.
type Runner struct {
	options Options
	client  client.Client
	// live bypasses the cache, for reads that must prove that an object is absent.
	live          client.Reader
	broker        *broker.Server
	snapshotKinds *crdwatch.Kinds
	// unpullable has the namespaces that lack a pull secret for the movers' image.
	unpullable *cache.Expiring

	slots      slots
	operations operations
	notifier   notifier
}

// Setup adds the credential broker, and the controllers that clean up after movers, to the
// agent's manager. Its scheme must have the VolumeSnapshot kinds.
func Setup(ctx context.Context, mgr manager.Manager, options Options, stores *objectstore.Registry) (*Runner, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.BrokerBindAddress)
	if err != nil {
		return nil, fmt.Errorf("listen at --gate-bind-address: %w", err)
	}
	bound, _ := listener.Addr().(*net.TCPAddr)
	options.BrokerURL = options.brokerURL(bound, os.Getenv("POD_IP"))
	r := &Runner{
		options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(),
		slots: newSlots(options), unpullable: cache.NewExpiring(),
		operations: operations{open: map[string]bool{}, kept: map[operation]*keptSnapshots{}},
		notifier:   notifier{listeners: map[chan struct{}]string{}},
	}
	if r.broker, err = broker.New(options.BrokerURL, stores, options.StoreTimeout); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	// Start the informers now, so that the first job does not wait for a cache to fill.
	for _, kind := range []client.Object{&corev1.Namespace{}, &corev1.ResourceQuota{}, &corev1.LimitRange{}, &corev1.Node{}} {
		_, failure := mgr.GetCache().GetInformer(ctx, kind)
		err = errors.Join(err, failure)
	}
	err = errors.Join(err, r.setupGarbageCollector(mgr), setupReclaimer(mgr), setupSourceFinalizers(mgr),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return r.broker.Serve(ctx, listener) })))
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return r, nil
}
