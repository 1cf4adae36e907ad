apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-25T12:37:23Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "452"
  uid: a2192c80-950d-44ca-8cf8-f7d6e863981c
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  key: cHVibGljLWZpeHR1cmUta2V5LWZvci10ZXN0cy1vbmx5
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T12:37:21Z"
  name: fixture-key
  namespace: lifeboat-system
  resourceVersion: "399"
  uid: 5c4c1d59-e5ab-4f81-a0cc-cfb5819f2b7f
type: Opaque
---
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata:
  creationTimestamp: "2026-12-25T12:37:21Z"
  finalizers:
  - lifeboat.io/bucket-in-use
  generation: 1
  name: fixture
  resourceVersion: "474"
  uid: 4bdc5be2-76df-461a-96cd-f90a055cfbc8
spec:
  bucket: fixture
  endpoint: http://127.0.0.1:24735
  keeper: east
  keySecretRef:
    name: fixture-key
  secretRef:
    name: east-s3
status:
  catalog:
    completionTime: "2026-12-25T12:37:24Z"
  chores:
  - name: Retention
  - name: Maintenance
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:24Z"
    message: The bucket held 0 backups, and each has a Backup
    observedGeneration: 1
    reason: Imported
    status: "True"
    type: Cataloged
  - lastTransitionTime: "2026-12-25T12:37:21Z"
    message: Cluster east looks after the bucket
    observedGeneration: 1
    reason: KeeperAssigned
    status: "True"
    type: Scheduled
  - lastTransitionTime: "2026-12-25T12:37:23Z"
    message: Cluster east runs retention and maintenance
    observedGeneration: 1
    reason: ChoresDone
    status: "True"
    type: Maintained
  - lastTransitionTime: "2026-12-25T12:37:22Z"
    message: 'The agents can write, read and delete. KEEP A COPY OF THE KEY IN SECRET
      lifeboat-system/fixture-key OUTSIDE THE HUB: nothing in the bucket can be restored
      without it'
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  keeper:
    cluster: east
    since: "2026-12-25T12:37:21Z"
  keySecretRef:
    name: fixture-key
    namespace: lifeboat-system
  longestLease: 2m0s
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  creationTimestamp: "2026-12-25T12:37:21Z"
  finalizers:
  - drpolicies.ramendr.openshift.io/ramen
  generation: 1
  name: fixture
  resourceVersion: "455"
  uid: b0d674a9-b426-4834-8364-c69f6f6c056b
spec:
  drClusterSet:
  - name: east
    s3ProfileName: fixture
  - name: west
    s3ProfileName: fixture
  schedulingInterval: 5m
status:
  clusters:
  - name: east
    s3ProfileName: fixture
  - name: west
    s3ProfileName: fixture
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:22Z"
    message: The policy is usable
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Validated
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  annotations:
    cluster.open-cluster-management.io/experimental-scheduling-disable: "true"
    drplacementcontrol.ramendr.openshift.io/drpc-name: wiki
    drplacementcontrol.ramendr.openshift.io/drpc-namespace: lifeboat-system
  creationTimestamp: "2026-12-25T12:37:23Z"
  generation: 1
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "465"
  uid: 1801bcf1-a2bb-4c6f-b671-dbb70dc4bd1d
spec:
  decisionStrategy:
    groupStrategy:
      clustersPerDecisionGroup: 0
  numberOfClusters: 1
  prioritizerPolicy:
    mode: Additive
  scoreRateLimit: 1m
  sortBy: ClusterName
  spreadPolicy: {}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: PlacementDecision
metadata:
  creationTimestamp: "2026-12-25T12:37:26Z"
  generation: 1
  labels:
    cluster.open-cluster-management.io/decision-group-index: "0"
    cluster.open-cluster-management.io/placement: wiki
  name: wiki-decision-1
  namespace: lifeboat-system
  ownerReferences:
  - apiVersion: cluster.open-cluster-management.io/v1beta1
    controller: true
    kind: Placement
    name: wiki
    uid: 1801bcf1-a2bb-4c6f-b671-dbb70dc4bd1d
  resourceVersion: "627"
  uid: bb3f67af-1594-4407-a324-7e8823848e90
status:
  decisions:
  - clusterName: west
    reason: west
---
apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata:
  annotations:
    drplacementcontrol.ramendr.openshift.io/drpc-name: shop
    drplacementcontrol.ramendr.openshift.io/drpc-namespace: shop
  creationTimestamp: "2026-12-25T12:37:24Z"
  generation: 1
  name: shop
  namespace: shop
  resourceVersion: "527"
  uid: 0df7fc8f-d445-4754-bd47-2695a1b9f741
spec:
  clusterReplicas: 1
  schedulerName: ramen
status:
  decisions:
  - clusterName: west
    clusterNamespace: west
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  creationTimestamp: "2026-12-25T12:37:23Z"
  finalizers:
  - drpc.ramendr.openshift.io/finalizer
  generation: 2
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "696"
  uid: 7747c57b-b27e-44d8-b8bf-9de48e548ec3
spec:
  action: Relocate
  drPolicyRef:
    name: fixture
  placementRef:
    kind: Placement
    name: wiki
  preferredCluster: west
  protectedNamespaces:
  - wiki
  pvcSelector: {}
status:
  actionDuration: 8.622s
  actionStartTime: "2026-12-25T12:37:35Z"
  actionTimes:
  - action: Relocate
    duration: 8.622s
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:43Z"
    message: the application is placed on west
    observedGeneration: 2
    reason: Relocated
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T12:37:49Z"
    message: cluster east holds a whole recovery point
    observedGeneration: 2
    reason: Success
    status: "True"
    type: PeerReady
  - lastTransitionTime: "2026-12-25T12:37:54Z"
    message: every volume on west is replicated
    observedGeneration: 2
    reason: Protected
    status: "True"
    type: Protected
  lastGroupSyncBytes: 9150
  lastGroupSyncDuration: 2.936s
  lastGroupSyncTime: "2026-12-25T12:37:51Z"
  lastKnownDRState: Relocated
  lastKubeObjectProtectionTime: "2026-12-25T12:37:51Z"
  observedGeneration: 2
  phase: Relocated
  preferredDecision:
    clusterName: west
    clusterNamespace: west
  progression: Completed
  protection:
    clusters:
    - name: east
      s3ProfileName: fixture
    - name: west
      s3ProfileName: fixture
    lineage: a63cd2cbe386
    live:
      basePoint: 1-f98393a5ddb9-1798202258052
      cause: Relocate
      cluster: west
      epoch:
        id: d26e2abb29b2
        number: 2
    placed: true
    replication:
      schedulingInterval: 5m
  recoveryPoints:
  - bytes: 4609
    captureTime: "2026-12-25T12:37:43Z"
    duration: 1.941s
    id: 2-d26e2abb29b2-1798202263153
  - bytes: 4609
    captureTime: "2026-12-25T12:37:38Z"
    duration: 1.054s
    id: 1-f98393a5ddb9-1798202258052
  - bytes: 9904
    captureTime: "2026-12-25T12:37:26Z"
    duration: 3.987s
    id: 1-f98393a5ddb9-1798202246716
  resourceConditions:
    conditions:
    - lastTransitionTime: "2026-12-25T12:37:43Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: DataReady
    - lastTransitionTime: "2026-12-25T12:37:54Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: DataProtected
    - lastTransitionTime: "2026-12-25T12:37:43Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: ClusterDataReady
    - lastTransitionTime: "2026-12-25T12:37:54Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: ClusterDataProtected
    resourceMeta:
      generation: 5
      kind: VolumeReplicationGroup
      name: wiki
      namespace: lifeboat-system
      protectedpvcs:
      - wiki
  workloads:
    epoch:
      id: d26e2abb29b2
      number: 2
    ready: true
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  creationTimestamp: "2026-12-25T12:37:24Z"
  finalizers:
  - drpc.ramendr.openshift.io/finalizer
  generation: 1
  name: shop
  namespace: shop
  resourceVersion: "682"
  uid: f37e1826-add6-4bf7-8e85-9b3b3de5872f
spec:
  drPolicyRef:
    name: fixture
  placementRef:
    kind: PlacementRule
    name: shop
  preferredCluster: west
  pvcSelector:
    matchLabels:
      app: shop
status:
  actionDuration: 2.793s
  actionStartTime: "2026-12-25T12:37:24Z"
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:27Z"
    message: the application is placed on west
    observedGeneration: 1
    reason: Deployed
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T12:37:29Z"
    message: cluster east holds a whole recovery point
    observedGeneration: 1
    reason: Success
    status: "True"
    type: PeerReady
  - lastTransitionTime: "2026-12-25T12:37:52Z"
    message: every volume on west is replicated
    observedGeneration: 1
    reason: Protected
    status: "True"
    type: Protected
  lastGroupSyncBytes: 204
  lastGroupSyncDuration: 90.369121ms
  lastGroupSyncTime: "2026-12-25T12:37:29Z"
  lastKnownDRState: Initial
  observedGeneration: 1
  phase: Deployed
  preferredDecision:
    clusterName: west
    clusterNamespace: west
  progression: Completed
  protection:
    clusters:
    - name: east
      s3ProfileName: fixture
    - name: west
      s3ProfileName: fixture
    lineage: 84b18792bda5
    live:
      cause: Deploy
      cluster: west
      epoch:
        id: 5d681338715f
        number: 1
    placed: true
    replication:
      schedulingInterval: 5m
  resourceConditions:
    conditions:
    - lastTransitionTime: "2026-12-25T12:37:29Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: DataReady
    - lastTransitionTime: "2026-12-25T12:37:51Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: DataProtected
    - lastTransitionTime: "2026-12-25T12:37:26Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: ClusterDataReady
    - lastTransitionTime: "2026-12-25T12:37:51Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: ClusterDataProtected
    resourceMeta:
      generation: 2
      kind: VolumeReplicationGroup
      name: shop
      namespace: shop
      protectedpvcs:
      - shop
  workloads:
    epoch:
      id: 5d681338715f
      number: 1
    ready: true
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: 97f13e24-0c67-441e-800e-080f42ecdfdc
  creationTimestamp: "2026-12-25T12:37:54Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: dump
  namespace: lifeboat-system
  resourceVersion: "732"
  uid: 97f13e24-0c67-441e-800e-080f42ecdfdc
spec:
  bucket: fixture
  cleanPolicy: Retain
  cluster: west
  database:
    dumpCommand:
    - printf
    - '%s'
    - |
      CREATE TABLE pages (title text);
      INSERT INTO pages VALUES ('Grüße');
    loadCommand:
    - sh
    - -c
    - cat >"$LOADED"
    members:
      matchLabels:
        app: wiki
  includedNamespaces:
  - wiki
status:
  arrival: 689
  cluster: west
  completionTime: "2026-12-25T12:37:59Z"
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:59Z"
    message: Runs in container main of pod wiki/wiki-b76554654-8v428
    observedGeneration: 1
    reason: MemberChosen
    status: "True"
    type: Scheduled
  - lastTransitionTime: "2026-12-25T12:37:59Z"
    message: All that was asked for is done
    observedGeneration: 1
    reason: Completed
    status: "False"
    type: Failed
  member:
    container: main
    namespace: wiki
    pod: wiki-b76554654-8v428
  namespaces:
  - wiki
  phase: Completed
  progress:
    bytesDone: 71
    bytesTotal: 71
  startTime: "2026-12-25T12:37:58Z"
  stored:
    id: 97f13e24-0c67-441e-800e-080f42ecdfdc
    namespace: lifeboat-system
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: 1329be72-0771-4110-be97-183c14e7b18b
  creationTimestamp: "2026-12-25T12:37:54Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: files
  namespace: lifeboat-system
  resourceVersion: "713"
  uid: 1329be72-0771-4110-be97-183c14e7b18b
spec:
  bucket: fixture
  cleanPolicy: Retain
  cluster: west
  includedNamespaces:
  - wiki
status:
  arrival: 688
  cluster: west
  completionTime: "2026-12-25T12:37:58Z"
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:58Z"
    message: All that was asked for is done
    observedGeneration: 1
    reason: Completed
    status: "False"
    type: Failed
  namespaces:
  - wiki
  phase: Completed
  progress:
    bytesDone: 5545780
    bytesTotal: 5545780
    objects: 10
    volumesDone: 1
    volumesTotal: 1
  startTime: "2026-12-25T12:37:55Z"
  stored:
    id: 1329be72-0771-4110-be97-183c14e7b18b
    namespace: lifeboat-system
