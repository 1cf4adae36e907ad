package drill

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

const (
	// sweepEvery is fairly long, because each sweep lists all the cluster's PVs.
	sweepEvery   = time.Second
	sweepTimeout = 5 * time.Minute
	// quotaTimeout ends the wait for a quota controller that is stuck, as it is when an APIService is down.
	quotaTimeout = 15 * time.Second
)

// Tidy deletes everything that any attempt at the task has created, and waits until it is gone.
func (c Cluster) Tidy(ctx context.Context, task types.UID) error {
	var (
		left []string
		last error
	)
	if wait.PollUntilContextTimeout(ctx, sweepEvery, sweepTimeout, true, func(context.Context) (bool, error) {
		left, last = c.sweep(ctx, scratch{task})
		return len(left) == 0 && last == nil, nil
	}) == nil {
		return nil
	}
	return errors.Join(fmt.Errorf("the drill could not remove %s: see its finalizers and its node, then delete it", strings.Join(left, ", ")), last)
}

// sweep takes the next step in deleting each object, and returns those that still exist.
func (c Cluster) sweep(ctx context.Context, s scratch) (left []string, failures error) {
	var (
		namespaces corev1.NamespaceList
		pvs        corev1.PersistentVolumeList
		contents   snapshotv1.VolumeSnapshotContentList
	)
	// List the namespaces first: once they are gone, no further PV can be provisioned for them.
	err := errors.Join(c.Live.List(ctx, &namespaces, client.MatchingLabels(s.labels())), c.Live.List(ctx, &pvs))
	if listErr := c.Live.List(ctx, &contents); !meta.IsNoMatchError(listErr) && !apierrors.IsNotFound(listErr) {
		err = errors.Join(err, listErr)
	}
	if err != nil {
		return []string{"the namespaces " + s.prefix() + "*"}, err
	}
	note := func(kind string, object client.Object, err error) {
		left, failures = append(left, kind+" "+object.GetName()), errors.Join(failures, client.IgnoreNotFound(err))
	}
	for i := range pvs.Items {
		switch pv := &pvs.Items[i]; s.actionFor(pv) {
		case deleteAlias:
			note("PersistentVolume", pv, c.Client.Delete(ctx, pv, client.Preconditions{ResourceVersion: &pv.ResourceVersion}))
		case deleteDisk:
			patch := client.MergeFromWithOptions(pv.DeepCopy(), client.MergeFromWithOptimisticLock{})
			pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
			note("PersistentVolume", pv, c.Client.Patch(ctx, pv, patch))
		}
	}
	for i := range contents.Items {
		if content := &contents.Items[i]; s.owns(content.Spec.VolumeSnapshotRef.Namespace) && content.Spec.Source.VolumeHandle != nil {
			patch := client.MergeFrom(content.DeepCopy())
			content.Spec.DeletionPolicy = snapshotv1.VolumeSnapshotContentDelete
			note("VolumeSnapshotContent", content, c.Client.Patch(ctx, content, patch))
		}
	}
	// Delete a namespace only once its VolumeSnapshotContents are set to Delete, which has no effect after the VolumeSnapshot is gone.
	mayDelete := failures == nil
	for i := range namespaces.Items {
		if namespace := &namespaces.Items[i]; s.owns(namespace.Name) {
			note("Namespace", namespace, c.deleteNamespace(ctx, namespace, mayDelete))
		}
	}
	return left, failures
}

// pvAction is what a sweep does to a PersistentVolume.
type pvAction int

const (
	keepPV pvAction = iota
	// deleteAlias deletes only the PV object. The disk is the application's own, and stays.
	deleteAlias
	// deleteDisk has the disk deleted with its PVC, even if the StorageClass says Retain.
	deleteDisk
)

func (s scratch) actionFor(pv *corev1.PersistentVolume) pvAction {
	alias := pv.Labels[lifeboatv1.LabelDrill]
	switch {
	case alias == string(s.task) && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain:
		return deleteAlias
	case alias == "" && pv.Spec.ClaimRef != nil && s.owns(pv.Spec.ClaimRef.Namespace) && pvc.MadeForClaim(pv):
		return deleteDisk
	}
	return keepPV
}

// deleteNamespace stops the pods before it deletes the namespace, so that none runs without the NetworkPolicy.
func (c Cluster) deleteNamespace(ctx context.Context, namespace *corev1.Namespace, mayDelete bool) error {
	if namespace.DeletionTimestamp != nil {
		return nil
	}
	noPods := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: namespace.Name},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.Quantity{}}},
	}
	var pods corev1.PodList
	failures := errors.Join(client.IgnoreAlreadyExists(c.Client.Create(ctx, noPods)),
		c.Live.Get(ctx, client.ObjectKeyFromObject(noPods), noPods), c.Live.List(ctx, &pods, client.InNamespace(namespace.Name)))
	// A quota is enforced only once it has a status.
	if failures != nil || len(noPods.Status.Hard) == 0 && time.Since(noPods.CreationTimestamp.Time) < quotaTimeout {
		return failures
	}
	for i := range pods.Items {
		failures = errors.Join(failures, client.IgnoreNotFound(c.Client.Delete(ctx, &pods.Items[i], client.GracePeriodSeconds(1))))
	}
	if len(pods.Items) > 0 || !mayDelete {
		return failures
	}
	return c.Client.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID})
}
