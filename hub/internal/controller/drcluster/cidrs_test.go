package drcluster

import (
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func nodeAt(addresses ...string) []lifeboatv1.Node {
	return []lifeboatv1.Node{{Name: "n", Addresses: addresses}}
}

func nodes(addresses ...string) change { return func(w *world) { w.nodes = nodeAt(addresses...) } }

func TestCIDRsMustCoverTheClustersNodesAndNoOthers(t *testing.T) {
	for name, test := range map[string]struct {
		changes []change
		says    string
	}{
		"covered":                 {nil, ""},
		"a node outside":          {[]change{nodes("192.0.2.1", "192.0.2.7")}, "192.0.2.7 (node n)"},
		"IPv6 outside":            {[]change{nodes("192.0.2.1", "2001:db8::1")}, "2001:db8::1"},
		"both families covered":   {[]change{nodes("192.0.2.1", "2001:db8::1"), ranges("192.0.2.1/32", "2001:db8::/64")}, ""},
		"IPv4 written as IPv6":    {[]change{nodes("::ffff:192.0.2.1")}, ""},
		"a range with host bits":  {[]change{nodes("198.51.100.9"), ranges("198.51.100.7/24")}, ""},
		"loopback and link-local": {[]change{nodes("127.0.0.1", "fe80::1")}, ""},
		"a peer's node":           {[]change{func(w *world) { w.peers[0].nodes = nodeAt("192.0.2.1") }}, "of cluster north"},
		"a peer's range":          {[]change{ranges("192.0.2.0/24")}, "of cluster west"},
		"no nodes are known":      {[]change{func(w *world) { w.nodes = nil }}, "has not reported its nodes"},
		"fenced only by hand":     {[]change{ranges()}, ""},
		"no shared storage":       {[]change{nodes("192.0.2.7"), func(w *world) { w.peers = nil }}, ""},
	} {
		w := newWorld()
		w.play(test.changes)
		if got := w.checkCIDRs(); test.says == "" {
			NewWithT(t).Expect(got).To(BeZero(), name)
		} else {
			NewWithT(t).Expect(got).To(And(HaveField("Reason", string(dr.ReasonCIDRMismatch)), HaveField("Message", ContainSubstring(test.says))), name)
		}
	}
}

func TestNodesAreRememberedWhileTheClusterIsDown(t *testing.T) {
	g, peers := NewWithT(t), []peer{{name: "west"}}
	cluster := &dr.DRCluster{Status: dr.DRClusterStatus{Nodes: nodeAt("192.0.2.1")}}
	g.Expect(knownNodes(cluster, nil, peers)).To(Equal(nodeAt("192.0.2.1")))
	g.Expect(knownNodes(cluster, &lifeboatv1.Inventory{Nodes: nodeAt("192.0.2.7")}, peers)).To(Equal(nodeAt("192.0.2.7")))
	g.Expect(knownNodes(cluster, nil, nil)).To(BeEmpty())
}
