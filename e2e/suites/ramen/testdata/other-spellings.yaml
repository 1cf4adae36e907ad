# The 2021 spelling, and the fields that the recorded objects lack.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: old}
spec:
  drClusterSet: [{name: dr1, s3ProfileName: s3-dr1}, {name: dr2, s3ProfileName: s3-dr2}]
  schedulingInterval: 1h
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata: {name: full}
spec: {s3ProfileName: s3-dr1, region: north, cidrs: [192.0.2.0/24], clusterFence: Unfenced}
status: {maintenanceModes: [{storageProvisioner: p, targetID: t}]}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: old, namespace: app-0}
spec:
  action: Failback
  drPolicyRef: {name: old}
  placementRef: {kind: PlacementRule, name: old}
  pvcSelector: {matchLabels: {app: old}}
status: {lastKnownDRState: Failed-over}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: full, namespace: app-0}
spec:
  drPolicyRef: {apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, name: policy}
  placementRef: {apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, name: full, namespace: app-0}
  pvcSelector: {}
  protectedNamespaces: [app-0]
  dryRun: true
  retainNamespaceSCCAcrossPeers: true
  kubeObjectProtection:
    captureInterval: 5m0s
    kubeObjectSelector: {}
    recipeRef: {name: r, namespace: app-0}
    recipeParameters: {A: [b]}
  volSyncSpec:
    disabled: true
    moverConfig: [{pvcName: data, pvcNamespace: app-0, moverSecurityContext: {runAsUser: 1000}}]
    rdSpec: [{protectedPVC: {name: data}}]
    rsSpec: [{protectedPVC: {name: data}}]
