package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
)

const (
	groupKind      = "VolumeGroupSnapshot"
	groupFinalizer = "groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection"
)

// groupSnapshotter takes VolumeGroupSnapshots. Like the snapshot controller, it reads only a selector's matchLabels, and
// gives each volume a VolumeSnapshot that has a hash for a name, no class and none of the group's labels.
type groupSnapshotter struct{ driver }

func groupClasses() []client.Object {
	return []client.Object{&groupv1.VolumeGroupSnapshotClass{
		ObjectMeta: metav1.ObjectMeta{Name: "standard"}, Driver: PlainProvisioner, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
	}}
}

// groupOf returns the owner of a VolumeSnapshot that is a member of a group, or nil.
func groupOf(snapshot *snapshotv1.VolumeSnapshot) *metav1.OwnerReference {
	for _, owner := range snapshot.OwnerReferences {
		if owner.Kind == groupKind {
			return &owner
		}
	}
	return nil
}

func (s groupSnapshotter) Reconcile(ctx context.Context, group *groupv1.VolumeGroupSnapshot) (reconcile.Result, error) {
	// A cached group may be gone or taken by now, and must not get members again.
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(group), group); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if group.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(s.remove(ctx, group))
	}
	if group.Status != nil && ptr.Deref(group.Status.ReadyToUse, false) {
		return reconcile.Result{}, nil
	}
	if err := control.Edit(ctx, s, group, func() bool { return controllerutil.AddFinalizer(group, groupFinalizer) }); err != nil {
		return reconcile.Result{}, err
	}
	err := s.take(ctx, group)
	if group.Status = (&groupv1.VolumeGroupSnapshotStatus{ReadyToUse: new(err == nil)}); err == nil {
		group.Status.CreationTime = new(metav1.Now())
	} else {
		group.Status.Error = &snapshotv1.VolumeSnapshotError{Message: new(err.Error())}
	}
	return reconcile.Result{}, errors.Join(err, s.Status().Update(ctx, group))
}

func (s groupSnapshotter) take(ctx context.Context, group *groupv1.VolumeGroupSnapshot) error {
	var (
		class  groupv1.VolumeGroupSnapshotClass
		claims corev1.PersistentVolumeClaimList
	)
	selector := client.MatchingLabels(ptr.Deref(group.Spec.Source.Selector, metav1.LabelSelector{}).MatchLabels)
	if err := errors.Join(s.live.Get(ctx, client.ObjectKey{Name: ptr.Deref(group.Spec.VolumeGroupSnapshotClassName, "")}, &class),
		s.live.List(ctx, &claims, client.InNamespace(group.Namespace), selector)); err != nil {
		return err
	}
	if len(claims.Items) == 0 {
		return fmt.Errorf("label selector %v for group snapshot not applied to any PVC", selector)
	}
	pvs, handles := map[string]*corev1.PersistentVolume{}, map[string]string{}
	for i := range claims.Items {
		_, pv, err := BoundVolume(ctx, s.live, client.ObjectKeyFromObject(&claims.Items[i]))
		if err != nil {
			return err
		}
		if pv.Spec.CSI.Driver != class.Driver {
			return fmt.Errorf("PersistentVolume %s is not of the class's driver %s", pv.Name, class.Driver)
		}
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(string(group.UID)+pv.Spec.CSI.VolumeHandle)))
		pvs[hash], handles[pv.Spec.CSI.VolumeHandle] = pv, "snapcontent-"+hash
	}
	if err := s.disk.Snapshot(handles, false); err != nil {
		return err
	}
	for hash, pv := range pvs {
		member := &snapshotv1.VolumeSnapshot{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: group.Namespace, Name: "snapshot-" + hash, Finalizers: []string{snapshotFinalizer},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: groupv1.SchemeGroupVersion.String(), Kind: groupKind, Name: group.Name, UID: group.UID}},
			},
			Spec: snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &pv.Spec.ClaimRef.Name}},
		}
		if err := errors.Join(control.Ensure(ctx, s, member), s.live.Get(ctx, client.ObjectKeyFromObject(member), member)); err != nil {
			return err
		}
		status, err := snapshotter(s).bind(ctx, member, pv, &snapshotv1.VolumeSnapshotClass{Driver: class.Driver, DeletionPolicy: class.DeletionPolicy})
		if err != nil {
			return err
		}
		member.Status, status.VolumeGroupSnapshotName = status, &group.Name
		if err := s.Status().Update(ctx, member); err != nil {
			return err
		}
	}
	return nil
}

func (s groupSnapshotter) remove(ctx context.Context, group *groupv1.VolumeGroupSnapshot) error {
	var snapshots snapshotv1.VolumeSnapshotList
	if err := s.live.List(ctx, &snapshots, client.InNamespace(group.Namespace)); err != nil {
		return err
	}
	for i := range snapshots.Items {
		if owner := groupOf(&snapshots.Items[i]); owner != nil && owner.UID == group.UID {
			if err := s.Delete(ctx, &snapshots.Items[i]); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return control.Edit(ctx, s, group, func() bool { return controllerutil.RemoveFinalizer(group, groupFinalizer) })
}
