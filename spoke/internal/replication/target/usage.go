package target

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// usage is what objects take of a ResourceQuota, under each of the names that a quota can give it.
type usage map[corev1.ResourceName]resource.Quantity

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func (u usage) add(other usage, times int32) {
	for name, amount := range other {
		amount = amount.DeepCopy()
		amount.Mul(int64(times))
		amount.Add(u[name])
		u[name] = amount
	}
}

func (u usage) limitedBy(quota corev1.ResourceQuota) bool {
	for name := range u {
		if _, limited := quota.Spec.Hard[name]; limited {
			return true
		}
	}
	return false
}

func counted(kind schema.GroupResource) usage {
	u := usage{corev1.ResourceName("count/" + kind.String()): count(1)}
	if kind.Group == "" {
		u[corev1.ResourceName(kind.Resource)] = count(1)
	}
	return u
}

func claimUsage(claim *corev1.PersistentVolumeClaim) usage {
	u, size := counted(schema.GroupResource{Resource: "persistentvolumeclaims"}), *claim.Spec.Resources.Requests.Storage()
	ofClass := corev1.ResourceName(pvc.Class(claim) + ".storageclass.storage.k8s.io/")
	u[corev1.ResourceRequestsStorage], u[ofClass+corev1.ResourceRequestsStorage], u[ofClass+corev1.ResourcePersistentVolumeClaims] = size, size, count(1)
	return u
}

func podUsage(pod *corev1.Pod) usage {
	u, asked := counted(schema.GroupResource{Resource: "pods"}), podResources(pod)
	for name, amount := range asked.Requests {
		u[name], u["requests."+name] = amount, amount
	}
	for name, amount := range asked.Limits {
		u["limits."+name] = amount
	}
	return u
}

func serviceUsage(service *corev1.Service) usage {
	u, balanced := usage{}, service.Spec.Type == corev1.ServiceTypeLoadBalancer
	if balanced {
		u[corev1.ResourceServicesLoadBalancers] = count(1)
	}
	if allocates := service.Spec.AllocateLoadBalancerNodePorts; service.Spec.Type == corev1.ServiceTypeNodePort || balanced && (allocates == nil || *allocates) {
		u[corev1.ResourceServicesNodePorts] = count(len(service.Spec.Ports))
	}
	return u
}

// unstated names a resource that the quota limits, and that every container must therefore state, if one does not.
func unstated(quota corev1.ResourceQuota, pod *corev1.Pod) corev1.ResourceName {
	if pod.Spec.Resources != nil {
		return "" // The pod states them as a whole.
	}
	for _, name := range []corev1.ResourceName{"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"} {
		if _, limited := quota.Spec.Hard[name]; !limited {
			continue
		}
		plain, ofLimits := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			stated := container.Resources.Requests
			if ofLimits {
				stated = container.Resources.Limits
			}
			if _, found := stated[corev1.ResourceName(plain)]; !found {
				return name
			}
		}
	}
	return ""
}

func scopesOf(quota corev1.ResourceQuota) (scopes []corev1.ScopedResourceSelectorRequirement) {
	for _, scope := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

func inScope(quota corev1.ResourceQuota, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(scopesOf(quota), func(scope corev1.ScopedResourceSelectorRequirement) bool { return !matches(scope, pod) })
}

func matches(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		asked := podResources(pod)
		bestEffort := asked.Requests.Cpu().IsZero() && asked.Requests.Memory().IsZero() && asked.Limits.Cpu().IsZero() && asked.Limits.Memory().IsZero()
		return bestEffort == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		if scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpNotIn {
			return slices.Contains(scope.Values, class) == (scope.Operator == corev1.ScopeSelectorOpIn)
		}
		return (class != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
	default:
		return false
	}
}
