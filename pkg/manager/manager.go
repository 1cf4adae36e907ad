// Package manager sets up what the hub manager and the agent share: flags, logs, leader election, probes and metrics.
package manager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // The image holds no time zones.

	"go.uber.org/zap/zapcore"
	_ "golang.org/x/crypto/x509roots/fallback" // The image has no CA roots either. The system's own take precedence.
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// The leader renews every second and may fail to do so for eight, which tolerates an overloaded node. Another pod takes over
// from a killed one shortly after its lease expires.
const (
	leaseDuration = 10 * time.Second
	renewDeadline = 8 * time.Second
	retryPeriod   = time.Second
	stopTimeout   = 5 * time.Second
)

// Settings are what a manager is made from.
type Settings struct {
	Config  *rest.Config
	Options manager.Options
	// Namespace is the process's own, for its lease and its Secrets.
	Namespace string
}

// Main parses the command line and calls run, until a signal ends its context.
// It exits the process if run fails.
func Main(name string, kinds runtime.SchemeBuilder, run func(context.Context, Settings) error) {
	settings := Settings{Options: Options(name)}
	flag.StringVar(&settings.Namespace, "namespace", "lifeboat-system", "The namespace that holds this process's lease and Secrets.")
	flag.StringVar(&settings.Options.Metrics.BindAddress, "metrics-bind-address", ":8080", "The address of /metrics, or 0 for none.")
	flag.BoolVar(&settings.Options.Metrics.SecureServing, "metrics-secure", false, "Serve /metrics over TLS, and only to tokens that may get that URL.")
	flag.StringVar(&settings.Options.Metrics.CertDir, "metrics-cert-dir", "", "The directory with tls.crt and tls.key for --metrics-secure. Without them the certificate is self-signed.")
	flag.StringVar(&settings.Options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "The address of /healthz and /readyz, or 0 for none.")
	flag.StringVar(&settings.Options.PprofBindAddress, "pprof-bind-address", "", "The address of /debug/pprof, which asks for no credentials. By default there is none.")
	flag.BoolVar(&settings.Options.LeaderElection, "leader-elect", true, "Act only while holding the lease, so that replicas can stand by.")
	printVersion := flag.Bool("version", false, "Print the version and exit.")
	logOptions := zap.Options{TimeEncoder: zapcore.ISO8601TimeEncoder, StacktraceLevel: zapcore.PanicLevel}
	logOptions.BindFlags(flag.CommandLine)
	flag.Parse()
	if *printVersion {
		fmt.Println(name, version.String())
		return
	}

	logger := zap.New(zap.UseFlagOptions(&logOptions))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	logger.Info("Starting", "name", name, "version", version.String())
	err := errors.Join(normalizeProxyEnv(), settings.complete(kinds))
	if err == nil {
		err = run(signals.SetupSignalHandler(), settings)
	}
	if err != nil {
		logger.Error(err, "Stopping")
		os.Exit(1)
	}
}

// Options returns a manager's options with an empty scheme, no listener and no election.
func Options(name string) manager.Options {
	return manager.Options{
		Scheme: runtime.NewScheme(),
		Cache:  cache.Options{DefaultTransform: stripUnused},
		// Reading one Secret must not start a watch on the data of them all.
		Client:  client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		Metrics: metrics.Options{BindAddress: "0"},

		LeaderElectionID:              name,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(renewDeadline),
		RetryPeriod:                   new(retryPeriod),
		GracefulShutdownTimeout:       new(stopTimeout),
	}
}

func (s *Settings) complete(kinds runtime.SchemeBuilder) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: see --help", flag.Arg(0))
	}
	if s.Config, err = config.GetConfig(); err != nil {
		return fmt.Errorf("find the cluster (give --kubeconfig, or run in a pod): %w", err)
	}
	// The API server's own fairness is the only rate limit.
	s.Config.QPS = -1
	s.Options.LeaderElectionNamespace = s.Namespace
	if s.Options.Metrics.SecureServing {
		s.Options.Metrics.FilterProvider = authorizeMetrics
	}
	return errors.Join(s.leaseByPod(), kinds.AddToScheme(s.Options.Scheme))
}

// AddProbes serves /healthz, and /readyz once the manager's cache has synced.
func AddProbes(mgr manager.Manager) error {
	synced := func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
	return errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced))
}

// stripUnused removes managed fields before an object is cached. From metadata-only objects it also removes kubectl's
// last-applied annotation, which would hold a copy of a Secret's data.
func stripUnused(in any) (any, error) {
	if object, ok := in.(metav1.Object); ok && object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	if partial, ok := in.(*metav1.PartialObjectMetadata); ok {
		delete(partial.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
	}
	return in, nil
}

// leaseByPod uses the pod as the lease holder instead of the process, if $POD_UID is set. The kubelet restarts a container
// only after the old one has ended, so after a crash the new process need not wait for the lease to expire.
func (s *Settings) leaseByPod() error {
	pod := os.Getenv("POD_UID")
	if pod == "" {
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	config := rest.AddUserAgent(rest.CopyConfig(s.Config), "leader-election")
	config.Timeout = renewDeadline / 2 // One request that hangs must not cost the lease.
	leases, err := coordinationv1.NewForConfig(config)
	s.Options.LeaderElectionResourceLockInterface = &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Options.LeaderElectionID},
		Client:    leases, LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + pod},
	}
	return err
}

// normalizeProxyEnv tidies the proxy variables before any client reads them. It exempts the pod's own API
// server, which is reached by an address that no outside proxy knows and that NO_PROXY seldom names.
func normalizeProxyEnv() (err error) {
	given := httpproxy.FromEnvironment()
	if given.HTTPProxy == "" && given.HTTPSProxy == "" {
		return nil
	}
	for name, value := range map[string]string{
		"HTTP_PROXY": given.HTTPProxy, "HTTPS_PROXY": given.HTTPSProxy, "NO_PROXY": given.NoProxy + "," + os.Getenv("KUBERNETES_SERVICE_HOST"),
	} {
		// Go silently ignores a proxy with the newline that a Secret often has.
		err = errors.Join(err, os.Setenv(name, strings.TrimSpace(value)), os.Unsetenv(strings.ToLower(name)))
	}
	return err
}
