package everyday

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// The class late makes a volume only for a pod.
const (
	lateClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {app: NAME}},
 spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	reportPod = `{spec: {restartPolicy: Never, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],
 containers: [{name: report, image: bash, command: [bash, -c, "echo done >/data/report"], volumeMounts: [{name: data, mountPath: /data}]}]}}`
	yearlyReport = "\n---\n" + `{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {template: ` + reportPod + `}}}}`
)

func TestNoMoveWaitsForAPVCThatNoPodUses(t *testing.T) {
	t.Parallel()
	begin := func(t *testing.T, name string) (_ *WithT, _ *app.App, run func(string) string) {
		t.Parallel()
		a, sh := fleet.New(name), shell.New(t, fleet.Lab)
		a.Placement = app.Placement
		return NewWithT(t), a, func(command string) string { return sh.Run(strings.ReplaceAll(command, "NAME", name)) }
	}
	evacuated := And(ContainSubstring("1 of 1 applications have left east"), Not(ContainSubstring("answer")))

	t.Run("it has never been bound", func(t *testing.T) {
		g, a, run := begin(t, "never-bound")
		g.Expect(a.Install(t.Context(), lab.East, lateClaim+yearlyReport)).To(Succeed())
		g.Expect(a.Create(t.Context())).To(Succeed())
		g.Expect(run("kubectl lifeboat -n NAME protect NAME --namespaces NAME --policy east-west --on east")).NotTo(ContainSubstring("answer"))
		g.Expect(run("kubectl lifeboat -n NAME evacuate east --yes")).To(evacuated)
		run("kubectl --kubeconfig .lab/west.kubeconfig -n NAME get pvc/data cronjob/report")
	})

	t.Run("its job has ended", func(t *testing.T) {
		g, a, run := begin(t, "job-ended")
		g.Expect(a.Install(t.Context(), lab.East, lateClaim+yearlyReport)).To(Succeed())
		g.Expect(a.Create(t.Context())).To(Succeed())
		run("export KUBECONFIG=.lab/east.kubeconfig; kubectl -n NAME create job once --from cronjob/report; kubectl -n NAME wait job/once --for condition=Complete --timeout 4m")
		run("kubectl lifeboat -n NAME protect NAME --namespaces NAME --policy east-west --on east")
		g.Expect(run("kubectl lifeboat -n NAME evacuate east --failover --yes")).To(ContainSubstring("1 of 1 applications have left east"))
		g.Expect(run(`cat "$(lab volume west NAME/data)/report"`)).To(Equal("done\n"))
	})

	t.Run("GitOps has deployed nothing else", func(t *testing.T) {
		g, a, run := begin(t, "only-a-claim")
		source := a.Source()
		source.Data = map[string]string{"claim.yaml": strings.ReplaceAll(lateClaim, "NAME", a.Name)}
		g.Expect(a.Create(t.Context(), source, a.NewPlacement(), a.NewDRPC())).To(Succeed())
		g.Expect(a.Await(t.Context(), app.IsFalse(dr.ConditionProtected, dr.ReasonPVCsUnused))).Error().NotTo(HaveOccurred())
		g.Expect(run("kubectl lifeboat -n NAME evacuate east --yes")).To(evacuated)
		run("kubectl --kubeconfig .lab/west.kubeconfig -n NAME get pvc/data")
	})
}
