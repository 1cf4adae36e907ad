package pull

import (
	. "github.com/onsi/gomega"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const addOnObjects = `
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata: {name: lifeboat}
spec: {}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: lifeboat-addon, namespace: lifeboat-system}
spec: {}
`

// A Placement that outlived the add-on would have OCM install the agents again.
func theAddOnOwnsItsPlacement(x *trial) {
	hub := x.Lab.Cluster(lab.Hub)
	x.Expect(hub.Apply(x.ctx, x.Lab.Root().Bin("crds", "addon"))).To(Succeed())
	x.Expect(hub.ApplyYAML(x.ctx, []byte(addOnObjects))).To(Succeed())
	uid, err := x.Lab.Kubectl(x.ctx, lab.Hub, "get", "clustermanagementaddon", "lifeboat", "--output=jsonpath={.metadata.uid}").Output()
	x.Expect(err).NotTo(HaveOccurred())
	x.Eventually(x.list(lab.Hub, &clusterv1beta1.PlacementList{}, lab.Namespace)).Should(HaveField("Items", ConsistOf(
		HaveField("OwnerReferences", ConsistOf(And(HaveField("Kind", "ClusterManagementAddOn"), HaveField("UID", BeEquivalentTo(uid))))))))
}
