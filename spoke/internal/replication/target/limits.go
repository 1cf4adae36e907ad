package target

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// limitRanges are those that a namespace has once the point's are restored. The point's PVCs come before that.
func (p Point) limitRanges(c Cluster, namespace string) []corev1.LimitRange {
	replaced := func(own corev1.LimitRange) bool {
		return slices.ContainsFunc(p.LimitRanges, func(r corev1.LimitRange) bool { return r.Namespace == own.Namespace && r.Name == own.Name })
	}
	all := slices.Concat(slices.DeleteFunc(slices.Clone(c.LimitRanges), replaced), p.LimitRanges)
	return slices.DeleteFunc(all, func(r corev1.LimitRange) bool { return r.Namespace != namespace })
}

// admitted is a workload's pod with the defaults that the API server and the namespace's LimitRanges give it.
func (p Point) admitted(w Workload, c Cluster) *corev1.Pod {
	pod, ranges := &corev1.Pod{Spec: *w.Pod.DeepCopy()}, p.limitRanges(c, w.Namespace)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			own := &containers[i].Resources
			own.Requests = withDefaults(own.Requests, own.Limits)
			for _, r := range ranges {
				for _, limit := range r.Spec.Limits {
					if limit.Type == corev1.LimitTypeContainer {
						own.Requests, own.Limits = withDefaults(own.Requests, limit.DefaultRequest), withDefaults(own.Limits, limit.Default)
					}
				}
			}
		}
	}
	return pod
}

func withDefaults(own, defaults corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, own)
	return merged
}

func (p Point) beyondLimits(c Cluster) (lacks []string) {
	if len(c.LimitRanges) == 0 {
		return nil // The application lives with those that the point brings.
	}
	note := func(r corev1.LimitRange, what, breach string) {
		if breach != "" {
			lacks = append(lacks, fmt.Sprintf("LimitRange %s/%s would refuse %s, %s: widen it", r.Namespace, r.Name, what, breach))
		}
	}
	for _, claim := range p.newClaims(c) {
		for _, r := range c.LimitRanges {
			if requests := claim.Spec.Resources.Requests; r.Namespace == claim.Namespace {
				note(r, "PVC "+claim.Name, breach(r, corev1.LimitTypePersistentVolumeClaim, corev1.ResourceRequirements{Requests: requests, Limits: requests}))
			}
		}
	}
	for _, w := range p.Workloads {
		pod := p.admitted(w, c)
		for _, r := range p.limitRanges(c, w.Namespace) {
			for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
				note(r, fmt.Sprintf("container %s of %s", container.Name, w.Ref), breach(r, corev1.LimitTypeContainer, container.Resources))
			}
			note(r, "the pods of "+w.String(), breach(r, corev1.LimitTypePod, podResources(pod)))
		}
	}
	return slices.Compact(lacks)
}

func podResources(pod *corev1.Pod) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), Limits: resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}),
	}
}

// breach says which limit of a type the resources break, if any. As at admission, a bound also requires a value.
func breach(r corev1.LimitRange, limitType corev1.LimitType, asked corev1.ResourceRequirements) string {
	for _, limit := range r.Spec.Limits {
		if limit.Type != limitType {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(limit.Min)) {
			if request, least := asked.Requests[name], limit.Min[name]; request.Cmp(least) < 0 {
				return fmt.Sprintf("whose %s is below the minimum of %s", name, &least)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(limit.Max)) {
			request, most := asked.Requests[name], limit.Max[name]
			if own, set := asked.Limits[name]; !set || own.Cmp(most) > 0 || request.Cmp(most) > 0 {
				return fmt.Sprintf("whose %s is not within the maximum of %s", name, &most)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(limit.Default)) {
			if request, own := asked.Requests[name], asked.Limits[name]; request.Cmp(own) > 0 {
				return fmt.Sprintf("which requests more %s than the default limit of %s", name, &own)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(limit.MaxLimitRequestRatio)) {
			request, own, ratio := asked.Requests[name], asked.Limits[name], limit.MaxLimitRequestRatio[name]
			if request.IsZero() || own.IsZero() || float64(own.MilliValue())*1000 > float64(request.MilliValue())*float64(ratio.MilliValue()) {
				return fmt.Sprintf("whose limit for %s is not within %s times its request", name, &ratio)
			}
		}
	}
	return ""
}
