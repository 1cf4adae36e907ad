package drcluster

import (
	"fmt"
	"net/netip"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// knownNodes are those of the cluster's last inventory that had any. A cluster that is down has none to show.
func knownNodes(cluster *dr.DRCluster, inventory *lifeboatv1.Inventory, peers []peer) []lifeboatv1.Node {
	switch {
	case len(peers) == 0:
		return nil
	case inventory == nil || len(inventory.Nodes) == 0:
		return cluster.Status.Nodes
	default:
		return inventory.Nodes
	}
}

// checkCIDRs says why fencing the ranges would not cut off this cluster, whole and alone. A cluster without
// ranges can only be fenced by hand, and one without peers needs no fence.
func (f facts) checkCIDRs() conditions.Condition {
	cidrs := f.cluster.Spec.CIDRs
	if problem := checkRanges(cidrs, nil); problem != "" {
		return conditions.False(reasonInvalidCIDR, "%s", problem)
	}
	if len(cidrs) == 0 || len(f.peers) == 0 || f.cluster.Spec.Lost {
		return conditions.Condition{}
	}
	for _, problem := range []string{checkRanges(cidrs, f.peers), checkNodes(cidrs, f.nodes)} {
		if problem != "" {
			return conditions.False(dr.ReasonCIDRMismatch, "%s", problem)
		}
	}
	return conditions.Condition{}
}

// checkRanges says what is wrong with ranges that are malformed, or would fence a peer too.
func checkRanges(cidrs []string, peers []peer) string {
	for _, cidr := range cidrs {
		own, err := netip.ParsePrefix(cidr)
		if err != nil {
			return fmt.Sprintf("spec.cidrs holds %.64q: write each range like 192.0.2.0/24", cidr)
		}
		for _, other := range peers {
			theirs := addressesWhere(other.nodes, own.Contains)
			for _, text := range other.cidrs {
				if prefix, err := netip.ParsePrefix(text); err == nil && own.Overlaps(prefix) {
					theirs = append(theirs, text)
				}
			}
			if len(theirs) > 0 {
				return fmt.Sprintf("Fencing %s would also cut off %s of cluster %s: narrow spec.cidrs to the cluster's own nodes", cidr, some(theirs), other.name)
			}
		}
	}
	return ""
}

// checkNodes says which of the cluster's nodes could still write once the ranges are fenced.
func checkNodes(cidrs []string, nodes []lifeboatv1.Node) string {
	if len(nodes) == 0 {
		return "The cluster's agent has not reported its nodes, so spec.cidrs can't be checked: start or upgrade the agent"
	}
	missed := addressesWhere(nodes, func(address netip.Addr) bool {
		return !slices.ContainsFunc(cidrs, func(cidr string) bool {
			prefix, err := netip.ParsePrefix(cidr)
			return err == nil && prefix.Contains(address)
		})
	})
	if len(missed) == 0 {
		return ""
	}
	return fmt.Sprintf("spec.cidrs does not cover %s, which a fence would leave able to write: add a range for each", some(missed))
}

// addressesWhere leaves out loopback and link-local addresses, from which no node reaches another site's storage.
func addressesWhere(nodes []lifeboatv1.Node, holds func(netip.Addr) bool) (found []string) {
	for _, node := range nodes {
		for _, text := range node.Addresses {
			if address, err := netip.ParseAddr(text); err == nil && address.IsGlobalUnicast() && holds(address.Unmap()) {
				found = append(found, fmt.Sprintf("%s (node %s)", text, node.Name))
			}
		}
	}
	return found
}

// CIDRProblem is why a cluster is not validated, if that lies in its ranges.
func CIDRProblem(cluster *dr.DRCluster) string {
	if validated := conditions.Of(cluster.Status.Conditions, dr.ConditionValidated); validated.Reason == reasonInvalidCIDR || validated.Reason == string(dr.ReasonCIDRMismatch) {
		return validated.Message
	}
	return ""
}
