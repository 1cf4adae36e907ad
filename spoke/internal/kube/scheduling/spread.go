package scheduling

import (
	"cmp"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// PreferredNodeAnnotation on a new PVC names the node at which its first mover should have it provisioned.
const PreferredNodeAnnotation = "lifeboat.io/preferred-node"

// Volume is one of an application's volumes that is to be provisioned on this cluster.
type Volume struct {
	Namespace string
	Constraints
	// Zone and Node are where it was used on the cluster that it comes from.
	Zone, Node string
	// Class is its StorageClass here, if known.
	Class *storagev1.StorageClass
	// Placed is the node on which it has already been provisioned here, if any.
	Placed string
}

// PlacedOn names the node for which a PVC's volume is provisioned, or is empty.
func PlacedOn(claim *corev1.PersistentVolumeClaim) string {
	if claim == nil {
		return ""
	}
	return cmp.Or(claim.Annotations[storagehelpers.AnnSelectedNode], claim.Annotations[PreferredNodeAnnotation])
}

// Spread chooses a node for each volume so that the application's layout carries over: volumes that shared a zone or
// a node do so again, and the others stay apart as far as this cluster allows. Replicas with anti-affinity can then
// all start. A volume gets no node if the scheduler can choose just as well.
func Spread(volumes []Volume, nodes []corev1.Node) []string {
	l := layout{zones: map[string]string{}, nodes: map[string]string{}, zoneUse: map[string]int{}, nodeUse: map[string]int{}}
	chosen := make([]string, len(volumes))
	for i, v := range volumes {
		if at := slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Name == v.Placed }); at >= 0 {
			chosen[i] = l.add(v, &nodes[at])
		}
	}
	for i, v := range volumes {
		related := slices.ContainsFunc(volumes, func(other Volume) bool { return other.Node != v.Node || other.Zone != v.Zone })
		if chosen[i] != "" || !related && !v.Selective() {
			continue
		}
		if candidates := v.Candidates(nodes); len(candidates) > 0 {
			chosen[i] = l.add(v, l.best(v, candidates))
		}
	}
	return chosen
}

// Candidates lists the nodes on which the workload can run and the class can provision, by name.
func (v Volume) Candidates(nodes []corev1.Node) []corev1.Node {
	eligible := v.Among(nodes).Eligible(nodes)
	if v.Class == nil || len(v.Class.AllowedTopologies) == 0 {
		return eligible
	}
	allowed := &corev1.NodeSelector{}
	for _, topology := range v.Class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, on := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: on.Key, Operator: corev1.NodeSelectorOpIn, Values: on.Values})
		}
		allowed.NodeSelectorTerms = append(allowed.NodeSelectorTerms, term)
	}
	return Constraints{NodeAffinity: allowed}.Selected(eligible)
}

// layout maps the other cluster's zones and nodes to this one's, and counts how many of them each has taken.
type layout struct {
	zones, nodes     map[string]string
	zoneUse, nodeUse map[string]int
}

func (l layout) add(v Volume, node *corev1.Node) string {
	zone := node.Labels[corev1.LabelTopologyZone]
	// Without a zone of its own, each node counts as one, since storage here may have zones.
	if from := cmp.Or(v.Zone, v.Node); from != "" {
		if _, known := l.zones[from]; !known {
			l.zones[from] = zone
			l.zoneUse[zone]++
		}
	}
	if _, known := l.nodes[v.Node]; !known && v.Node != "" {
		l.nodes[v.Node] = node.Name
		l.nodeUse[node.Name]++
	}
	return node.Name
}

func (l layout) best(v Volume, candidates []corev1.Node) *corev1.Node {
	cost := func(node corev1.Node) []int {
		zone := node.Labels[corev1.LabelTopologyZone]
		zoneCost := l.zoneUse[zone]
		if mapped, known := l.zones[cmp.Or(v.Zone, v.Node)]; known && mapped == zone {
			zoneCost = -1
		}
		apart := 1
		if l.nodes[v.Node] == node.Name {
			apart = 0
		}
		// The hash keeps all applications from starting on the same node.
		return []int{apart, zoneCost, l.nodeUse[node.Name], int(crc32.ChecksumIEEE([]byte(v.Namespace + "/" + node.Name)))}
	}
	return new(slices.MinFunc(candidates, func(a, b corev1.Node) int { return slices.Compare(cost(a), cost(b)) }))
}

// Steer annotates a PVC that is about to be created, so that its volume is provisioned for the node. An empty node changes nothing.
func (v Volume) Steer(claim *corev1.PersistentVolumeClaim, node string) {
	switch {
	case node == "" || v.Class == nil:
	case ptr.Deref(v.Class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer:
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, PreferredNodeAnnotation, node)
	case v.Selective() || v.Zone != "":
		// With Immediate binding there is no pod to schedule, but CSI provisioners honour the scheduler's annotation even so.
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnSelectedNode, node)
	}
}
