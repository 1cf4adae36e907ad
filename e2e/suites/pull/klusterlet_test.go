package pull

import (
	"os/exec"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// The standby's agent stays alive, and OCM goes on calling its cluster available.
func aDeadKlusterletIsNoticed(x *trial) {
	x.Expect(x.Deploy(x.ctx)).To(Succeed())
	x.Expect(x.Await(x.ctx, app.Settled(dr.PhaseDeployed))).Error().NotTo(HaveOccurred())
	klusterlet := x.Lab.Process(west, lab.Klusterlet)
	x.Expect(klusterlet.Freeze()).To(Succeed())
	defer func() { x.Expect(klusterlet.Thaw()).To(Succeed()) }()

	x.Expect(x.Await(x.ctx, app.IsFalse(dr.ConditionPeerReady, dr.ReasonWaitingForLink))).Error().NotTo(HaveOccurred())
	plugin := func(args ...string) (string, error) {
		args = append(args, "--kubeconfig", x.Lab.Kubeconfig(lab.Hub), "--namespace", x.Namespace)
		text, err := exec.CommandContext(x.ctx, x.Lab.Root().Bin("kubectl-lifeboat"), args...).CombinedOutput()
		return string(text), err
	}
	summary, _ := plugin("status", "--output=json")
	x.Expect(summary).To(MatchRegexp(`"possible": *"No"`))
	for _, args := range [][]string{{"status"}, {"doctor"}, {"failover", x.Name, "--yes"}, {"relocate", x.Name, "--to", west}} {
		text, err := plugin(args...)
		x.Expect(err).To(HaveOccurred(), text)
		x.Expect(text).To(ContainSubstring("klusterlet applies no"))
	}

	backup := &lifeboatv1.Backup{ObjectMeta: x.Meta(), Spec: lifeboatv1.BackupSpec{Cluster: west, Bucket: west}}
	x.Expect(x.Hub.Create(x.ctx, backup)).To(Succeed())
	x.Eventually(x.list(lab.Hub, &lifeboatv1.BackupList{}, x.Namespace)).Should(
		HaveField("Items", ConsistOf(HaveField("Status.Message", ContainSubstring("klusterlet")))))
	x.Expect(x.Hub.Delete(x.ctx, backup)).To(Succeed())

	x.Expect(x.Failover(x.ctx, west)).To(Succeed())
	drpc, err := x.Await(x.ctx, app.Is(dr.PhaseFailingOver), app.IsFalse(dr.ConditionAvailable, dr.ReasonWaitingForLink))
	x.Expect(err).NotTo(HaveOccurred())
	x.Expect(meta.FindStatusCondition(drpc.Status.Conditions, dr.ConditionAvailable).Message).To(ContainSubstring("klusterlet"))
	x.Expect(klusterlet.Thaw()).To(Succeed())
	x.Expect(x.Await(x.ctx, app.Settled(dr.PhaseFailedOver))).Error().NotTo(HaveOccurred())
	x.writes(west)
}
