package manager

import (
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/net/http/httpproxy"
)

func TestThePodsOwnAPIServerIsNeverProxied(t *testing.T) {
	for _, apiServer := range []struct{ variable, host string }{{"10.96.0.1", "10.96.0.1:443"}, {"fd00::1", "[fd00::1]:443"}} {
		g := NewWithT(t)
		for name, value := range map[string]string{
			"HTTP_PROXY": "", "http_proxy": "", "HTTPS_PROXY": "", "https_proxy": "http://proxy.example.test:3128\n",
			"NO_PROXY": "", "no_proxy": ".svc", "KUBERNETES_SERVICE_HOST": apiServer.variable,
		} {
			t.Setenv(name, value)
		}
		g.Expect(normalizeProxyEnv()).To(Succeed())
		proxyFor := httpproxy.FromEnvironment().ProxyFunc()
		g.Expect(proxyFor(&url.URL{Scheme: "https", Host: apiServer.host})).To(BeNil())
		g.Expect(proxyFor(&url.URL{Scheme: "https", Host: "minio.storage.svc"})).To(BeNil())
		g.Expect(proxyFor(&url.URL{Scheme: "https", Host: "s3.example.test"})).To(HaveField("Host", "proxy.example.test:3128"))
	}
}
