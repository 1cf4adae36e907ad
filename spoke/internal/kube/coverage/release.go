package coverage

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeployedWith reports whether a tool's labels or annotations say that it deployed both workloads as one application.
func (w Workload) DeployedWith(other Workload) bool {
	theirs := releasesOf(other.objects[0])
	return slices.ContainsFunc(releasesOf(w.objects[0]), func(release string) bool { return slices.Contains(theirs, release) })
}

// releasesOf names the application of an object for Argo CD, OCM's subscriptions, Flux and Helm.
func releasesOf(object *metav1.ObjectMeta) (releases []string) {
	for _, key := range []string{
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "apps.open-cluster-management.io/hosting-subscription",
		"kustomize.toolkit.fluxcd.io/name", "meta.helm.sh/release-name", "app.kubernetes.io/instance",
	} {
		// Argo CD's tracking ID goes on after a colon with the object's own name.
		if name, _, _ := strings.Cut(cmp.Or(object.Annotations[key], object.Labels[key]), ":"); name != "" {
			releases = append(releases, key+"="+name)
		}
	}
	return releases
}
