// Package dashboard serves a live, read-only page of a hub to the user who runs it.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

//go:embed web
var web embed.FS

// Scope says which namespaces to show.
type Scope struct {
	Namespace string
	// Only keeps to Namespace. Otherwise it is the fallback for a kind that the user may not list everywhere.
	Only bool
}

// Server is a dashboard that has its port.
type Server struct {
	hub      *hub
	listener net.Listener
	token    string
}

// Listen checks that the hub answers, and takes a port on loopback: any free one for 0.
func Listen(ctx context.Context, config *rest.Config, scope Scope, port uint16) (*Server, error) {
	hub, err := newHub(config, scope)
	if err != nil {
		return nil, err
	}
	if err := hub.check(ctx); err != nil {
		return nil, err
	}
	hub.checkManager(ctx) // The first page must not pass for live if it is stale.
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, fmt.Errorf("cannot use port %d: choose another with --port: %w", port, err)
	}
	return &Server{hub: hub, listener: listener, token: rand.Text()}, nil
}

// URL holds the token in its path. A cookie would not do, since browsers send it to every port of a host.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" + s.token + "/" }

// Serve returns once ctx has ended.
func (s *Server) Serve(ctx context.Context) error {
	assets, err := fs.Sub(web, "web")
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServerFS(assets))
	routes.HandleFunc("/events", s.stream)
	server := &http.Server{Handler: guard(s.token, routes), ReadHeaderTimeout: 10 * time.Second}

	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workers.Go(func() { s.hub.follow(ctx) })
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
}

// guard lets through only a GET with the token. The Host must be loopback's, against DNS
// rebinding, but may have any port, as through an SSH tunnel.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		host := (&url.URL{Host: r.Host}).Hostname()
		given, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case host != "127.0.0.1" && host != "localhost":
			http.Error(w, "The dashboard answers only to 127.0.0.1 and localhost.", http.StatusMisdirectedRequest)
		case subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			http.Error(w, "Open the whole URL that kubectl lifeboat dashboard printed.", http.StatusForbidden)
		case r.Method != http.MethodGet:
			w.Header().Set("Allow", http.MethodGet)
			http.Error(w, "The dashboard is read-only.", http.StatusMethodNotAllowed)
		case !hasSlash:
			http.Redirect(w, r, "/"+token+"/", http.StatusFound)
		default:
			http.StripPrefix("/"+token, next).ServeHTTP(w, r)
		}
	})
}

const (
	// minInterval is the least time between two events, so that a burst of changes costs the page one update.
	minInterval = 250 * time.Millisecond
	// keepAlive is the longest time between two events, since data can become late without any change on the hub.
	keepAlive = 2 * time.Second
)

// event is what a page lacks. The first of a stream holds everything.
type event struct {
	First    bool              `json:"first,omitempty"`
	Overview *overview         `json:"overview,omitempty"`
	Changed  []applicationView `json:"changed,omitempty"`
	Removed  []string          `json:"removed,omitempty"`
}

// since is the event that turns the view that a page has, if any, into v.
func (v *view) since(had *view) event {
	e := event{First: had == nil}
	if had == nil {
		had = &view{}
	}
	if e.First || !reflect.DeepEqual(v.overview, had.overview) {
		e.Overview = &v.overview
	}
	for key, now := range v.applications {
		if !reflect.DeepEqual(now, had.applications[key]) {
			e.Changed = append(e.Changed, now)
		}
	}
	for key := range had.applications {
		if _, stays := v.applications[key]; !stays {
			e.Removed = append(e.Removed, key)
		}
	}
	return e
}

// stream sends server-sent events. Nothing queues for a slow page: it gets one larger event.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var sent *view
	for {
		seen, changed := s.hub.snapshot()
		current := viewOf(seen, time.Now())
		if send(w, current.since(sent)) != nil || !pause(r.Context(), minInterval) {
			return
		}
		sent = current
		select {
		case <-changed:
		case <-time.After(keepAlive):
		case <-r.Context().Done():
			return
		}
	}
}

func send(w http.ResponseWriter, e event) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "data: %s\n\n", text); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
