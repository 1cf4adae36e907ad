package rewrite

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// Strip removes what belongs to one cluster or one moment, owner references included.
func Strip(object *unstructured.Unstructured) {
	top := object.Object
	StripOpenShift(object)
	stripKubeVirt(object)
	switch object.GroupVersionKind().GroupKind() {
	case Namespace:
		delete(top, "spec")
		dropKeys(at(top, "metadata"), "labels", is(corev1.LabelMetadataName))
	case Claim:
		Unbind(object)
	case ServiceAccount:
		generated := func(secret fields) bool { return generatedFor(object.GetName(), text(secret, "name")) }
		dropElements(top, "secrets", generated)
		dropElements(top, "imagePullSecrets", generated)
	case Secret:
		stripToken(top)
	case service:
		stripService(object)
	case Pod:
		stripPod(at(top, "spec"))
	case job:
		stripJob(top)
	case statefulSet:
		for _, template := range all(top, "spec.volumeClaimTemplates") {
			delete(template, "status")
		}
	case clusterRole:
		if top["aggregationRule"] != nil {
			delete(top, "rules")
		}
	}
	delete(top, "status")
	stripMetadata(at(top, "metadata"))
}

func stripMetadata(metadata fields) {
	drop(metadata, "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "selfLink", "managedFields", "ownerReferences")
	dropKeys(metadata, "annotations", func(key string) bool {
		return key == "control-plane.alpha.kubernetes.io/leader" || strings.HasPrefix(key, "copy.lifeboat.io/") ||
			// An administrator sets this annotation, and the movers of a restored namespace need it.
			(strings.HasPrefix(key, "lifeboat.io/") && key != "lifeboat.io/privileged-movers")
	})
	dropElements(metadata, "finalizers", func(name string) bool {
		return under(name, "lifeboat.io", "replication.storage.openshift.io", "snapshot.storage.kubernetes.io", "provisioner.storage.kubernetes.io") ||
			is(metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents, "kubernetes.io/pvc-protection",
				"batch.kubernetes.io/job-tracking", "service.kubernetes.io/load-balancer-cleanup")(name)
	})
}

// Unbind removes a PVC's references to its volume and data source.
func Unbind(claim *unstructured.Unstructured) {
	drop(at(claim.Object, "spec"), "volumeName", "selector", "dataSource", "dataSourceRef")
	dropKeys(at(claim.Object, "metadata"), "labels", is(pvc.MirrorGroupLabel))
	dropKeys(at(claim.Object, "metadata"), "annotations", func(key string) bool {
		return under(key, "pv.kubernetes.io", "volume.kubernetes.io", "replication.storage.openshift.io") || key == storagehelpers.AnnBetaStorageProvisioner
	})
}

// Static reports whether a live PVC is bound to a volume that no provisioner made for it.
func Static(claim *corev1.PersistentVolumeClaim) bool {
	if claim.Spec.VolumeName == "" || claim.Annotations[storagehelpers.AnnStorageProvisioner] != "" || claim.Annotations[storagehelpers.AnnBetaStorageProvisioner] != "" {
		return false
	}
	// A provisioned volume that was moved to another claim keeps its name.
	return !strings.HasPrefix(claim.Spec.VolumeName, "pvc-")
}

// stripToken empties a manually created token Secret, so that the new cluster fills it in.
func stripToken(secret fields) {
	if corev1.SecretType(text(secret, "type")) == corev1.SecretTypeServiceAccountToken {
		dropKeys(secret, "data", is(corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey))
		dropKeys(at(secret, "metadata"), "annotations", is(corev1.ServiceAccountUIDKey))
		dropKeys(at(secret, "metadata"), "labels", is("kubernetes.io/legacy-token-last-used", "kubernetes.io/legacy-token-invalid-since"))
	}
}

// stripPod removes what the scheduler and admission added, and add again.
func stripPod(spec fields) {
	drop(spec, "nodeName", "priority", "preemptionPolicy", "overhead", "ephemeralContainers")
	token := func(volume fields) bool { return strings.HasPrefix(text(volume, "name"), "kube-api-access-") }
	dropElements(spec, "volumes", token)
	for _, container := range append(all(spec, "initContainers"), all(spec, "containers")...) {
		dropElements(container, "volumeMounts", token)
	}
}

// DropInitContainers removes those of a pod's that have one of the names.
func DropInitContainers(pod *unstructured.Unstructured, names ...string) {
	dropElements(at(pod.Object, "spec"), "initContainers", func(container fields) bool { return slices.Contains(names, text(container, "name")) })
}

func stripJob(job fields) {
	if spec := at(job, "spec"); spec["manualSelector"] != true {
		generated := is("controller-uid", "batch.kubernetes.io/controller-uid")
		delete(spec, "selector")
		dropKeys(at(job, "metadata"), "labels", generated)
		dropKeys(at(spec, "template.metadata"), "labels", generated)
	}
}

func is(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

func under(key string, domains ...string) bool {
	domain, _, found := strings.Cut(key, "/")
	return found && slices.Contains(domains, domain)
}
