// Package scheduling says on which nodes a workload can run, so that its movers and its new volumes go there too.
package scheduling

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	storagehelpers "k8s.io/component-helpers/storage/volume"
)

// Constraints are a pod's demands on its node. Records store them.
type Constraints struct {
	NodeSelector map[string]string    `json:"nodeSelector,omitempty"`
	NodeAffinity *corev1.NodeSelector `json:"nodeAffinity,omitempty"`
	Tolerations  []corev1.Toleration  `json:"tolerations,omitempty"`
}

// Of returns the constraints of a pod.
func Of(pod *corev1.Pod) Constraints {
	spec := pod.Spec.DeepCopy()
	c := Constraints{NodeSelector: spec.NodeSelector}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		c.NodeAffinity = spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, toleration := range spec.Tolerations {
		// Admission gives these two to every pod.
		if toleration.Key != corev1.TaintNodeNotReady && toleration.Key != corev1.TaintNodeUnreachable {
			c.Tolerations = append(c.Tolerations, toleration)
		}
	}
	return c
}

// Selective reports whether some nodes may be ruled out by their labels.
func (c Constraints) Selective() bool { return len(c.NodeSelector) > 0 || c.NodeAffinity != nil }

// Among drops the constraints that none of the nodes satisfies, such as another cluster's zone or host names. A GitOps tool
// may give the workload other selectors here, so those must not block the restore of its data.
func (c Constraints) Among(nodes []corev1.Node) Constraints {
	offered := func(part Constraints) bool {
		return slices.ContainsFunc(nodes, func(node corev1.Node) bool { return part.selects(&node) })
	}
	if !c.Selective() || offered(c) {
		return c
	}
	local := Constraints{Tolerations: c.Tolerations, NodeSelector: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(c.NodeSelector)) {
		if local.NodeSelector[key] = c.NodeSelector[key]; !offered(local) {
			delete(local.NodeSelector, key)
		}
	}
	if c.NodeAffinity == nil {
		return local
	}
	with := func(terms ...corev1.NodeSelectorTerm) Constraints {
		return Constraints{NodeSelector: local.NodeSelector, NodeAffinity: &corev1.NodeSelector{NodeSelectorTerms: terms}, Tolerations: c.Tolerations}
	}
	if whole := with(c.NodeAffinity.NodeSelectorTerms...); offered(whole) {
		return whole
	}
	var terms []corev1.NodeSelectorTerm
	for _, term := range c.NodeAffinity.NodeSelectorTerms {
		var kept []corev1.NodeSelectorRequirement
		for _, requirement := range term.MatchExpressions {
			if more := append(slices.Clone(kept), requirement); offered(with(corev1.NodeSelectorTerm{MatchExpressions: more})) {
				kept = more
			}
		}
		if len(kept) == 0 {
			return local // Terms are alternatives, and this one now allows any node.
		}
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: kept})
	}
	return with(terms...)
}

// Require adds a demand that must hold beside the others.
func (c Constraints) Require(also *corev1.NodeSelector) Constraints {
	if also == nil {
		return c
	}
	if c.NodeAffinity == nil {
		c.NodeAffinity = also.DeepCopy()
		return c
	}
	both := &corev1.NodeSelector{}
	for _, a := range c.NodeAffinity.NodeSelectorTerms {
		for _, b := range also.NodeSelectorTerms {
			both.NodeSelectorTerms = append(both.NodeSelectorTerms, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions), MatchFields: slices.Concat(a.MatchFields, b.MatchFields),
			})
		}
	}
	c.NodeAffinity = both
	return c
}

func (c Constraints) selects(node *corev1.Node) bool {
	affinity := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: c.NodeAffinity}}
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: c.NodeSelector, Affinity: affinity}}
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // an invalid term matches nothing
	return matches
}

// Selected lists the nodes whose labels and names fit.
func (c Constraints) Selected(nodes []corev1.Node) []corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return !c.selects(&node) })
}

// Eligible lists the Linux nodes on which the scheduler could put a new pod with these constraints, by name.
func (c Constraints) Eligible(nodes []corev1.Node) []corev1.Node {
	eligible := slices.DeleteFunc(c.Selected(nodes), func(node corev1.Node) bool {
		_, repelled := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, c.Tolerations,
			func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, true)
		return repelled || node.Spec.Unschedulable || node.Labels[corev1.LabelOSStable] == string(corev1.Windows)
	})
	slices.SortFunc(eligible, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return eligible
}

// Reaching lists the nodes that can mount a volume.
func Reaching(pv *corev1.PersistentVolume, nodes []corev1.Node) []corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return storagehelpers.CheckNodeAffinity(pv, node.Labels) != nil })
}

// Strands reports whether the workload's selectors rule out every node that can mount the volume.
func (c Constraints) Strands(pv *corev1.PersistentVolume, nodes []corev1.Node) bool {
	if !c.Selective() {
		return false
	}
	reaching := Reaching(pv, nodes)
	return len(reaching) > 0 && len(c.Among(nodes).Selected(reaching)) == 0
}
