package dashboard

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"
)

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
