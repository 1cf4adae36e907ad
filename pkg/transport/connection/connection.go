package connection

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Connection is a client with its own sockets, so that a socket that hangs is never reused after a reconnect.
type Connection struct {
	config *rest.Config
	http   *http.Client
	api    rest.Interface
	close  func()
}

func open(config *rest.Config) (*Connection, error) {
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: probeTimeout}).DialContext)
	conn := &Connection{config: rest.CopyConfig(config), close: dialer.CloseAll}
	conn.config.Dial, conn.config.QPS, conn.config.UserAgent = dialer.DialContext, -1, rest.DefaultKubernetesUserAgent()
	if conn.config.Proxy == nil {
		// An explicit proxy function keeps each attempt's transport out of client-go's cache.
		conn.config.Proxy = http.ProxyFromEnvironment
	}
	var err error
	if conn.http, err = rest.HTTPClientFor(conn.config); err != nil {
		return nil, err
	}
	api, err := discovery.NewDiscoveryClientForConfigAndClient(conn.config, conn.http)
	if err != nil {
		return nil, err
	}
	conn.api = api.RESTClient()
	return conn, nil
}

// probe makes a list request that the API server answers from its cache. That tests the network, the credentials and the RBAC
// at once. No object has the label, so the answer is small.
func (c *Connection) probe(ctx context.Context, collection string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return c.api.Get().AbsPath(collection).Param("resourceVersion", "0").Param("labelSelector", "lifeboat.io/probe").
		MaxRetries(0).Do(ctx).Error()
}

// Cluster returns clients on the connection, with a cache that runs until ctx ends.
func (c *Connection) Cluster(ctx context.Context, scheme *runtime.Scheme, cached cache.Options) (cluster.Cluster, error) {
	return StartCluster(ctx, c.config, func(o *cluster.Options) { o.Scheme, o.HTTPClient, o.Cache = scheme, c.http, cached })
}

// StartCluster returns a cluster whose cache has started, and runs until ctx ends.
func StartCluster(ctx context.Context, config *rest.Config, option cluster.Option) (cluster.Cluster, error) {
	started, err := cluster.New(config, option, func(o *cluster.Options) {
		o.Logger, o.Cache.DefaultTransform = log.FromContext(ctx), cache.TransformStripManagedFields()
	})
	if err != nil {
		return nil, err
	}
	go func() {
		if err := started.Start(ctx); err != nil {
			log.FromContext(ctx).Error(err, "The cluster's cache stopped")
		}
	}()
	if !started.GetCache().WaitForCacheSync(ctx) {
		return nil, context.Cause(ctx)
	}
	return started, nil
}

// FromFile is a Dialer's Config that reads a kubeconfig anew each time, with the
// certificates that it names, so that a rotation of any of them shows.
func FromFile(path string) func() (*rest.Config, error) {
	return func() (*rest.Config, error) {
		config, err := load(path)
		if err != nil {
			return nil, fmt.Errorf("read the kubeconfig %s: %w", path, err)
		}
		return config, nil
	}
}

// load never falls back to the pod's own cluster, as client-go's usual loaders do.
func load(path string) (*rest.Config, error) {
	parsed, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	if err := clientcmd.ResolveLocalPaths(parsed); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*parsed, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	err = rest.LoadTLSFiles(config)
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	return config, err
}
