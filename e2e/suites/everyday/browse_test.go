package everyday

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"filippo.io/age"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/leak"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// browser types commands as the hub's administrator.
type browser struct {
	*WithT
	*shell.Shell
	t *testing.T
}

func newBrowser(t *testing.T) browser {
	b := browser{NewWithT(t), shell.New(t, fleet.Lab), t}
	b.Run("kubectl config set-context --current --namespace " + lab.Namespace)
	return b
}

func (b browser) fails(script string, code int, text string) {
	b.t.Helper()
	output, got := b.Try(script)
	b.Expect(output).To(ContainSubstring(text))
	b.Expect(got).To(Equal(code), script)
}

// TestGetAFileBack is not parallel, since other guides use the wiki too, and it stops east's agent.
func TestGetAFileBack(t *testing.T) {
	const page = "guides/get-a-file-back.md"
	b := newBrowser(t)
	useWiki(t)
	b.Follow(page, "Deploy the wiki")
	volume, err := fleet.Lab.Volume(t.Context(), lab.East, "wiki", "pages")
	b.Expect(err).NotTo(HaveOccurred())
	b.Eventually(os.ReadFile, app.Timeout, 100*time.Millisecond).WithArguments(filepath.Join(volume, "log")).ShouldNot(BeEmpty())
	b.Follow(page, "Protect it and back it up")
	b.Expect(b.Follow(page, "Find the file")).To(And(MatchRegexp(`volume +wiki/pages`), ContainSubstring("wiki/Deployment.apps/wiki"), MatchRegexp(`-rw\S+ .* log\n`)))
	b.Follow(page, "Get it")
	b.Follow(page, "Put it back")
	b.Expect(b.Follow(page, "Take it from a recovery point")).To(ContainSubstring("Wrote log.latest"))
	b.Expect(b.Follow(page, "Get an object")).To(And(ContainSubstring("kind: Deployment"), Not(ContainSubstring("managedFields"))))

	b.Expect(os.ReadFile(filepath.Join(volume, "log.recovered"))).To(Equal(b.Read("log")))
	b.Expect(os.ReadFile(filepath.Join(volume, "log"))).To(And(HavePrefix(string(b.Read("log"))), HavePrefix(string(b.Read("log.latest")))))
	b.Expect(b.Read("log")).NotTo(BeEmpty())

	b.Expect(b.Run(`point=$(kubectl lifeboat backup ls wiki -o json | grep -o -m 1 '[0-9]*-[0-9a-f]*-[0-9]\{6,\}')
		kubectl lifeboat backup cat wiki --point "$point" pvc/pages
		kubectl lifeboat backup ls "$point" wiki/pages`)).To(And(ContainSubstring("kind: PersistentVolumeClaim"), MatchRegexp(`-rw\S+ .* log\n`)))
	b.Expect(b.Run("kubectl lifeboat backup cat wiki wiki/pages /log")).To(And(ContainSubstring("its latest recovery point"), ContainSubstring(string(b.Read("log.latest")))))
	b.fails("kubectl lifeboat backup ls wiki --point 9-ab-9", 3, "no bucket has a readable point 9-ab-9")

	// The first request goes to east, which the hub still takes for alive.
	b.Expect(errors.Join(fleet.Lab.Process(lab.East, lab.Lifeboat).Kill(), fleet.Lab.Process(lab.East, lab.Store).Kill())).To(Succeed())
	revive := func() error { return fleet.Lab.Start(t.Context(), lab.East) }
	defer func() { b.Expect(revive()).To(Succeed()) }()
	b.Run(`kubectl lifeboat backup cat wiki-1 wiki/pages log | cmp - log
		kubectl lifeboat backup cat wiki --point latest wiki/pages log --file log.west`)
	b.Expect(b.Read("log.west")).To(HavePrefix(string(b.Read("log.latest"))))
	b.Expect(b.Run("kubectl lifeboat backup logs wiki-1")).To(ContainSubstring("for PVC wiki/pages: saved"))
	b.fails("kubectl lifeboat backup ls wiki-1 --via east", 1, "east: it does not answer")
	b.Expect(revive()).To(Succeed())

	b.Run(`kubectl wait managedcluster east --for condition=LifeboatAgentReady --timeout 4m
		kubectl lifeboat backup delete wiki-1 --with-data --yes`)
}

const (
	browsedPassword = "correct-horse-of-browse"
	browsed         = `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: ` + browsedPassword + `}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: teal}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: any, command: [sleep, "3600"]}]}}
`
	// asTenant has the shipped role in the hub namespace browse.
	asTenant = " -n browse --as someone --as-group browse-operators"
)

func TestBrowsing(t *testing.T) {
	t.Parallel()
	b, ctx := newBrowser(t), t.Context()
	b.Expect(fleet.New("browse").Install(ctx, lab.East, browsed)).To(Succeed())
	b.Expect(fleet.New("browse-stranger").Install(ctx, lab.East, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")).To(Succeed())
	b.Run(`kubectl create namespace browse
		sed 's/shop/browse/g' deploy/examples/tenant.yaml | kubectl apply -f -
		kubectl --kubeconfig .lab/east.kubeconfig -n browse wait pod web --for condition=Ready --timeout 4m
		kubectl --kubeconfig .lab/east.kubeconfig -n browse wait pvc data --for jsonpath={.status.phase}=Bound --timeout 4m`)
	volume, err := fleet.Lab.Volume(ctx, lab.East, "browse", "data")
	b.Expect(err).NotTo(HaveOccurred())
	// The image takes two requests, and the first has two parts in the bucket.
	b.Env = []string{"VOLUME=" + volume}
	b.Run(`cd "$VOLUME"; mkdir docs; echo hello >docs/$'odd\n\xff'; ln -s docs/$'odd\n\xff' link
		head -c 9000000 /dev/urandom >image; truncate -s 40000000 image; echo end >>image`)
	b.Run(`kubectl apply -f - <<END
{apiVersion: lifeboat.io/v1alpha1, kind: Backup, metadata: {name: browse-1}, spec: {cluster: east, bucket: west, includedNamespaces: [browse, browse-stranger],
  hooks: [{name: flush, pre: {command: [sh, -c, "echo flushed-by-hook; echo grumble >&2", ` + browsedPassword + `]}}]}}
END
		kubectl wait backup browse-1 --for jsonpath={.status.phase}=Completed --timeout 4m`)

	for name, test := range map[string]func(browser){
		"files": filesComeOutExactly, "objects": objectsAreNamedAsForKubectl, "tenant": aTenantReadsOnlyItsOwn, "logs": logsOutlastTheirPods, "parts": partsGoWithTheirRequest,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own := newBrowser(t)
			own.Env = b.Env
			test(own)
		})
	}
}

func filesComeOutExactly(b browser) {
	b.Run(`set -o pipefail; kubectl lifeboat backup cat browse-1 browse/data /image | cmp - "$VOLUME/image"`)
	b.Expect(b.Run("kubectl lifeboat backup ls browse-1 Browse/data/ docs/")).To(ContainSubstring(`$'odd\x0a\xff'`))
	b.Expect(b.Run(`kubectl lifeboat backup cat browse-1 browse/data docs/$'odd\x0a\xff' --timeout 2m 2>/dev/null`)).To(Equal("hello\n"))
	b.fails("kubectl lifeboat backup cat browse-1 browse/data Image --file out || { code=$?; test ! -e out; exit $code; }", 3, `did you mean "image"?`)
	b.fails("kubectl lifeboat backup ls browse-1 browse/date", 3, "choose from browse/data")
}

func objectsAreNamedAsForKubectl(b browser) {
	b.Expect(b.Run("kubectl lifeboat backup cat browse-1 browse/cm/settings -o json")).To(ContainSubstring(`"colour": "teal"`))
	b.fails("kubectl lifeboat backup cat browse-1 ConfigMap/settings", 1, "choose from browse")
	// No lifeboat-agent lies beside this copy of the plugin, or on its PATH.
	b.Run(`cp "$(command -v kubectl-lifeboat)" plugin; PATH= ./plugin backup download browse-1 -n lifeboat-system`)
	b.Expect(string(b.Read("browse-1.json"))).To(And(ContainSubstring(`"name":"login"`), HaveSuffix("]}\n")))
}

func aTenantReadsOnlyItsOwn(b browser) {
	const platform = " --backup-namespace " + lab.Namespace + asTenant
	b.Expect(b.Run("kubectl lifeboat backup ls browse-1" + platform)).To(And(ContainSubstring("browse/Secret/login"), Not(ContainSubstring("stranger"))))
	b.Expect(b.Run("kubectl lifeboat backup cat browse-1 browse/data link" + platform)).To(ContainSubstring("hello"))
	b.fails("kubectl lifeboat backup cat browse-1 browse-stranger/cm/settings"+platform, 6, "reaches only that namespace")
	b.fails("kubectl lifeboat backup logs browse-1"+asTenant, 3, `has no backup "browse-1"`)
	b.fails("kubectl lifeboat backup cat browse-1 secret/login"+platform, 1, "--clusterrole=lifeboat-tenant-edit")
	b.Expect(fleet.Grant(b.t.Context(), "browse", app.MayEdit, lab.East)).To(Succeed())
	b.Expect(b.Run("kubectl lifeboat backup cat browse-1 secret/login" + platform)).To(ContainSubstring("password: "))
}

func logsOutlastTheirPods(b browser) {
	b.Expect(b.Run("kubectl lifeboat backup logs browse-1")).To(And(
		ContainSubstring("pod browse/web stdout: flushed-by-hook"), ContainSubstring("pod browse/web stderr: grumble"),
		ContainSubstring("for PVC browse/data: saved"), HaveSuffix("ended Completed on cluster east\n"), Not(ContainSubstring(browsedPassword))))
	b.Expect(leak.Find(map[string][]byte{"logs": []byte(b.Run("kubectl get tasklogs -o json"))}, "flushed-by-hook")).To(BeEmpty())

	b.Run(`kubectl apply -f - <<END
{apiVersion: lifeboat.io/v1alpha1, kind: Backup, metadata: {name: browse-2}, spec: {cluster: east, bucket: west, includedNamespaces: [browse],
  hooks: [{name: flush, pre: {command: [sh, -c, "seq 100000; echo the-cause; exit 3"]}}]}}
END
		kubectl wait backup browse-2 --for jsonpath={.status.phase}=Failed --timeout 4m
		kubectl lifeboat backup logs browse-2 >failed.log`)
	b.Expect(string(b.Read("failed.log"))).To(And(ContainSubstring("stdout: the-cause"), ContainSubstring("lines are left out"), ContainSubstring("ended Failed on cluster east: pre hook flush failed")))

	b.Expect(b.Run(`kubectl lifeboat restore create browse-1 --backup browse-1 --to west --namespaces browse --map-namespace browse=browse-copy
		kubectl lifeboat restore logs browse-1`)).To(And(ContainSubstring("Created ConfigMap browse-copy/settings"), ContainSubstring("for PVC browse-copy/data: restored")))

	var logs lifeboatv1.TaskLogList
	restoreLogs := func() (count int) {
		for _, log := range logs.Items {
			if owner := log.OwnerReferences[0]; owner.Kind == "Restore" && owner.Name == "browse-1" {
				count++
			}
		}
		return count
	}
	b.Expect(fleet.Hub.List(b.t.Context(), &logs, client.InNamespace(lab.Namespace))).To(Succeed())
	b.Expect(restoreLogs()).To(Equal(1))
	b.Run("kubectl lifeboat restore delete browse-1")
	b.Expect(app.Until(b.t.Context(), fleet.Hub, &logs, func() bool { return restoreLogs() == 0 }, client.InNamespace(lab.Namespace))).To(Succeed())
}

// partsGoWithTheirRequest plays a plugin that is killed once it has its answer, and then the hub, which deletes such a request.
func partsGoWithTheirRequest(b browser) {
	ctx := b.t.Context()
	key, err := age.GenerateX25519Identity()
	b.Expect(err).NotTo(HaveOccurred())
	request := &lifeboatv1.DownloadRequest{Spec: lifeboatv1.DownloadRequestSpec{BackupName: "browse-1", DownloadContent: lifeboatv1.DownloadContent{
		Type: lifeboatv1.ContentFile, Namespace: "browse", Name: "data", Path: "image", Length: 1 << 20, Recipient: key.Recipient().String(),
	}}}
	request.Namespace, request.Name = lab.Namespace, "left-behind"
	b.Expect(fleet.Hub.Create(ctx, request)).To(Succeed())
	var list lifeboatv1.DownloadRequestList
	b.Expect(app.Until(ctx, fleet.Hub, &list, func() bool { return len(list.Items) == 1 && list.Items[0].Status.Phase.Final() }, app.Named(lab.Namespace, request.Name))).To(Succeed())
	status := list.Items[0].Status
	b.Expect(status.Answer).To(HaveField("InBucket", true), status.Message)

	var (
		task   lifeboatv1.AgentTask
		bucket lifeboatv1.BackupBucket
	)
	b.Expect(errors.Join(fleet.Client(status.Task.Cluster).Get(ctx, client.ObjectKey{Name: status.Task.Name}, &task), fleet.Hub.Get(ctx, client.ObjectKey{Name: lab.West}, &bucket))).To(Succeed())
	parts := func() ([]string, error) {
		return filepath.Glob(filepath.Join(fleet.Lab.Store(lab.West).BucketDir(bucket.Spec.Bucket), "lifeboat/v1/_downloads", string(task.UID), "*"))
	}
	b.Expect(parts()).To(HaveLen(1))
	b.Expect(fleet.Hub.Delete(ctx, request)).To(Succeed())
	b.Eventually(parts, app.Timeout, 100*time.Millisecond).Should(BeEmpty())
}
