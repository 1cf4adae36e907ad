package requester

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=lifeboat-hub-webhook,verbs=get;update

const (
	// signingKey is the Secret's entry for the key that signs stamps.
	signingKey = "signing.key"
	// certificateLifetime needs no renewal. Only this one webhook's configuration trusts the certificate, and deleting the Secret replaces it.
	certificateLifetime = 100 * 365 * 24 * time.Hour
	syncInterval        = 30 * time.Second
	syncTimeout         = 5 * time.Second
)

// Options say where the webhook listens, and where the API server finds it.
type Options struct {
	bindAddress string
	url         *url.URL
}

// BindFlags declares the flags that fill o.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.bindAddress, "webhook-bind-address", ":9443", "The address of the webhook that records who asked for an action, or 0 for none.")
	flags.Func("webhook-url", "Where the API server reaches that webhook, as https://HOST:PORT, if this process runs outside the cluster.", func(text string) (err error) {
		o.url, err = url.Parse(strings.TrimSuffix(strings.TrimSpace(text), "/"))
		if err != nil || o.url.Scheme != "https" || o.url.Hostname() == "" || o.url.RequestURI() != "/" {
			return errors.New("write it as https://HOST:PORT")
		}
		return nil
	})
}

// Setup serves the webhook on every replica, and returns the Signer of its stamps. Nothing that goes wrong with the webhook stops
// the manager, which must be there for a failover.
func Setup(ctx context.Context, mgr manager.Manager, namespace string, options Options) (*Signer, error) {
	r := &registrar{hub: mgr.GetClient(), live: mgr.GetAPIReader(), endpoint: endpoint{namespace, options.url}, signer: &Signer{}}
	if options.bindAddress != "" && options.bindAddress != "0" {
		listener, err := tls.Listen("tcp", options.bindAddress, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: r.servingCertificate})
		if r.serving = err == nil; !r.serving {
			log.FromContext(ctx).Error(err, "Cannot record who asks for actions: give another --webhook-bind-address")
		} else if err := mgr.Add(&manager.Server{
			Name: "webhook", Listener: listener, ShutdownTimeout: new(timeoutSeconds * time.Second),
			Server: &http.Server{Handler: webhook{r.signer, mgr.GetScheme()}, ReadTimeout: syncTimeout, IdleTimeout: 5 * time.Minute},
		}); err != nil {
			return nil, err
		}
	}
	// The controllers need the key for their first decisions.
	r.syncAndLog(ctx)
	return r.signer, mgr.Add(r)
}

// registrar keeps this replica's key and certificate those of the Secret, and the webhook registered.
type registrar struct {
	hub      client.Client
	live     client.Reader
	endpoint endpoint
	signer   *Signer
	serving  bool

	certificate atomic.Pointer[tls.Certificate]
	// self is the user name of this process, once it is known.
	self string
}

// NeedLeaderElection is false, since the Service also leads to the replicas that stand by.
func (r *registrar) NeedLeaderElection() bool { return false }

// Start follows a Secret or a configuration that someone has replaced.
func (r *registrar) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(syncInterval):
			r.syncAndLog(ctx)
		}
	}
}

func (r *registrar) syncAndLog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	// Replicas that start together race for both objects.
	lostRace := func(err error) bool { return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) }
	if err := retry.OnError(retry.DefaultRetry, lostRace, func() error { return r.sync(ctx) }); err != nil {
		log.FromContext(ctx).Error(err, "Cannot record who asks for actions")
	}
}

func (r *registrar) sync(ctx context.Context) error {
	secret, err := r.secret(ctx)
	if err != nil {
		return fmt.Errorf("read or create Secret %s: %w", name, err)
	}
	key := secret.Data[signingKey]
	certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil || len(key) == 0 {
		return fmt.Errorf("the Secret %s lacks a usable certificate or %s: delete it, and a new one is made", name, signingKey)
	}
	r.signer.key.Store(&key)
	r.certificate.Store(&certificate)
	if !r.serving {
		return nil
	}
	if err := certificate.Leaf.VerifyHostname(r.endpoint.host()); err != nil {
		return fmt.Errorf("%w: delete Secret %s, and a new one is made", err, name)
	}
	return r.register(ctx, secret.Data[corev1.TLSCertKey])
}

func (r *registrar) secret(ctx context.Context) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.endpoint.namespace, Name: name}}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(secret), secret); !apierrors.IsNotFound(err) {
		return secret, err
	}
	certificate, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{
		Host: r.endpoint.host(), AlternateDNS: []string{r.endpoint.serviceHost()}, MaxAge: certificateLifetime,
	})
	if err != nil {
		return nil, err
	}
	secret.Type = corev1.SecretTypeTLS
	secret.Data = map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key, signingKey: []byte(rand.Text())}
	return secret, r.hub.Create(ctx, secret)
}

// register fills in the configuration, which the manifests leave empty. So it goes when Lifeboat is uninstalled, and no tool that
// applies the manifests sees a difference.
func (r *registrar) register(ctx context.Context, certificate []byte) error {
	if r.self == "" {
		var review authenticationv1.SelfSubjectReview
		if err := r.hub.Create(ctx, &review); err != nil {
			return fmt.Errorf("ask for the hub manager's own user name: %w", err)
		}
		r.self = review.Status.UserInfo.Username
	}
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := r.live.Get(ctx, client.ObjectKey{Name: name}, &configuration); err != nil {
		return fmt.Errorf("%w: install the hub's chart or manifests of this release", err)
	}
	wanted := []admissionv1.MutatingWebhook{registration(r.endpoint.clientConfig(r.signer.path(), certificate), r.self)}
	for _, stored := range configuration.Webhooks {
		// Some managed clusters add selectors of their own, and would put them back.
		wanted[0].NamespaceSelector, wanted[0].ObjectSelector = stored.NamespaceSelector, stored.ObjectSelector
	}
	if equality.Semantic.DeepEqual(configuration.Webhooks, wanted) {
		return nil
	}
	configuration.Webhooks = wanted
	return r.hub.Update(ctx, &configuration)
}

func (r *registrar) servingCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := r.certificate.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, fmt.Errorf("the Secret %s has not been read yet", name)
}
