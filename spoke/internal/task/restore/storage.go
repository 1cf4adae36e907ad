package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// storage divides the cluster's free PVs among the PVCs of one restore.
type storage struct {
	mu   sync.Mutex
	left *pvc.Storage
}

// choose finds a volume for the temporary PVC, and returns its StorageClass, which is empty if no object of that name exists.
func (f *volumeRestorer) choose(ctx context.Context, claim, temporary *corev1.PersistentVolumeClaim, origin pvc.Origin) (pvc.Choice, *storagev1.StorageClass, error) {
	f.storage.mu.Lock()
	defer f.storage.mu.Unlock()
	if f.storage.left == nil {
		read, err := pvc.Read(ctx, f.Live)
		if err != nil {
			return pvc.Choice{}, nil, err
		}
		f.storage.left = &read
	}
	wanted := pvc.Class(claim)
	choice, err := f.storage.left.Choose(pvc.Request{Blank: temporary, For: claim.Name, Origin: origin, Exact: f.mapsTo(wanted)})
	if err != nil {
		return choice, nil, fmt.Errorf("%w, or name another class in storageClassMapping", err)
	}
	f.storage.left.Take(choice)
	class := pvc.Class(choice.Claim)
	if class != wanted {
		f.Tracker.Warn(fmt.Sprintf("PVC %s gets StorageClass %s in place of %s", client.ObjectKeyFromObject(claim), cmp.Or(class, "none"), cmp.Or(wanted, "none")))
	}
	return choice, cmp.Or(f.storage.left.Class(class), &storagev1.StorageClass{}), nil
}

// createBlank makes a PVC that had no volume. It stays pending, as it was, if no class can give it one.
func (f *volumeRestorer) createBlank(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	storage, err := pvc.Read(ctx, f.Live)
	if err != nil {
		return err
	}
	if class := claim.Spec.StorageClassName; class != nil && !f.mapsTo(*class) {
		*class, _ = storage.StandIn(*class)
	}
	return f.Client.Create(ctx, claim)
}

func (f *volumeRestorer) mapsTo(class string) bool {
	return slices.Contains(slices.Collect(maps.Values(f.Order.StorageClassMapping)), class)
}

// freeVolume frees a hand-made volume that was found to hold files. It would otherwise stay Released.
func (f *volumeRestorer) freeVolume(ctx context.Context, temporary *corev1.PersistentVolumeClaim, choice pvc.Choice) error {
	ctx, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	key, pv := client.ObjectKeyFromObject(temporary), &corev1.PersistentVolume{}
	if err := errors.Join(f.Live.Get(ctx, key, temporary), f.Client.Delete(ctx, temporary)); err != nil {
		return err
	}
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		err := f.Live.Get(ctx, client.ObjectKey{Name: temporary.Spec.VolumeName}, pv)
		return pv.Status.Phase == corev1.VolumeReleased, err
	})
	if err != nil {
		return err
	}
	patch := client.MergeFromWithOptions(pv.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if pv.Spec.ClaimRef = nil; choice.Volume != nil && choice.Volume.Name == pv.Name {
		pv.Spec.ClaimRef = choice.Volume.Spec.ClaimRef
	}
	return f.Client.Patch(ctx, pv, patch)
}
