package dashboard

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyAGetWithTheTokenFromLoopbackGetsThrough(t *testing.T) {
	handler := guard("TOKEN", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "served "+r.URL.Path) }))
	for _, c := range []struct {
		method, url string
		want        int
	}{
		{"GET", "http://127.0.0.1:8480/TOKEN/events", http.StatusOK},
		{"GET", "http://localhost:9000/TOKEN/events", http.StatusOK},
		{"GET", "http://127.0.0.1:8480/TOKEN", http.StatusFound},
		{"GET", "http://127.0.0.1:8480/", http.StatusForbidden},
		{"GET", "http://127.0.0.1:8480/events", http.StatusForbidden},
		{"GET", "http://127.0.0.1:8480/TOKENS/events", http.StatusForbidden},
		{"GET", "http://127.0.0.1.example.com:8480/TOKEN/events", http.StatusMisdirectedRequest},
		{"POST", "http://127.0.0.1:8480/TOKEN/events", http.StatusMethodNotAllowed},
	} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(c.method, c.url, nil))
		if served := response.Body.String() == "served /events"; response.Code != c.want || served != (c.want == http.StatusOK) {
			t.Errorf("%s %s: got %d %q, want %d", c.method, c.url, response.Code, response.Body, c.want)
		}
		if policy := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") {
			t.Errorf("%s %s: the policy is %q", c.method, c.url, policy)
		}
	}
}
