package target

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// Counted lists the point's objects that one of the quotas counts. Those that exist already take no further room.
func (o Objects) Counted(quotas []corev1.ResourceQuota) []archive.Header {
	return slices.DeleteFunc(slices.Clone(o.Headers), func(header archive.Header) bool {
		return !slices.ContainsFunc(quotas, func(quota corev1.ResourceQuota) bool {
			return quota.Namespace == header.Namespace && objectUsage(header).limitedBy(quota)
		})
	})
}

// objectUsage leaves out pods and PVCs, which take more than a count.
func objectUsage(header archive.Header) usage {
	if kind := header.GroupKind(); kind == rewrite.Pod || kind == rewrite.Claim {
		return nil
	}
	return counted(schema.GroupResource{Group: header.Group, Resource: header.Resource})
}

func (p Point) beyondQuotas(c Cluster) (lacks []string) {
	for _, quota := range c.Quotas {
		needed, used := p.claimsAgainst(quota, c)
		// Its PVCs are restored first. By the time of the rest, the point's own quota of that name is in force.
		if !slices.ContainsFunc(p.Quotas, func(own corev1.ResourceQuota) bool { return own.Namespace == quota.Namespace && own.Name == quota.Name }) {
			lacks = append(lacks, p.addPods(quota, c, needed, used)...)
			p.addObjects(quota, c, needed, used)
		}
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			need, room := needed[name], quota.Spec.Hard[name].DeepCopy()
			if room.Sub(used[name]); !need.IsZero() && need.Cmp(room) > 0 {
				hard, taken := quota.Spec.Hard[name], used[name]
				lacks = append(lacks, fmt.Sprintf("ResourceQuota %s/%s allows %s of %s, of which %s is used, and the application needs %s more: raise it",
					quota.Namespace, quota.Name, &hard, name, &taken, &need))
			}
		}
	}
	return lacks
}

// claimsAgainst adds up the PVCs that a promotion would create, and those that exist.
func (p Point) claimsAgainst(quota corev1.ResourceQuota, c Cluster) (needed, used usage) {
	sum := func(claims []corev1.PersistentVolumeClaim) usage {
		total := usage{}
		for i := range claims {
			if claims[i].Namespace == quota.Namespace && len(scopesOf(quota)) == 0 {
				total.add(claimUsage(&claims[i]), 1)
			}
		}
		return total
	}
	return sum(p.newClaims(c)), sum(c.Claims)
}

// addPods also returns the workloads whose pods the quota refuses whatever its room. It does not take the usage from
// the quota's status, which counts the movers that come and go.
func (p Point) addPods(quota corev1.ResourceQuota, c Cluster, needed, used usage) (lacks []string) {
	for i := range c.Pods {
		if pod := &c.Pods[i]; pod.Namespace == quota.Namespace && inScope(quota, pod) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			used.add(podUsage(pod), 1)
		}
	}
	for _, w := range p.Workloads {
		if w.Namespace != quota.Namespace {
			continue
		}
		if pod := p.admitted(w, c); inScope(quota, pod) {
			needed.add(podUsage(pod), w.Replicas)
			if name := unstated(quota, pod); name != "" {
				lacks = append(lacks, fmt.Sprintf("ResourceQuota %s/%s refuses the pods of %s, which do not state %s: state it, or give the namespace a LimitRange with a default",
					quota.Namespace, quota.Name, w.Ref, name))
			}
		}
	}
	return lacks
}

func (p Point) addObjects(quota corev1.ResourceQuota, c Cluster, needed, used usage) {
	if len(scopesOf(quota)) > 0 {
		return
	}
	objects := usage{}
	for _, header := range p.Headers {
		if header.Namespace == quota.Namespace && !c.Existing.Has(header.Ref) {
			objects.add(objectUsage(header), 1)
		}
	}
	for i := range p.Services {
		if service := &p.Services[i]; service.Namespace == quota.Namespace {
			objects.add(serviceUsage(service), 1)
		}
	}
	for name, amount := range objects {
		needed[name], used[name] = amount, quota.Status.Used[name]
	}
}
