package rewrite

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// stripService removes the addresses and ports that the cluster allocated. A port
// is the user's choice if a field manager owns it, or kubectl last applied it.
func stripService(service *unstructured.Unstructured) {
	spec := at(service.Object, "spec")
	if text(spec, "clusterIP") != corev1.ClusterIPNone {
		drop(spec, "clusterIP", "clusterIPs")
	}
	var applied fields
	_ = utiljson.Unmarshal([]byte(service.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) // Most have none.
	const managed = "metadata.managedFields.fieldsV1.f:spec"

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
