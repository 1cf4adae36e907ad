// Package connection keeps a process connected to a remote API server that may hang, die or change its credentials. The hub
// uses it for a direct link, and the agent for a pull link.
package connection

import (
	"context"
	"errors"
	"reflect"
	"time"

	"k8s.io/client-go/rest"
)

const (
	dialInterval = 750 * time.Millisecond
	// probeTimeout is how long a server may hang before its connection is given up.
	probeTimeout = 6 * time.Second
)

// ErrRotated ends a connection whose address or credentials have been replaced.
var ErrRotated = errors.New("the kubeconfig has changed")

// Dialer connects to one remote API server, and reconnects whenever the connection fails.
type Dialer struct {
	// Config is called before each attempt and each probe.
	Config func() (*rest.Config, error)
	// Collection is the URL path that probes list. The credentials must be allowed to read it.
	Collection    string
	ProbeInterval time.Duration
	// Failed is told why each attempt failed and why each connection ended.
	Failed func(error)
}

// Run calls use with a working connection, and again after each reconnect, until ctx ends. The context of use is cancelled
// when the connection fails, and the connection is closed when use returns.
func (t Dialer) Run(ctx context.Context, use func(context.Context, *Connection) error) {
	for {
		conn := t.await(ctx)
		if conn == nil {
			return
		}
		err := t.serve(ctx, conn, use)
		t.Failed(err)
		if errors.Is(err, ErrRotated) {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(dialInterval):
		}
	}
}

// await returns the first connection that answers, or nil when ctx ends. Attempts
// overlap, so that one which hangs does not delay noticing that the server is back.
func (t Dialer) await(ctx context.Context) *Connection {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered, failed := make(chan *Connection), make(chan error)
	tick := time.NewTicker(dialInterval)
	defer tick.Stop()
	go t.attempt(ctx, answered, failed)
	for {
		select {
		case <-ctx.Done():
			return nil
		case conn := <-answered:
			return conn
		case err := <-failed:
			t.Failed(err)
		case <-tick.C:
			go t.attempt(ctx, answered, failed)
		}
	}
}

func (t Dialer) attempt(ctx context.Context, answered chan<- *Connection, failed chan<- error) {
	conn, err := t.dial(ctx)
	if err != nil {
		select {
		case failed <- err:
		case <-ctx.Done():
		}
		return
	}
	select {
	case answered <- conn:
	case <-ctx.Done():
		conn.close()
	}
}

// dial returns a connection that has answered a probe.
func (t Dialer) dial(ctx context.Context) (*Connection, error) {
	config, err := t.Config()
	if err != nil {
		return nil, err
	}
	conn, err := open(config)
	if err != nil {
		return nil, err
	}
	if err := conn.probe(ctx, t.Collection); err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

// serve runs use until it or a probe fails, and returns why.
func (t Dialer) serve(ctx context.Context, conn *Connection, use func(context.Context, *Connection) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	// Closing also ends the calls that take no context, such as discovery.
	context.AfterFunc(ctx, conn.close)
	go func() { cancel(t.monitor(ctx, conn)) }()
	cancel(use(ctx, conn))
	return context.Cause(ctx)
}

// monitor probes the server until that fails. Without probes, the cache of a dead server would look current for ever.
func (t Dialer) monitor(ctx context.Context, conn *Connection) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(t.ProbeInterval):
		}
		// Keep a working connection if the kubeconfig can't be read at the moment.
		if config, err := t.Config(); err == nil && !sameAccess(config, conn.config) {
			return ErrRotated
		}
		if err := conn.probe(ctx, t.Collection); err != nil {
			return err
		}
	}
}

func sameAccess(a, b *rest.Config) bool {
	return a.Host == b.Host && a.BearerToken == b.BearerToken && reflect.DeepEqual(a.TLSClientConfig, b.TLSClientConfig)
}
