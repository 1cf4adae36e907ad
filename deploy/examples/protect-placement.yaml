# protect.yaml with a Placement. With no preferredCluster, Lifeboat chooses once
# among the policy's clusters that meet the Placement's constraints.
apiVersion: v1
kind: Namespace
metadata:
  name: billing
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: billing
  namespace: billing
  annotations:
    # Hands the decision over to Lifeboat.
    cluster.open-cluster-management.io/experimental-scheduling-disable: "true"
spec:
  numberOfClusters: 1
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: billing
  namespace: billing
spec:
  drPolicyRef:
    name: east-west
  placementRef:
    kind: Placement
    name: billing
  pvcSelector:
    matchLabels:
      app: billing
