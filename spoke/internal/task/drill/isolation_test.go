package drill

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/drill/probe"
)

var proof = isolation{hostnames: []string{"node-1"}}

func TestOnlyNodesThatEnforceThePolicyAreUsed(t *testing.T) {
	var (
		enforcing = probed{node: "a", hostname: "a.example"}
		leaking   = probed{node: "b", leaks: true}
		silent    = probed{node: "c", err: errors.New("the control failed")}
	)
	for name, test := range map[string]struct {
		nodes          []probed
		hosts, refusal string
	}{
		"all enforce it":      {nodes: []probed{enforcing}, hosts: "a.example"},
		"one shows nothing":   {nodes: []probed{silent, enforcing}, hosts: "a.example"},
		"one ignores it":      {nodes: []probed{enforcing, leaking}, refusal: "node b does not enforce"},
		"none shows anything": {nodes: []probed{silent}, refusal: "on node c the control failed"},
		"there is no node":    {refusal: "no Linux node"},
	} {
		hosts, err := isolatedHosts(test.nodes)
		if strings.Join(hosts, " ") != test.hosts || (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: got %v and %v", name, hosts, err)
		}
	}
}

func ended(name string, code int32) corev1.PodStatus {
	return corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{
		{Name: name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}},
	}}
}

func TestAProbeThatDidNotRunShowsNothing(t *testing.T) {
	g := NewWithT(t)
	g.Expect(outcomeOf(&corev1.Pod{Status: ended(probeContainer, 0)})).To(BeTrue())
	g.Expect(outcomeOf(&corev1.Pod{Status: ended(probeContainer, probe.ExitUnexpected)})).To(BeFalse())
	g.Expect(outcomeOf(&corev1.Pod{Status: ended(probeContainer, 137)})).Error().To(MatchError("exit code 137"))
	g.Expect(outcomeOf(&corev1.Pod{Status: corev1.PodStatus{Reason: "OutOfpods"}})).Error().To(MatchError("OutOfpods"))
}

func TestOnlyTheControlIsLetOut(t *testing.T) {
	g := NewWithT(t)
	letOut, err := metav1.LabelSelectorAsSelector(&moverEgress("").Spec.PodSelector)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(letOut.Matches(labels.Set(proof.pod(probe.Reachable, "").Labels))).To(BeTrue())
	g.Expect(letOut.Matches(labels.Set(proof.pod(probe.Blocked, "").Labels))).To(BeFalse())
}

func TestAFailedPodOrABlankVolumeFailsTheDrill(t *testing.T) {
	g, blanks := NewWithT(t), map[client.ObjectKey]string{{Name: "uploads"}: "shop/uploads"}
	mounting := func(claim string) []corev1.Pod {
		return []corev1.Pod{{Spec: corev1.PodSpec{Volumes: []corev1.Volume{
			{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}},
		}}}}
	}
	g.Expect(hopeless(mounting("data"), blanks)).To(Succeed())
	g.Expect(hopeless(mounting("uploads"), blanks)).To(MatchError(ContainSubstring("PVC shop/uploads is not protected")))
	g.Expect(hopeless([]corev1.Pod{{Status: ended("db", 1)}}, blanks)).To(MatchError(ContainSubstring("exit code 1")))
}
