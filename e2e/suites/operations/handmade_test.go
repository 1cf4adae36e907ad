package operations

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// Each site has two volumes of the class: one for the application's PVC, and one for a pod's ephemeral volume.
func TestADrillUsesUpNoHandMadeVolume(t *testing.T) {
	needsIsolation(t)
	t.Parallel()
	const class = "racks"
	r, ctx := newDrillTarget(t, "racked", class), t.Context()
	for _, site := range []string{lab.East, lab.West} {
		r.Expect(r.Client(site).Create(ctx, app.Pool(class))).To(Succeed())
		for _, name := range []string{"bay-1", "bay-2"} {
			disk, err := r.NewDisk()
			r.Expect(err).NotTo(HaveOccurred())
			r.Expect(r.Client(site).Create(ctx, app.HandMade(name, class, app.Local, disk))).To(Succeed())
		}
	}
	r.WithoutGitOps()
	r.Expect(r.Install(ctx, lab.East, r.Manifests()+`
---
{apiVersion: v1, kind: Pod, metadata: {name: sorter}, spec: {containers: [{name: main, image: bash:5, command: [sleep, infinity]}], volumes: [
  {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: racks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]}}`)).To(Succeed())
	r.Expect(r.AwaitWrites(ctx, lab.East)).NotTo(BeEmpty())
	// These disks have no snapshots, and the application never stops writing.
	drpc := r.NewDRPC()
	drpc.Spec.Accept = lifeboatv1.Gaps{lifeboatv1.GapNotCrashConsistent}
	r.Expect(r.Create(ctx, r.NewPlacement(), drpc)).To(Succeed())
	r.reach(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))

	r.drill("racked", "grep -q east /data/records")
	r.passes("racked")
	var phases []corev1.PersistentVolumePhase
	for _, name := range []string{"bay-1", "bay-2"} {
		var pv corev1.PersistentVolume
		r.Expect(r.Client(lab.West).Get(ctx, client.ObjectKey{Name: name}, &pv)).To(Succeed())
		phases = append(phases, pv.Status.Phase)
	}
	r.Expect(phases).To(ConsistOf(corev1.VolumeBound, corev1.VolumeAvailable), "one is the standby's, and the other is free")
}
