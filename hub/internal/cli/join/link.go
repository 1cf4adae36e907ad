package join

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
)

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

// linkToken lasts until it is deleted. One that expired would be found out in a disaster.
func linkToken() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: deploy.Namespace, Name: deploy.Link, Annotations: map[string]string{corev1.ServiceAccountNameKey: deploy.Link}},
		Type:       corev1.SecretTypeServiceAccountToken,
	}
}

// makeLink returns the kubeconfig of the link's account.
func (s *session) makeLink(ctx context.Context, endpoint *clientcmdapi.Cluster) ([]byte, error) {
	s.say("Making the account %s/%s for the hub", deploy.Namespace, deploy.Link)
	objects := deploy.LinkRBAC()
	for _, object := range objects {
		object.SetAnnotations(map[string]string{joinedAsAnnotation: s.Name})
	}
	if err := apply(ctx, s.spoke, objects); err != nil {
		return nil, err
	}
	token := linkToken()
	if err := s.spoke.Create(ctx, token); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	if err := uninstall.Await(ctx, func() error {
		if err := s.spoke.Get(ctx, own(deploy.Link), token); err != nil || len(token.Data[corev1.ServiceAccountTokenKey]) > 0 {
			return err
		}
		return fmt.Errorf("the cluster has put no token into Secret %s: check its kube-controller-manager", own(deploy.Link))
	}); err != nil {
		return nil, err
	}
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{s.Name: endpoint},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{deploy.Link: {Token: string(token.Data[corev1.ServiceAccountTokenKey])}},
		Contexts:       map[string]*clientcmdapi.Context{s.Name: {Cluster: s.Name, AuthInfo: deploy.Link}},
		CurrentContext: s.Name,
	})
}
