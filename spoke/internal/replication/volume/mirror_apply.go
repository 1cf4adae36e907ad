package volume

import (
	"context"
	"errors"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=replication.storage.openshift.io,resources=volumereplications,verbs=get;list;watch;create;patch;delete

func (v *Volume) changeMirror(ctx context.Context, c client.Client, goal Goal, move Move) error {
	switch move {
	case NotePeerHandle:
		return v.annotatePeerHandle(ctx, c)
	case DeleteMirror:
		return remove(ctx, c, v.Replication)
	case AbandonMirror:
		bare := v.Replication.DeepCopy()
		bare.Finalizers = nil
		if err := c.Patch(ctx, bare, client.MergeFromWithOptions(v.Replication, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		return client.IgnoreNotFound(remove(ctx, c, bare))
	}
	order := func(replication *replicationv1.VolumeReplication) error {
		metav1.SetMetaDataLabel(&replication.ObjectMeta, LineageLabel, goal.Order.Lineage)
		metav1.SetMetaDataAnnotation(&replication.ObjectMeta, volumeAnnotation, v.PV.Name)
		replication.Spec.ReplicationState, replication.Spec.AutoResync = replicationv1.Secondary, move == ResyncMirror
		if move == PromoteMirror {
			replication.Spec.ReplicationState = replicationv1.Primary
		}
		return nil
	}
	if v.Replication != nil {
		return patch(ctx, c, v.Replication, order)
	}
	// It has no owner: collecting it with the group would end the mirror.
	replication := &replicationv1.VolumeReplication{
		ObjectMeta: metav1.ObjectMeta{Name: v.Claim.Name, Namespace: v.Namespace},
		Spec: replicationv1.VolumeReplicationSpec{
			VolumeReplicationClass: v.ReplicationClass,
			DataSource:             corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: v.Claim.Name},
		},
	}
	if err := order(replication); err != nil {
		return err
	}
	return c.Create(ctx, replication)
}

// annotatePeerHandle reads the VolumeReplication untyped, since destinationVolumeID is newer than csi-addons' released Go types.
func (v *Volume) annotatePeerHandle(ctx context.Context, c client.Client) error {
	replication := &unstructured.Unstructured{}
	replication.SetGroupVersionKind(replicationv1.GroupVersion.WithKind("VolumeReplication"))
	if err := c.Get(ctx, client.ObjectKeyFromObject(v.Replication), replication); err != nil {
		return err
	}
	if replication.GetUID() != v.Replication.UID {
		return apierrors.NewNotFound(replicationv1.GroupVersion.WithResource("volumereplications").GroupResource(), v.Replication.Name)
	}
	annotations := v.Annotations
	if annotations.PeerHandle, _, _ = unstructured.NestedString(replication.Object, "status", "destinationVolumeID"); annotations.PeerHandle == "" {
		return errors.New("its VolumeReplication has no status.destinationVolumeID: install the CRDs of the csi-addons that runs here")
	}
	return v.changePV(ctx, c, annotate(annotations))
}
