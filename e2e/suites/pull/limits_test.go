package pull

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/connection"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/viewserver"
)

func neitherSideHoldsMoreThanItNeeds(x *trial) {
	x.Expect(x.list(lab.Hub, &corev1.SecretList{}, "")()).To(HaveField("Items", HaveEach(HaveField("Data", Not(HaveKey(lifeboatv1.SecretKubeconfig))))))

	config, err := connection.FromFile(x.Lab.HubKubeconfig(east))()
	x.Expect(err).NotTo(HaveOccurred())
	addOn, err := client.New(config, client.Options{Scheme: x.Hub.Scheme()})
	x.Expect(err).NotTo(HaveOccurred())
	forbidden := MatchError(apierrors.IsForbidden, "is forbidden")
	own, others := &viewv1.ManagedClusterView{}, &viewv1.ManagedClusterView{}
	x.Expect(addOn.Get(x.ctx, client.ObjectKey{Namespace: east, Name: "lifeboat-agent"}, own)).To(Succeed())
	x.Expect(x.Hub.Get(x.ctx, client.ObjectKey{Namespace: west, Name: "lifeboat-agent"}, others)).To(Succeed())
	x.Expect(addOn.Status().Update(x.ctx, others, client.DryRunAll)).To(forbidden)
	x.Expect(addOn.Update(x.ctx, own, client.DryRunAll)).To(forbidden)
	x.Expect(addOn.List(x.ctx, &corev1.SecretList{}, client.InNamespace(east))).To(forbidden)
}

func onlyOurViewsOfOurKindsAreServed(x *trial) {
	ours := map[string]string{viewserver.LabelManagedBy: viewserver.Manager}
	ask := func(name string, labels map[string]string, scope viewv1.ViewScope) func() (viewv1.ViewStatus, error) {
		view := &viewv1.ManagedClusterView{ObjectMeta: named(east, name), Spec: viewv1.ViewSpec{Scope: scope}}
		view.Labels = labels
		x.Expect(x.Hub.Create(x.ctx, view)).To(Succeed())
		return func() (viewv1.ViewStatus, error) {
			err := x.Hub.Get(x.ctx, client.ObjectKeyFromObject(view), view)
			return view.Status, err
		}
	}
	agent := viewv1.ViewScope{Group: lifeboatv1.GroupVersion.Group, Kind: "ClusterAgent", Name: lifeboatv1.ClusterAgentName}
	foreign := ask("foreign", nil, agent)
	x.Eventually(ask("ours", ours, agent)).Should(HaveField("Result.Raw", ContainSubstring("heartbeat")))
	for name, kind := range map[string]string{"secret": "Secret", "settings": "ConfigMap"} {
		x.Eventually(ask(name, ours, viewv1.ViewScope{Version: "v1", Kind: kind, Namespace: lab.Namespace, Name: "absent"})).Should(And(
			HaveField("Conditions", ContainElement(HaveField("Reason", viewv1.ReasonTypeInvalid))), HaveField("Result.Raw", BeEmpty()),
		))
	}
	x.Expect(foreign()).To(BeZero())
}
