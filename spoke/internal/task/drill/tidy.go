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
	// sweepEvery is slow, since each sweep lists the cluster's volumes.
	sweepEvery    = time.Second
	sweepPatience = 5 * time.Minute
	// quotaPatience is for a cluster whose quota controller is stuck, as behind an API service that is down.
	quotaPatience = 15 * time.Second
)

// Tidy removes all that a task's attempts have made, from wherever they stopped, and waits until it is gone.
func (c Cluster) Tidy(ctx context.Context, task types.UID) error {
	var (
		left []string
		last error
	)
	if wait.PollUntilContextTimeout(ctx, sweepEvery, sweepPatience, true, func(context.Context) (bool, error) {
		left, last = c.sweep(ctx, scratch{task})
		return len(left) == 0 && last == nil, nil
	}) == nil {
		return nil
	}
	return errors.Join(fmt.Errorf("the drill could not remove %s: see its finalizers and its node, then delete it", strings.Join(left, ", ")), last)
}

// sweep takes each thing one step towards its end, and names those that are still there.
func (c Cluster) sweep(ctx context.Context, s scratch) (left []string, failures error) {
	var (
		namespaces corev1.NamespaceList
		pvs        corev1.PersistentVolumeList
		contents   snapshotv1.VolumeSnapshotContentList
	)
	// Namespaces come first: once they are gone, no volume is asked for any more.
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
		switch pv := &pvs.Items[i]; s.fateOf(pv) {
		case dropAlias:
			note("PersistentVolume", pv, c.Client.Delete(ctx, pv, client.Preconditions{ResourceVersion: &pv.ResourceVersion}))
		case dropDisk:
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
	// A snapshot's content can be forfeited only while the snapshot is there.
	mayDelete := failures == nil
	for i := range namespaces.Items {
		if namespace := &namespaces.Items[i]; s.owns(namespace.Name) {
			note("Namespace", namespace, c.dismantle(ctx, namespace, mayDelete))
		}
	}
	return left, failures
}

// fate is what a sweep does to a PersistentVolume.
type fate int

const (
	spare fate = iota
	// dropAlias deletes the object, whose disk is the application's own and stays.
	dropAlias
	// dropDisk has the disk go with its PVC, even if the class says Retain.
	dropDisk
)

func (s scratch) fateOf(pv *corev1.PersistentVolume) fate {
	alias := pv.Labels[lifeboatv1.LabelDrill]
	switch {
	case alias == string(s.task) && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain:
		return dropAlias
	case alias == "" && pv.Spec.ClaimRef != nil && s.owns(pv.Spec.ClaimRef.Namespace) && pvc.MadeForClaim(pv):
		return dropDisk
	}
	return spare
}

// dismantle ends the pods before it deletes the namespace, whose NetworkPolicy might else go first.
func (c Cluster) dismantle(ctx context.Context, namespace *corev1.Namespace, mayDelete bool) error {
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
	// A quota counts once it has a status.
	if failures != nil || len(noPods.Status.Hard) == 0 && time.Since(noPods.CreationTimestamp.Time) < quotaPatience {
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
