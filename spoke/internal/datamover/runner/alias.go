package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=create;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=patch

const (
	touchedAnnotation = "lifeboat.io/touched"
	// groupAnnotation on a PV gives every pod that mounts it a further group.
	groupAnnotation = "pv.beta.kubernetes.io/gid"
	// touchAfter is how long a PVC may stay Pending before it is touched. Kubernetes' binder retries a lost conflict only after 15 s.
	touchAfter = time.Second
)

// aliasOf describes a PV and a PVC in another namespace that lead to the disk of a volume. With Retain and
// without its provisioner's annotation, the alias can be deleted without any effect on the disk.
func aliasOf(c call, namespace string, pv *corev1.PersistentVolume) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	name := c.name(aliasPrefix, pv.Name)
	alias := &corev1.PersistentVolume{ObjectMeta: c.meta("", name), Spec: *pv.Spec.DeepCopy()}
	alias.Annotations[moverlabels.AliasAnnotation] = pv.Name
	if group := pv.Annotations[groupAnnotation]; group != "" {
		alias.Annotations[groupAnnotation] = group
	}
	alias.Spec.PersistentVolumeReclaimPolicy, alias.Spec.StorageClassName, alias.Spec.VolumeAttributesClassName = corev1.PersistentVolumeReclaimRetain, "", nil
	alias.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: namespace, Name: name}
	return alias, &corev1.PersistentVolumeClaim{ObjectMeta: c.meta(namespace, name), Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: name, StorageClassName: new(""), AccessModes: alias.Spec.AccessModes, VolumeMode: alias.Spec.VolumeMode,
		Resources: corev1.VolumeResourceRequirements{Requests: alias.Spec.Capacity.DeepCopy()},
	}}
}

// alias makes a bound claim's volume available in the agent's namespace until the call ends, and returns its PVC there.
func (r *Runner) alias(ctx context.Context, c call, claim *corev1.PersistentVolumeClaim) (string, error) {
	if claim.DeletionTimestamp != nil {
		return "", claimDeleted(claim.Name)
	}
	var original corev1.PersistentVolume
	if err := r.live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &original); err != nil {
		return "", fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	pv, pvc := aliasOf(c, r.options.Namespace, &original)
	if err := r.client.Create(ctx, pv); err != nil {
		return "", refused(ctx, c, r.options.Namespace, err)
	}
	// The binder sees the PV first, so that the two don't race.
	if err := r.until(ctx, pv, func() (bool, error) { return pv.Status.Phase == corev1.VolumeAvailable, nil }); err != nil {
		return "", err
	}
	if err := r.client.Create(ctx, pvc); err != nil {
		return "", refused(ctx, c, r.options.Namespace, err)
	}
	return pvc.Name, r.awaitBound(ctx, pvc)
}

// checkAliased fails if the claim has lost its volume. No pod on an alias holds the claim, so the disk may have been deleted under it.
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

// bindWithoutPod does the scheduler's part for a claim that binds on first use, and waits until it has its volume.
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
		// If one node has no room for the volume, the next attempt takes another.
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

// selectVolume has a volume provisioned on the first of the nodes, or reserves a hand-made one on the first that has any.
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
	since, pause := time.Now(), touchAfter
	return r.until(ctx, claim, func() (bool, error) {
		if claim.DeletionTimestamp != nil {
			return false, claimDeleted(claim.Name)
		}
		if claim.Status.Phase != corev1.ClaimBound && time.Since(since) > pause {
			patch := client.MergeFrom(claim.DeepCopy())
			since, pause = time.Now(), 2*pause
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, touchedAnnotation, since.UTC().Format(time.RFC3339Nano))
			return false, r.client.Patch(ctx, claim, patch)
		}
		return claim.Status.Phase == corev1.ClaimBound, nil
	})
}

// until keeps a PV or a PVC up to date until done holds.
func (r *Runner) until(ctx context.Context, object client.Object, done func() (bool, error)) error {
	err := wait.PollUntilContextTimeout(ctx, bindPoll, r.options.StartTimeout, true, func(ctx context.Context) (bool, error) {
		if err := r.get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return false, fmt.Errorf("%w: %w", ErrCannotStart, err)
		}
		return done()
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("%w: its PVC got no PersistentVolume within %s: see the events, or raise the agent's --mover-start-timeout", ErrCannotStart, r.options.StartTimeout)
	}
	return err
}
