package runner

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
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
	// busy has the UIDs of the PVCs whose last live read did not find them idle.
	busy *cache.Expiring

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
		slots: newSlots(options), unpullable: cache.NewExpiring(), busy: cache.NewExpiring(),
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

// LimitBandwidth sets how many bytes a second the movers of replication and backups may transfer together, also those that run now. Zero is no limit.
func (r *Runner) LimitBandwidth(bytesPerSecond int64) { r.broker.LimitBandwidth(bytesPerSecond) }

// Pace counts bytes that the agent is about to upload against that limit, and waits for their turn.
func (r *Runner) Pace(ctx context.Context, bytes int64) error { return r.broker.Pace(ctx, bytes) }

// Options are the agent's flags for movers.
type Options struct {
	// Namespace is the agent's. Movers run there when the application's has no room for them.
	Namespace                    string
	Image                        string
	BrokerBindAddress, BrokerURL string
	// Urgent bounds the movers of moves that run at once, and Routine those of each other purpose.
	Routine, Urgent int
	// Memory is a pod's memory limit for each of its stores. Cache limits its emptyDir.
	Memory, Cache resource.QuantityValue
	// StartTimeout is for a pod to start and a VolumeSnapshot to be taken. StoreTimeout is for a store to answer the broker.
	StartTimeout, StoreTimeout time.Duration
}

// BindFlags sets the defaults and declares the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	o.Memory.Quantity, o.Cache.Quantity = resource.MustParse("512Mi"), resource.MustParse("256Mi")
	flags.StringVar(&o.Image, "mover-image", "", "The image of mover pods, which is the agent's own.")
	flags.StringVar(&o.BrokerBindAddress, "gate-bind-address", ":8443", "The address at which mover pods call the agent.")
	flags.StringVar(&o.BrokerURL, "gate-url", "", "The gate's https URL, as pods reach it. By default the bound address, or $POD_IP with the bound port.")
	flags.IntVar(&o.Routine, "max-movers", 8, "How many movers run at once for each of replication, backups and restores.")
	flags.IntVar(&o.Urgent, "max-urgent-movers", 32, "How many movers of failovers and relocations run at once, beside those.")
	flags.Var(&o.Memory, "mover-memory", "A mover's memory limit for each of its stores.")
	flags.Var(&o.Cache, "mover-cache", "The size limit of a mover's cache.")
	flags.Var(durationflag.New(&o.StartTimeout, 5*time.Minute), "mover-start-timeout", "How long a mover may take to start, and a volume snapshot to be cut.")
	flags.Var(durationflag.New(&o.StoreTimeout, 30*time.Second), "gate-store-timeout", "How long the gate waits for a store before a mover goes on without it.")
}

func (o Options) validate() error {
	if o.Routine < 1 || o.Urgent < 1 || o.Memory.Sign() < 1 || o.Cache.Sign() < 1 || o.StartTimeout <= 0 || o.StoreTimeout <= 0 {
		return errors.New("--max-movers, --max-urgent-movers, --mover-memory, --mover-cache, --mover-start-timeout and --gate-store-timeout must be above zero")
	}
	if parsed, err := url.Parse(o.BrokerURL); o.BrokerURL != "" && (err != nil || parsed.Scheme != "https" || parsed.Host == "") {
		return fmt.Errorf("--gate-url is %q: give https://HOST:PORT", o.BrokerURL)
	}
	return nil
}

// brokerURL defaults to this process's own address, because a Service would also route to
// replicas that are not the leader. It is empty if the address is unknown.
func (o Options) brokerURL(bound *net.TCPAddr, podIP string) string {
	switch {
	case o.BrokerURL != "":
		return strings.TrimSuffix(o.BrokerURL, "/")
	case !bound.IP.IsUnspecified():
		return "https://" + bound.String()
	case podIP != "":
		return "https://" + net.JoinHostPort(podIP, strconv.Itoa(bound.Port))
	}
	return ""
}
