package resources_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

// converter is a conversion webhook for Tills, whose spec has coins in v1 and cash in v2. It also admits every Till.
type converter struct{ down atomic.Bool }

func (c *converter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review struct {
		APIVersion, Kind string
		Request          struct {
			UID, DesiredAPIVersion string
			Objects                []map[string]any
		}
	}
	if c.down.Load() || json.NewDecoder(r.Body).Decode(&review) != nil {
		panic(http.ErrAbortHandler)
	}
	request, key := review.Request, "cash"
	if strings.HasSuffix(request.DesiredAPIVersion, "/v1") {
		key = "coins"
	}
	for _, till := range request.Objects {
		till["apiVersion"] = request.DesiredAPIVersion
		spec, _ := till["spec"].(map[string]any)
		for _, amount := range spec {
			till["spec"] = map[string]any{key: amount}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": review.APIVersion, "kind": review.Kind,
		"response": map[string]any{"uid": request.UID, "allowed": true, "result": map[string]string{"status": "Success"}, "convertedObjects": request.Objects}})
}

// serveConversion returns the webhook's clientConfig, which leads through the namespace's Service named converter.
func (s *site) serveConversion(namespace string, webhook *converter) string {
	chain, key, err := cert.GenerateSelfSignedCertKey("converter."+namespace+".svc", nil, nil)
	s.Expect(err).To(Succeed())
	pair, err := tls.X509KeyPair(chain, key)
	s.Expect(err).To(Succeed())
	server := httptest.NewUnstartedServer(webhook)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	s.t.Cleanup(server.Close)
	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	s.Expect(err).To(Succeed())
	// The escape keeps the bundle's own letters from being taken for the namespace.
	bundle := strings.ReplaceAll(base64.StdEncoding.EncodeToString(chain), "NS", `\x4eS`)
	return fmt.Sprintf(`clientConfig: {caBundle: "%s", service: {namespace: NS, name: converter, port: %s}}`, bundle, port)
}

// undefine keeps a CRD whose webhook has ended from holding up the shared cluster's garbage collector.
func (s *site) undefine(name string) {
	get := func() *unstructured.Unstructured {
		return s.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
	}
	s.Expect(s.api.Delete(s.t.Context(), get())).To(Succeed())
	s.Eventually(get).Should(BeNil())
}

// Overrides that were applied in v2 can be undone only there, although the cluster stores v1.
func (s *site) expectPatchedVersionIsCaptured() {
	s.apply("bank", `{apiVersion: NS.example.com/v2, kind: Till, metadata: {name: back, namespace: NS, annotations: {overrides.lifeboat.io/version: v2}}, spec: {cash: 1}}`)
	var undone []any
	selection := of("bank")
	selection.Mutate = func(object *unstructured.Unstructured) error {
		if object.GetName() == "back" {
			undone = append(undone, object.Object["spec"])
		}
		return nil
	}
	s.capture(selection)
	s.Expect(undone).To(ConsistOf(HaveKey("cash")))
	s.Expect(s.api.Delete(s.t.Context(), s.get("bank.example.com/v1", "Till", "bank", "back"))).To(Succeed())
}

func TestAnApplicationServesItsOwnConversion(t *testing.T) {
	from, to, webhook := newSite(t, east), newSite(t, west), &converter{}
	from.apply("bank", namespaceYAML,
		`{apiVersion: v1, kind: Service, metadata: {name: converter, namespace: NS}, spec: {type: ExternalName, externalName: localhost}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: converter, namespace: NS}, spec: {containers: [{name: main, image: any}]}}`)
	endpoint := from.serveConversion("bank", webhook)
	// A copy that has left a cluster leaves its cluster-scoped objects there.
	to.apply("bank", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{name: tills.NS.example.com,
	  admissionReviewVersions: [v1], sideEffects: None, rules: [{apiGroups: [NS.example.com], apiVersions: ["*"], operations: [CREATE], resources: [tills]}], `+endpoint+`}]}`)
	from.apply("bank", tills(`, conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], `+endpoint+`}}`, version("v1", true, anySchema), version("v2", false, anySchema)),
		`{apiVersion: NS.example.com/v2, kind: Till, metadata: {name: front, namespace: NS}, spec: {cash: 40}}`)
	running := from.capture(of("bank"))
	from.expectPatchedVersionIsCaptured()
	webhook.down.Store(true)
	stopped := from.capture(of("bank"))
	from.Expect(stopped.Gaps).To(BeEmpty(), "a relocation has stopped the webhook by its final point")

	// The webhook takes longer to start than other refusals are retried.
	restored := to.restore(stopped, resources.Options{RetryTimeout: 2 * time.Second, Start: func(context.Context) error {
		time.AfterFunc(5*time.Second, func() { webhook.down.Store(false) })
		return nil
	}})
	to.Expect(restored.Items).To(BeEmpty())
	till := to.get("bank.example.com/v2", "Till", "bank", "front")
	to.Expect(field(till, "spec", "cash")).To(Equal(int64(40)))
	to.Expect(managersOf(till)).To(ConsistOf("lab Apply"))
	from.undefine("tills.bank.example.com")
	to.undefine("tills.bank.example.com")

	to.apply("bank", tills("", version("v2", true, anySchema)))
	to.Expect(to.restore(running, resources.Options{}).Items).To(BeEmpty())
	to.Expect(field(to.get("bank.example.com/v2", "Till", "bank", "front"), "spec")).To(Equal(map[string]any{"cash": int64(40)}))
}

func TestAKindThatCannotBeConvertedStopsNoOtherApplication(t *testing.T) {
	s, webhook := newSite(t, east), &converter{}
	s.apply("broken", namespaceYAML, `{apiVersion: v1, kind: Service, metadata: {name: converter, namespace: NS}, spec: {type: ExternalName, externalName: localhost}}`)
	conversion := `, conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], ` + s.serveConversion("broken", webhook) + `}}`
	s.apply("broken", tills(conversion, version("v1", true, anySchema), version("v2", false, anySchema)),
		`{apiVersion: NS.example.com/v1, kind: Till, metadata: {name: front, namespace: NS}, spec: {coins: 40}}`)
	s.apply("bystander", namespaceYAML, `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS, labels: {app: web}}}`)
	webhook.down.Store(true)
	// The Till is now stored in a version from which nothing can be read, and the API server's cache of the kind never fills.
	s.apply("broken", tills(conversion, version("v1", false, anySchema), version("v2", true, anySchema)))
	s.Eventually(func() []resources.Gap { return s.capture(of("broken")).Gaps }).Should(ConsistOf(HaveField("Kind", "Till")))

	selection := of("bystander")
	for _, selector := range []*metav1.LabelSelector{nil, metav1.SetAsLabelSelector(map[string]string{"app": "web"})} {
		selection.Filter.LabelSelector = selector
		b := s.capture(selection)
		s.Expect(b.Gaps).To(BeEmpty())
		s.Expect(s.restore(b, mapped("bystander", "bystander-copy")).Items).To(BeEmpty())
	}
	webhook.down.Store(false)
	s.undefine("tills.broken.example.com")
}

func TestAGroupThatIsDownAndHadNothingToCaptureIsNoGap(t *testing.T) {
	s := newSite(t, east)
	for name, scope := range map[string]string{"solver": "Cluster", "ledger": "Namespaced"} {
		s.apply(name, namespaceYAML, strings.Replace(tills("", version("v1", true, anySchema)), "Namespaced", scope, 1))
		catalog := func() (*kube.Catalog, error) { return s.engine.Catalog(t.Context()) }
		s.Eventually(catalog).Should(HaveField("Kinds()", ContainElement(HaveField("Group", name+".example.com"))))
		service := s.get("apiregistration.k8s.io/v1", "APIService", "", "v1."+name+".example.com")
		s.Expect(s.api.Patch(t.Context(), service, client.RawPatch(types.MergePatchType,
			[]byte(`{"metadata":{"labels":null},"spec":{"service":{"namespace":"default","name":"missing"}}}`)))).To(Succeed())
		s.Eventually(catalog).Should(HaveField("Failed", HaveKey(name+".example.com")))
	}
	s.Expect(s.capture(of("solver")).Gaps).To(ConsistOf(HaveField("Group", "ledger.example.com")))
	for _, name := range []string{"solver", "ledger"} {
		s.Expect(s.api.Delete(t.Context(), s.get("apiregistration.k8s.io/v1", "APIService", "", "v1."+name+".example.com"))).To(Succeed())
		s.undefine("tills." + name + ".example.com")
	}
	s.Eventually(func() []resources.Gap { return s.capture(of("solver")).Gaps }).Should(BeEmpty())
}
