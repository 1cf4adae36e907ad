package everyday

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// untilStarted runs a command of the plugin and waits for the goals. That spares the 10 s for which the plugin watches a pod that has no probe.
func untilStarted(t *testing.T, sh *shell.Shell, a *app.App, command string, goals ...app.Goal) {
	t.Helper()
	sh.Run(command + " --yes --wait=false")
	NewWithT(t).Expect(a.Await(t.Context(), append(goals, app.IsTrue(dr.ConditionAvailable))...)).NotTo(BeNil())
}

// undoRollback runs the command that describe gives.
func undoRollback(t *testing.T, sh *shell.Shell, a *app.App) {
	t.Helper()
	page := sh.Run(fmt.Sprintf("kubectl lifeboat describe %s -n %s", a.Name, a.Key().Namespace))
	untilStarted(t, sh, a, regexp.MustCompile(`kubectl lifeboat rollback \S+ -n \S+ --point \S+`).FindString(page), rolledBack)
}

var rolledBack = app.Goal{Name: "a completed rollback", Holds: func(status *dr.DRPlacementControlStatus) bool { return status.Rollback.In(dr.RollbackCompleted) }}

// pointEndedBefore holds once --before would find a point for the present moment, which it takes to the second.
func pointEndedBefore(status *dr.DRPlacementControlStatus) bool {
	return slices.ContainsFunc(status.RecoveryPoints, func(point dr.Point) bool {
		return point.CaptureTime.Add(point.Duration.Duration + 2*time.Second).Before(time.Now())
	})
}

func TestTheGuidesProtectAndUndoABadWrite(t *testing.T) {
	const guide, east = "guides/undo-a-bad-write.md", "kubectl --kubeconfig .lab/east.kubeconfig "
	g, sh, wiki := NewWithT(t), shell.New(t, fleet.Lab), useWiki(t)
	const protect = "getting-started/protect.md"
	sh.Env = []string{"KUBECONFIG=" + filepath.Join(sh.Dir, "kubeconfig") + ":" + fleet.Lab.Kubeconfig(lab.East)}
	sh.Follow(protect, "1. Deploy the application")
	sh.Run(east + "-n wiki create configmap schema --from-literal version=good")
	g.Expect(sh.Follow(protect, "2. Protect it")).To(ContainSubstring("wiki is protected on east, and can fail over to west"))
	g.Expect(sh.Follow(protect, "3. Check it")).To(MatchRegexp(`wiki +east +Deployed +Yes`))
	sh.Run("kubectl config set-context --current --namespace lifeboat-system")
	g.Eventually(func() (*dr.DRPlacementControlStatus, error) {
		drpc, err := wiki.DRPC(t.Context())
		return &drpc.Status, err
	}, app.Timeout, 100*time.Millisecond).Should(Satisfy(pointEndedBefore))

	sh.Follow(guide, "Make a bad write")
	// The migration also changes an object, gives it the finalizer of an operator that is gone, and adds a PVC with data.
	sh.Run(east + `-n wiki patch configmap schema -p '{"data":{"version":"bad"},"metadata":{"finalizers":["lab.lifeboat.io/hold"]}}'` + "\n" +
		`sed -n '/^kind: PersistentVolumeClaim/,$p' deploy/examples/lab/wiki.yaml | sed '1i apiVersion: v1' |` +
		`sed 's/pages/added/g; s/name: wiki,/name: indexer,/; s/app: wiki/app: indexer/' | ` + east + "apply -f -\n" +
		east + "-n wiki rollout status deployment indexer\n" + `echo kept >"$(lab volume east wiki/added)/index"`)
	objects := func() string {
		return sh.Run(east + `-n wiki get configmap schema -o jsonpath='{.data.version} '; ` + east + "-n wiki get deployments,pvc -o name")
	}
	g.Expect(sh.Follow(guide, "Choose a point")).To(ContainSubstring("wiki would go back to point"))

	g.Expect(sh.Follow(guide, "Go back")).To(MatchRegexp(`To undo that until .*\neast .*\n$`))
	g.Expect(objects()).To(And(HavePrefix("good "), Not(ContainSubstring("indexer")), Not(ContainSubstring("claim/added"))))
	g.Expect(sh.Run("kubectl lifeboat describe wiki")).To(And(ContainSubstring("saved by a rollback, kept until"), ContainSubstring("To undo it:")))

	g.Expect(sh.Follow(guide, "Undo the rollback")).To(HaveSuffix("\nDROP TABLE pages\n"))
	g.Expect(objects()).To(And(HavePrefix("bad "), ContainSubstring("indexer")))
	g.Expect(sh.Run(`cat "$(lab volume east wiki/added)/index"`)).To(Equal("kept\n"))

	sh.Run(east + `-n wiki patch configmap schema --type json -p '[{"op":"remove","path":"/metadata/finalizers"}]'`)
	undoRollback(t, sh, wiki)
	untilStarted(t, sh, wiki, "kubectl lifeboat failover wiki", app.Is(dr.PhaseFailedOver))
	g.Expect(sh.Run(`head -n 1 "$(lab volume west wiki/pages)/log"`)).To(HavePrefix("east "))
	g.Expect(sh.Run(`kubectl --kubeconfig .lab/west.kubeconfig -n wiki get configmap schema -o jsonpath='{.data.version}'`)).To(Equal("good"))
}

func TestATenantRollsBackWhatGitOpsDeploys(t *testing.T) {
	t.Parallel()
	const rollback, claim = "kubectl lifeboat -n rollback rollback rollback --point ", "kubectl --kubeconfig .lab/east.kubeconfig -n rollback patch pvc rollback "
	g, ctx, sh, a := NewWithT(t), t.Context(), shell.New(t, fleet.Lab), fleet.New("rollback")
	g.SetDefaultEventuallyTimeout(app.Timeout)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	await := func(goals ...app.Goal) *dr.DRPlacementControl {
		t.Helper()
		drpc, err := a.Await(ctx, goals...)
		g.Expect(err).NotTo(HaveOccurred())
		return drpc
	}
	a.StorageClass = "standard"
	g.Expect(a.Deploy(ctx)).To(Succeed())
	t.Cleanup(func() { g.Expect(a.Unprotect(context.WithoutCancel(ctx))).To(Succeed()) })
	points := await(app.Settled(dr.PhaseDeployed)).Status.RecoveryPoints
	point := string(points[len(points)-1].ID)
	dir, err := a.Volume(ctx, lab.East)
	g.Expect(err).NotTo(HaveOccurred())
	bad := filepath.Join(dir, "bad")
	g.Expect(os.WriteFile(bad, []byte("DROP TABLE"), 0o644)).To(Succeed())
	present, err := a.AwaitWrites(ctx, lab.East)
	g.Expect(err).NotTo(HaveOccurred())
	hasPresent := func() {
		t.Helper()
		g.Expect(bad).To(BeAnExistingFile())
		g.Expect(a.AwaitWrites(ctx, lab.East)).To(Satisfy(func(records app.Records) bool { return records.Extends(present) }))
	}

	output, code := sh.Try(rollback + "1-ab-1 --force --yes")
	g.Expect(fmt.Sprint(code, " ", output)).To(MatchRegexp(`(?s)^6 .*neither stopped nor rolled back: on east: no store has recovery point 1-ab-1`))
	g.Expect(await().Status.Protection.Live.Epoch.Number).To(BeEquivalentTo(1))

	// A finalizer on the PVC holds the rollback when the volume has been overwritten.
	sh.Run(claim + `-p '{"metadata":{"finalizers":["lab.lifeboat.io/hold"]}}'` + "\n" + rollback + point + " --yes --wait=false")
	g.Eventually(bad).ShouldNot(BeAnExistingFile())
	sh.Run("kubectl lifeboat -n rollback abort rollback --wait=false")
	g.Eventually(bad).Should(BeAnExistingFile())
	sh.Run(`pv=$(kubectl --kubeconfig .lab/east.kubeconfig -n rollback get pvc rollback -o jsonpath='{.spec.volumeName}')
		kubectl --kubeconfig .lab/east.kubeconfig wait pv "$pv" --for jsonpath='{.spec.claimRef.name}'=rollback --timeout 4m
		` + claim + `-p '{"metadata":{"$deleteFromPrimitiveList/finalizers":["lab.lifeboat.io/hold"]}}'`)
	g.Expect(await(app.Is(dr.PhaseDeployed)).Status.Rollback.Phase).To(Equal(dr.RollbackWithdrawn))
	hasPresent()

	untilStarted(t, sh, a, rollback+point, rolledBack)
	g.Expect(bad).NotTo(BeAnExistingFile())
	g.Expect(sh.Run(fmt.Sprintf("kubectl lifeboat -n rollback backup cat %s rollback/rollback bad 2>notes", await().Status.Rollback.UndoPoint.ID))).To(Equal("DROP TABLE"))
	g.Expect(sh.Run("kubectl lifeboat -n rollback backup ls rollback rollback/rollback")).NotTo(ContainSubstring(" bad\n"))
	undoRollback(t, sh, a)
	hasPresent()
	// The standby must hold the bad write, so that the failover shows which epoch it follows.
	await(app.Settled(dr.PhaseDeployed))

	undoRollback(t, sh, a)
	untilStarted(t, sh, a, "kubectl lifeboat -n rollback failover rollback", app.Is(dr.PhaseFailedOver))
	dir, err = a.Volume(ctx, lab.West)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(filepath.Join(dir, "bad")).NotTo(BeAnExistingFile())
	g.Expect(app.ReadRecords(dir)).To(ContainElement(HaveField("Cluster", lab.East)))
}
