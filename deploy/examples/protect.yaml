# Protects the PVCs labelled app=orders. Apply it on the hub, and have your
# GitOps tool deploy the application to the cluster that the rule decides.
#
#   kubectl -n orders patch drpc orders --type merge -p '{"spec":{"action":"Failover","failoverCluster":"west"}}'
#   kubectl -n orders patch drpc orders --type merge -p '{"spec":{"action":"Relocate"}}'
apiVersion: v1
kind: Namespace
metadata:
  name: orders
---
apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata:
  name: orders
  namespace: orders
spec:
  schedulerName: ramen # hands the decision over to Lifeboat
  clusterReplicas: 1
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: orders
  namespace: orders
spec:
  drPolicyRef:
    name: east-west
  placementRef:
    kind: PlacementRule
    name: orders
  pvcSelector:
    matchLabels:
      app: orders
  preferredCluster: east
