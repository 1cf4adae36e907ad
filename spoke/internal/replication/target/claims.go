package target

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

func sameName(a, b *corev1.PersistentVolumeClaim) bool {
	return a.Namespace == b.Namespace && a.Name == b.Name
}

func hasClaim(claims []corev1.PersistentVolumeClaim, claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claims, func(other corev1.PersistentVolumeClaim) bool { return sameName(&other, claim) })
}

func (p Point) holds(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(p.Volumes, func(v Volume) bool { return sameName(v.Claim, claim) })
}

// blankClaims are the point's PVCs without data that the cluster does not have yet.
func (p Point) blankClaims(c Cluster) []corev1.PersistentVolumeClaim {
	return slices.DeleteFunc(slices.Clone(p.Claims), func(claim corev1.PersistentVolumeClaim) bool { return p.holds(&claim) || hasClaim(c.Claims, &claim) })
}

// claimsMadeBy lists the PVCs that a StatefulSet would make from a template as soon as it is restored.
func (p Point) claimsMadeBy(w Workload, template corev1.PersistentVolumeClaim, c Cluster) (made []corev1.PersistentVolumeClaim) {
	for n := range w.Replicas {
		claim := template
		claim.Namespace, claim.Name = w.Namespace, fmt.Sprintf("%s-%s-%d", template.Name, w.Name, w.FirstOrdinal+n)
		if !p.holds(&claim) && !hasClaim(p.Claims, &claim) && !hasClaim(c.Claims, &claim) {
			made = append(made, claim)
		}
	}
	return made
}

// newClaims are all the PVCs that a promotion would add to the application's namespaces.
func (p Point) newClaims(c Cluster) []corev1.PersistentVolumeClaim {
	claims := p.blankClaims(c)
	for i := range claims {
		if class := pvc.Class(&claims[i]); class != "" {
			standIn, _ := p.storage(c).StandIn(class)
			claims[i].Spec.StorageClassName = &standIn
		}
	}
	for _, v := range p.Volumes {
		if !v.Reserved && !hasClaim(c.Claims, v.Claim) {
			claims = append(claims, *v.Claim)
		}
	}
	for _, w := range p.Workloads {
		for _, template := range w.ClaimTemplates {
			claims = append(claims, p.claimsMadeBy(w, template, c)...)
		}
		for _, volume := range w.Pod.Volumes {
			if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
				claim := corev1.PersistentVolumeClaim{Spec: volume.Ephemeral.VolumeClaimTemplate.Spec}
				claim.Namespace, claim.Name = w.Namespace, w.Name+"-"+volume.Name
				claims = append(claims, slices.Repeat([]corev1.PersistentVolumeClaim{claim}, int(w.Replicas))...)
			}
		}
	}
	return claims
}

// storage adds the classes that the point brings, where the cluster is known to have their provisioner.
func (p Point) storage(c Cluster) pvc.Storage {
	storage := c.Storage
	for _, class := range p.Classes {
		provisions := func(other storagev1.StorageClass) bool { return other.Provisioner == class.Provisioner }
		if storage.Class(class.Name) == nil && slices.ContainsFunc(storage.Classes, provisions) {
			storage.Classes = append(slices.Clone(storage.Classes), class)
		}
	}
	return storage
}

// missingStorage finds the PVCs without data that would stay pending. The volumes that have data are checked as they are restored.
func (p Point) missingStorage(c Cluster) (lacks []string) {
	storage := p.storage(c)
	for _, claim := range p.blankClaims(c) {
		class := pvc.Class(&claim)
		if _, found := storage.StandIn(class); class != "" && !found {
			lacks = append(lacks, fmt.Sprintf("PVC %s/%s needs StorageClass %q or a default one: create it, or annotate another with %s=%[3]s",
				claim.Namespace, claim.Name, class, pvc.StandsInForAnnotation))
		} else if class == "" && claim.Spec.StorageClassName != nil && !storage.Provides("") {
			lacks = append(lacks, fmt.Sprintf("PVC %s/%s has no StorageClass: create a PersistentVolume for it", claim.Namespace, claim.Name))
		}
	}
	for _, w := range p.Workloads {
		for _, template := range w.ClaimTemplates {
			// A template keeps its class. That matters little while the point has a PVC for every pod, since those get a substitute.
			inPoint := func(claim corev1.PersistentVolumeClaim) bool {
				return claim.Namespace == w.Namespace && strings.HasPrefix(claim.Name, template.Name+"-"+w.Name+"-")
			}
			needed := len(p.claimsMadeBy(w, template, c)) > 0 || w.Replicas == 0 && !slices.ContainsFunc(p.Claims, inPoint) &&
				!slices.ContainsFunc(p.Volumes, func(v Volume) bool { return inPoint(*v.Claim) })
			switch class := template.Spec.StorageClassName; {
			case !needed:
			case class != nil && !storage.Provides(*class):
				lacks = append(lacks, fmt.Sprintf("claim template %s of %s needs StorageClass %q with a provisioner, or a free PersistentVolume of it: create one", template.Name, w.Ref, *class))
			case class == nil:
				if _, found := storage.StandIn(""); !found {
					lacks = append(lacks, fmt.Sprintf("claim template %s of %s needs a default StorageClass: mark one as the default", template.Name, w.Ref))
				}
			}
		}
	}
	return lacks
}
