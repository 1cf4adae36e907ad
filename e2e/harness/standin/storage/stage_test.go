package storage

import (
	"fmt"
	"os"
	"testing"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/disk"
)

const handle = "volume"

// mirrorEnd is one site's disk, with the VolumeReplication that drives it.
type mirrorEnd struct {
	*WithT
	disk *disk.Disk
	vr   replicationv1.VolumeReplication
}

func openEnd(t *testing.T, own, peer disk.Site) *mirrorEnd {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	d, err := disk.Open(own, peer)
	g.Expect(err).NotTo(HaveOccurred())
	done := make(chan error)
	go func() { done <- d.Mirror(t.Context()) }()
	t.Cleanup(func() { g.Expect(<-done).To(Succeed()) })
	return &mirrorEnd{WithT: g, disk: d}
}

func (e *mirrorEnd) view() disk.View {
	view, err := e.disk.View(handle)
	e.Expect(err).NotTo(HaveOccurred())
	return view
}

func (e *mirrorEnd) order(role replicationv1.ReplicationState, autoResync bool) {
	e.vr.Generation++
	e.vr.Spec.ReplicationState, e.vr.Spec.AutoResync = role, autoResync
}

// reports reconciles once for each status that is wanted.
func (e *mirrorEnd) reports(statuses []string) {
	e.Expect(statuses).NotTo(BeEmpty())
	for _, want := range statuses {
		e.Expect(applyRole(e.disk, &e.vr, handle, disk.Settings{Interval: time.Hour}, func(status replicationv1.VolumeReplicationStatus) error {
			e.vr.Status = status
			return nil
		})).To(Succeed())
		got := string(e.vr.Status.State)
		for _, condition := range e.vr.Status.Conditions {
			got += fmt.Sprintf(" %s/%s", condition.Status, condition.Reason)
		}
		e.Expect(got).To(Equal(want))
	}
}

func TestTheStatusesAreThoseOfCeph(t *testing.T) {
	var ceph struct{ Promotion, Resync, Drain []string }
	dirs := []disk.Site{disk.Site(t.TempDir()), disk.Site(t.TempDir())}
	east, west := openEnd(t, dirs[0], dirs[1]), openEnd(t, dirs[1], dirs[0])
	text, err := os.ReadFile("testdata/ceph.yaml")
	east.Expect(err).NotTo(HaveOccurred())
	east.Expect(yaml.UnmarshalStrict(text, &ceph)).To(Succeed())
	east.Expect(east.disk.Create(handle, "")).To(Succeed())
	east.order(replicationv1.Primary, false)
	east.reports(ceph.Promotion)
	east.Eventually(east.view).ShouldNot(HaveField("Own.LastSync", BeZero()))

	west.order(replicationv1.Primary, false)
	west.reports(ceph.Promotion)
	east.order(replicationv1.Secondary, true)
	east.reports(ceph.Resync)
	west.Eventually(west.view).ShouldNot(HaveField("Own.LastSync", BeZero()))

	west.order(replicationv1.Secondary, false)
	west.reports(ceph.Drain[:1])
	west.Eventually(west.view).Should(Satisfy(disk.View.CaughtUp))
	west.reports(ceph.Drain[1:])
}
