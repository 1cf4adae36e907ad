// Package manager sets up what the hub manager and the agent share: flags, logs, leader election, probes and metrics.
package manager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"time"
	_ "time/tzdata" // The image holds no time zones.

	"go.uber.org/zap/zapcore"
	_ "golang.org/x/crypto/x509roots/fallback" // The image has no CA roots either. The system's own take precedence.
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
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
