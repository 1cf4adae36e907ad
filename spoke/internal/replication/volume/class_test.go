package volume

import (
	"testing"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func TestWhichClassMirrorsAVolume(t *testing.T) {
	type classes = []replicationv1.VolumeReplicationClass
	class := func(name, storageID, replicationID, isDefault string) replicationv1.VolumeReplicationClass {
		return replicationv1.VolumeReplicationClass{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{storageIDLabel: storageID, replicationIDLabel: replicationID},
				Annotations: map[string]string{defaultReplicationClassAnnotation: isDefault},
			},
			Spec: replicationv1.VolumeReplicationClassSpec{Provisioner: "rbd", Parameters: map[string]string{"schedulingInterval": "5m"}},
		}
	}
	mirrored := func(v *Volume) { v.Annotations = Annotations{Lineage: "11", Method: dr.MethodStorage} }
	wanted := func(v *Volume) { v.Wanted = &recoverypoint.Volume{Method: dr.MethodStorage, ReplicationID: "y"} }
	imported := func(v *Volume) { v.PV.Annotations = map[string]string{MirrorAnnotation: "true"} }
	twoPairs := classes{class("a", "one", "x", ""), class("b", "one", "y", "")}
	for _, c := range []struct {
		name string
		// storageIDs are those of the driver's StorageClasses, of which the volume has the first.
		storageIDs []string
		classes    classes
		// paired are the replication IDs with a counterpart. They are nil while the peer has not been heard.
		paired   []string
		change   func(*Volume)
		want     string
		unpaired bool
	}{
		{name: "its own storage's", storageIDs: []string{"two", "one"}, classes: classes{class("a", "one", "x", "true"), class("b", "two", "x", "")}, paired: []string{"x"}, want: "b"},
		{name: "never another storage's", storageIDs: []string{""}, classes: twoPairs, paired: []string{"x"}},
		{name: "the one with a counterpart", storageIDs: []string{"one"}, classes: twoPairs, paired: []string{"y"}, want: "b"},
		{name: "none without a counterpart", storageIDs: []string{"one"}, classes: twoPairs, paired: []string{}},
		{name: "none before the peer is heard", storageIDs: []string{"one"}, classes: twoPairs},
		{name: "the default among several", storageIDs: []string{"one"}, classes: append(twoPairs, class("c", "one", "x", "True\n")), paired: []string{"x"}, want: "c"},
		{name: "but not an unpaired default", storageIDs: []string{"one"}, classes: append(twoPairs, class("c", "one", "z", "true")), paired: []string{"x"}, want: "a"},
		{name: "one storage needs no labels", storageIDs: []string{""}, classes: classes{class("a", "", "", "")}, paired: []string{""}, want: "a"},
		{name: "even if its StorageClass has one", storageIDs: []string{"one"}, classes: classes{class("a", "", "", "")}, paired: []string{""}, want: "a"},
		{name: "two storages do", storageIDs: []string{"one", "two"}, classes: classes{class("a", "", "", "")}, paired: []string{""}},
		{name: "a mirror outlives the peer's silence", storageIDs: []string{"one"}, classes: twoPairs, change: mirrored, want: "a"},
		{name: "so does one from Ramen's records", storageIDs: []string{"one"}, classes: twoPairs, change: imported, want: "a"},
		{name: "a mirror says so if its counterpart goes", storageIDs: []string{"one"}, classes: twoPairs, paired: []string{}, change: mirrored, want: "a", unpaired: true},
		{name: "a promotion takes the other end of the mirror", storageIDs: []string{"one"}, classes: twoPairs, change: wanted, want: "b"},
		{name: "and no other", storageIDs: []string{"one"}, classes: twoPairs[:1], change: wanted},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := objects{group: &dr.VolumeReplicationGroup{}, classes: c.classes}
			w.group.Spec.Async.SchedulingInterval = "5m"
			for _, id := range c.storageIDs {
				w.storageClasses = append(w.storageClasses, storagev1.StorageClass{
					ObjectMeta: metav1.ObjectMeta{Name: "block-" + id, Labels: map[string]string{storageIDLabel: id}}, Provisioner: "rbd",
				})
			}
			v := &Volume{storageClass: &w.storageClasses[0], PV: &corev1.PersistentVolume{}}
			v.PV.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "rbd"}
			if c.paired != nil {
				w.group.Spec.Order.Peer = &dr.PeerMirroring{}
			}
			for _, id := range c.paired {
				w.group.Spec.Order.Peer.Classes = append(w.group.Spec.Order.Peer.Classes,
					dr.MirrorClass{StorageClass: v.storageClass.Name, Provisioner: "rbd", StorageID: c.storageIDs[0], ReplicationID: id})
			}
			if c.change != nil {
				c.change(v)
			}
			if w.chooseMirrorClass(v, v.PV); v.ReplicationClass != c.want || v.Unpaired().Stalled != c.unpaired {
				t.Errorf("got class %q and the fault %q", v.ReplicationClass, v.Unpaired().Message)
			}
		})
	}
}
