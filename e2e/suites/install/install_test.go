package install

import (
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
)

type world struct {
	*WithT
	t     *testing.T
	lab   *lab.Lab
	fleet *app.Fleet
}

func TestInstall(t *testing.T) {
	log.SetLogger(logr.Discard())
	l := lab.ForTest(t, lab.Options{})
	fleet, err := app.Connect(l)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("join and leave", func(t *testing.T) { joinAndLeave(world{NewWithT(t), t, l, fleet}) })
	t.Run("uninstall and install again", func(t *testing.T) { uninstallAndInstallAgain(world{NewWithT(t), t, l, fleet}) })
}

// run fails with the output of a program that fails.
func (w world) run(program string, args ...string) error {
	output, err := exec.CommandContext(w.t.Context(), w.lab.Root().Bin(program), args...).CombinedOutput()
	if err != nil {
		return errors.New(string(output))
	}
	return nil
}

func (w world) plugin(args ...string) error {
	return w.run("kubectl-lifeboat", append(args, "--kubeconfig", w.lab.Kubeconfig(lab.Hub), "--cache-dir", w.t.TempDir())...)
}

func (w world) kubeconfigOf(c *cluster.Cluster, account string) string {
	config, err := c.ServiceAccountConfig(w.t.Context(), deploy.Namespace, account)
	w.Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(w.t.TempDir(), "kubeconfig")
	w.Expect(cluster.WriteKubeconfig(path, account, config)).To(Succeed())
	return path
}

// finalizers lists those on all that protects applications, in the three clusters.
func (w world) finalizers() (all string) {
	for name, kinds := range map[string]string{
		lab.Hub:  "drpc,drpolicies,drclusters,backupbuckets,manifestworks",
		lab.East: "vrg,pvc,pv",
		lab.West: "vrg,pvc,pv",
	} {
		output, err := w.lab.Kubectl(w.t.Context(), name, "get", kinds, "--all-namespaces", "--output=jsonpath={.items[*].metadata.finalizers}").Output()
		w.Expect(err).NotTo(HaveOccurred())
		all += string(output)
	}
	return all
}

func uninstallAndInstallAgain(w world) {
	ctx, a := w.t.Context(), w.fleet.New("shop")
	w.Expect(a.Deploy(ctx)).To(Succeed())
	before, err := a.Await(ctx, app.Settled(dr.PhaseDeployed))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.finalizers()).To(And(ContainSubstring("lifeboat.io/protection"), ContainSubstring(dr.DRPCFinalizer)))
	w.Expect(w.plugin("leave", lab.East, "--hub-only")).To(MatchError(ContainSubstring("uses cluster east")))

	// The lab's processes are no pods, so the test stops them.
	w.Expect(w.lab.Cluster(lab.Hub).Apply(ctx, w.lab.Root().Deploy("rbac", "uninstall"))).To(Succeed())
	for _, site := range []struct{ name, program, account string }{
		{lab.Hub, deploy.Hub, "lifeboat-hub-uninstall"}, {lab.East, deploy.Agent, deploy.Agent}, {lab.West, deploy.Agent, deploy.Agent},
	} {
		w.Expect(w.lab.Process(site.name, lab.Lifeboat).Stop()).To(Succeed())
		w.Expect(w.run(site.program, "uninstall", "--kubeconfig", w.kubeconfigOf(w.lab.Cluster(site.name), site.account))).To(Succeed())
	}
	w.Expect(w.finalizers()).NotTo(MatchRegexp("lifeboat|ramendr|open-cluster-management"))
	var volumes corev1.PersistentVolumeList
	w.Expect(w.fleet.Client(lab.East).List(ctx, &volumes, client.HasLabels{"lifeboat.io/lineage"})).To(Succeed())
	w.Expect(volumes.Items).To(ConsistOf(HaveField("Spec.PersistentVolumeReclaimPolicy", corev1.PersistentVolumeReclaimRetain)))
	written, err := a.AwaitWrites(ctx, lab.East)
	w.Expect(err).NotTo(HaveOccurred())

	reinstalled := time.Now()
	for _, name := range []string{lab.Hub, lab.East, lab.West} {
		w.Expect(w.lab.Start(ctx, name)).To(Succeed())
	}
	after, err := a.Await(ctx, app.SyncedAfter(reinstalled), app.Settled(dr.PhaseDeployed))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(after.Status.Protection.Lineage).To(Equal(before.Status.Protection.Lineage))
	w.Expect(after.Finalizers).To(ContainElement(dr.DRPCFinalizer))
	w.Expect(w.fleet.Client(lab.East).Get(ctx, client.ObjectKeyFromObject(&volumes.Items[0]), &volumes.Items[0])).To(Succeed())
	w.Expect(volumes.Items[0].Finalizers).To(ContainElement("lifeboat.io/protection"))

	w.Expect(a.Relocate(ctx, lab.West)).To(Succeed())
	w.Expect(a.Await(ctx, app.Settled(dr.PhaseRelocated))).Error().NotTo(HaveOccurred())
	moved, err := a.AwaitWrites(ctx, lab.West)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(moved.Extends(written)).To(BeTrue())
}
