package buckets

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func (w *world) verify(backup string) (string, error) {
	output, err := exec.CommandContext(w.t.Context(), w.lab.Root().Bin("kubectl-lifeboat"), "backup", "verify", backup, "--timeout=90s",
		"--namespace", lab.Namespace, "--kubeconfig", w.lab.Kubeconfig(lab.Hub), "--cache-dir", w.t.TempDir()).CombinedOutput()
	return string(output), err
}

func (w *world) backup(name string) (*lifeboatv1.Backup, error) {
	backup := &lifeboatv1.Backup{}
	return backup, w.hub.Get(w.t.Context(), client.ObjectKey{Namespace: lab.Namespace, Name: name}, backup)
}

// lose removes the objects of west's bucket that match a pattern.
func (w *world) lose(pattern string) {
	dir := w.lab.Store(lab.West).BucketDir(lab.Bucket)
	keys, err := fs.Glob(os.DirFS(dir), path.Join("lifeboat/v1", pattern))
	w.Expect(keys, err).NotTo(BeEmpty())
	for _, key := range keys {
		w.Expect(os.Remove(filepath.Join(dir, key))).To(Succeed())
	}
}

// No sync is due meanwhile, so only east's store can repair the point.
func damageIsMarkedAndRepaired(w *world) {
	ctx, shop := w.t.Context(), w.fleet.New("rotting")
	shop.Policy, shop.StorageClass = "slow", "standard"
	w.Expect(w.apply(`{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, metadata: {name: slow},
		spec: {schedulingInterval: 1h, drClusters: [east, west]}}`)).To(Succeed())
	w.Expect(shop.Deploy(ctx)).To(Succeed())
	w.Expect(shop.Await(ctx, app.Settled(ramendrv1.PhaseDeployed))).Error().NotTo(HaveOccurred())
	for _, name := range []string{"rotten", "unrecorded"} {
		w.Expect(w.apply(`{apiVersion: lifeboat.io/v1alpha1, kind: Backup, metadata: {name: %s, namespace: lifeboat-system},
			spec: {cluster: east, bucket: west, includedNamespaces: [rotting], cleanPolicy: Delete}}`, name)).To(Succeed())
		w.Eventually(w.backup).WithArguments(name).Should(HaveField("Status.Phase", lifeboatv1.PhaseCompleted))
	}
	w.Expect(w.verify("rotten")).To(ContainSubstring("is whole"))

	unrecorded, err := w.backup("unrecorded")
	w.Expect(err).NotTo(HaveOccurred())
	w.lose(lab.Namespace + "/backups/" + string(unrecorded.UID) + "/record")
	w.lose("rotting/repos/*/q*")
	output, err := w.verify("rotten")
	w.Expect(err).To(HaveOccurred())
	w.Expect(output).To(MatchRegexp("backup rotten is damaged.* the pack q.* is missing"))
	w.Eventually(w.backup).WithArguments("unrecorded").Should(And(HaveField("Status.Phase", lifeboatv1.PhaseCompleted),
		HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("its record is missing"))))))
	w.Eventually(func() string {
		return w.kubectl(lab.Hub, "get", "events", "-n", shop.Namespace, "--field-selector", "type=Warning", "-o", "jsonpath={.items[*].message}")
	}).Should(ContainSubstring("the newest recovery point in store west is damaged"))

	w.Eventually(w.get).WithArguments(lab.West).Should(HaveField("Status.Verification.DamagedPoints", BeEmpty()))
	w.Expect(shop.Await(ctx, app.IsTrue(ramendrv1.ConditionProtected))).Error().NotTo(HaveOccurred())
	w.bucketCondition(lab.West, lifeboatv1.ConditionVerified).Should(because(lifeboatv1.ReasonDataDamaged))
	w.kubectl(lab.Hub, "delete", "backup/rotten", "backup/unrecorded", "-n", lab.Namespace, "--timeout=90s")
	w.bucketCondition(lab.West, lifeboatv1.ConditionVerified).Should(holds)
	w.Expect(shop.Unprotect(ctx)).To(Succeed())
	w.Expect(shop.AwaitUnprotected(ctx)).To(Succeed())
}

func aHarmfulLifecycleRuleIsNamed(w *world) {
	ctx, store := w.t.Context(), w.lab.Store(lab.West).Client()
	w.Expect(store.PutBucketLifecycleConfiguration(ctx, &s3.PutBucketLifecycleConfigurationInput{
		Bucket: new(lab.Bucket), LifecycleConfiguration: &types.BucketLifecycleConfiguration{Rules: []types.LifecycleRule{
			{ID: new("tidy"), Status: types.ExpirationStatusEnabled, Expiration: &types.LifecycleExpiration{Days: new(int32(90))}},
		}},
	})).Error().NotTo(HaveOccurred())
	w.bucket(lab.West).Should(And(because(lifeboatv1.BucketLifecycleRule), HaveField("Message", ContainSubstring(`"tidy"`))))
	w.Expect(w.apply(`{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, metadata: {name: usable},
		spec: {schedulingInterval: 1h, drClusters: [east, west]}}`)).To(Succeed())
	w.policy("usable").Should(holds, "failovers must go on")
	w.Expect(store.DeleteBucketLifecycle(ctx, &s3.DeleteBucketLifecycleInput{Bucket: new(lab.Bucket)})).Error().NotTo(HaveOccurred())
	w.bucket(lab.West).Should(holds)
}
