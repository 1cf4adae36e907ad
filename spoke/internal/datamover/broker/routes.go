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

func (g *Gate) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+pathTask, serve(g, func(grant *Grant, _ context.Context, _ struct{}) (Task, error) { return grant.task, nil }))
	mux.Handle("POST "+pathOpen, serve(g, (*Grant).open))
	mux.Handle("POST "+pathSign, serve(g, (*Grant).sign))
	mux.Handle("POST "+pathUpload, serve(g, (*Grant).upload))
	mux.Handle("PUT "+pathRelay, g.granted((*Grant).relay))
	mux.Handle("POST "+pathList, serve(g, (*Grant).list))
	mux.Handle("POST "+pathProgress, serve(g, (*Grant).noteProgress))
	mux.Handle("POST "+pathOutcome, serve(g, (*Grant).noteOutcome))
	return mux
}

// serve answers one kind of call in JSON.
func serve[In, Out any](g *Gate, answer func(*Grant, context.Context, In) (Out, error)) http.HandlerFunc {
	return g.granted(func(grant *Grant, ctx context.Context, w http.ResponseWriter, r *http.Request) (any, error) {
		var in In
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in) != nil {
			return nil, errMalformed
		}
		return answer(grant, ctx, in)
	})
}

// granted answers a request for as long as the caller's grant lasts.
func (g *Gate) granted(answer func(*Grant, context.Context, http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		grant, ok := g.find(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if !ok {
			http.Error(w, ErrRevoked.Error(), http.StatusUnauthorized)
			return
		}
		grant.heard.Store(new(time.Now()))
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(grant.life, cancel)()

		switch out, err := answer(grant, ctx, w, r); {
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
