package vrg

import (
	"testing"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

func TestARelocationWaitsForAnOverdueMirror(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1e9, 0)
	synced := func(ago time.Duration) []*volume.Volume {
		mirror := &replicationv1.VolumeReplication{}
		mirror.Spec.ReplicationState, mirror.Status.State, mirror.Status.LastSyncTime = replicationv1.Primary, replicationv1.PrimaryState, &metav1.Time{Time: now.Add(-ago)}
		mirror.Status.Conditions = []metav1.Condition{{Type: "Completed", Status: "True"}, {Type: "Degraded", Status: "False"}, {Type: "Resyncing", Status: "False"}}
		return []*volume.Volume{{Replication: mirror}}
	}
	group := &dr.VolumeReplicationGroup{}
	group.Spec.Async.SchedulingInterval = "5m"
	g.Expect((&journal{group: group}).stalled(synced(6*time.Minute), now)).To(BeNil())

	j := &journal{group: group}
	g.Expect(j.stalled(synced(time.Hour), now).reason).To(Equal(dr.ReasonSyncOverdue))
	g.Expect(j.stalled(synced(55*time.Minute), now)).To(BeNil(), "it syncs, so it is the clock that is wrong")
}
