package target

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// SiteLocalNeeded lists the site-local objects without which the point's pods don't start.
func (o Objects) SiteLocalNeeded() []archive.Ref {
	required := sets.New[archive.Ref]()
	for _, w := range o.Workloads {
		visitRequired(&w.Pod, func(kind, name string, optional *bool) {
			if !ptr.Deref(optional, false) {
				required.Insert(archive.Ref{Kind: kind, Namespace: w.Namespace, Name: name})
			}
		})
	}
	return slices.DeleteFunc(slices.Clone(o.SiteLocal), func(ref archive.Ref) bool { return !required.Has(ref) })
}

func (o Objects) missingSiteLocal(c Cluster) (lacks []string) {
	for _, ref := range o.SiteLocalNeeded() {
		if !c.Existing.Has(ref) {
			lacks = append(lacks, fmt.Sprintf("the application's pods need %s, which is site-local: create this cluster's own, with the label %s=true", ref, lifeboatv1.LabelSiteLocal))
		}
	}
	return lacks
}

// visitRequired visits each object of its namespace that a pod names.
func visitRequired(pod *corev1.PodSpec, visit func(kind, name string, optional *bool)) {
	visit("ServiceAccount", pod.ServiceAccountName, nil)
	for _, secret := range pod.ImagePullSecrets {
		visit("Secret", secret.Name, nil)
	}
	for _, v := range pod.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			visit("PersistentVolumeClaim", v.PersistentVolumeClaim.ClaimName, nil)
		case v.Secret != nil:
			visit("Secret", v.Secret.SecretName, v.Secret.Optional)
		case v.ConfigMap != nil:
			visit("ConfigMap", v.ConfigMap.Name, v.ConfigMap.Optional)
		case v.CSI != nil && v.CSI.NodePublishSecretRef != nil:
			visit("Secret", v.CSI.NodePublishSecretRef.Name, nil)
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if source.Secret != nil {
					visit("Secret", source.Secret.Name, source.Secret.Optional)
				} else if source.ConfigMap != nil {
					visit("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional)
				}
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				visit("Secret", source.SecretRef.Name, source.SecretRef.Optional)
			} else if source.ConfigMapRef != nil {
				visit("ConfigMap", source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
			}
		}
		for _, variable := range container.Env {
			if from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}); from.SecretKeyRef != nil {
				visit("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			} else if from.ConfigMapKeyRef != nil {
				visit("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			}
		}
	}
}
