package runner

import (
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestOnlyALeftoverSourceFinalizerIsRemoved(t *testing.T) {
	const other = "example.test/other"
	ready, unready := &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(true)}, &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(false)}
	for name, c := range map[string]struct {
		deleted bool
		source  string
		status  *snapshotv1.VolumeSnapshotStatus
		removed bool
	}{
		"no snapshot of it is left":    {true, "another", unready, true},
		"its snapshot is ready":        {true, "data", ready, true},
		"its snapshot is being taken":  {true, "data", unready, false},
		"its snapshot was just wanted": {true, "data", nil, false},
		"it is not being deleted":      {false, "another", ready, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, scheme, kinds := NewWithT(t), runtime.NewScheme(), runtime.NewSchemeBuilder(corev1.AddToScheme, snapshotv1.AddToScheme)
			g.Expect(kinds.AddToScheme(scheme)).To(Succeed())
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data", Finalizers: []string{sourceFinalizer, other}}}
			if c.deleted {
				claim.DeletionTimestamp = new(metav1.Now())
			}
			api := fake.NewClientBuilder().WithScheme(scheme).WithObjects(claim, &snapshotv1.VolumeSnapshot{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "snapshot"}, Status: c.status,
				Spec: snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &c.source}},
			}).Build()

			requeueAfter, err := sourceFinalizers{api, api}.reconcile(t.Context(), claim)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(requeueAfter > 0).To(Equal(c.deleted && !c.removed))
			g.Expect(api.Get(t.Context(), client.ObjectKeyFromObject(claim), claim)).To(Succeed())
			if c.removed {
				g.Expect(claim.Finalizers).To(ConsistOf(other))
			} else {
				g.Expect(claim.Finalizers).To(ConsistOf(other, sourceFinalizer))
			}
		})
	}
}
