package vrg

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestASyncIsReportedWithItsPoint(t *testing.T) {
	status := func(pvc string, synced, committed int64) dr.VolumeReplicationGroupStatus {
		return dr.VolumeReplicationGroupStatus{
			ProtectedPVCs: []dr.ProtectedPVC{{Name: pvc, LastSyncTime: new(metav1.Unix(synced, 0))}},
			LastGroupSync: &dr.Point{CaptureTime: metav1.Unix(committed, 0)},
		}
	}
	for name, test := range map[string]struct {
		after                dr.VolumeReplicationGroupStatus
		committing, reported bool
	}{
		"nothing new":                      {after: status("data", 1, 1)},
		"a sync whose point is on its way": {after: status("data", 2, 1), committing: true},
		"a sync that makes no point":       {after: status("data", 2, 1), reported: true},
		"a point, while a store hangs":     {after: status("data", 2, 2), committing: true, reported: true},
		"another PVC":                      {after: status("logs", 2, 1), committing: true, reported: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(newsworthy(status("data", 1, 1), test.after, test.committing)).To(Equal(test.reported))
			g.Expect(test.after.ProtectedPVCs[0].LastSyncTime).NotTo(BeNil(), "the status to be written was changed")
		})
	}
}
