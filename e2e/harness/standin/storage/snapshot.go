package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
)

const (
	defaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"
	snapshotFinalizer    = "snapshot.storage.kubernetes.io/volumesnapshot-bound-protection"
)

// OfSecondaries is a parameter of a VolumeSnapshotClass. With "true", it snapshots a mirror that is not primary.
const OfSecondaries = "ofSecondaries"

type snapshotter struct{ driver }

func ready(snapshot *snapshotv1.VolumeSnapshot) bool {
	return snapshot.Status != nil && ptr.Deref(snapshot.Status.ReadyToUse, false)
}

func contentName(snapshot *snapshotv1.VolumeSnapshot) string {
	if groupOf(snapshot) != nil {
		return "snapcontent-" + strings.TrimPrefix(snapshot.Name, "snapshot-")
	}
	return ptr.Deref(snapshot.Spec.Source.VolumeSnapshotContentName, "snapcontent-"+string(snapshot.UID))
}

func (s snapshotter) Reconcile(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (reconcile.Result, error) {
	if snapshot.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(s.remove(ctx, snapshot))
	}
	if ready(snapshot) || groupOf(snapshot) != nil {
		return reconcile.Result{}, nil
	}
	if err := control.Edit(ctx, s, snapshot, func() bool { return controllerutil.AddFinalizer(snapshot, snapshotFinalizer) }); err != nil {
		return reconcile.Result{}, err
	}
	status, err := s.take(ctx, snapshot)
	if err != nil {
		status = &snapshotv1.VolumeSnapshotStatus{
			ReadyToUse: new(false),
			Error:      &snapshotv1.VolumeSnapshotError{Message: new(err.Error())},
		}
	}
	snapshot.Status = status
	return reconcile.Result{}, errors.Join(err, s.Status().Update(ctx, snapshot))
}

func (s snapshotter) take(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (*snapshotv1.VolumeSnapshotStatus, error) {
	source := snapshot.Spec.Source.PersistentVolumeClaimName
	if source == nil {
		return s.adopt(ctx, snapshot)
	}
	_, pv, err := BoundVolume(ctx, s, client.ObjectKey{Namespace: snapshot.Namespace, Name: *source})
	if err != nil {
		return nil, err
	}
	class, err := s.class(ctx, snapshot.Spec.VolumeSnapshotClassName, pv.Spec.CSI.Driver)
	if err != nil {
		return nil, err
	}
	if err := s.disk.Snapshot(map[string]string{pv.Spec.CSI.VolumeHandle: contentName(snapshot)}, class.Parameters[OfSecondaries] == "true"); err != nil {
		return nil, err
	}
	return s.bind(ctx, snapshot, pv, class)
}

// bind creates the content of a snapshot that the disk has taken.
func (s snapshotter) bind(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot, pv *corev1.PersistentVolume, class *snapshotv1.VolumeSnapshotClass) (*snapshotv1.VolumeSnapshotStatus, error) {
	name, taken := contentName(snapshot), metav1.Now()
	status := &snapshotv1.VolumeSnapshotStatus{
		BoundVolumeSnapshotContentName: &name, CreationTime: &taken, ReadyToUse: new(true), RestoreSize: pv.Spec.Capacity.Storage(),
	}
	content := &snapshotv1.VolumeSnapshotContent{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: snapshotv1.VolumeSnapshotContentSpec{
			VolumeSnapshotRef:       corev1.ObjectReference{Namespace: snapshot.Namespace, Name: snapshot.Name, UID: snapshot.UID},
			DeletionPolicy:          class.DeletionPolicy,
			Driver:                  class.Driver,
			VolumeSnapshotClassName: snapshot.Spec.VolumeSnapshotClassName,
			Source:                  snapshotv1.VolumeSnapshotContentSource{VolumeHandle: &pv.Spec.CSI.VolumeHandle},
		},
	}
	if err := control.Ensure(ctx, s, content); err != nil {
		return nil, err
	}
	handle := fmt.Appendf(nil, `{"status":{"snapshotHandle":%q,"readyToUse":true}}`, name)
	return status, s.Status().Patch(ctx, content, client.RawPatch(types.MergePatchType, handle))
}

// adopt binds a snapshot to content that someone made for it, from a snapshot that the storage has already.
func (s snapshotter) adopt(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (*snapshotv1.VolumeSnapshotStatus, error) {
	var content snapshotv1.VolumeSnapshotContent
	if err := s.live.Get(ctx, client.ObjectKey{Name: contentName(snapshot)}, &content); err != nil {
		return nil, err
	}
	if ref := content.Spec.VolumeSnapshotRef; ref.Namespace != snapshot.Namespace || ref.Name != snapshot.Name || content.Spec.Source.SnapshotHandle == nil {
		return nil, fmt.Errorf("VolumeSnapshotContent %s was not made for this snapshot", content.Name)
	}
	if _, err := os.Stat(s.disk.SnapshotDir(snapshotHandle(&content))); err != nil {
		return nil, err
	}
	return &snapshotv1.VolumeSnapshotStatus{BoundVolumeSnapshotContentName: &content.Name, CreationTime: new(metav1.Now()), ReadyToUse: new(true)}, nil
}

func snapshotHandle(content *snapshotv1.VolumeSnapshotContent) string {
	return ptr.Deref(content.Spec.Source.SnapshotHandle, content.Name)
}

// class returns the driver's class of that name, or its default class.
func (s snapshotter) class(ctx context.Context, name *string, provisioner string) (*snapshotv1.VolumeSnapshotClass, error) {
	var classes snapshotv1.VolumeSnapshotClassList
	if err := s.List(ctx, &classes); err != nil {
		return nil, err
	}
	for _, class := range classes.Items {
		chosen := name == nil && class.Annotations[defaultSnapshotClass] == "true" || name != nil && class.Name == *name
		if chosen && class.Driver == provisioner {
			return &class, nil
		}
	}
	return nil, fmt.Errorf("driver %s has no VolumeSnapshotClass %s", provisioner, ptr.Deref(name, "as its default"))
}

func (s snapshotter) remove(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) error {
	if owner := groupOf(snapshot); owner != nil {
		if err := s.live.Get(ctx, client.ObjectKey{Namespace: snapshot.Namespace, Name: owner.Name}, &groupv1.VolumeGroupSnapshot{}); !apierrors.IsNotFound(err) {
			return errors.Join(err, fmt.Errorf("it belongs to VolumeGroupSnapshot %s, and goes only with that", owner.Name))
		}
	}
	content := &snapshotv1.VolumeSnapshotContent{ObjectMeta: metav1.ObjectMeta{Name: contentName(snapshot)}}
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(content), content); client.IgnoreNotFound(err) != nil {
		return err
	}
	if content.Spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentRetain {
		if err := errors.Join(s.disk.DeleteSnapshot(snapshotHandle(content)), client.IgnoreNotFound(s.Delete(ctx, content))); err != nil {
			return err
		}
	}
	return control.Edit(ctx, s, snapshot, func() bool { return controllerutil.RemoveFinalizer(snapshot, snapshotFinalizer) })
}
