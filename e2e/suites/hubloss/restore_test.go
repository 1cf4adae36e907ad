package hubloss

import (
	"context"
	"slices"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

const restoreFromWest = "kubectl lifeboat hub restore --from .lab/west.kubeconfig"

// The hub's last save must not be taken for the one of the hub before it, which lacks what is created here.
func theGuideRecoversFromOneSite(w *world, _ *shell.Shell) {
	ctx, sh := w.t.Context(), shell.New(w.t, w.Lab)
	refused := func(command string, code int, message string) {
		w.t.Helper()
		output, got := sh.Try(command)
		w.Expect(output).To(ContainSubstring(message))
		w.Expect(got).To(Equal(code))
	}
	sh.Run(`kubectl config set-context --current --namespace wiki
		kubectl create namespace ops && kubectl lifeboat admin-namespace add ops
		kubectl lifeboat drill wiki --name once --on east --wait=false # It fails at once, since east is no standby.
		kubectl lifeboat drill wiki --name weekly --cron @weekly
		kubectl apply -f - <<<'{"apiVersion": "lifeboat.io/v1alpha1", "kind": "BackupSchedule", "metadata": {"name": "yearly", "namespace": "ops"},
			"spec": {"schedule": "@yearly", "template": {"cluster": "east", "bucket": "west", "includedNamespaces": ["wiki"]}}}'
		kubectl lifeboat backup create wiki-1 --application wiki --bucket west
		kubectl wait drdrill once --for jsonpath='{.status.phase}'=FailedValidation --timeout 5m`)
	ran := sh.Run("kubectl get drdrill once -o jsonpath='{.status.phase} {.status.completionTime}'")
	// The namespace default has no identity, so the plugin takes this hub for a new one.
	refused(restoreFromWest+" --yes --hub-namespace default", 6, "the old hub is alive")
	addVelerosBucket(w, sh)
	w.must(w.AwaitHubSaved(ctx))
	sh.Follow(guide, "Before it happens")
	w.note()
	w.awaitProtection(dr.PhaseDeployed)
	sh.Follow(guide, "Rehearse it in the lab")

	refused("kubectl lifeboat hub restore --from nowhere", 2, "not a kubeconfig")
	refused("kubectl lifeboat hub restore --from .lab/hub.kubeconfig", 6, "has no agent")
	refused("kubectl lifeboat hub restore --from .lab/east.kubeconfig", 1, "check that it is up")
	sh.Run(`kubectl apply -f - <<<'{"apiVersion": "ramendr.openshift.io/v1alpha1", "kind": "DRPolicy", "metadata": {"name": "brisk"}, "spec": {"drClusters": ["north", "south"]}}'`)
	refused(restoreFromWest+" --yes", 6, "other objects under saved names (DRPolicy brisk)")
	w.Expect(sh.Run("kubectl delete drpolicy brisk >/dev/null; kubectl get backupbuckets,managedclusters -o name")).To(BeEmpty())

	left := sh.Follow(guide, "Restore the hub")
	w.Expect(left).To(ContainSubstring("kubectl lifeboat join east"))
	w.Expect(sh.Run("kubectl -n ops get secret velero -o jsonpath='{.data.repository-password}' | base64 -d")).To(Equal("of-velero"))
	for _, s := range w.apps {
		w.Expect(left).To(ContainSubstring("kubectl lifeboat failover %s -n %[1]s --to west   # loses what was written after", s.Name))
		w.await(s, app.Is(dr.PhaseDeployed), app.At(dr.ProgressionCompleted), app.IsTrue(dr.ConditionPeerReady))
	}
	for _, command := range []string{"status -A", "describe wiki", "doctor"} {
		output, _ := sh.Try("kubectl lifeboat " + command) // An outage makes the doctor fail.
		w.Expect(output).To(MatchRegexp(`^(RESULT.*\n)?.*Cluster east does not answer, so .* may be down`))
		w.Expect(output).To(And(ContainSubstring("what was written after"), ContainSubstring("kubectl lifeboat failover wiki -n wiki --to west")))
		w.Expect(output).NotTo(MatchRegexp("Deploying|InProgress|under way|may still be running"))
	}
	w.Expect(sh.Run("kubectl lifeboat abort wiki")).To(ContainSubstring("there is nothing to abort"))
	w.Expect(sh.Follow(guide, "Fail over")).To(ContainSubstring("wiki moved to west"))
	w.each(func(_ context.Context, s *subject) error {
		if s.home = west; s.Name != "wiki" {
			sh.Run("kubectl lifeboat failover --yes --wait=false " + s.Name + " -n " + s.Namespace)
		}
		return nil
	})
	w.resumeGitOps()
	w.expectSameLineage()
	w.expectNoLoss()

	w.Expect(sh.Run(restoreFromWest + " --dry-run")).NotTo(ContainSubstring("To be created"))
	w.Expect(sh.Run(restoreFromWest + " --yes")).NotTo(ContainSubstring("lifeboat failover"))
	w.Expect(sh.Run("kubectl get drdrill once -o jsonpath='{.status.phase} {.status.completionTime}'")).To(Equal(ran), "it ran again")
	w.Expect(sh.Run("kubectl get drdrill/weekly; kubectl get -n ops backupschedule/yearly; kubectl lifeboat admin-namespace list")).To(MatchRegexp(`ops +yes`))
	var backups lifeboatv1.BackupList
	w.must(app.Until(ctx, w.Hub, &backups, func() bool {
		return len(backups.Items) == 1 && backups.Items[0].Name == "wiki-1" && backups.Items[0].Status.Phase == lifeboatv1.PhaseCompleted
	}, client.InNamespace("wiki")))

	w.must(w.Lab.Start(ctx, east))
	sh.Follow(guide, "Link the other clusters")
	for _, s := range w.apps {
		w.await(s, app.Settled(dr.PhaseFailedOver))
	}
	sh.Run("kubectl lifeboat drill wiki; kubectl delete backupbucket velero --timeout 2m")
}

// addVelerosBucket adds one that takes no saves, and has a password in place of a key. It returns once west holds that.
func addVelerosBucket(w *world, sh *shell.Shell) {
	ctx, like := w.t.Context(), &lifeboatv1.BackupBucket{}
	sh.Run("kubectl -n ops create secret generic velero --from-literal repository-password=of-velero")
	w.must(w.Hub.Get(ctx, client.ObjectKey{Name: west}, like))
	bucket := &lifeboatv1.BackupBucket{Spec: lifeboatv1.BackupBucketSpec{
		Location: like.Spec.Location, SecretRef: like.Spec.SecretRef, KeySecretRef: &lifeboatv1.SecretReference{Namespace: "ops", Name: "velero"}, Keeper: west,
	}}
	bucket.Name, bucket.Spec.Prefix, bucket.Spec.Format = "velero", "velero", lifeboatv1.FormatVelero
	w.must(w.Hub.Create(ctx, bucket))
	var agents lifeboatv1.ClusterAgentList
	w.must(app.Until(ctx, w.Client(west), &agents, func() bool {
		return len(agents.Items) == 1 && slices.ContainsFunc(agents.Items[0].Spec.Stores, func(store lifeboatv1.StoreOrder) bool { return store.Name == bucket.Name })
	}))
}
