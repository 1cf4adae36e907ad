package rewrite_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

func TestStripOnOpenShift(t *testing.T) {
	const (
		route     = "Route.route.openshift.io"
		generated = `metadata: {name: web.v2, namespace: shop, annotations: {openshift.io/host.generated: "true"}}`
		plain     = `metadata: {name: web.v2, namespace: shop}`
	)
	long := strings.Repeat("a", 50)
	edits{
		"namespace": {"Namespace", `metadata: {annotations: {openshift.io/sa.scc.mcs: a, openshift.io/sa.scc.uid-range: b, openshift.io/node-selector: c}}`,
			`metadata: {annotations: {openshift.io/node-selector: c}}`},
		"generated host": {route, generated + `, spec: {host: web-v2-shop.apps.east.example.com}`, plain + `, spec: {}`},
		"replaced host":  {route, generated + `, spec: {host: shop.example.com}`, plain + `, spec: {host: shop.example.com}`},
		"chosen host":    {route, plain + `, spec: {host: web-v2-shop.example.com}`},
		"account": {"ServiceAccount", `metadata: {name: a, annotations: {openshift.io/internal-registry-pull-secret-ref: a-dockercfg-x7k2p}}`,
			`metadata: {name: a}`},
		"account with a long name": {"ServiceAccount", `metadata: {name: ` + long + `}, imagePullSecrets: [{name: ` + long[:38] + `-1a2b3c4d-dockercfg-x7k2p}]`,
			`metadata: {name: ` + long + `}`},
		"service": {"Service", `metadata: {annotations: {service.beta.openshift.io/serving-cert-signed-by: a, service.beta.openshift.io/serving-cert-secret-name: b}}`,
			`metadata: {annotations: {service.beta.openshift.io/serving-cert-secret-name: b}}`},
		"pod": {"Pod", `metadata: {annotations: {openshift.io/scc: a, openshift.io/required-scc: a, k8s.ovn.org/pod-networks: b}},
			spec: {serviceAccountName: a, imagePullSecrets: [{name: quay}, {name: a-dockercfg-x7k2p}]}`,
			`metadata: {annotations: {openshift.io/required-scc: a}}, spec: {serviceAccountName: a}`},
		"pod with its own pull secret": {"Pod", `spec: {serviceAccountName: a, imagePullSecrets: [{name: quay}]}`},
	}.check(t, rewrite.Strip)
}

func TestStripRanges(t *testing.T) {
	const anyuid = `metadata: {annotations: {openshift.io/scc: anyuid}}, `
	edits{
		"assigned": {"Pod", `spec: {securityContext: {fsGroup: 7000, supplementalGroups: [9005, 20], seLinuxOptions: {level: "s0:c5,c26"}},
			initContainers: [{securityContext: {runAsUser: 1000}}], containers: [{securityContext: {runAsUser: 1099, runAsNonRoot: true}}]}`,
			`spec: {securityContext: {supplementalGroups: [20]}, initContainers: [{securityContext: {}}], containers: [{securityContext: {runAsNonRoot: true}}]}`},
		"chosen": {"Pod", `spec: {securityContext: {runAsUser: 1100, fsGroup: 1000, seLinuxOptions: {level: "s0:c1,c2"}}}`},
		"chosen within the range": {"Pod", anyuid + `spec: {securityContext: {runAsUser: 1000, seLinuxOptions: {level: "s0:c26,c5", type: spc_t}}}`,
			anyuid + `spec: {securityContext: {runAsUser: 1000, seLinuxOptions: {type: spc_t}}}`},
	}.check(t, func(pod *unstructured.Unstructured) {
		rewrite.StripRanges(pod, map[string]string{
			"openshift.io/sa.scc.uid-range": "1000/100", "openshift.io/sa.scc.supplemental-groups": "7000/10,9000-9005", "openshift.io/sa.scc.mcs": "s0:c26,c5",
		})
	})
	edits{
		"not on OpenShift": {"Pod", `spec: {securityContext: {runAsUser: 0, fsGroup: 0, seLinuxOptions: {level: s0}}}`},
	}.check(t, func(pod *unstructured.Unstructured) { rewrite.StripRanges(pod, nil) })
}

func TestAnUpdateLeavesANamespaceItsRanges(t *testing.T) {
	live := object(t, "Namespace", `metadata: {annotations: {openshift.io/sa.scc.uid-range: 2000/10, a: b}}`)
	NewWithT(t).Expect(rewrite.Patch(live, object(t, "Namespace", `metadata: {}`))).To(Equal(parse(t, `metadata: {annotations: {a: null}}`)))
}
