package ramenrestore

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

const peerHandleAnnotation = "ramendr.openshift.io/destination-volume-handle"

// pair is a PV and its PVC, ready to be created.
type pair struct {
	pv    *corev1.PersistentVolume
	claim *corev1.PersistentVolumeClaim
}

// cluster is what the records are checked against.
type cluster struct {
	records
	classes []storagev1.StorageClass
}

// plan pairs each PVC with its PV. It fails unless every pair can be created or already exists.
func plan(found records, namespaces []string, here cluster) ([]pair, error) {
	if len(found.claims) == 0 {
		return nil, errors.New("the bucket has no PVC of that group: check spec.namespace and spec.name. Ramen stores none for VolSync's volumes")
	}
	var pairs []pair
	taken := sets.New[string]()
	for _, claim := range found.claims {
		name := claim.Namespace + "/" + claim.Name
		at := slices.IndexFunc(found.pvs, func(pv corev1.PersistentVolume) bool { return pv.Name == claim.Spec.VolumeName })
		if at < 0 {
			return nil, fmt.Errorf("PVC %q has no record of its PersistentVolume %q: try the other site's bucket", name, claim.Spec.VolumeName)
		}
		p := portable(here.localize(&found.pvs[at], &claim), &claim)
		if err := p.check(namespaces, here); err != nil {
			return nil, fmt.Errorf("PVC %q: %w", name, err)
		}
		uses := []string{"PVC " + name, "disk " + diskOf(p.pv)}
		if taken.HasAny(uses...) {
			return nil, fmt.Errorf("PVC %q shares its name or its disk with another record: remove the stale one from the bucket", name)
		}
		taken.Insert(uses...)
		pairs = append(pairs, p)
	}
	return pairs, nil
}

// localize gives a recorded PV this cluster's secrets and cluster ID, and the handle that Ramen noted for the peer's copy.
func (c cluster) localize(recorded *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	at := slices.IndexFunc(c.classes, func(class storagev1.StorageClass) bool { return class.Name == recorded.Spec.StorageClassName })
	if at < 0 || recorded.Spec.CSI == nil {
		return recorded // The check refuses it.
	}
	pv := volume.Localize(recorded, claim, &c.classes[at])
	// A record that this site wrote has this site's cluster ID, and already the right handle.
	id := recorded.Spec.CSI.VolumeAttributes[volume.ClusterIDParameter]
	if id == "" || id != c.classes[at].Parameters[volume.ClusterIDParameter] {
		pv.Spec.CSI.VolumeHandle = cmp.Or(pv.Annotations[peerHandleAnnotation], pv.Spec.CSI.VolumeHandle)
	}
	return pv
}

// portable returns a PV and a PVC that can bind only to each other, with the reclaim policy Retain.
func portable(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) pair {
	p := pair{
		&corev1.PersistentVolume{ObjectMeta: portableMeta(pv.ObjectMeta), Spec: *pv.Spec.DeepCopy()},
		&corev1.PersistentVolumeClaim{ObjectMeta: portableMeta(claim.ObjectMeta), Spec: *claim.Spec.DeepCopy()},
	}
	metav1.SetMetaDataAnnotation(&p.pv.ObjectMeta, volume.MirrorAnnotation, "true")
	p.pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	p.pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	p.claim.Namespace, p.claim.Spec.DataSource, p.claim.Spec.DataSourceRef = claim.Namespace, nil, nil
	return p
}

// portableMeta drops the labels and annotations of another cluster's controllers, and any that could be mistaken for Lifeboat's own.
func portableMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	noted := func(key, _ string) bool {
		domain, _, _ := strings.Cut(key, "/")
		return key != storagehelpers.AnnDynamicallyProvisioned && slices.ContainsFunc(
			[]string{"lifeboat.io", "ramendr.openshift.io", "replication.storage.openshift.io", "pv.kubernetes.io", "volume.beta.kubernetes.io"},
			func(suffix string) bool { return strings.HasSuffix(domain, suffix) }) || key == storagehelpers.AnnSelectedNode
	}
	kept := metav1.ObjectMeta{Name: meta.Name, Labels: maps.Clone(meta.Labels), Annotations: maps.Clone(meta.Annotations)}
	maps.DeleteFunc(kept.Labels, noted)
	maps.DeleteFunc(kept.Annotations, noted)
	return kept
}

func (p pair) check(namespaces []string, here cluster) error {
	csi := p.pv.Spec.CSI
	switch {
	case !slices.Contains(namespaces, p.claim.Namespace):
		return errors.New("its namespace was not asked for: if it is the application's, list it in spec.protectedNamespaces")
	case csi == nil || p.pv.Spec.PersistentVolumeSource != (corev1.PersistentVolumeSource{CSI: csi}):
		return errors.New("its PersistentVolume is not a CSI volume, and no other is restored")
	case !slices.ContainsFunc(here.classes, func(class storagev1.StorageClass) bool {
		return class.Name == p.pv.Spec.StorageClassName && class.Provisioner == csi.Driver
	}):
		return fmt.Errorf("this cluster has no StorageClass %q with the provisioner %q: create it", p.pv.Spec.StorageClassName, csi.Driver)
	}
	for _, other := range here.pvs {
		if sameName, sameDisk := other.Name == p.pv.Name, diskOf(&other) == diskOf(p.pv); (sameName || sameDisk) && (sameName != sameDisk || !p.owns(&other, here)) {
			return fmt.Errorf("PersistentVolume %s is in the way: it has the same name or disk, and is not reserved for this PVC", other.Name)
		}
	}
	for _, other := range here.claims {
		if other.Namespace == p.claim.Namespace && other.Name == p.claim.Name && other.Spec.VolumeName != p.pv.Name {
			return errors.New("a PVC of that name is in the way: save what it holds and delete it")
		}
	}
	return nil
}

// owns reports whether a PV that exists is bound to the pair's PVC, or free to be.
func (p pair) owns(pv *corev1.PersistentVolume, here cluster) bool {
	ref := pv.Spec.ClaimRef
	return ref != nil && ref.Namespace == p.claim.Namespace && ref.Name == p.claim.Name &&
		(ref.UID == "" || slices.ContainsFunc(here.claims, func(claim corev1.PersistentVolumeClaim) bool { return claim.UID == ref.UID }))
}

func diskOf(pv *corev1.PersistentVolume) string {
	if pv.Spec.CSI == nil {
		return ""
	}
	return pv.Spec.CSI.Driver + " " + pv.Spec.CSI.VolumeHandle
}
