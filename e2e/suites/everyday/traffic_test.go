package everyday

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// dnsEndpointCRD has the names of external-dns's, and like that one it drops the fields that it doesn't know.
const dnsEndpointCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dnsendpoints.externaldns.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}
spec:
  group: externaldns.k8s.io
  scope: Namespaced
  names: {kind: DNSEndpoint, plural: dnsendpoints}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, properties: {observedGeneration: {type: integer}}}
            spec: {type: object, properties: {endpoints: {type: array, items: {type: object, properties: {
              dnsName: {type: string}, recordType: {type: string}, recordTTL: {type: integer}, targets: {type: array, items: {type: string}}}}}}}
`

// trafficReceiver redirects the first try of each message, and accepts the next.
type trafficReceiver struct {
	verifier *standardwebhooks.Webhook
	// released ends the wait of the messages about west.
	released chan struct{}

	mu       sync.Mutex
	tried    []string
	accepted []string
}

func (r *trafficReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var event struct {
		Data struct {
			Cluster string
			Epoch   int64
		}
	}
	body, err := io.ReadAll(request.Body)
	if err != nil || r.verifier.Verify(body, request.Header) != nil || json.Unmarshal(body, &event) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if event.Data.Cluster == lab.West {
		select {
		case <-r.released:
		case <-request.Context().Done():
			return
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if id := request.Header.Get(standardwebhooks.HeaderWebhookID); !slices.Contains(r.tried, id) {
		r.tried = append(r.tried, id)
		http.Redirect(w, request, "/elsewhere", http.StatusTemporaryRedirect)
		return
	}
	r.accepted = append(r.accepted, fmt.Sprint(request.URL.Path, " ", event.Data.Cluster, " ", event.Data.Epoch))
}

func (r *trafficReceiver) messages() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

func TestTrafficFollowsAnApplicationOnceItIsReady(t *testing.T) {
	t.Parallel()
	g, ctx, sh, a, ready := NewWithT(t), t.Context(), shell.New(t, fleet.Lab), fleet.New("portal"), t.TempDir()
	await := func(goals ...app.Goal) {
		t.Helper()
		g.Expect(a.Await(ctx, goals...)).Error().NotTo(HaveOccurred())
	}
	const get = `kubectl -n portal get dnsendpoint portal --ignore-not-found -o jsonpath='{range .spec.endpoints[*]}{.dnsName} {.recordType} {.targets[*]}{end}'`
	const east, west = "portal.example.com A 192.0.2.10", "portal.example.com CNAME ingress.west.example.com"

	// The grant goes into a policy of its own, so that the other tests' policy stays as it is.
	sh.Run("kubectl lifeboat policy add portal --clusters east,west --interval 10s")
	a.Policy = "portal"
	source := a.Source()
	source.Data["workload.yaml"] = strings.Replace(a.Manifests(), "          env:\n",
		"          readinessProbe: {periodSeconds: 1, exec: {command: [sh, -c, 'test -e "+ready+"/$NODE']}}\n          env:\n", 1)
	g.Expect(os.WriteFile(filepath.Join(ready, lab.East), nil, 0o644)).To(Succeed())
	g.Expect(a.Create(ctx, source, a.NewPlacement(), a.NewDRPC())).To(Succeed())

	sh.Follow("guides/traffic.md", "Point a name at the application")
	await(app.IsFalse(dr.ConditionTrafficPublished, dr.ReasonTrafficNotAllowed))
	sh.Follow("guides/traffic.md", "Make a signing secret")
	verifier, err := standardwebhooks.NewWebhook(sh.Run(`kubectl -n portal get secret portal-webhook -o jsonpath='{.data.secret}' | base64 -d`))
	g.Expect(err).NotTo(HaveOccurred())
	receiver := &trafficReceiver{verifier: verifier, released: make(chan struct{})}
	server := httptest.NewServer(receiver)
	t.Cleanup(server.Close)
	sh.Run(fmt.Sprintf(`kubectl -n portal patch drpc portal --type merge -p 'spec: {traffic: {webhook: {url: "%[1]s", secretRef: {name: portal-webhook}}}}'
		kubectl patch drpolicy portal --type merge -p 'spec: {trafficGrants: [{namespace: portal, hostnames: [portal.example.com], webhookURLs: ["%[1]s"]}]}'`, server.URL+"/hook"))
	await(app.IsFalse(dr.ConditionTrafficPublished, dr.ReasonNoExternalDNS))
	g.Expect(fleet.Lab.Cluster(lab.Hub).ApplyYAML(ctx, []byte(dnsEndpointCRD))).To(Succeed())
	await(app.IsTrue(dr.ConditionTrafficPublished), app.Settled(dr.PhaseDeployed))
	g.Expect(sh.Run(get)).To(Equal(east))

	sh.Run("kubectl -n portal delete dnsendpoint portal --wait=false")
	g.Eventually(sh.Run, app.Timeout, "1s").WithArguments(get).Should(Equal(east))

	g.Expect(a.Failover(ctx, lab.West)).To(Succeed())
	await(app.Is(dr.PhaseFailedOver), app.Goal{Name: "traffic to wait", Holds: func(s *dr.DRPlacementControlStatus) bool {
		return s.Workloads != nil && !s.Workloads.Ready && s.Traffic.Cluster == lab.East && !app.IsTrue(dr.ConditionTrafficPublished).Holds(s)
	}})
	g.Expect(sh.Run(get)).To(Equal(east))
	g.Expect(os.WriteFile(filepath.Join(ready, lab.West), nil, 0o644)).To(Succeed())
	g.Eventually(sh.Run, app.Timeout, "1s").WithArguments(get).Should(Equal(west), "while the receiver hangs")
	close(receiver.released)
	await(app.IsTrue(dr.ConditionTrafficPublished))
	g.Expect(slices.Compact(receiver.messages())).To(HaveExactElements("/hook east 1", "/hook west 2"))

	await(app.Settled(dr.PhaseFailedOver))
	sh.Run("kubectl lifeboat relocate portal -n portal --to east")
	g.Expect(receiver.messages()).To(ContainElement("/hook east 3"), "the command has waited for the second try")

	g.Expect(a.Unprotect(ctx)).To(Succeed())
	g.Expect(a.AwaitUnprotected(ctx)).To(Succeed())
	g.Expect(sh.Run(get)).To(Equal(east), "the application runs on")
}
