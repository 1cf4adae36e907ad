package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// stripService removes the addresses and ports that the cluster allocated. One
// is the user's choice if a field manager owns it, or kubectl last applied it.
func stripService(service *unstructured.Unstructured) {
	spec := at(service.Object, "spec")
	var applied fields
	_ = utiljson.Unmarshal([]byte(service.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) // Most have none.
	const managed = "metadata.managedFields.fieldsV1.f:spec"

	address := text(spec, "clusterIP")
	chosen := owned(all(service.Object, managed), "clusterIP") || owned(all(service.Object, managed), "clusterIPs") ||
		(address != "" && text(at(applied, "spec"), "clusterIP") == address)
	if !chosen && address != corev1.ClusterIPNone {
		DropAddress(service)
	}
	for _, port := range all(spec, "ports") {
		key := fmt.Sprintf(`k:{"port":%v,"protocol":%q}`, port["port"], text(port, "protocol"))
		if !owned(all(service.Object, managed+".f:ports."+key), "nodePort") && !repeats(all(applied, "spec.ports"), port, "nodePort") {
			delete(port, "nodePort")
		}
	}
	if !owned(all(service.Object, managed), "healthCheckNodePort") && !repeats(all(applied, "spec"), spec, "healthCheckNodePort") {
		delete(spec, "healthCheckNodePort")
	}
}

func owned(managed []fields, key string) bool {
	return slices.ContainsFunc(managed, func(set fields) bool { return set["f:"+key] != nil })
}

func repeats(applied []fields, live fields, key string) bool {
	port, _ := live[key].(int64)
	return slices.ContainsFunc(applied, func(set fields) bool { return set[key] == port })
}

// AddressMayBeAllocated reports whether only a server-side apply speaks for a Service's address having been chosen.
// That also owns the field if the manifest has it empty, as many Helm charts do.
func AddressMayBeAllocated(service *unstructured.Unstructured) bool {
	updated := slices.ContainsFunc(all(service.Object, "metadata.managedFields"), func(entry fields) bool {
		return text(entry, "operation") != "Apply" && owned(all(entry, "fieldsV1.f:spec"), "clusterIP")
	})
	return !updated && !strings.Contains(service.GetAnnotations()[corev1.LastAppliedConfigAnnotation], `"`+addressOf(service)+`"`)
}

// DropAddress leaves it to the cluster to give a Service its address.
func DropAddress(service *unstructured.Unstructured) {
	drop(at(service.Object, "spec"), "clusterIP", "clusterIPs")
}

// addressOf is empty for a headless Service, one without an address, and any other object.
func addressOf(object *unstructured.Unstructured) string {
	address := text(at(object.Object, "spec"), "clusterIP")
	if object.GroupVersionKind().GroupKind() != service || address == corev1.ClusterIPNone {
		return ""
	}
	return address
}

// AddressRefused reports whether the error says that a Service can't have its chosen address.
func AddressRefused(object *unstructured.Unstructured, err error) bool {
	var status *apierrors.StatusError
	return addressOf(object) != "" && errors.As(err, &status) && status.ErrStatus.Details != nil &&
		slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool { return strings.HasPrefix(cause.Field, "spec.clusterIP") })
}

// Readdressed reports whether a live Service has another address than the chosen one.
func Readdressed(live, wanted *unstructured.Unstructured) bool {
	return addressOf(wanted) != "" && addressOf(wanted) != addressOf(live)
}
