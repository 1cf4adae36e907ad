package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=patch

// gidAnnotation on a PV adds a supplemental group to every pod that mounts it.
const gidAnnotation = "pv.beta.kubernetes.io/gid"

// alias makes a bound PVC's volume available in the agent's namespace until the operation ends, and returns the PVC's name there.
func (r *Runner) alias(ctx context.Context, c operation, claim *corev1.PersistentVolumeClaim) (string, error) {
	var original corev1.PersistentVolume
	if err := r.live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &original); err != nil {
		return "", fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	name := c.name(aliasPrefix, original.Name)
	original.Spec.StorageClassName = ""
	pv, alias := pvc.Alias(&original, c.meta("", name), c.meta(r.options.Namespace, name))
	pv.Annotations[moverlabels.AliasAnnotation] = original.Name
	if gid := original.Annotations[gidAnnotation]; gid != "" {
		pv.Annotations[gidAnnotation] = gid
	}
	err := r.bind(ctx, alias, func(ctx context.Context, w pvc.Waiter) error { return w.CreateBound(ctx, pv, alias) })
	if _, refused := errors.AsType[*apierrors.StatusError](err); refused {
		err = createError(ctx, c, r.options.Namespace, err)
	}
	return name, err
}

// checkAliased fails if the original PVC has lost its volume. A pod that mounts an alias does not protect the
// original PVC from deletion, so the disk may have been deleted while it was in use.
func (r *Runner) checkAliased(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	var now corev1.PersistentVolumeClaim
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(claim), &now); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("checking that PVC %s still has its volume: %w", claim.Name, err)
	}
	if now.UID != claim.UID || now.Status.Phase != corev1.ClaimBound {
		return fmt.Errorf("PVC %s was deleted while a mover had its volume: try again", claim.Name)
	}
	return nil
}

// bindWithoutPod does what the scheduler would do for a WaitForFirstConsumer PVC, and waits until it is bound.
func (r *Runner) bindWithoutPod(ctx context.Context, p plan) error {
	claim, class := p.claim, r.storageClass(ctx, p.claim)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
		return fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	if pvc.BindsOnUse(claim, class) && claim.Annotations[storagehelpers.AnnSelectedNode] == "" {
		nodes, err := r.nodes(ctx)
		if err != nil {
			return err
		}
		nodes = scheduling.Volume{Constraints: p.constraints, Class: class}.Candidates(nodes)
		// Shuffle, so that a retry does not keep choosing a node that has no room for the volume.
		rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		if at := slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Name == scheduling.PlacedOn(claim) }); at > 0 {
			nodes[0], nodes[at] = nodes[at], nodes[0]
		}
		if err := r.selectVolume(ctx, claim, nodes, pvc.Provisions(class)); err != nil {
			return fmt.Errorf("%w: PVC %s can get no volume: %w", ErrCannotStart, claim.Name, err)
		}
	}
	return r.awaitBound(ctx, claim)
}

// selectVolume has a volume provisioned on the first of the nodes, or reserves a static PV on the first node that has one.
func (r *Runner) selectVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, nodes []corev1.Node, provisioned bool) error {
	if len(nodes) == 0 {
		return errors.New("no node fits the workload's selectors and tolerations, and the StorageClass's topology")
	}
	if provisioned {
		patch := client.MergeFrom(claim.DeepCopy())
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnSelectedNode, nodes[0].Name)
		delete(claim.Annotations, scheduling.PreferredNodeAnnotation)
		return r.client.Patch(ctx, claim, patch)
	}
	var list corev1.PersistentVolumeList
	if err := r.live.List(ctx, &list); err != nil {
		return err
	}
	pvs := make([]*corev1.PersistentVolume, len(list.Items))
	for i := range list.Items {
		pvs[i] = &list.Items[i]
	}
	for _, node := range nodes {
		free, err := storagehelpers.FindMatchingVolume(claim, pvs, &node, nil, true, true)
		if err != nil {
			return err
		}
		if free != nil {
			reserved, _, err := storagehelpers.GetBindVolumeToClaim(free, claim)
			if err != nil {
				return err
			}
			return r.client.Patch(ctx, reserved, client.MergeFromWithOptions(free, client.MergeFromWithOptimisticLock{}))
		}
	}
	return errors.New("no free PersistentVolume of its class is on a node where the workload can run")
}

func (r *Runner) awaitBound(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	err := r.bind(ctx, claim, func(ctx context.Context, w pvc.Waiter) error { return w.Bound(ctx, claim) })
	if apierrors.IsNotFound(err) {
		return claimDeleted(claim.Name)
	}
	return err
}

// bind runs a wait for a PVC under the start timeout, and explains its failure.
func (r *Runner) bind(ctx context.Context, claim *corev1.PersistentVolumeClaim, await func(context.Context, pvc.Waiter) error) error {
	timed, cancel := context.WithTimeout(ctx, r.options.StartTimeout)
	defer cancel()
	switch err := await(timed, pvc.Waiter{Client: r.client, Get: r.get, Interval: bindPoll}); {
	case errors.Is(err, pvc.ErrDeleted):
		return claimDeleted(claim.Name)
	case err != nil && timed.Err() != nil && ctx.Err() == nil:
		return fmt.Errorf("%w: its PVC got no PersistentVolume within %s: see the events, or raise the agent's --mover-start-timeout", ErrCannotStart, r.options.StartTimeout)
	default:
		return err
	}
}
