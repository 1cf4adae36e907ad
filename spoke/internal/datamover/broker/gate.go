// Package broker is how a mover pod reaches a repository without the bucket's
// credentials. The agent grants each job a token, for which its gate hands out the
// task, listings and presigned requests. Data passes through the gate only on its way
// to a store whose URLs for uploads are not safe. Nothing that a pod says is trusted.
package broker

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// serverName is in the certificate whatever the gate's address, since a pod trusts that one certificate alone.
const serverName = "lifeboat-gate"

const (
	readTimeout    = 10 * time.Second
	idleTimeout    = time.Minute
	maxHeaderBytes = 8 << 10
)

// Gate serves the movers of one agent process. Its key and grants end with the process.
type Gate struct {
	url         string
	certificate tls.Certificate
	stores      *objectstore.Registry
	// patience is how long a store may take to answer the gate.
	patience time.Duration
	// ensuring keeps the first jobs of a namespace from each making a repository.
	ensuring singleflight.Group

	mu sync.Mutex
	// grants are found by a hash, so that the time of a lookup tells nothing about a token.
	grants map[[sha256.Size]byte]*Grant
}

// New returns a gate that pods reach at url, and that waits so long for a store.
func New(url string, stores *objectstore.Registry, patience time.Duration) (*Gate, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	// The dates are wide so that no node's clock matters.
	template := &x509.Certificate{DNSNames: []string{serverName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	return &Gate{
		url: url, stores: stores, patience: patience, grants: map[[sha256.Size]byte]*Grant{},
		certificate: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private},
	}, nil
}

// Serve answers pods until ctx ends.
func (g *Gate) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:     g.routes(),
		TLSConfig:   &tls.Config{Certificates: []tls.Certificate{g.certificate}, MinVersion: tls.VersionTLS13},
		ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		// Any pod could fill the agent's log with failed handshakes.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Grant lets the holder of the grant's ticket do task in a repository of namespace, until ctx ends.
// The pod is as patient with stores as ctx is.
func (g *Gate) Grant(ctx context.Context, namespace string, task Task) *Grant {
	task.HasLongRetry = objectstore.HasLongRetry(ctx)
	grant := newGrant(ctx, g, namespace, task)
	grant.Ticket = Ticket{URL: g.url, Certificate: g.certificate.Certificate[0], Token: rand.Text()}
	key := sha256.Sum256([]byte(grant.Ticket.Token))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.grants[key] = grant
	context.AfterFunc(ctx, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.grants, key)
	})
	return grant
}

func (g *Gate) find(token string) (*Grant, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	grant, ok := g.grants[sha256.Sum256([]byte(token))]
	return grant, ok && grant.life.Err() == nil
}
