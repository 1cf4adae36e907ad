package vrg

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// oneGroup is a reader with one group.
type oneGroup struct {
	client.Reader
	version string
	step    dr.Step
}

func (s *oneGroup) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	group, _ := object.(*dr.VolumeReplicationGroup)
	group.ResourceVersion, group.Spec.Order.Step = s.version, s.step
	return nil
}

func TestAReconcileNeverGoesBackToAnOlderGroup(t *testing.T) {
	g := NewWithT(t)
	cache, live := &oneGroup{version: "1", step: dr.StepServe}, &oneGroup{version: "2", step: dr.StepServe}
	groups := &groupReader{cache: cache, live: live}
	read := func(version, why string) *dr.VolumeReplicationGroup {
		t.Helper()
		group, err := groups.read(t.Context(), client.ObjectKey{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(group.ResourceVersion).To(Equal(version), why)
		return group
	}
	groups.reconciled(read("2", "a new process knows nothing of its cache"))
	groups.reconciled(read("2", "the cache is behind the last reconcile"))
	cache.version, live.version = "2", "3"
	read("2", "the cache has caught up")
	groups.reconciled(read("3", "the last reconcile failed, and may have written"))
	cache.version, cache.step, live.version = "3", dr.StepDrain, "4"
	read("4", "draining can't be undone")
}
