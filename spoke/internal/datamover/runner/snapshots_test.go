package runner_test

import (
	"os"
	"path/filepath"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
)

// takeSnapshots changes each claim's file as soon as the snapshots are cut.
func (n tenant) takeSnapshots(class string, claims ...string) runner.Snapshots {
	var volumes []runner.Volume
	for _, name := range claims {
		n.write(name, "frozen "+name)
		claim := &corev1.PersistentVolumeClaim{}
		n.Expect(n.admin.Get(n.ctx, n.key(name), claim)).To(Succeed())
		volumes = append(volumes, runner.Volume{Claim: claim, SnapshotClass: class})
	}
	var onTaken time.Time
	snapshots, err := n.runner.TakeSnapshots(n.ctx, "vrg/shop", volumes, func() {
		onTaken = time.Now()
		for _, name := range claims {
			n.write(name, "later")
		}
	})
	n.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	n.ExpectWithOffset(1, snapshots.Clones[claims[0]].Captured).To(BeTemporally("<", onTaken))
	return snapshots
}

func (n tenant) class(driver string, selector labels.Selector) string {
	name, ok := n.runner.SnapshotClass(n.ctx, driver, selector)
	n.Expect(ok).To(Equal(name != ""))
	return name
}

func takeSnapshots(n tenant) {
	n.Expect(n.class(storage.PlainProvisioner, nil)).To(Equal("standard"))
	n.Expect(n.class(storage.LateProvisioner, nil)).To(BeEmpty())
	n.claim("data", "standard")
	n.claim("logs", "standard")
	snapshots := n.takeSnapshots("standard", "data", "logs")
	n.Expect(snapshots.Clones).To(HaveLen(2))
	for source, made := range snapshots.Clones {
		uploaded := n.upload(n.cloned(source, snapshots), nil)
		n.Expect(n.runner.Restore(n.ctx, n.job(source), "east", n.namespace, uploaded, nil)).Error().To(Succeed())
		n.Expect(os.ReadFile(n.file(source))).To(BeEquivalentTo("frozen " + source))
		clone := &corev1.PersistentVolumeClaim{}
		n.Expect(n.admin.Get(n.ctx, made.Key, clone)).To(Succeed())
		n.Expect(clone.Labels).To(And(HaveLen(1), HaveKey(moverlabels.OwnerLabel)))
	}
	n.Expect(snapshots.Release(n.ctx)).To(Succeed())
	n.Eventually(n.made).Should(BeEmpty())
}

func retained(n tenant) {
	n.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: kept}, provisioner: %s, reclaimPolicy: Retain}`, storage.PlainProvisioner)
	n.apply(`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: kept, labels: {kept: "yes"}}, driver: %s, deletionPolicy: Retain}`,
		storage.PlainProvisioner)
	n.Eventually(n.class).WithArguments(storage.PlainProvisioner, labels.SelectorFromSet(labels.Set{"kept": "yes"})).Should(Equal("kept"))
	n.Expect(n.class(storage.PlainProvisioner, nil)).To(Equal("standard"), "the default goes first")

	n.claim("data", "kept")
	snapshots := n.takeSnapshots("kept", "data")
	backing := filepath.Dir(n.file(snapshots.Clones["data"].Key.Name))
	n.Expect(snapshots.Release(n.ctx)).To(Succeed())
	n.Eventually(backing).ShouldNot(BeADirectory())
	n.Eventually(func() ([]snapshotv1.VolumeSnapshotContent, error) {
		var contents snapshotv1.VolumeSnapshotContentList
		err := n.admin.List(n.ctx, &contents)
		return contents.Items, err
	}).ShouldNot(ContainElement(HaveField("Spec.VolumeSnapshotRef.Namespace", n.namespace)))

	// A free volume of the class takes the place of the next clone's own.
	n.claim("other", "kept")
	stray := n.file("other")
	n.write("other", "not the snapshot")
	claim, pv, err := storage.BoundVolume(n.ctx, n.admin, n.key("other"))
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(n.admin.Delete(n.ctx, claim)).To(Succeed())
	phase := func() corev1.PersistentVolumePhase {
		n.Expect(n.admin.Get(n.ctx, client.ObjectKeyFromObject(pv), pv)).To(Succeed())
		return pv.Status.Phase
	}
	n.Eventually(phase).Should(Equal(corev1.VolumeReleased))
	n.Expect(n.admin.Patch(n.ctx, pv, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"claimRef":null}}`)))).To(Succeed())
	n.Eventually(phase).Should(Equal(corev1.VolumeAvailable))

	snapshots = n.takeSnapshots("kept", "data")
	results := n.start(n.ctx, n.cloned("data", snapshots), broker.Target{Store: "east"})
	n.Expect((<-results).Err).To(And(MatchError(runner.ErrSnapshot), MatchError(ContainSubstring(pv.Name))))
	n.Expect(<-results).To(BeZero())
	n.Expect(snapshots.Release(n.ctx)).To(Succeed())
	n.Eventually(phase).Should(Equal(corev1.VolumeReleased))
	n.Consistently(stray).Should(BeARegularFile())
}
