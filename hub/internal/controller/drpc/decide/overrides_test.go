package decide

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestOverridesAreRefusedByName(t *testing.T) {
	const objects, failover = "protectedNamespaces: [wiki], ", "protectedNamespaces: [wiki], action: Failover, failoverCluster: west, "
	for spec, want := range map[string]string{
		objects + "overrides: [{cluster: west, registries: {a.test: b.test}}]":          "",
		"overrides: [{cluster: west, registries: {a.test: b.test}}]":                    "not supported for an application that a GitOps tool deploys",
		objects + "overrides: [{cluster: West}]":                                        `spec.overrides[0].cluster "West" is not in DRPolicy`,
		objects + "overrides: [{cluster: west}, {cluster: east, patches: [{patch: }]}]": "spec.overrides[1].patches[0]: it is empty",
		failover + "overrides: [{cluster: east, patches: [{patch: }]}]":                 "",
		failover + "overrides: [{cluster: west, patches: [{patch: }]}]":                 "spec.overrides[0].patches[0]",
		failover + "overrides: [{cluster: wset}]":                                       "wset",
	} {
		g := NewWithT(t)
		s := &situation{Facts: Facts{DRPC: &dr.DRPlacementControl{}}, ledger: &dr.Protection{Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}}}
		g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &s.DRPC.Spec)).To(Succeed())
		g.Expect(s.refusal().Message).To(ContainSubstring(want), spec)
		g.Expect(s.refusal().IsZero()).To(Equal(want == ""), spec)
	}
}
