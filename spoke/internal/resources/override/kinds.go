package override

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// at returns the map at a path, or nil.
func at(from fields, path ...string) fields {
	for _, key := range path {
		from, _ = from[key].(fields)
	}
	return from
}

func kindOf(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

// templateOf returns an object's pod template, or nil. A Pod is all template.
func templateOf(object *unstructured.Unstructured) fields {
	if path := templatePath(object); path != nil {
		return at(object.Object, path...)
	}
	if object.GroupVersionKind().GroupKind() == rewrite.Pod {
		return object.Object
	}
	return nil
}

// restOf returns all of an object but its pod template. It shares what is not on the way to the template with the object.
func restOf(object *unstructured.Unstructured) fields {
	if path := templatePath(object); path != nil {
		return without(object.Object, path)
	}
	if object.GroupVersionKind().GroupKind() == rewrite.Pod {
		return nil
	}
	return object.Object
}

func templatePath(object *unstructured.Unstructured) []string {
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind.String() == "ControllerRevision.apps":
		return []string{"data", "spec", "template"}
	case kind.String() == "CronJob.batch":
		return []string{"spec", "jobTemplate", "spec", "template"}
	case kind != rewrite.Pod && rewrite.Workload(kind):
		return []string{"spec", "template"}
	default:
		return nil
	}
}

func without(from fields, path []string) fields {
	rest := fields{}
	for key, value := range from {
		if inner, _ := value.(fields); key != path[0] {
			rest[key] = value
		} else if len(path) > 1 {
			rest[key] = without(inner, path[1:])
		}
	}
	return rest
}

// startsPodsAtOnce reports whether the kind runs its own replicas from the moment it is restored, before its controller is.
func startsPodsAtOnce(object *unstructured.Unstructured) bool {
	return slices.Contains([]string{"ReplicaSet.apps", "ReplicationController"}, kindOf(object))
}

// limitReplicas lowers an object's replicas to a limit, if that is a number.
func limitReplicas(object *unstructured.Unstructured, limit any) {
	spec := at(object.Object, "spec")
	replicas, _ := spec["replicas"].(int64)
	if limit, set := limit.(int64); set && replicas > limit {
		spec["replicas"] = limit
	}
}

// dropUnfitFields removes the defaults of a Service's or a strategy's former type, which the API server refuses with another type.
func dropUnfitFields(object *unstructured.Unstructured, changed change) {
	spec, was := at(object.Object, "spec"), at(changed.From, "spec")
	if rewrite.Workload(object.GroupVersionKind().GroupKind()) {
		for _, field := range []string{"strategy", "updateStrategy"} {
			if strategy := at(spec, field); at(was, field)["type"] != nil && (strategy["type"] == "Recreate" || strategy["type"] == "OnDelete") {
				delete(strategy, "rollingUpdate")
			}
		}
	}
	if kindOf(object) != "Service" || was["type"] == nil || spec["type"] == "LoadBalancer" {
		return
	}
	unfit := []string{"allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass", "loadBalancerSourceRanges"}
	if spec["type"] != "NodePort" {
		ports, _ := spec["ports"].([]any)
		for _, port := range ports {
			port, _ := port.(fields)
			delete(port, "nodePort")
		}
		if spec["externalIPs"] == nil {
			unfit = append(unfit, "externalTrafficPolicy")
		}
	}
	if spec["type"] == "ExternalName" {
		unfit = append(unfit, "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy")
	}
	for _, key := range unfit {
		delete(spec, key)
	}
}
