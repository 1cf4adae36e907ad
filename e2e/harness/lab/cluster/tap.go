package cluster

import (
	"net/http"

	"k8s.io/client-go/rest"
)

// Tap calls refuse with each request of the config's clients. If it returns a status, the client gets that and the API server sees nothing.
func Tap(config *rest.Config, refuse func(*http.Request) (status int)) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{refuse, next} })
}

type tap struct {
	refuse func(*http.Request) int
	next   http.RoundTripper
}

func (t tap) RoundTrip(r *http.Request) (*http.Response, error) {
	if status := t.refuse(r); status != 0 {
		return &http.Response{StatusCode: status, Body: http.NoBody, Request: r}, nil
	}
	return t.next.RoundTrip(r)
}
