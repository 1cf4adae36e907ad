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
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

// choose finds a volume for the temporary PVC, and returns its StorageClass, which is empty if no object of that name exists.
func (f *volumeRestorer) choose(ctx context.Context, claim, temporary *corev1.PersistentVolumeClaim, origin pvc.Origin) (pvc.Choice, *storagev1.StorageClass, error) {
	f.choosing.Lock()
	defer f.choosing.Unlock()
	if f.storage == nil {
		read, err := pvc.Read(ctx, f.Live)
		if err != nil {
			return pvc.Choice{}, nil, err
		}
		f.storage = &read
	}
	wanted := pvc.Class(claim)
	choice, err := f.storage.Choose(pvc.Request{Blank: temporary, For: claim.Name, Origin: origin, Exact: f.mapsTo(wanted)})
	if err != nil {
		return choice, nil, fmt.Errorf("%w, or name another class in storageClassMapping", err)
	}
	f.storage.Take(choice)
	class := pvc.Class(choice.Claim)
	if class != wanted {
		f.Tracker.Warn(fmt.Sprintf("PVC %s gets StorageClass %s in place of %s", client.ObjectKeyFromObject(claim), cmp.Or(class, "none"), cmp.Or(wanted, "none")))
	}
	return choice, cmp.Or(f.storage.Class(class), &storagev1.StorageClass{}), nil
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

// steer has a new volume made where its workload can run, and laid out as it was among the others of its namespace.
func (f *volumeRestorer) steer(ctx context.Context, claim *corev1.PersistentVolumeClaim, saved *backuprecord.Volume, class *storagev1.StorageClass) error {
	var (
		layout []scheduling.Volume
		own    int
	)
	for _, v := range slices.SortedFunc(maps.Values(f.saved), func(a, b *backuprecord.Volume) int { return cmp.Compare(a.Name, b.Name) }) {
		if v == saved {
			own = len(layout)
		}
		if v.Namespace == saved.Namespace {
			layout = append(layout, scheduling.Volume{Namespace: claim.Namespace, Constraints: v.Scheduling, Zone: v.Zone, Node: v.Node})
		}
	}
	return f.Movers.Steer(ctx, claim, class, layout, own)
}

type formerNode struct{ namespace, name string }

// nodeGroup puts volumes that shared a node on one node again, so that a pod can mount them together.
type nodeGroup struct {
	// choosing is held while a volume is restored whose node the others will take.
	choosing sync.Mutex
	node     string
}

// place calls restore with the node to use, if any. That returns the node that the volume was made for.
func (f *volumeRestorer) place(saved *backuprecord.Volume, class *storagev1.StorageClass, restore func(node string) (string, error)) error {
	if saved.Node == "" || ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer {
		_, err := restore("")
		return err
	}
	group, _ := f.nodeGroups.LoadOrStore(formerNode{saved.Namespace, saved.Node}, &nodeGroup{})
	shared := group.(*nodeGroup)
	shared.choosing.Lock()
	if node := shared.node; node != "" {
		shared.choosing.Unlock()
		_, err := restore(node)
		return err
	}
	defer shared.choosing.Unlock()
	var err error
	shared.node, err = restore("")
	return err
}
