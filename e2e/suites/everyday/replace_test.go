package everyday

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// tallyApp installs the application of the guide to restores, and backs it up.
func tallyApp(t *testing.T, namespace string) (*app.App, *shell.Shell) {
	g, a, sh := NewWithT(t), fleet.New("tally"), shell.New(t, fleet.Lab)
	a.Namespace, a.StorageClass = namespace, "standard"
	g.Expect(a.Install(t.Context(), lab.East, a.Manifests()+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")).To(Succeed())
	g.Expect(a.AwaitWrites(t.Context(), lab.East)).NotTo(BeEmpty())
	sh.Run("kubectl config set-context --current --namespace lifeboat-system\n" +
		"kubectl lifeboat backup create " + namespace + "-1 --from east --bucket east --namespaces " + namespace)
	return a, sh
}

func TestARestoreTakesSingleObjects(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	a, sh := tallyApp(t, "counts")
	west, look := a.Client(lab.West), client.ObjectKey{Namespace: "counts-look", Name: "tally"}

	output, code := sh.Try("kubectl lifeboat restore create --backup counts-1 --to west --map-namespace counts=counts-look --objects pvc/tally,deploy/taly")
	g.Expect(code).NotTo(BeZero())
	g.Expect(output).To(ContainSubstring(`"deploy/taly" matches no object in the backup, and the nearest is deployment.apps/tally`))
	g.Expect(west.Get(ctx, client.ObjectKey{Name: look.Namespace}, &corev1.Namespace{})).To(MatchError(ContainSubstring("not found")))

	sh.Run(`kubectl create -f - <<'END'
apiVersion: lifeboat.io/v1alpha1
kind: Restore
metadata: {name: counts-look}
spec:
  backupName: counts-1
  cluster: west
  namespaceMapping: {counts: counts-look}
  includedObjects: [deployment/tally, pvc/tally]
  registries: {registry.east.example.test: registry.west.example.test}
  patches:
    - target: {kind: Deployment}
      patch: |
        - {op: replace, path: /spec/replicas, value: 0}
END
kubectl wait restore/counts-look --for=jsonpath='{.status.completionTime}' --timeout=4m`)
	g.Expect(sh.Run("kubectl get restore counts-look -o jsonpath='{.status.phase} {.status.result.created} {.status.message}'")).To(Equal("Completed 3 "))
	var deployment appsv1.Deployment
	g.Expect(west.Get(ctx, look, &deployment)).To(Succeed())
	g.Expect(*deployment.Spec.Replicas).To(BeZero())
	g.Expect(west.Get(ctx, client.ObjectKey{Namespace: look.Namespace, Name: "settings"}, &corev1.ConfigMap{})).To(MatchError(ContainSubstring("not found")))
	a.Namespace = look.Namespace
	g.Expect(a.Records(ctx, lab.West)).NotTo(BeEmpty())
}

func TestARestoreReplacesDataAndCanBeUndone(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	a, sh := tallyApp(t, "tally")
	mistake := func() string {
		dir, err := a.Volume(ctx, lab.East)
		g.Expect(err).NotTo(HaveOccurred())
		return filepath.Join(dir, "mistake")
	}
	g.Expect(os.WriteFile(mistake(), []byte("after the backup"), 0o644)).To(Succeed())
	first, err := a.AwaitPod(ctx, lab.East)
	g.Expect(err).NotTo(HaveOccurred())

	output, _ := sh.Try("kubectl lifeboat restore create --backup tally-1 --objects pvc/tally --update")
	g.Expect(output).To(ContainSubstring("set replaceData"))
	output, code := sh.Try("kubectl lifeboat restore create --backup tally-1 --objects deployment/tally --replace-data")
	g.Expect(code).To(Equal(1))
	g.Expect(output).To(ContainSubstring("add pvc/tally to includedObjects"))
	g.Expect(sh.Follow("guides/replace-data.md", "See what would be replaced")).To(ContainSubstring("stopped meanwhile: Deployment tally"))
	g.Expect(mistake()).To(BeARegularFile())

	output = sh.Follow("guides/replace-data.md", "Replace it")
	g.Expect(mistake()).NotTo(BeAnExistingFile())
	records, err := a.AwaitWrites(ctx, lab.East)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(records.Runs()[0]).To(And(HaveField("Pod", first.Name), HaveField("Last", false)), "the backup was taken while the first pod ran")

	undo := regexp.MustCompile(`To undo that, run: (.*)`).FindStringSubmatch(output)
	g.Expect(undo).To(HaveLen(2))
	saved := regexp.MustCompile(`--backup (\S+)`).FindStringSubmatch(undo[1])[1]
	g.Expect(sh.Run("kubectl lifeboat backup cat " + saved + " tally/tally mistake 2>notes")).To(Equal("after the backup"))
	g.Expect(sh.Run("kubectl lifeboat backup ls " + saved)).To(MatchRegexp(`volume +tally/tally`))
	g.Expect(sh.Run("kubectl lifeboat backup logs " + saved)).To(And(ContainSubstring("the log of Restore"), ContainSubstring("for PVC tally/tally: saved")))
	sh.Run(strings.TrimSpace(undo[1]))
	g.Expect(os.ReadFile(mistake())).To(BeEquivalentTo("after the backup"))
	records, err = a.AwaitWrites(ctx, lab.East)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(records.Runs()[0]).To(And(HaveField("Pod", first.Name), HaveField("Last", true)), "the saved data has the first pod's very last write")
}

func TestAReplacementWithUpdateStartsOnlyTheBackupsVersion(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	a, sh := tallyApp(t, "ledger")
	const east = "kubectl --kubeconfig .lab/east.kubeconfig -n ledger "
	sh.Run(east + "set env deployment/tally VERSION=newer && " + east + "rollout status deployment/tally --timeout 4m")

	sh.Run("kubectl lifeboat restore create ledger-back --backup ledger-1 --replace-data --update")
	g.Expect(a.AwaitWrites(ctx, lab.East)).NotTo(BeEmpty())
	g.Expect(sh.Run(east + "get deployments,pods -o yaml")).NotTo(Or(ContainSubstring("newer"), ContainSubstring("stopped.lifeboat.io")))

	undo := sh.Run("kubectl get restore ledger-back -o jsonpath={.status.undoBackup}")
	user := sh.Run("kubectl get restore ledger-back -o jsonpath={.status.requestedBy.user}")
	sh.Run("kubectl wait --timeout 4m --for jsonpath={.status.phase}=Completed backups.lifeboat.io/" + undo)
	g.Expect(sh.Run("kubectl get backups.lifeboat.io " + undo + " -o jsonpath='{.status.requestedBy.user}, {.status.requestedBy.via}, {.status.namespaces[*]}, {.status.volumes[*]}, {.spec.includedKinds[*]}'")).
		To(Equal(user + ", Restore lifeboat-system/ledger-back, ledger, ledger/tally, PersistentVolumeClaim"))

	// One that is deleted on its way goes once the agent has ended it.
	sh.Run(`kubectl lifeboat restore create ledger-pruned --backup ledger-1 --objects pvc/tally --replace-data --wait=false
		kubectl wait --timeout 4m --for jsonpath={.status.startTime} restore/ledger-pruned
		kubectl delete restore ledger-back ledger-pruned --timeout 4m`)
	g.Expect(sh.Run(east + "get deployment tally -o jsonpath={.spec.replicas}")).To(Equal("1"))
}
