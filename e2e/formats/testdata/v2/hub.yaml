apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T12:39:51Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "451"
  uid: f5c6f3da-c61b-47cc-89bd-c1812a2519b9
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
  creationTimestamp: "2026-12-31T12:39:50Z"
  name: fixture-key
  namespace: lifeboat-system
  resourceVersion: "376"
  uid: 1e3b3bd9-3961-459f-a853-5d60ea805109
type: Opaque
---
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata:
  creationTimestamp: "2026-12-31T12:39:50Z"
  finalizers:
  - lifeboat.io/bucket-in-use
  generation: 1
  name: fixture
  resourceVersion: "508"
  uid: d7e90c4a-33c2-4ba6-add7-7a9c5e014dd5
spec:
  bucket: fixture
  endpoint: http://127.0.0.1:19135
  keeper: east
  keySecretRef:
    name: fixture-key
  secretRef:
    name: east-s3
status:
  catalog:
    completionTime: "2026-12-31T12:39:51Z"
  chores:
  - name: Retention
  - name: Maintenance
  conditions:
  - lastTransitionTime: "2026-12-31T12:39:51Z"
    message: The bucket held 0 backups, and each has a Backup
    observedGeneration: 1
    reason: Imported
    status: "True"
    type: Cataloged
  - lastTransitionTime: "2026-12-31T12:39:51Z"
    message: Cluster east runs retention and maintenance
    observedGeneration: 1
    reason: ChoresDone
    status: "True"
    type: Maintained
  - lastTransitionTime: "2026-12-31T12:39:50Z"
    message: 'The agents can write, read and delete. KEEP A COPY OF THE KEY IN SECRET
      lifeboat-system/fixture-key OUTSIDE THE HUB: nothing in the bucket can be restored
      without it'
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T12:39:50Z"
    message: Cluster east looks after the bucket
    observedGeneration: 1
    reason: KeeperAssigned
    status: "True"
    type: Scheduled
  keeper:
    cluster: east
    since: "2026-12-31T12:39:50Z"
  keySecretRef:
    name: fixture-key
    namespace: lifeboat-system
  longestLease: 2m0s
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  creationTimestamp: "2026-12-31T12:39:50Z"
  finalizers:
  - drpolicies.ramendr.openshift.io/ramen
  generation: 1
  name: fixture
  resourceVersion: "447"
  uid: 81219064-5ecd-4c2c-adf1-11aec8ba2bc6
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
  - lastTransitionTime: "2026-12-31T12:39:50Z"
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
  creationTimestamp: "2026-12-31T12:39:51Z"
  generation: 1
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "453"
  uid: c7a69756-ff43-4469-bd64-7b9f726c747d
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
  creationTimestamp: "2026-12-31T12:39:52Z"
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
    uid: c7a69756-ff43-4469-bd64-7b9f726c747d
  resourceVersion: "619"
  uid: 744f5f27-4011-48f1-9610-2cae5690a2f3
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
  creationTimestamp: "2026-12-31T12:39:51Z"
  generation: 1
  name: shop
  namespace: shop
  resourceVersion: "555"
  uid: 53da4d28-2e31-4f03-b30e-55bd46559469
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
  creationTimestamp: "2026-12-31T12:39:51Z"
  finalizers:
  - drpc.ramendr.openshift.io/finalizer
  generation: 2
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "661"
  uid: 9c0844c7-d5ab-4c48-b3e2-73cface81327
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
  actionDuration: 4.93s
  actionStartTime: "2026-12-31T12:39:57Z"
  actionTimes:
  - action: Relocate
    duration: 4.93s
  conditions:
  - lastTransitionTime: "2026-12-31T12:40:02Z"
    message: the application is placed on west
    observedGeneration: 2
    reason: Relocated
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T12:40:04Z"
    message: cluster east holds a whole recovery point
    observedGeneration: 2
    reason: Success
    status: "True"
    type: PeerReady
  - lastTransitionTime: "2026-12-31T12:40:08Z"
    message: every volume on west is replicated
    observedGeneration: 2
    reason: Protected
    status: "True"
    type: Protected
  lastGroupSyncBytes: 9150
  lastGroupSyncDuration: 1.087s
  lastGroupSyncTime: "2026-12-31T12:40:06Z"
  lastKnownDRState: Relocated
  lastKubeObjectProtectionTime: "2026-12-31T12:40:06Z"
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
    lineage: 6c889b30bcc5
    live:
      basePoint: 1-3e6593c83d34-1798720799033
      cause: Relocate
      cluster: west
      epoch:
        id: 6d90075a3f2a
        number: 2
    placed: true
    replication:
      schedulingInterval: 5m
  recoveryPoints:
  - bytes: 4608
    captureTime: "2026-12-31T12:40:02Z"
    duration: 1.129s
    id: 2-6d90075a3f2a-1798720802285
  - bytes: 4609
    captureTime: "2026-12-31T12:39:59Z"
    duration: 731ms
    id: 1-3e6593c83d34-1798720799033
  - bytes: 9905
    captureTime: "2026-12-31T12:39:52Z"
    duration: 1.947s
    id: 1-3e6593c83d34-1798720792638
  resourceConditions:
    conditions:
    - lastTransitionTime: "2026-12-31T12:39:51Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: DataReady
    - lastTransitionTime: "2026-12-31T12:40:08Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: DataProtected
    - lastTransitionTime: "2026-12-31T12:39:51Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: ClusterDataReady
    - lastTransitionTime: "2026-12-31T12:40:08Z"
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
      id: 6d90075a3f2a
      number: 2
    ready: true
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  creationTimestamp: "2026-12-31T12:39:51Z"
  finalizers:
  - drpc.ramendr.openshift.io/finalizer
  generation: 1
  name: shop
  namespace: shop
  resourceVersion: "652"
  uid: 6b3ca063-1b13-4e16-9b2c-7b30a22c4879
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
  actionDuration: 1.268s
  actionStartTime: "2026-12-31T12:39:51Z"
  conditions:
  - lastTransitionTime: "2026-12-31T12:39:52Z"
    message: the application is placed on west
    observedGeneration: 1
    reason: Deployed
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T12:39:53Z"
    message: cluster east holds a whole recovery point
    observedGeneration: 1
    reason: Success
    status: "True"
    type: PeerReady
  - lastTransitionTime: "2026-12-31T12:40:07Z"
    message: every volume on west is replicated
    observedGeneration: 1
    reason: Protected
    status: "True"
    type: Protected
  lastGroupSyncBytes: 68
  lastGroupSyncDuration: 37.579705ms
  lastGroupSyncTime: "2026-12-31T12:39:53Z"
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
    lineage: 8c4108fd94d5
    live:
      cause: Deploy
      cluster: west
      epoch:
        id: 5060ee545b5e
        number: 1
    placed: true
    replication:
      schedulingInterval: 5m
  resourceConditions:
    conditions:
    - lastTransitionTime: "2026-12-31T12:39:52Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: DataReady
    - lastTransitionTime: "2026-12-31T12:40:06Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: DataProtected
    - lastTransitionTime: "2026-12-31T12:39:52Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: ClusterDataReady
    - lastTransitionTime: "2026-12-31T12:40:06Z"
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
      id: 5060ee545b5e
      number: 1
    ready: true
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: 5eeb9d08-baa2-46e2-8dbb-eade93e24ac9
  creationTimestamp: "2026-12-31T12:40:08Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: dump
  namespace: lifeboat-system
  resourceVersion: "698"
  uid: 5eeb9d08-baa2-46e2-8dbb-eade93e24ac9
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
  arrival: 664
  cluster: west
  completionTime: "2026-12-31T12:40:10Z"
  conditions:
  - lastTransitionTime: "2026-12-31T12:40:10Z"
    message: Runs in container main of pod wiki/wiki-5f6f4b5f46-lp57f
    observedGeneration: 1
    reason: MemberChosen
    status: "True"
    type: Scheduled
  - lastTransitionTime: "2026-12-31T12:40:10Z"
    message: All that was asked for is done
    observedGeneration: 1
    reason: Completed
    status: "False"
    type: Failed
  member:
    container: main
    namespace: wiki
    pod: wiki-5f6f4b5f46-lp57f
  namespaces:
  - wiki
  phase: Completed
  progress:
    bytesDone: 71
    bytesTotal: 71
  startTime: "2026-12-31T12:40:09Z"
  stored:
    id: 5eeb9d08-baa2-46e2-8dbb-eade93e24ac9
    namespace: lifeboat-system
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: 248a8705-dfb1-4184-ab03-0de71d7969ed
  creationTimestamp: "2026-12-31T12:40:08Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: files
  namespace: lifeboat-system
  resourceVersion: "682"
  uid: 248a8705-dfb1-4184-ab03-0de71d7969ed
spec:
  bucket: fixture
  cleanPolicy: Retain
  cluster: west
  includedNamespaces:
  - wiki
status:
  arrival: 662
  cluster: west
  completionTime: "2026-12-31T12:40:09Z"
  conditions:
  - lastTransitionTime: "2026-12-31T12:40:09Z"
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
  startTime: "2026-12-31T12:40:08Z"
  stored:
    id: 248a8705-dfb1-4184-ab03-0de71d7969ed
    namespace: lifeboat-system
