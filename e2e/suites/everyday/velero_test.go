package everyday

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/formats"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/velero"
)

// veleroUser types commands in the hub manager's namespace.
type veleroUser struct {
	*WithT
	*shell.Shell
	t *testing.T
}

func newVeleroUser(t *testing.T) veleroUser {
	u := veleroUser{NewWithT(t), shell.New(t, fleet.Lab), t}
	u.Run("kubectl config set-context --current --namespace lifeboat-system")
	return u
}

func (u veleroUser) addBucket(name, spec string) {
	u.t.Helper()
	u.Run(fmt.Sprintf("kubectl create -f - <<'END'\n{apiVersion: lifeboat.io/v1alpha1, kind: BackupBucket, metadata: {name: %s}, spec: {%s}}\nEND", name, spec))
}

// await returns the message of an object's condition, once that has the reason.
func (u veleroUser) await(object, condition, reason string) string {
	u.t.Helper()
	path := `{.status.conditions[?(@.type=="` + condition + `")]`
	return u.Run(fmt.Sprintf("kubectl wait --timeout 4m %[1]s --for 'jsonpath=%[2]s.reason}=%[3]s' && kubectl get %[1]s -o 'jsonpath=%[2]s.message}'", object, path, reason))
}

// fails runs a command that must not succeed.
func (u veleroUser) fails(script string) string {
	u.t.Helper()
	output, code := u.Try(script)
	u.Expect(code).NotTo(BeZero(), output)
	return output
}

func (u veleroUser) onWest(arguments string) string {
	u.t.Helper()
	return u.Run("kubectl --kubeconfig .lab/west.kubeconfig " + arguments)
}

// expectLibrary checks the namespace against library-2, and waits for its pods.
func (u veleroUser) expectLibrary(namespace string) {
	u.t.Helper()
	data, err := fleet.Lab.Volume(u.t.Context(), lab.West, namespace, "data-catalog-0")
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(formats.Describe(data)).To(Equal(velero.Files(u.t, "library-2")))
	for name, owner := range map[string][2]uint32{"books/cover.jpg": {1000, 2000}, "latest": {1000, 2000}, "private": {1001, 1001}, "run.sh": {}} {
		var stat syscall.Stat_t
		u.Expect(syscall.Lstat(filepath.Join(data, name), &stat)).To(Succeed())
		u.Expect([2]uint32{stat.Uid, stat.Gid}).To(Equal(owner), name)
	}
	uploads, err := fleet.Lab.Volume(u.t.Context(), lab.West, namespace, "uploads")
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(os.ReadFile(filepath.Join(uploads, "a.png"))).To(BeEquivalentTo("picture\n"))
	u.Expect(u.onWest("-n " + namespace + " get configmap/settings secret/login service/catalog shelf/fiction -o 'jsonpath={.items[*].data.*} {.items[*].spec.books}'")).
		To(Equal("second cHJvdGVjdHMtbm90aGluZw== 12"))
	u.onWest("-n " + namespace + " wait --timeout 4m deployment/web statefulset/catalog --for 'jsonpath={.status.readyReplicas}=1'")
}

// TestVelerosBackupsAreListedAndRestored runs alone, since its broken buckets would show in other tests' reports on the fleet.
func TestVelerosBackupsAreListedAndRestored(t *testing.T) {
	needs.Root(t, "to give restored files their owners")
	u, server := newVeleroUser(t), fleet.Lab.Store(lab.East)
	bucket, proxy := velero.Upload(t, server, "velero"), s3proxy.ForTest(t, server)
	before := bucket.Digests()
	proxy.Count()
	at := fmt.Sprintf("endpoint: %q, secretRef: {name: east-s3}, keeper: east, ", proxy.Endpoint())
	u.addBucket("velero", at+"format: Velero, bucket: velero, prefix: /production/, allowedClusters: [west]")
	u.Follow("guides/velero.md", "List the backups")
	u.Run("kubectl wait --timeout 4m backups.lifeboat.io kiosk-1 library-{1,2,moved,partial,snapshots} --for 'jsonpath={.status.phase}'")
	u.Expect(u.Run(`kubectl get backups.lifeboat.io -o 'jsonpath={range .items[?(@.spec.bucket=="velero")]}{.metadata.name} {.status.phase} {.status.namespaces[*]}, {end}'`)).To(Equal(
		"kiosk-1 Completed kiosk, library-1 Completed library, library-2 Completed library, library-moved Completed library, " +
			"library-partial PartiallyFailed library, library-snapshots PartiallyFailed library, "))

	t.Run("then", func(t *testing.T) {
		for name, test := range map[string]func(veleroUser){
			"the guide restores an incremental backup": func(u veleroUser) {
				u.Follow("guides/velero.md", "Restore a backup")
				u.expectLibrary("library-copy")
			},
			"a tenant restores its own part, but for an emptyDir": func(u veleroUser) {
				u.Run("kubectl create namespace kiosk")
				u.Expect(u.fails("kubectl lifeboat restore create -n kiosk --backup-namespace lifeboat-system --backup library-2 --to west")).To(ContainSubstring("lifeboat-system/kiosk-1"))
				u.Expect(u.fails("kubectl lifeboat restore create -n kiosk --backup-namespace lifeboat-system --backup kiosk-1 --to west")).
					To(MatchRegexp("files in volume receipts of pod kiosk/till.* were not restored"))
				u.onWest("-n kiosk get deployment till")
			},
			"one file or object is read": func(u veleroUser) {
				u.Expect(u.Run("kubectl lifeboat backup ls library-2")).To(And(ContainSubstring("library/uploads"), ContainSubstring("settings")))
				for _, backup := range []string{"library-2", "library-moved"} {
					u.Expect(u.Run("kubectl lifeboat backup cat " + backup + " library/uploads a.png 2>log")).To(Equal("picture\n"))
				}
				u.Expect(u.Run("kubectl lifeboat backup cat library-2 library/configmap/settings")).To(ContainSubstring("second"))
				u.Expect(u.Run("kubectl lifeboat backup ls library-2 library/data-catalog-0 /books")).To(ContainSubstring("cover.jpg"))
				u.Expect(u.fails("kubectl lifeboat backup ls library-2 librar/uploads")).To(ContainSubstring("choose from library/data-catalog-0, library/uploads"))
				u.Expect(u.fails("kubectl lifeboat backup cat library-partial library/uploads a.png")).To(ContainSubstring("upload did not complete"))
				u.Expect(u.Run("kubectl lifeboat backup logs library-2")).To(And(ContainSubstring("Velero made it"), ContainSubstring("ended Completed")))
			},
			"moved snapshots are restored": func(u veleroUser) {
				u.Run("kubectl lifeboat restore create velero-moved --backup library-moved --to west --map-namespace library=library-moved")
				u.expectLibrary("library-moved")
				u.Expect(u.onWest("-n library-moved get pvc -o 'jsonpath={.items[*].metadata.labels} {.items[*].metadata.annotations}'")).NotTo(ContainSubstring("velero.io"))
			},
			"single objects are restored, and no data is replaced": func(u veleroUser) {
				const restore = "kubectl lifeboat restore create --backup library-2 --to west --map-namespace library=library-few --objects pvc/uploads,cm/settings,shelf/fiction "
				u.Expect(u.fails(restore + "velero-replace --replace-data")).To(ContainSubstring("spec.format Velero makes BackupBucket velero read-only"))
				u.Run(restore + "velero-few")
				u.Expect(strings.Fields(u.onWest("-n library-few get pvc,deployments,statefulsets,services -o name"))).To(ConsistOf("persistentvolumeclaim/uploads"))
				u.onWest("-n library-few get configmap/settings shelf/fiction")
				uploads, err := fleet.Lab.Volume(u.t.Context(), lab.West, "library-few", "uploads")
				u.Expect(err).NotTo(HaveOccurred())
				u.Expect(os.ReadFile(filepath.Join(uploads, "a.png"))).To(BeEquivalentTo("picture\n"))
			},
			"nothing starts without its data": func(u veleroUser) {
				for backup, cause := range map[string]string{"library-snapshots": "did not move its data to the bucket", "library-partial": "upload did not complete"} {
					u.Expect(u.fails(fmt.Sprintf("kubectl lifeboat restore create velero-%[1]s --backup %[1]s --to west --map-namespace library=%[1]s", backup))).To(ContainSubstring(cause))
					u.Expect(u.onWest("-n " + backup + " get pods,deployments,statefulsets,pvc -o name")).NotTo(MatchRegexp("pod/(web|catalog)|apps/|/uploads"))
				}
			},
			"nothing else may use the bucket": func(u veleroUser) {
				u.Expect(u.fails("kubectl lifeboat backup create velero-target --from east --bucket velero")).To(ContainSubstring("read-only"))
				u.Expect(u.fails("kubectl lifeboat bucket rotate-key velero --yes")).To(ContainSubstring("Velero's"))
				u.Expect(u.fails("kubectl lifeboat backup verify library-1")).To(ContainSubstring("neither deletes nor verifies"))
				u.Run(`kubectl patch backups.lifeboat.io library-1 --type merge -p '{"spec":{"cleanPolicy":"Delete"}}' && kubectl delete backups.lifeboat.io library-1 --wait=false`)
				u.Expect(u.await("backups.lifeboat.io/library-1", "Cleaned", "Cleaning")).To(ContainSubstring("delete a backup with Velero"))
				u.Run(`kubectl patch backups.lifeboat.io library-1 --type merge -p '{"spec":{"cleanPolicy":"Retain"}}'`)
				u.Expect(u.fails(`kubectl patch backupbucket velero --type merge -p '{"spec":{"format":"Lifeboat"}}'`)).To(ContainSubstring("format can't be changed"))
			},
			"a wrong setting is named": func(u veleroUser) {
				u.Run("kubectl create secret generic velero-other --from-literal repository-password=other")
				for _, wrong := range []struct{ name, spec, reason, message string }{
					{"velero-password", "format: Velero, bucket: velero, prefix: production, keySecretRef: {name: velero-other}", "WrongKey", "velero-repo-credentials"},
					{"velero-prefix", "format: Velero, bucket: velero", "InvalidSettings", `["production"]`},
					{"velero-not", "format: Velero, bucket: lifeboat", "InvalidSettings", "it holds Lifeboat's data"},
					{"velero-unsaid", "bucket: velero, prefix: production", "InvalidSettings", "with spec.format Velero"},
				} {
					u.addBucket(wrong.name, at+wrong.spec)
					u.Expect(u.await("backupbucket/"+wrong.name, "Ready", wrong.reason)).To(ContainSubstring(wrong.message))
					u.Run("kubectl delete backupbucket " + wrong.name)
				}
			},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newVeleroUser(t))
			})
		}
	})

	u.Run("kubectl delete restores.lifeboat.io library-copy velero-{few,replace,moved,library-snapshots,library-partial} --ignore-not-found && kubectl delete namespace kiosk --wait=false")
	u.Run("kubectl delete backups.lifeboat.io velero-target kiosk-1 library-{1,2,moved,partial,snapshots} --ignore-not-found && kubectl delete backupbucket velero")
	u.onWest("delete namespace kiosk library-{copy,few,moved,partial,snapshots} --ignore-not-found --wait=false")
	u.Expect(bucket.Digests()).To(Equal(before))
	for request := range proxy.Count() {
		u.Expect(request.Method).To(BeElementOf(http.MethodGet, http.MethodHead, s3proxy.List), request.Key)
	}
}
