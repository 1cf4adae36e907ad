package restore

import (
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

func TestWhenTheWorkloadsOfReplacedPVCsStart(t *testing.T) {
	for name, test := range map[string]struct {
		updates, committed, final bool
		started                   bool
		fault                     string
	}{
		"without Update":               {committed: true, started: true},
		"on their old data":            {updates: true, started: true},
		"not before they are updated":  {updates: true, committed: true},
		"at the end, and with a fault": {updates: true, committed: true, final: true, started: true, fault: "Deployment shop/web started on the backup's data without being updated"},
	} {
		g, policy := NewWithT(t), &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: "lifeboat-stopped-restore-1"}}
		web := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(0))}, ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web", Annotations: map[string]string{"stopped.lifeboat.io/by": "restore-1", "stopped.lifeboat.io/was": "1"},
		}}
		cluster := fake.NewClientBuilder().WithObjects(web, policy).Build()
		replacer := Replacer{
			Cluster: Cluster{Client: cluster, Live: cluster}, Stopper: workload.Stopper{Client: cluster, Live: cluster}, Task: "1", Agent: t.Context(), Updates: test.updates,
			State: lifeboatv1.Replacement{Claims: []lifeboatv1.ClaimReference{{Namespace: "shop", Name: "data"}}, Committed: test.committed},
		}
		outcome := Succeed()
		if test.fault != "" {
			outcome = MatchError(ContainSubstring(test.fault))
		}
		g.Expect(replacer.Settle(test.final)).To(outcome, name)
		g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(web), web)).To(Succeed())
		g.Expect(*web.Spec.Replicas == 1).To(Equal(test.started), name)
		g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(policy), policy) != nil).To(Equal(test.started), "%s: the policy is gone", name)
	}
}
