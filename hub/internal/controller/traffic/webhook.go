package traffic

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	eventType      = "traffic.changed"
	secretEntry    = "secret"
	caEntry        = "ca.crt"
	requestTimeout = 15 * time.Second
	// minSecretLength is that of 24 bytes in base64, the least that Standard Webhooks allows.
	minSecretLength = 32
)

// event is the body of a request.
type event struct {
	Type      string           `json:"type"`
	Timestamp metav1.MicroTime `json:"timestamp"`
	Data      eventData        `json:"data"`
}

type eventData struct {
	Namespace       string   `json:"namespace"`
	Name            string   `json:"name"`
	Cluster         string   `json:"cluster"`
	PreviousCluster string   `json:"previousCluster,omitempty"`
	Lineage         string   `json:"lineage"`
	Epoch           int64    `json:"epoch"`
	Hostnames       []string `json:"hostnames"`
	Addresses       []string `json:"addresses"`
}

// bodyOf depends only on the stored route, so that every try by any hub manager sends the same bytes under the same ID.
func bodyOf(key client.ObjectKey, route *dr.TrafficStatus) ([]byte, error) {
	return json.Marshal(event{eventType, route.Time, eventData{
		key.Namespace, key.Name, route.Cluster, route.PreviousCluster, route.Lineage, route.Epoch,
		append([]string{}, route.Hostnames...), append([]string{}, route.Addresses...),
	}})
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// notify has the route delivered in the background, and notes in the status once the receiver has accepted it.
func (r *reconciler) notify(ctx context.Context, drpc *dr.DRPlacementControl, p plan) (conditions.Condition, error) {
	key, route, secret := client.ObjectKeyFromObject(drpc), drpc.Status.Traffic, &corev1.Secret{}
	secret.Name = strings.TrimSpace(drpc.Spec.Traffic.Webhook.SecretRef.Name)
	if len(validation.IsDNS1123Subdomain(secret.Name)) == 0 {
		if err := r.hub.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: secret.Name}, secret); err != nil && !apierrors.IsNotFound(err) {
			return conditions.Condition{}, err
		}
	}
	to, err := newReceiver(p.webhook, secret.Data)
	if err != nil {
		r.deliveries.stop(key)
		return invalid("webhook.secretRef", "Secret %q of namespace %s %v", secret.Name, key.Namespace, err), nil
	}
	body, err := bodyOf(key, route)
	if err != nil {
		return conditions.Condition{}, err
	}
	if receipt := digest([]byte(p.webhook.String())); route.Delivered != receipt {
		version := digest(body) + receipt + secret.ResourceVersion
		switch accepted, failure := r.deliveries.ensure(key, version, func(ctx context.Context) error { return to.post(ctx, body) }); {
		case accepted:
			route.Delivered = receipt
		case failure != nil:
			return conditions.Stalled(dr.ReasonWebhookFailed, "the webhook on %s has not been told of %s, and is tried again: %v", p.webhook.Host, route.Cluster, failure), nil
		default:
			return conditions.Unknown(reasonPublishing, "telling the webhook on %s of %s", p.webhook.Host, route.Cluster), nil
		}
	} else {
		r.deliveries.stop(key)
	}
	return conditions.True(reasonPublished, "the webhook on %s has been told of %s", p.webhook.Host, route.Cluster), nil
}

// receiver is a webhook's other end.
type receiver struct {
	url    *url.URL
	signer *standardwebhooks.Webhook
	client *http.Client
}

// newReceiver reads the data of the webhook's Secret. Its error completes a sentence about that Secret.
func newReceiver(target *url.URL, secret map[string][]byte) (*receiver, error) {
	const remedy = "give it the entry " + secretEntry + " with the output of: echo whsec_$(openssl rand -base64 32)"
	text := strings.TrimSpace(string(secret[secretEntry]))
	if text == "" {
		return nil, errors.New("does not exist, or has no signing secret: " + remedy)
	}
	signer, err := standardwebhooks.NewWebhook(text)
	if err != nil || len(strings.TrimPrefix(text, "whsec_")) < minSecretLength {
		return nil, errors.New("has a signing secret that is not 24 bytes or more in base64: " + remedy)
	}
	trusted := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := secret[caEntry]; len(ca) > 0 {
		if trusted.RootCAs = x509.NewCertPool(); !trusted.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("has no certificate in its entry " + caEntry + ": give it the receiver's CA in PEM, or remove it")
		}
	}
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return checkDial(address) }}
	return &receiver{target, signer, &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, TLSClientConfig: trusted, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// checkDial sees each address that the receiver's name has resolved to, just before it is dialled.
func checkDial(address string) error {
	if parsed, err := netip.ParseAddrPort(address); err != nil || forbidden(parsed.Addr()) {
		return fmt.Errorf("it is %s, which the hub never calls", forbiddenKinds)
	}
	return nil
}

// post makes one try. Its error has neither the URL nor anything of the answer but its code, since a tenant reads it.
func (r *receiver) post(ctx context.Context, body []byte) error {
	id, now := "msg_"+digest(body), time.Now()
	signature, err := r.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := r.client.Do(request)
	if err != nil {
		const longest = 512
		return fmt.Errorf("%s: check the URL and the receiver", conditions.Clip(errors.Unwrap(err).Error(), longest))
	}
	_ = response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("it answered %d, and redirects are not followed: give the final URL", response.StatusCode)
	}
	return fmt.Errorf("it answered %d: check the receiver's log, and that it has the same signing secret", response.StatusCode)
}
