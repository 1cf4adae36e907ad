package connection

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/pki"
)

// The files are laid out as OCM mounts them: relative paths, all behind one link that is swapped.
func TestALateAndThenRotatedCertificateIsPickedUp(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	keys := pki.Dir(t.TempDir())
	g.Expect(keys.Create(pki.Identity{Name: "server"}, pki.Identity{Name: "first"}, pki.Identity{Name: "second"})).To(Succeed())
	var caller, failure atomic.Value
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		caller.Store(request.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	pair, err := tls.LoadX509KeyPair(keys.Cert("server"), keys.Key("server"))
	g.Expect(err).NotTo(HaveOccurred())
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)

	mount := filepath.Join(t.TempDir(), "mount")
	issue := func(name string) {
		dir := t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(dir, "kubeconfig"), fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c,
			contexts: [{name: c, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}],
			users: [{name: u, user: {client-certificate: tls.crt, client-key: tls.key}}]}`, server.URL, keys.Cert(pki.CA)), 0o600)).To(Succeed())
		g.Expect(os.Link(keys.Cert(name), filepath.Join(dir, "tls.crt"))).To(Succeed())
		g.Expect(os.Link(keys.Key(name), filepath.Join(dir, "tls.key"))).To(Succeed())
		g.Expect(os.Symlink(dir, mount+".new")).To(Succeed())
		g.Expect(os.Rename(mount+".new", mount)).To(Succeed())
	}
	go Dialer{
		Config: FromFile(filepath.Join(mount, "kubeconfig")), Collection: "/things", ProbeInterval: 10 * time.Millisecond,
		Failed: func(err error) { failure.Store(err.Error()) },
	}.Run(t.Context(), func(ctx context.Context, _ *Connection) error {
		<-ctx.Done()
		return ctx.Err()
	})

	g.Eventually(failure.Load).Should(ContainSubstring("read the kubeconfig"))
	for _, name := range []string{"first", "second"} {
		issue(name)
		g.Eventually(caller.Load).Should(Equal(name))
	}
}
