package broker

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const maxRequestBytes = 128 << 10

var errMalformed = errors.New("the request is too large or not understood: run movers from the agent's own image")

func (g *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+pathTask, serve(g, func(session *Session, _ context.Context, _ struct{}) (Task, error) { return session.task, nil }))
	mux.Handle("POST "+pathOpen, serve(g, (*Session).open))
	mux.Handle("POST "+pathSign, serve(g, (*Session).sign))
	mux.Handle("POST "+pathUpload, serve(g, (*Session).upload))
	mux.Handle("PUT "+pathRelay, g.authenticated((*Session).relay))
	mux.Handle("POST "+pathList, serve(g, (*Session).list))
	mux.Handle("POST "+pathProgress, serve(g, (*Session).recordProgress))
	mux.Handle("POST "+pathOutcome, serve(g, (*Session).recordOutcome))
	return mux
}

// serve returns the handler for one kind of JSON request.
func serve[In, Out any](g *Server, answer func(*Session, context.Context, In) (Out, error)) http.HandlerFunc {
	return g.authenticated(func(session *Session, ctx context.Context, w http.ResponseWriter, r *http.Request) (any, error) {
		var in In
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in) != nil {
			return nil, errMalformed
		}
		return answer(session, ctx, in)
	})
}

// authenticated finds the caller's session, and cancels the request when the session ends.
func (g *Server) authenticated(answer func(*Session, context.Context, http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session, ok := g.find(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if !ok {
			http.Error(w, ErrRevoked.Error(), http.StatusUnauthorized)
			return
		}
		session.lastSeen.Store(new(time.Now()))
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(session.ctx, cancel)()

		switch out, err := answer(session, ctx, w, r); {
		case errors.Is(err, errMalformed):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, ErrRefused):
			http.Error(w, err.Error(), http.StatusForbidden)
		case objectstore.Transient(err):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		default:
			_ = json.NewEncoder(w).Encode(out) // a pod that has gone is noticed by its watch
		}
	}
}
