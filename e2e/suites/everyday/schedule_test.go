package everyday

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

const tieredWorkload = `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  terminationGracePeriodSeconds: 1
  containers: [{name: main, image: any, command: [sleep, "3600"]}]
`

// West keeps both buckets, so east makes the copies with only the keys that the hub sends it for them.
const tieredBucket = `
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata: {name: %[1]s}
spec: {bucket: %[1]s, endpoint: %[2]q, secretRef: {name: %[3]s-s3}, create: %[4]t, keeper: west, allowedClusters: [east]}
`

const tieredSchedule = `
apiVersion: lifeboat.io/v1alpha1
kind: BackupSchedule
metadata: {name: tiers, namespace: lifeboat-system}
spec:
  schedule: "@every 2w"
  paused: true
  ttl: 1s
  keep: {last: 1}
  copyTo: [tiers-far]
  template:
    cluster: east
    bucket: tiers-near
    includedNamespaces: [tiers]
    hooks: [{name: count, pre: {command: [sh, -c, "echo ran >>%s"], timeout: 1d}}]
`

func TestAScheduleRunsNowAndKeepsCopies(t *testing.T) {
	t.Parallel()
	g, sh := NewWithT(t), shell.New(t, fleet.Lab)
	g.SetDefaultEventuallyTimeout(app.Timeout)
	g.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	apply := func(format string, args ...any) {
		sh.Run("kubectl apply -f - <<'END'" + fmt.Sprintf(format, args...) + "END")
	}
	bucket := func(name, site string, create bool) {
		apply(tieredBucket, name, fleet.Lab.Store(site).Endpoint(), site, create)
	}
	backups := func() ([]lifeboatv1.Backup, error) {
		var list lifeboatv1.BackupList
		err := fleet.Hub.List(t.Context(), &list, client.InNamespace(lab.Namespace), client.MatchingLabels{lifeboatv1.LabelSchedule: "tiers"})
		return list.Items, err
	}
	file := func(site string) (path string) {
		g.Eventually(func() (err error) {
			path, err = fleet.Lab.Volume(t.Context(), site, "tiers", "data")
			return err
		}).Should(Succeed())
		return filepath.Join(path, "file")
	}

	sh.Run("kubectl config set-context --current --namespace lifeboat-system")
	bucket("tiers-near", lab.East, true)
	bucket("tiers-far", lab.West, false)
	g.Expect(fleet.New("tiers").Install(t.Context(), lab.East, tieredWorkload)).To(Succeed())
	g.Expect(os.WriteFile(file(lab.East), []byte("first"), 0o644)).To(Succeed())
	apply(tieredSchedule, filepath.Join(sh.Dir, "hooks"))
	sh.Run(`kubectl --kubeconfig .lab/east.kubeconfig -n tiers wait --for condition=Ready pod/web --timeout 4m
		kubectl wait --for condition=Ready backupbucket/tiers-near --timeout 4m`)

	// The second bucket is missing in its store. That is a fault, and the copy follows once it is there.
	output, code := sh.Try("kubectl lifeboat schedule run tiers --timeout 1d")
	g.Expect(code).To(Equal(1))
	g.Expect(output).To(MatchRegexp(`backup tiers-run-\w+ completed.* no copy in bucket tiers-far.* keeps trying`))
	sh.Run(`kubectl patch backupschedule tiers --type merge -p '{"spec":{"paused":false}}'
		kubectl wait --for 'jsonpath={.status.conditions[0].reason}=CopyFailed' backupschedule/tiers --timeout 4m`)
	bucket("tiers-far", lab.West, true)
	sh.Run("kubectl wait --for condition=Ready backupschedule/tiers --timeout 4m")

	content := []byte(rand.Text())
	g.Expect(os.WriteFile(file(lab.East), content, 0o644)).To(Succeed())
	g.Expect(sh.Run("kubectl lifeboat schedule run tiers")).To(ContainSubstring("It was copied to bucket tiers-far"))
	g.Expect(string(sh.Read("hooks"))).To(Equal("ran\nran\n"))

	// Each bucket keeps its own newest, whose ttl has run out.
	var kept []lifeboatv1.Backup
	g.Eventually(func() (_ []lifeboatv1.Backup, err error) { kept, err = backups(); return kept, err }).
		Should(And(HaveLen(2), HaveEach(HaveField("Status.KeptBy", ConsistOf(lifeboatv1.TierLast))), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
	original, copied := kept[0], kept[1]
	g.Expect(copied.Name).To(Equal(original.Name + "-tiers-far"))
	g.Expect(copied.Status.Run).To(Equal(original.Status.Run))
	g.Expect(copied.Status).To(And(HaveField("Namespaces", ConsistOf("tiers")), HaveField("Volumes", ConsistOf("tiers/data"))))
	g.Expect(kept).To(HaveEach(HaveField("Annotations", HaveKey("lifeboat.io/had-ttl"))))
	g.Expect(sh.Run("kubectl lifeboat backup get " + copied.Name)).To(MatchRegexp(`east +tiers-far +Completed .* last\n`))
	g.Expect(sh.Run("kubectl lifeboat backup cat " + copied.Name + " tiers/data file 2>notes")).To(Equal(string(content)))
	g.Expect(sh.Run("kubectl lifeboat backup logs " + copied.Name)).To(And(ContainSubstring("of which this is a copy"), ContainSubstring("for PVC tiers/data: saved")))

	// The copy needs neither the original, nor its bucket, nor its own object on the hub.
	sh.Run(strings.NewReplacer("ORIGINAL", original.Name, "COPY", copied.Name).Replace(`
		kubectl lifeboat schedule delete tiers
		kubectl lifeboat backup delete ORIGINAL --with-data --yes
		kubectl delete backupbucket tiers-near --timeout 4m
		kubectl lifeboat backup delete COPY --keep-data
		kubectl annotate backupbucket tiers-far lifeboat.io/sync-catalog=again
		kubectl wait --for create backup/COPY --timeout 4m
		kubectl wait --for jsonpath={.status.phase}=Completed backup/COPY --timeout 4m
		kubectl lifeboat backup verify COPY
		kubectl lifeboat restore create --backup COPY --to west`))
	g.Expect(os.ReadFile(file(lab.West))).To(Equal(content))
}
