package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const tokenLifetime = 365 * 24 * time.Hour

type credentials struct{ ca, cert, key []byte }

// Load reads the administrator's credentials. A Cluster that was decoded from JSON needs it before use.
func (c *Cluster) Load() error {
	ca, caErr := os.ReadFile(c.CAFile())
	cert, certErr := os.ReadFile(c.pki().Cert(admin))
	key, keyErr := os.ReadFile(c.pki().Key(admin))
	c.admin = &credentials{ca, cert, key}
	return errors.Join(caErr, certErr, keyErr)
}

// Config is a new administrator's configuration, with no client-side rate limit.
func (c *Cluster) Config() *rest.Config {
	return &rest.Config{
		Host:            "https://" + c.APIPort.Addr(),
		TLSClientConfig: rest.TLSClientConfig{CAData: c.admin.ca, CertData: c.admin.cert, KeyData: c.admin.key},
		QPS:             -1,
	}
}

// Kubeconfig is the path of the administrator's kubeconfig.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.Dir, "admin.kubeconfig") }

// ServiceAccountConfig logs in with a token of the service account, which must exist.
func (c *Cluster) ServiceAccountConfig(ctx context.Context, namespace, name string) (*rest.Config, error) {
	client, err := kubernetes.NewForConfig(c.Config())
	if err != nil {
		return nil, err
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	token, err := client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("get a token for %s/%s: %w", namespace, name, err)
	}
	config := rest.AnonymousClientConfig(c.Config())
	config.BearerToken = token.Status.Token
	return config, nil
}

// EncodeKubeconfig renders a configuration of this package as a self-contained kubeconfig whose context is name.
func EncodeKubeconfig(name string, config *rest.Config) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// WriteKubeconfig writes what EncodeKubeconfig renders.
func WriteKubeconfig(path, name string, config *rest.Config) error {
	text, err := EncodeKubeconfig(name, config)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
