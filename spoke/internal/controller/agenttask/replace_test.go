package agenttask_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const swapWorkload = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: swap}, spec: {selector: {matchLabels: {app: web}}, template: {
  metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: any, command: [sleep, "3600"]}],
  volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, persistentVolumeClaim: {claimName: b}}]}}}}`

// aReplacementIsWholeOrNone interrupts the replacement of two PVCs on either side of its commit.
func aReplacementIsWholeOrNone(t *testing.T, s *site) {
	a := s.app(t, "swap")
	write := func(text string) {
		a.Expect(os.WriteFile(a.file("a"), []byte(text), 0o600)).To(Succeed())
		a.Expect(os.WriteFile(a.file("b"), []byte(text), 0o600)).To(Succeed())
	}
	web := &appsv1.Deployment{}
	runsOn := func(text string) {
		t.Helper()
		a.Expect(os.ReadFile(a.file("a"))).To(BeEquivalentTo(text))
		a.Expect(os.ReadFile(a.file("b"))).To(BeEquivalentTo(text))
		a.Eventually(func() (int32, error) { err := a.get("web", web); return web.Status.ReadyReplicas, err }).Should(BeEquivalentTo(1))
	}
	// interrupt has the agent die at a request, and then starts the next one.
	interrupt := func(id, method, path string, meanwhile func(*lifeboatv1.AgentTask)) *lifeboatv1.AgentTask {
		reached := make(chan struct{}, 1)
		s.refuse.Store(new(func(r *http.Request) int {
			if r.Method != method || !strings.HasSuffix(r.URL.Path, path) {
				return 0
			}
			select {
			case reached <- struct{}{}:
			default:
			}
			<-r.Context().Done()
			return http.StatusServiceUnavailable
		}))
		order := a.restore("one", a)
		order.Restore.IncludedObjects, order.Restore.ReplaceData = []string{"pvc/a", "pvc/b"}, true
		order.Restore.Undo = &lifeboatv1.UndoOrder{Stored: a.stored(id), Name: id, Cluster: "east"}
		task := a.start(order)
		a.Eventually(reached).Should(Receive())
		s.stopAgent()
		s.stopAgent = func() {}
		s.refuse.Store(nil)
		meanwhile(task)
		s.restartAgent(a.WithT)
		return task
	}
	a.claim("a", "standard", "ReadWriteOnce")
	a.claim("b", "standard", "ReadWriteOnce")
	write("backed up")
	a.ends(a.start(a.backup("one", lifeboatv1.Contents{})), completed, "")
	write("present")
	a.Expect(a.cluster.ApplyYAML(a.ctx, []byte("---\n"+swapWorkload))).To(Succeed())
	runsOn("present")

	task := interrupt("early", http.MethodPost, "/swap/volumesnapshots", func(task *lifeboatv1.AgentTask) {
		a.Expect(a.admin.Patch(a.ctx, task, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`)))).To(Succeed())
		pod := `{apiVersion: v1, kind: Pod, metadata: {name: intruder, namespace: swap}, spec: {containers: [{name: main, image: any}],
  volumes: [{name: b, persistentVolumeClaim: {claimName: b}}]}}`
		a.Expect(a.cluster.ApplyYAML(a.ctx, []byte("---\n"+pod))).To(MatchError(ContainSubstring("Lifeboat has stopped")))
	})
	a.Expect(a.ends(task, lifeboatv1.PhaseCancelled, "").Replacement.Committed).To(BeFalse())
	runsOn("present")

	task = interrupt("late", http.MethodDelete, "/swap/persistentvolumeclaims/b", func(*lifeboatv1.AgentTask) {
		// A GitOps tool creates a PVC again as soon as it has gone.
		old := &corev1.PersistentVolumeClaim{}
		a.Expect(a.get("b", old)).To(Succeed())
		a.Expect(a.admin.Delete(a.ctx, old)).To(Succeed())
		a.Eventually(a.get).WithArguments("b", old).Should(MatchError(apierrors.IsNotFound, "NotFound"))
		a.claim("b", "standard", "ReadWriteOnce")
	})
	a.Expect(a.ends(task, completed, "").Replacement).To(And(HaveField("Committed", true), HaveField("Undo.Run.Phase", completed)))
	runsOn("backed up")
	a.Eventually(a.claims).Should(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "b")))
	a.Eventually(func() (policies []corev1.PersistentVolumeReclaimPolicy, err error) {
		var volumes corev1.PersistentVolumeList
		err = a.admin.List(a.ctx, &volumes)
		for _, pv := range volumes.Items {
			if pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.Namespace == a.namespace {
				policies = append(policies, pv.Spec.PersistentVolumeReclaimPolicy)
			}
		}
		return policies, err
	}).Should(HaveExactElements(corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimDelete), "no volume is left behind")
}
