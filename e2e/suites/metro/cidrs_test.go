package metro

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// The new node is only an object: nothing runs on it or dials its address.
func aNodeOutsideTheRangesVoidsTheFence(s scene) {
	ctx := s.t.Context()
	s.App = s.New("ranges")
	s.StorageClass, s.Policy = "shared", "metro"
	s.ok(s.Deploy(ctx))
	s.reaches(app.Settled(dr.PhaseDeployed))

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "2001:db8::7"}}
	s.ok(s.Client(east).Create(ctx, node))
	cluster := s.shows(east, dr.ConditionValidated, string(dr.ReasonCIDRMismatch))
	s.Expect(meta.FindStatusCondition(cluster.Status.Conditions, dr.ConditionValidated).Message).To(ContainSubstring("2001:db8::7 (node new)"))
	s.reaches(app.IsFalse(dr.ConditionPeerReady, dr.ReasonCIDRMismatch))

	s.ok(s.Failover(ctx, west))
	s.Expect(s.ask(east, dr.Fenced, "FenceError").Fenced()).To(BeFalse())
	s.reaches(app.At(dr.ProgressionWaitForFencing))
	s.Consistently(s.Decision, aWhile, lookEvery).WithArguments(ctx).Should(ConsistOf(east))
	s.ok(s.Withdraw(ctx))
	s.ask(east, dr.Unfenced, "Clean")

	s.ok(s.Client(east).Delete(ctx, node))
	s.reaches(app.Settled(dr.PhaseDeployed))
	s.ok(s.Unprotect(ctx))
	s.ok(s.AwaitUnprotected(ctx))
}
