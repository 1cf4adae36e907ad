package gate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
)

const maxRequestBytes = 128 << 10

func (g *Gate) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+pathTask, serve(g, func(grant *Grant, _ context.Context, _ struct{}) (Task, error) { return grant.task, nil }))
	mux.Handle("POST "+pathOpen, serve(g, (*Grant).open))
	mux.Handle("POST "+pathSign, serve(g, (*Grant).sign))
	mux.Handle("POST "+pathList, serve(g, (*Grant).list))
	mux.Handle("POST "+pathProgress, serve(g, (*Grant).noteProgress))
	mux.Handle("POST "+pathOutcome, serve(g, (*Grant).noteOutcome))
	return mux
}

// serve answers one kind of call, for as long as the caller's grant lasts.
func serve[In, Out any](g *Gate, answer func(*Grant, context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		grant, ok := g.find(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if !ok {
			http.Error(w, ErrRevoked.Error(), http.StatusUnauthorized)
			return
		}
		grant.heard.Store(new(time.Now()))
		var in In
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in) != nil {
			http.Error(w, "the request is too large or not understood: run movers from the agent's own image", http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(grant.life, cancel)()

		switch out, err := answer(grant, ctx, in); {
		case errors.Is(err, ErrRefused):
			http.Error(w, err.Error(), http.StatusForbidden)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		default:
			_ = json.NewEncoder(w).Encode(out) // a pod that has gone is noticed by its watch
		}
	}
}
