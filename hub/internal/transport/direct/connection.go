package direct

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/connection"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/watch"
)

// watchedKinds are synced before a cluster is engaged.
var watchedKinds = []schema.GroupVersionKind{
	lifeboatv1.GroupVersion.WithKind("ClusterAgent"),
	ramendrv1.GroupVersion.WithKind("VolumeReplicationGroup"),
}

// restConfig takes only a kubeconfig that holds its own credentials. Any other
// could run a program in the hub manager's pod, or send away the manager's token.
func restConfig(kubeconfig string) (*rest.Config, error) {
	parsed, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		// The parser's error may quote credentials.
		return nil, errors.New("it cannot be parsed: replace it")
	}
	for name, user := range parsed.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil || user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "" {
			return nil, fmt.Errorf("user %q takes its credentials from a program or a file: embed a token or a certificate instead", name)
		}
	}
	return clientcmd.NewNonInteractiveClientConfig(*parsed, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

// synced starts a cache that runs until ctx ends, and waits for it under a deadline.
func synced(ctx context.Context, conn *connection.Connection, scheme *runtime.Scheme) (cluster.Cluster, error) {
	spoke, err := conn.Cluster(ctx, scheme, cache.Options{})
	if err != nil {
		return nil, err
	}
	deadline, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	for _, kind := range watchedKinds {
		if _, err := spoke.GetCache().GetInformer(deadline, watch.Ref{Kind: kind}.Object(), cache.BlockUntilSynced(false)); err != nil {
			return nil, err
		}
	}
	if !spoke.GetCache().WaitForCacheSync(deadline) {
		return nil, errors.New("its ClusterAgents and VolumeReplicationGroups could not be listed")
	}
	return spoke, nil
}
