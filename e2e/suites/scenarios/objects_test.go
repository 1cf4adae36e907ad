package scenarios

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// note puts a ConfigMap of the application's on a site.
func (s *scene) note(site, name, text string) {
	s.t.Helper()
	s.install(site, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {app: %s}}, data: {text: %q}}", name, s.Name, text))
}

// notes maps a site's such ConfigMaps to their text.
func (s *scene) notes(site string) map[string]string {
	s.t.Helper()
	var list corev1.ConfigMapList
	s.must(s.Client(site).List(s.ctx, &list, client.InNamespace(s.Namespace), client.MatchingLabels(s.Labels())))
	notes := map[string]string{}
	for _, note := range list.Items {
		notes[note.Name] = note.Data["text"]
	}
	return notes
}

func (s *scene) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

func whatChangedAwayStaysChanged(s *scene) {
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {
  restartPolicy: OnFailure, containers: [{name: main, image: bash:5, command: [sleep, %q]}]}}}}`
	var jobs batchv1.JobList
	s.WithoutGitOps()
	s.install(east, fmt.Sprintf(job, "0"))
	s.until("the Job's end", east, &jobs, func() bool { return len(jobs.Items) == 1 && jobs.Items[0].Status.CompletionTime != nil }, client.InNamespace(s.Namespace))
	for _, name := range []string{"kept", "changed", "deleted"} {
		s.note(east, name, "old")
	}
	s.failOver(west, s.start())
	finished := &batchv1.Job{ObjectMeta: s.named("migrate")}
	s.get(west, finished)
	s.Expect(finished.Status.CompletionTime).To(Equal(jobs.Items[0].Status.CompletionTime))
	s.must(s.Client(west).Delete(s.ctx, finished, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.must(s.Client(west).Delete(s.ctx, &corev1.ConfigMap{ObjectMeta: s.named("deleted")}))
	s.install(west, fmt.Sprintf(job, "infinity"))
	changed := &corev1.ConfigMap{ObjectMeta: s.named("changed")}
	s.edit(west, changed, func() { changed.Data["text"] = "new" })
	s.await(app.Settled(dr.PhaseFailedOver))
	s.Expect(s.notes(east)).To(BeEmpty())

	s.relocate(east)
	s.Expect(s.notes(east)).To(Equal(map[string]string{"kept": "old", "changed": "new"}))
	s.until("the new Job's pod", east, &jobs, func() bool { return len(jobs.Items) == 1 && jobs.Items[0].Status.Active == 1 }, client.InNamespace(s.Namespace))
}

// The application has no volume, so only its objects can change its repository.
func objectsAreUploadedOnlyWhenChanged(s *scene) {
	s.Objects = &dr.KubeObjectProtection{}
	s.note(east, "setting", "old")
	s.protect()
	blobsAfterAPoint := func() []string {
		s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
		all, err := fs.Glob(os.DirFS(s.Lab.Store(west).BucketDir(lab.Bucket)), "lifeboat/v1/"+s.Namespace+"/repos/*/*")
		s.must(err)
		return all
	}
	var settled []string
	s.Eventually(func() bool {
		before := settled
		settled = blobsAfterAPoint()
		return len(before) > 0 && slices.Equal(before, settled)
	}).Should(BeTrue(), "each point uploads something")

	s.note(east, "setting", "new")
	s.Expect(blobsAfterAPoint()).NotTo(Equal(settled))
	s.must(s.Failover(s.ctx, west))
	s.Expect(s.await(app.Settled(dr.PhaseFailedOver)).Status.LastKubeObjectProtectionTime).NotTo(BeNil())
	s.Expect(s.notes(west)).To(HaveKeyWithValue("setting", "new"))
	s.Expect(s.notes(east)).To(BeEmpty())
}

func aSelectorLeavesNeighboursRunning(s *scene) {
	s.Objects = &dr.KubeObjectProtection{KubeObjectSelector: &metav1.LabelSelector{MatchLabels: s.Labels()}}
	neighbour := s.sibling("neighbour")
	neighbour.install(east, neighbour.Manifests())
	neighbour.note(east, "theirs", "stays")
	s.note(east, "ours", "moves")
	ours, between := &corev1.ConfigMap{ObjectMeta: s.named("ours")}, &corev1.ServiceAccount{ObjectMeta: s.named("between")}
	s.get(east, ours)
	s.note(east, "local", "stays")
	local := &corev1.ConfigMap{ObjectMeta: s.named("local")}
	s.edit(east, local, func() {
		local.Labels[lifeboatv1.LabelExclude] = "true"
		s.must(controllerutil.SetOwnerReference(ours, local, s.Hub.Scheme()))
	})
	s.must(controllerutil.SetOwnerReference(ours, between, s.Hub.Scheme()))
	s.must(s.Client(east).Create(s.ctx, between))
	file, unselected := neighbour.addClaim(east, extra), s.claim(extra)
	s.edit(east, unselected, func() {
		unselected.Labels[lifeboatv1.LabelExclude] = "true" // Its owner makes it the application's, and pvcSelector misses it.
		s.must(controllerutil.SetOwnerReference(between, unselected, s.Hub.Scheme()))
	})
	s.start()
	neighbour.writes(east)

	s.relocate(west)
	s.gone(east, &corev1.ServiceAccountList{}, s.Namespace, between.Name)
	s.Consistently(os.ReadFile).WithArguments(file).Should(BeEquivalentTo(extra), "a PVC went with its owner's owner")
	s.Expect(s.notes(west)).To(And(HaveKey("ours"), Not(HaveKey("local"))))
	s.Expect(s.notes(east)).To(HaveKey("local"), "an excluded object was removed as if it had been carried")
	s.Expect(neighbour.writes(east).Runs()).To(HaveLen(1))
	s.Expect(neighbour.notes(east)).To(HaveKey("theirs"))
	s.Expect(neighbour.notes(west)).To(BeEmpty())
	s.Expect(neighbour.pods(west)).To(BeEmpty())
}

// West starts the workload, but refuses a Service whose node port is taken.
func aHalfRestoredCopyIsStoppedToo(s *scene) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: door}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}"
	s.WithoutGitOps()
	s.in(s.Namespace+"-2").install(west, service)
	s.install(east, service)
	safe := s.start()
	s.must(s.Failover(s.ctx, west))
	s.await(app.IsFalse(dr.ConditionAvailable, dr.ReasonObjectsFailed), says(dr.ConditionAvailable, "door"))
	s.continues(west, safe)
	s.awaitGroup(east, done(dr.StepStandby))

	s.failOver(east, safe)
	s.await(app.Settled(dr.PhaseFailedOver))
	s.Expect(s.pods(west)).To(BeEmpty())
}
