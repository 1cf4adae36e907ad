package join

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/linktoken"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
)

// Options may all be left out.
type Options struct {
	// Image is the agent's. The default is the hub manager's.
	Image       string
	PullSecrets []string
	// Proxy changes the agent's proxy variables.
	Proxy map[ProxyVariable]string
	// Identity changes what gives the agent a cloud identity.
	Identity Identity
	// Server is the cluster's URL as the hub reaches it. The default is the one in Spoke.
	Server string
	// KeepAgent only links the cluster, and leaves its agent as it is.
	KeepAgent bool
	// Replace lets the cluster take the name of one that it replaces.
	Replace bool
	// Wait for the hub to hear the agent, and to renew its token.
	Wait bool
}

// Check returns the error with which Join would refuse, and changes nothing.
func (m Member) Check(ctx context.Context, options Options) error {
	_, _, err := m.prepare(ctx, options)
	return err
}

func (m Member) prepare(ctx context.Context, options Options) (*session, *clientcmdapi.Cluster, error) {
	endpoint, err := endpointOf(m.Spoke, options.Server)
	if err != nil {
		return nil, nil, err
	}
	s, err := m.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	return s, endpoint, s.mayJoin(ctx, options.Replace)
}

// Join installs or upgrades the agent, makes the link's credential and registers the cluster.
func (m Member) Join(ctx context.Context, options Options) error {
	s, endpoint, err := m.prepare(ctx, options)
	if err != nil {
		return err
	}
	if err := s.installAgent(ctx, options); err != nil {
		return err
	}
	account := newAccount()
	kubeconfig, err := s.grantAccess(ctx, account, endpoint)
	if err != nil {
		return err
	}
	s.say("Registering %s at %s with the hub", s.Name, endpoint.Server)
	if err := s.register(ctx, kubeconfig); err != nil {
		return err
	}
	s.awaitHandover(ctx)
	s.say("Revoking any earlier tokens")
	if err := s.revokeAccess(ctx, account); err != nil || !options.Wait {
		return err
	}
	s.say("Waiting for the hub to hear the agent")
	return uninstall.Await(ctx, func() error { return s.checkReady(ctx) })
}

// mayJoin keeps names and clusters one to one. Otherwise a cluster would get another's orders.
func (s *session) mayJoin(ctx context.Context, replace bool) error {
	if s.joinedAs != "" && s.joinedAs != s.Name {
		return fmt.Errorf("the cluster at %s has joined as %s: check --context, or leave under that name first", s.Spoke.Host, s.joinedAs)
	}
	if s.registered != nil && s.registered.DeletionTimestamp != nil {
		return fmt.Errorf("ManagedCluster %s is being deleted: join once it is gone", s.Name)
	}
	if id := s.registeredID(); id != "" && id != s.clusterID && !replace {
		return fmt.Errorf("another cluster has joined as %s: check --context, or add --replace if that one is gone for good", s.Name)
	}
	var clusters clusterv1.ManagedClusterList
	if err := s.hub.List(ctx, &clusters); err != nil {
		return err
	}
	for _, other := range clusters.Items {
		if other.Name != s.Name && other.Annotations[ClusterIDAnnotation] == s.clusterID {
			return fmt.Errorf("the hub knows the cluster at %s as %s: check --context, or leave under that name first", s.Spoke.Host, other.Name)
		}
	}
	return nil
}

func (s *session) register(ctx context.Context, kubeconfig []byte) error {
	if err := ensureNamespace(ctx, s.hub, s.Name); err != nil {
		return err
	}
	if err := s.renewalPermission().grant(ctx, s.hub, nil); err != nil {
		return fmt.Errorf("let the hub manager renew the link's token: %w", err)
	}
	secret := &corev1.Secret{ObjectMeta: ownMeta(linktoken.SecretName(s.Name))}
	if _, err := controllerutil.CreateOrPatch(ctx, s.hub, secret, func() error {
		secret.Data = map[string][]byte{lifeboatv1.SecretKubeconfig: kubeconfig}
		return nil
	}); err != nil {
		return fmt.Errorf("store the link's credential on the hub: %w", err)
	}
	managed := &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	_, err := controllerutil.CreateOrPatch(ctx, s.hub, managed, func() error {
		if managed.UID == "" {
			managed.Labels = map[string]string{"name": s.Name, clusterv1beta2.ClusterSetLabel: "default"}
		}
		metav1.SetMetaDataLabel(&managed.ObjectMeta, LinkLabel, "direct")
		metav1.SetMetaDataAnnotation(&managed.ObjectMeta, lifeboatv1.AnnotationKubeconfigSecret, secret.Name)
		metav1.SetMetaDataAnnotation(&managed.ObjectMeta, ClusterIDAnnotation, s.clusterID)
		managed.Spec.HubAcceptsClient = true
		return nil
	})
	return err
}

// checkReady returns an error with the hub's message until the link, the agent and the token are ready.
func (s *session) checkReady(ctx context.Context) error {
	var managed clusterv1.ManagedCluster
	if err := s.hub.Get(ctx, client.ObjectKey{Name: s.Name}, &managed); err != nil {
		return err
	}
	for _, step := range []struct{ condition, remedy string }{
		{lifeboatv1.ConditionDirectLinkReady, "If the hub reaches the cluster at another URL, join again with --server"},
		{lifeboatv1.ConditionAgentReady, "See the pods in its namespace " + deploy.Namespace},
	} {
		switch condition := meta.FindStatusCondition(managed.Status.Conditions, step.condition); {
		case condition == nil:
			return errors.New("the cluster is registered, but the hub manager has said nothing of it: see the pods in the hub's namespace " + deploy.Namespace)
		case condition.Status != metav1.ConditionTrue:
			return fmt.Errorf("the cluster is registered, but not ready: %s. %s", condition.Message, step.remedy)
		}
	}
	return s.checkRenewed(ctx, &managed)
}

// endpointOf is where the hub finds the cluster, and how it knows it. It takes none of the user's credentials.
func endpointOf(spoke *rest.Config, server string) (*clientcmdapi.Cluster, error) {
	if spoke.Insecure {
		return nil, errors.New("the cluster's context skips TLS verification, so the hub could not tell who gets its token: give the context the cluster's CA")
	}
	spoke = rest.CopyConfig(spoke)
	if err := rest.LoadTLSFiles(spoke); err != nil {
		return nil, err
	}
	endpoint := &clientcmdapi.Cluster{Server: server, CertificateAuthorityData: spoke.CAData}
	if server == "" {
		endpoint.Server, endpoint.TLSServerName = spoke.Host, spoke.ServerName
	}
	if parsed, err := url.Parse(endpoint.Server); err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil {
		return nil, errors.New("the hub needs a URL for the cluster like https://HOST:PORT: give one with --server")
	}
	return endpoint, nil
}
