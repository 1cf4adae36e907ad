package objectstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	dialTimeout     = 5 * time.Second
	idleConnections = 32
)

// Network is what it takes to connect to a store. A mover gets the agent's.
type Network struct {
	// CACertificates are in PEM, and are trusted beside the system's.
	CACertificates []byte           `json:"caCertificates,omitempty"`
	Proxy          httpproxy.Config `json:"proxy,omitzero"`
}

// proxyRefusal is the status with which a proxy has refused to connect to the store.
type proxyRefusal int

func (p proxyRefusal) Error() string { return fmt.Sprintf("its proxy answered HTTP %d", int(p)) }

// client follows no redirect, since a signature is for one address.
func (n Network) client() (*http.Client, error) {
	transport := &http.Transport{
		DialContext:     (&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}, TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 90 * time.Second,
		ExpectContinueTimeout: time.Second, DisableCompression: true,
	}
	// Use HTTP/1 only: HTTP/2 would send each retry over the same stalled connection.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	proxyFor := n.Proxy.ProxyFunc()
	transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
		if answer.StatusCode != http.StatusOK {
			return proxyRefusal(answer.StatusCode)
		}
		return nil
	}
	if len(n.CACertificates) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(n.CACertificates) {
			return nil, errBadCA
		}
		transport.TLSClientConfig.RootCAs = roots
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, nil
}
