package agenttask_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	completed = lifeboatv1.PhaseCompleted
	partial   = lifeboatv1.PhasePartiallyFailed
	failed    = lifeboatv1.PhaseFailed
)

func TestTasks(t *testing.T) {
	s := newSite(t)
	t.Run("together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *site){
			"volumes": volumesComeBack, "missing": missingDataIsNeverBlank, "hooks": postHooksAlwaysRun, "bucket": aBadBucketFailsTasks,
			"database": dumpsComeBack, "members": membersAreReplaced, "cut": aCutConnectionIsNoSuccess, "replaced": aReplacedClaimIsNotSavedAsTheOld,
			"roles": aMisspeltRoleDumpsNoOtherMember, "websocket": aWebSocketCarriesCommandsWhole,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s) })
		}
	})
	t.Run("restart", func(t *testing.T) { aNewAgentTakesOver(t, s) })
	t.Run("restart of a restore", func(t *testing.T) { aNewAgentSettlesVolumes(t, s) })
	t.Run("restart of a replacement", func(t *testing.T) { aReplacementIsWholeOrNone(t, s) })
}

func (a app) claims() []corev1.PersistentVolumeClaim {
	var list corev1.PersistentVolumeClaimList
	a.Expect(a.admin.List(a.ctx, &list, client.InNamespace(a.namespace))).To(Succeed())
	return list.Items
}

func volumesComeBack(t *testing.T, s *site) {
	a, twin, blank := s.app(t, "shop"), s.app(t, "shop-copy"), s.app(t, "shop-blank")
	a.claim("data", "standard", "ReadWriteOnce")
	a.claim("unused", "late", "ReadWriteOnce")
	a.apply("Secret", "login", "", "stringData: {password: hunter2}")
	a.Expect(os.WriteFile(a.file("data"), []byte("orders"), 0o600)).To(Succeed())
	taken := a.ends(a.start(a.backup("one", lifeboatv1.Contents{})), completed, "")
	a.Expect(taken.Progress).To(And(HaveField("VolumesDone", BeEquivalentTo(1)), HaveField("BytesDone", BeEquivalentTo(6))))
	a.Expect(a.ends(a.start(a.backup("one", lifeboatv1.Contents{})), completed, "").Run).To(Equal(taken.Run), "a second order finds the record")

	order := a.restore("one", twin)
	order.Restore.DryRun = true
	a.Expect(a.ends(a.start(order), completed, "").Result.Created).To(BeNumerically(">=", 3))
	a.Expect(twin.claims()).To(BeEmpty())

	order.Restore.DryRun, order.Restore.StorageClassMapping = false, map[string]string{"standard": "late"}
	a.ends(a.start(order), completed, "")
	a.Expect(os.ReadFile(twin.file("data"))).To(BeEquivalentTo("orders"))
	a.Expect(twin.get("login", &corev1.Secret{})).To(Succeed())
	claims, pv := twin.claims(), &corev1.PersistentVolume{}
	a.Expect(claims).To(HaveExactElements(HaveField("Name", "data"), HaveField("Name", "unused")))
	a.Expect(a.admin.Get(a.ctx, client.ObjectKey{Name: claims[0].Spec.VolumeName}, pv)).To(Succeed())
	a.Expect(pv.Spec).To(And(HaveField("PersistentVolumeReclaimPolicy", corev1.PersistentVolumeReclaimDelete), HaveField("StorageClassName", "late")))

	a.Expect(os.WriteFile(twin.file("data"), []byte("newer"), 0o600)).To(Succeed())
	a.ends(a.start(order), partial, "its data was not restored")
	a.Expect(os.ReadFile(twin.file("data"))).To(BeEquivalentTo("newer"))

	blank.claim("data", "standard", "ReadWriteOnce")
	order = a.restore("one", blank)
	a.ends(a.start(order), failed, "delete that PVC and restore again")
	order.Restore.DryRun = true
	a.ends(a.start(order), partial, "delete that PVC and restore again")
	order.Restore.DryRun, order.Restore.Tenant = false, blank.namespace
	a.ends(a.start(order), failed, "cannot reach namespace shop")

	catalog := lifeboatv1.AgentTaskSpec{Bucket: "east", Catalog: &lifeboatv1.CatalogOrder{}}
	listed := ContainElement(HaveField("Stored", a.stored("one")))
	a.Expect(a.ends(a.start(catalog), completed, "").Catalog.Entries).To(listed)
	a.ends(a.start(lifeboatv1.AgentTaskSpec{Bucket: "east", Clean: &lifeboatv1.CleanOrder{Stored: a.stored("one")}}), completed, "")
	a.Expect(a.ends(a.start(catalog), completed, "").Catalog.Entries).NotTo(listed)
	a.ends(a.start(a.restore("one", twin)), failed, "has no record of this backup")
}

func missingDataIsNeverBlank(t *testing.T, s *site) {
	a, twin := s.app(t, "gaps"), s.app(t, "gaps-copy")
	a.claim("good", "standard", "ReadWriteOnce")
	a.Expect(os.WriteFile(a.file("good"), []byte("kept"), 0o600)).To(Succeed())
	a.apply("PersistentVolumeClaim", "lost", "", "spec: {volumeName: nowhere, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	a.ends(a.start(a.backup("one", lifeboatv1.Contents{})), partial, "the data of PVC gaps/lost is not in the backup")
	a.ends(a.start(a.restore("one", twin)), failed, "its data is missing from the backup")
	a.Expect(twin.claims()).To(HaveExactElements(HaveField("Name", "good")))
	a.Expect(os.ReadFile(twin.file("good"))).To(BeEquivalentTo("kept"))
}

func aReplacedClaimIsNotSavedAsTheOld(t *testing.T, s *site) {
	a := s.app(t, "replaced")
	a.claim("data", "standard", "ReadWriteOnce")
	a.Expect(os.WriteFile(a.file("data"), []byte("old"), 0o600)).To(Succeed())
	asked, replaced := make(chan struct{}, 1), make(chan struct{})
	s.refuse.Store(new(func(r *http.Request) int {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/replaced/volumesnapshots") {
			asked <- struct{}{}
			select {
			case <-replaced:
			case <-a.ctx.Done():
			}
		}
		return 0
	}))
	started := a.start(a.backup("one", lifeboatv1.Contents{}))
	a.Eventually(asked).Should(Receive())
	a.Expect(a.admin.Delete(a.ctx, &a.claims()[0])).To(Succeed())
	a.Eventually(a.claims).Should(BeEmpty())
	a.claim("data", "standard", "ReadWriteOnce")
	a.Expect(a.file("data")).NotTo(BeAnExistingFile())
	close(replaced)
	a.ends(started, partial, "another PVC took its name")

	var checks atomic.Int32
	s.refuse.Store(new(func(r *http.Request) int {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/replaced/persistentvolumeclaims/data") && checks.Add(1) <= 2 {
			return http.StatusInternalServerError
		}
		return 0
	}))
	a.Expect(a.ends(a.start(a.backup("two", lifeboatv1.Contents{})), completed, "").Progress.VolumesDone).To(BeEquivalentTo(1))
	a.Expect(checks.Load()).To(BeNumerically(">", 2), "it was Completed without an answer")
}

func hooked(pre, post string) lifeboatv1.Contents {
	return lifeboatv1.Contents{Hooks: []lifeboatv1.Hook{{
		Name: "freeze",
		Pre:  &lifeboatv1.Command{Command: sh(`printf pre, >>"$DIR/log"; ` + pre), Timeout: new(lifeboatv1.Duration("10m"))},
		Post: &lifeboatv1.Command{Command: sh(`printf post, >>"$DIR/log"; ` + post)},
	}}}
}

const untilOpen = `until [ -e "$DIR/open" ] || [ ! -d "$DIR" ]; do sleep 0.1; done`

func postHooksAlwaysRun(t *testing.T, s *site) {
	a := s.app(t, "hooks")
	a.pod("web", "")
	ran := func(log string) {
		a.EventuallyWithOffset(1, a.read).WithArguments("log").Should(Equal(log))
		a.Expect(os.Remove(filepath.Join(a.dir, "log"))).To(Succeed())
	}
	a.ends(a.start(a.backup("pre", hooked("echo locked >&2; exit 3", ""))), failed, "locked")
	ran("pre,post,")
	a.ends(a.start(a.backup("post", hooked("", "exit 4"))), partial, "post hook freeze failed")
	ran("pre,post,")
	slow := hooked(untilOpen, "")
	slow.Hooks[0].Pre.Timeout = new(lifeboatv1.Duration("3s"))
	a.ends(a.start(a.backup("slow", slow)), failed, "timed out after 3s")
	ran("pre,post,")

	cancelled := a.start(a.backup("cancelled", hooked(untilOpen, "")))
	ran("pre,")
	a.Expect(a.status(cancelled)).To(HaveField("OwedHooks", HaveLen(1)))
	a.Expect(a.admin.Patch(a.ctx, cancelled, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`)))).To(Succeed())
	a.ends(cancelled, lifeboatv1.PhaseCancelled, "")
	a.Expect(a.read("log")).To(Equal("post,"))
	ran("post,")

	deleted := a.start(a.backup("deleted", hooked(untilOpen, "")))
	ran("pre,")
	a.Expect(a.admin.Delete(a.ctx, deleted)).To(Succeed())
	a.Eventually(func() bool { _, err := a.status(deleted); return apierrors.IsNotFound(err) }).Should(BeTrue())
	a.Expect(a.read("log")).To(Equal("post,"))
}

func aBadBucketFailsTasks(t *testing.T, s *site) {
	a := s.app(t, "nowhere")
	for _, order := range []lifeboatv1.AgentTaskSpec{a.backup("one", lifeboatv1.Contents{}), a.restore("one", a), {Catalog: &lifeboatv1.CatalogOrder{}}} {
		order.Bucket = "absent"
		a.ends(a.start(order), failed, "create the bucket")
	}
	cleaning := a.start(lifeboatv1.AgentTaskSpec{Bucket: "absent", Clean: &lifeboatv1.CleanOrder{Stored: a.stored("one")}})
	a.Eventually(a.status).WithArguments(cleaning).Should(And(
		HaveField("Phase", lifeboatv1.PhaseInProgress), HaveField("Message", ContainSubstring("the keeper of store absent"))))
	a.Expect(a.admin.Delete(a.ctx, cleaning)).To(Succeed())
}

// aNewAgentTakesOver finds what a killed agent leaves: a task in progress that owes a hook.
func aNewAgentTakesOver(t *testing.T, s *site) {
	a := s.app(t, "restart")
	a.pod("web", "")
	s.stopAgent()
	s.stopAgent = func() {}
	orphan := func(id string, attempts int32) *lifeboatv1.AgentTask {
		left := a.start(a.backup(id, lifeboatv1.Contents{}))
		left.Status = lifeboatv1.AgentTaskStatus{Run: lifeboatv1.Run{Phase: lifeboatv1.PhaseInProgress}, Attempts: attempts, OwedHooks: []lifeboatv1.OwedHook{{
			PodContainer: lifeboatv1.PodContainer{Namespace: a.namespace, Pod: "web", Container: "main"},
			Hook:         "freeze", Command: lifeboatv1.Command{Command: sh(`printf post, >>"$DIR/` + id + `"`)},
		}}}
		a.Expect(a.admin.Status().Update(a.ctx, left)).To(Succeed())
		return left
	}
	again, spent := orphan("again", 1), orphan("spent", 3)
	s.restartAgent(a.WithT)
	a.Expect(a.ends(again, completed, "").Attempts).To(BeEquivalentTo(2))
	a.ends(spent, failed, "each of 3 attempts")
	a.Expect(a.read("again") + a.read("spent")).To(Equal("post,post,"))
}

// aNewAgentSettlesVolumes finds one volume whole but not handed over, and one half filled.
func aNewAgentSettlesVolumes(t *testing.T, s *site) {
	a := s.app(t, "handover")
	a.ends(a.start(a.backup("one", lifeboatv1.Contents{})), completed, "")
	s.stopAgent()
	s.stopAgent = func() {}
	left := a.start(a.restore("one", a))
	left.Status.Attempts = 1
	a.Expect(a.admin.Status().Update(a.ctx, left)).To(Succeed())

	const label, spec = "lifeboat.io/restore-task", `"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}`
	for _, name := range []string{"whole", "half"} {
		a.apply("PersistentVolumeClaim", name, fmt.Sprintf("%s: %q", label, left.UID), spec)
		a.Expect(os.WriteFile(a.file(name), []byte(name), 0o600)).To(Succeed())
	}
	whole, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	a.Expect(a.get("whole", whole)).To(Succeed())
	a.Expect(a.admin.Get(a.ctx, client.ObjectKey{Name: whole.Spec.VolumeName}, pv)).To(Succeed())
	marks := client.MergeFrom(pv.DeepCopy())
	pv.Labels, pv.Spec.PersistentVolumeReclaimPolicy = map[string]string{label: string(left.UID)}, corev1.PersistentVolumeReclaimRetain
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, "lifeboat.io/restore-handover", `{"reclaimPolicy": "Delete",
		"temporary": {"namespace": "handover", "name": "whole"}, "claim": {"metadata": {"namespace": "handover", "name": "data"}, `+spec+`}}`)
	a.Expect(a.admin.Patch(a.ctx, pv, marks)).To(Succeed())

	s.restartAgent(a.WithT)
	a.ends(left, completed, "")
	a.Eventually(a.claims).Should(HaveExactElements(HaveField("Name", "data")))
	a.Expect(os.ReadFile(a.file("data"))).To(BeEquivalentTo("whole"))
	a.Expect(a.admin.Get(a.ctx, client.ObjectKeyFromObject(pv), pv)).To(Succeed())
	a.Expect(pv.Spec.PersistentVolumeReclaimPolicy).To(Equal(corev1.PersistentVolumeReclaimDelete))
}
