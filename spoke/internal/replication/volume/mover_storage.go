package volume

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// storageRecheck is how soon a new hand-made PV is noticed. Its creation triggers no reconcile.
const storageRecheck = 5 * time.Second

// readStorage adds what depends on the cluster's nodes and free PVs, which few volumes need.
func (o Observer) readStorage(ctx context.Context, set Set, lineage string) (err error) {
	for _, v := range set.Volumes {
		if v.PV != nil {
			if v.AmbiguousNode, err = pvc.Ambiguous(ctx, o.Cache, v.PV); err != nil {
				return err
			}
		}
	}
	var storage pvc.Storage
	if slices.ContainsFunc(set.Volumes, (*Volume).needsStorage) {
		if storage, err = pvc.Read(ctx, o.Cache); err != nil {
			return err
		}
		set.chooseStorage(storage, lineage)
	}
	return o.readNodes(ctx, set, storage)
}

func (v *Volume) needsStorage() bool { return v.PV == nil && v.Wanted != nil && v.ByMover() }

// chooseStorage says where each waiting volume that has no PV yet is to come from.
func (s Set) chooseStorage(storage pvc.Storage, lineage string) {
	for _, v := range s.Volumes {
		if !v.needsStorage() || (v.Claim != nil && storage.Claimed.Has(v.Claim.UID)) {
			continue
		}
		blank := &corev1.PersistentVolumeClaim{Spec: BlankLike(v.Wanted.Claim, pvc.Class(v.Wanted.Claim)), ObjectMeta: metav1.ObjectMeta{
			Namespace: v.Namespace, Name: v.asideName(lineage),
			Labels:      map[string]string{LineageLabel: lineage},
			Annotations: map[string]string{waitsForAnnotation: v.Name},
		}}
		v.Storage, v.NoStorage = storage.Choose(pvc.Request{Blank: blank, For: v.Name, Origin: v.Wanted.Origin})
		storage.Take(v.Storage)
	}
}

// provision creates the waiting PVC, and replaces a pending one once the cluster has a better way to give it a volume.
func (v moverVolume) provision() Decision {
	switch {
	case v.NoStorage != nil:
		decision := v.block(dr.ReasonUnsupportedPVC, "%v", v.NoStorage)
		decision.Recheck = storageRecheck
		return decision
	case v.Storage.Claim == nil:
		return Decision{} // It has its volume.
	case v.Claim == nil:
		return do(CreateWaitingClaim)
	case pvc.Class(v.Claim) != pvc.Class(v.Storage.Claim) || v.Claim.Spec.VolumeName != v.Storage.Claim.Spec.VolumeName:
		return do(DeleteClaim)
	default:
		return Decision{}
	}
}

// unchecked reports whether the waiting PVC may be bound to someone else's files.
func (v *Volume) unchecked() bool { return v.Claim != nil && pvc.Unchecked(v.Claim, v.PV) }
