package node

import (
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
)

func TestPoliciesAddUp(t *testing.T) {
	const denyAll = "{spec: {policyTypes: [Egress]}}"
	pod := &corev1.Pod{}
	pod.Labels = map[string]string{"app": "shop"}
	for policies, want := range map[string]bool{
		"":                                 false,
		denyAll:                            true,
		"{spec: {policyTypes: [Ingress]}}": false,
		"{spec: {policyTypes: [Egress], podSelector: {matchLabels: {app: bank}}}}":                           false,
		"{spec: {policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}}":                               true,
		denyAll + ", {spec: {policyTypes: [Egress], egress: [{}]}}":                                          false,
		denyAll + ", {spec: {policyTypes: [Egress], egress: [{}], podSelector: {matchLabels: {app: bank}}}}": true,
	} {
		var all []networkingv1.NetworkPolicy
		if err := yaml.Unmarshal([]byte("["+policies+"]"), &all); err != nil || deniesEgress(all, pod) != want {
			t.Errorf("%s: want %t (%v)", policies, want, err)
		}
	}
}

func TestAnIsolatedProcessCannotReachTheHost(t *testing.T) {
	needs.Capability(t, "create a network namespace", CanIsolate())
	g := NewWithT(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", loopback+":0")
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = listener.Close() }()
	connect := func() *exec.Cmd {
		cmd := exec.Command("bash", "-c", ": </dev/tcp/"+strings.Replace(listener.Addr().String(), ":", "/", 1))
		cmd.SysProcAttr = &syscall.SysProcAttr{}
		return cmd
	}
	isolated := connect()
	g.Expect(startIsolated(isolated)).To(Succeed())
	g.Expect(isolated.Wait()).To(MatchError("exit status 1"))
	g.Expect(connect().Run()).To(Succeed())
}
