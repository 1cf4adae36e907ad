package rewrite

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// OpenShift's kinds that have rules of their own.
var (
	DeploymentConfig = schema.GroupKind{Group: "apps.openshift.io", Kind: "DeploymentConfig"}

	build = schema.GroupKind{Group: "build.openshift.io", Kind: "Build"}
	route = schema.GroupKind{Group: "route.openshift.io", Kind: "Route"}
)

const generatedHostAnnotation = "openshift.io/host.generated"

var omittedOpenShiftKinds = []string{
	// These are views of an ImageStream or a quota, or describe what one cluster's registry holds.
	"ImageStreamTag.image.openshift.io", "ImageTag.image.openshift.io", "ImageStreamImage.image.openshift.io",
	"ImageStreamMapping.image.openshift.io", "ImageStreamImport.image.openshift.io",
	"Image.image.openshift.io", "ImageSignature.image.openshift.io", "AppliedClusterResourceQuota.quota.openshift.io",
	// Created anew, these would run again.
	build.String(), "TemplateInstance.template.openshift.io", "BrokerTemplateInstance.template.openshift.io",
	// These record the ranges and the logins that one cluster has given out.
	"RangeAllocation.security.openshift.io", "RangeAllocation.security.internal.openshift.io",
	"OAuthAccessToken.oauth.openshift.io", "OAuthAuthorizeToken.oauth.openshift.io",
}

// Transient reports whether an object serves one of OpenShift's builds or rollouts, and has no use after it.
func Transient(labels map[string]string, owners []metav1.OwnerReference) bool {
	return labels["openshift.io/deployer-pod-for.name"] != "" || slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == build
	})
}

func openShiftOmitsItem(item archive.Item) bool {
	// The Operator Lifecycle Manager copies each operator's description to every namespace.
	return Transient(item.Labels, item.Owners) || (item.Group == "operators.coreos.com" && labelled(item, "olm.copiedFrom"))
}

// openShiftGenerated reports whether a Secret or a RoleBinding is one that each cluster makes for itself.
func openShiftGenerated(object *unstructured.Unstructured) bool {
	switch annotations := at(object.Object, "metadata.annotations"); object.GroupVersionKind().GroupKind() {
	case Secret:
		return annotations["openshift.io/internal-registry-auth-token.service-account"] != nil ||
			annotations["service.beta.openshift.io/originating-service-name"] != nil || annotations["service.alpha.openshift.io/originating-service-name"] != nil
	case RoleBinding:
		return isDefaultBinding(object)
	}
	return false
}

// isDefaultBinding holds for a binding that every namespace gets, unless a person has changed its subjects.
func isDefaultBinding(binding *unstructured.Unstructured) bool {
	namespace := binding.GetNamespace()
	account := func(name string) fields {
		return fields{"kind": rbacv1.ServiceAccountKind, "namespace": namespace, "name": name}
	}
	role := text(at(binding.Object, "roleRef"), "name")
	subject := map[string]fields{
		"system:image-puller":  {"kind": rbacv1.GroupKind, "apiGroup": rbacGroup, "name": accountGroup + namespace},
		"system:image-builder": account("builder"),
		"system:deployer":      account("deployer"),
	}[role]
	return subject != nil && binding.GetName() == role+"s" && reflect.DeepEqual(all(binding.Object, "subjects"), []fields{subject})
}

// OfCluster reports whether a namespace's annotation is one that each cluster sets for itself.
func OfCluster(key string) bool {
	return strings.HasPrefix(key, identity.SCCPrefix) || key == "security.openshift.io/MinimallySufficientPodSecurityStandard"
}

// StripOpenShift removes what OpenShift has written into an object, and writes anew on each cluster.
func StripOpenShift(object *unstructured.Unstructured) {
	metadata, spec := at(object.Object, "metadata"), at(object.Object, "spec")
	switch object.GroupVersionKind().GroupKind() {
	case Namespace:
		dropKeys(metadata, "annotations", OfCluster)
	case ServiceAccount:
		dropKeys(metadata, "annotations", is("openshift.io/internal-registry-pull-secret-ref"))
	case service:
		dropKeys(metadata, "annotations", is("service.alpha.openshift.io/serving-cert-signed-by", "service.beta.openshift.io/serving-cert-signed-by"))
	case route:
		// The annotation stays when a person replaces the host, so the host must also look generated.
		generated := strings.ReplaceAll(object.GetName(), ".", "-") + "-" + object.GetNamespace() + "."
		if text(at(metadata, "annotations"), generatedHostAnnotation) == "true" && strings.HasPrefix(text(spec, "host"), generated) {
			delete(spec, "host")
		}
		dropKeys(metadata, "annotations", is(generatedHostAnnotation))
	case Pod:
		dropKeys(metadata, "annotations", is(identity.AdmittedAnnotation, "security.openshift.io/validated-scc-subject-type",
			"k8s.ovn.org/pod-networks", "k8s.v1.cni.cncf.io/network-status", "k8s.v1.cni.cncf.io/networks-status"))
		// Admission copies all of the account's pull secrets, and only to a pod that has none.
		if slices.ContainsFunc(all(spec, "imagePullSecrets"), func(secret fields) bool {
			return generatedFor(text(spec, "serviceAccountName"), text(secret, "name"))
		}) {
			delete(spec, "imagePullSecrets")
		}
	}
}

// StripRanges removes from a pod the IDs and the SELinux level that come from its namespace's annotations.
// Another cluster would refuse them, and assigns its own where there are none. Call it before Strip.
func StripRanges(pod *unstructured.Unstructured, namespace map[string]string) {
	users := namespace[identity.UsersAnnotation]
	groups := cmp.Or(namespace[identity.GroupsAnnotation], users)
	if identity.LeavesUser(pod.GetAnnotations()[identity.AdmittedAnnotation]) {
		users, groups = "", ""
	}
	spec := at(pod.Object, "spec")
	for _, context := range slices.Concat(all(spec, "securityContext"), all(spec, "initContainers.securityContext"), all(spec, "containers.securityContext")) {
		for key, blocks := range map[string]string{"runAsUser": users, "fsGroup": groups} {
			if id, set := context[key].(int64); set && identity.InBlocks(id, blocks) {
				delete(context, key)
			}
		}
		dropElements(context, "supplementalGroups", func(id int64) bool { return identity.InBlocks(id, groups) })
		if level := text(at(context, "seLinuxOptions"), "level"); level != "" && sameLevel(level, namespace[identity.LevelAnnotation]) {
			// Admission fills in a level only where there are no options at all, but a type of the author's must stay.
			dropKeys(context, "seLinuxOptions", is("level"))
		}
	}
}

// sameLevel ignores the order of the categories, as in s0:c26,c5 and s0:c5,c26.
func sameLevel(a, b string) bool {
	parts := func(level string) []string {
		return slices.Sorted(strings.FieldsFuncSeq(level, func(r rune) bool { return r == ':' || r == ',' }))
	}
	return slices.Equal(parts(a), parts(b))
}
