package restarts

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

var errKilled = errors.New("the writer was killed")

// tap shows the restarter the writes on their way to one server.
type tap struct {
	restarter *restarter
	classify  classifier
	// writers are the clusters whose Lifeboat process may have sent them.
	writers []string
	next    http.RoundTripper
}

func (t tap) RoundTrip(r *http.Request) (*http.Response, error) {
	if reads(r) {
		return t.next.RoundTrip(r)
	}
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	w, counts := t.classify(r, body)
	if !counts {
		return t.next.RoundTrip(r)
	}
	return t.restarter.admit(w, t.writers, func() (*http.Response, error) { return t.next.RoundTrip(r) })
}

// proxy is a server that is not started yet. It keeps the host and the query, which an S3 signature covers.
func (w *world) proxy(target string, through tap) *httptest.Server {
	to, err := url.Parse(target)
	w.must(err)
	quiet := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = to.Scheme, to.Host, r.In.URL.RawQuery
		},
		Transport: through, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	server.Config.ErrorLog = quiet
	// Server.Close would wait for the watches.
	w.t.Cleanup(func() { w.must(server.Config.Close()) })
	return server
}

// tapCluster returns a kubeconfig with which a writer reaches a cluster through a proxy, as one of Lifeboat's accounts.
func (w *world) tapCluster(writer, name, account string) []byte {
	config, err := w.Lab.Cluster(name).ServiceAccountConfig(w.t.Context(), lab.Namespace, account)
	w.must(err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config))
	w.must(err)
	server := w.proxy(config.Host, tap{w.restarter, clusterWrites(name), []string{writer}, transport})
	server.EnableHTTP2 = true
	server.StartTLS()
	config.Host, config.CAData = server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	kubeconfig, err := cluster.EncodeKubeconfig(name, config)
	w.must(err)
	return kubeconfig
}

// tapStore returns the endpoint of a proxy. Both agents have the same credentials, so a write counts for both.
func (w *world) tapStore(name string) string {
	store := w.Lab.Store(name)
	server := w.proxy(store.Endpoint(), tap{w.restarter, storeWrites(name), agents, store.Transport()})
	server.Start()
	return server.URL
}
