apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T15:02:09Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "516"
  uid: f20577a8-dd97-4a95-aac1-e314ff595d22
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  key: TElGRUJPQVQtS0VZLVJEQUtZVTNMWEwySjNENlNDNUE3WlgzUlZMTE9EQlhYNFpMRUc0S1BLM05QU0JSSzNHVzU6cHVibGljLWZpeHR1cmUta2V5LWZvci10ZXN0cy1vbmx5
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T15:02:08Z"
  name: fixture-key
  namespace: lifeboat-system
  resourceVersion: "1145"
  uid: 44154e38-9299-4f63-836e-a281bf42338e
type: Opaque
---
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata:
  creationTimestamp: "2027-01-02T15:02:08Z"
  finalizers:
  - lifeboat.io/bucket-in-use
  generation: 2
  name: fixture
  resourceVersion: "1469"
  uid: f4bb00b0-fb25-476a-abd7-2e3d2a0049d9
spec:
  bucket: fixture
  create: true
  endpoint: http://127.0.0.1:20056
  keeper: east
  keyRecipients:
  - age156s6zvqgjxf6gq0030pqg9ced79xr0x8vu627pmftpzthygaqdqqs60pp5
  keySecretRef:
    name: fixture-key
  secretRef:
    name: east-s3
status:
  catalog:
    completionTime: "2027-01-02T15:02:14Z"
  chores:
  - name: Locks
  - lastDone: "2027-01-02T15:02:27Z"
    name: Keys
  - name: Retention
  - lastDone: "2027-01-02T15:02:17Z"
    name: Maintenance
  - name: Versions
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:08Z"
    message: Cluster east looks after the bucket
    observedGeneration: 2
    reason: KeeperAssigned
    status: "True"
    type: Scheduled
  - lastTransitionTime: "2027-01-02T15:02:14Z"
    message: The bucket held 0 backups, and each has a Backup
    observedGeneration: 1
    reason: Imported
    status: "True"
    type: Cataloged
  - lastTransitionTime: "2027-01-02T15:02:31Z"
    message: The hub's objects have changed, and are being saved
    observedGeneration: 2
    reason: Saving
    status: Unknown
    type: HubSaved
  - lastTransitionTime: "2027-01-02T15:02:10Z"
    message: Cluster east runs retention and maintenance
    observedGeneration: 2
    reason: ChoresDone
    status: "True"
    type: Maintained
  - lastTransitionTime: "2027-01-02T15:02:32Z"
    message: 'No live keeper has checked the bucket: if this lasts, check the conditions
      Scheduled and Ready'
    observedGeneration: 2
    reason: WaitingForKeeper
    status: Unknown
    type: Verified
  - lastTransitionTime: "2027-01-02T15:02:25Z"
    message: The object lifeboat/v1/_key/828295a3f2eefc24.age holds the key for spec.keyRecipients
    observedGeneration: 2
    reason: Wrapped
    status: "True"
    type: KeySaved
  - lastTransitionTime: "2027-01-02T15:02:32Z"
    message: The agents can write, read and delete
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2027-01-02T15:02:27Z"
    message: The bucket's records and repositories open with no earlier key
    observedGeneration: 2
    reason: Rotated
    status: "True"
    type: KeyRotated
  hubSave:
    stored:
      digest: 6ff93834372c536c657890d3
      hub: deb8e225a2bdd7dfea4f343682cd0fcb9beb3514f271780752ee03cd4bcd9591
      name: 20270102-150225.317
      parts: 1
      time: "2027-01-02T15:02:25.317000Z"
  keeper:
    cluster: east
    since: "2027-01-02T15:02:08Z"
  key:
    copies:
    - east
    distributed: true
    fingerprint: 227ba596731226820627ba0173a9d28e
    holders:
    - east
    wrapped: lifeboat/v1/_key/828295a3f2eefc24.age
  keySecretRef:
    name: fixture-key
    namespace: lifeboat-system
  longestLease: 4s
  marking:
    revision: VM3H7VDGW2ZPZC62L36Y4WACBK-1798902134
  storeID: VAPVYQ7IM6NYC4664F6F7PC33K
  verification:
    revision: VM3H7VDGW2ZPZC62L36Y4WACBK
    time: "2027-01-02T15:02:10Z"
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  creationTimestamp: "2027-01-02T15:02:08Z"
  finalizers:
  - drpolicies.ramendr.openshift.io/ramen
  generation: 1
  name: fixture
  resourceVersion: "672"
  uid: fe32423a-089d-48ad-a896-c342303ceb3d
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
  - lastTransitionTime: "2027-01-02T15:02:13Z"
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
  creationTimestamp: "2027-01-02T15:02:09Z"
  generation: 1
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "676"
  uid: f037bfc8-cbc5-4067-9970-21dbefd9be07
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
  creationTimestamp: "2027-01-02T15:02:14Z"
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
    uid: f037bfc8-cbc5-4067-9970-21dbefd9be07
  resourceVersion: "1052"
  uid: 4d6bde19-073d-4945-a180-febe90e70a34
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
  creationTimestamp: "2027-01-02T15:02:09Z"
  generation: 1
  name: shop
  namespace: shop
  resourceVersion: "809"
  uid: bd5420fe-dcf4-40cf-9a90-9d9eb519f9d3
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
  annotations:
    lifeboat.io/action-requested-by: '{"user":"admin","time":"2027-01-02T15:02:17Z","uid":"f84b0ea6-dca6-4051-9318-d1d3e87e5c17","generation":2,"signature":"8dd9a95513325889912562bf8a591f28"}'
    lifeboat.io/requested-by: '{"user":"admin","time":"2027-01-02T15:02:09Z","signature":"71b4b0b396a827c33d71b1a675788b0b"}'
  creationTimestamp: "2027-01-02T15:02:09Z"
  finalizers:
  - drpc.ramendr.openshift.io/finalizer
  generation: 2
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "1326"
  uid: f84b0ea6-dca6-4051-9318-d1d3e87e5c17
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
  actionDuration: 4.132s
  actionStartTime: "2027-01-02T15:02:17Z"
  actionTimes:
  - action: Relocate
    duration: 4.132s
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:21Z"
    message: the application is placed on west
    observedGeneration: 2
    reason: Relocated
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T15:02:23Z"
    message: cluster east holds a whole recovery point
    observedGeneration: 2
    reason: Success
    status: "True"
    type: PeerReady
  - lastTransitionTime: "2027-01-02T15:02:31Z"
    message: every volume on west is replicated
    observedGeneration: 2
    reason: Protected
    status: "True"
    type: Protected
  - lastTransitionTime: "2027-01-02T15:02:31Z"
    message: the application runs on west
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: WorkloadsReady
  expectedWorkloads:
    epoch:
      id: 21456c78a595
      number: 2
    presence: Mounted
  history:
  - action: Relocate
    completionTime: "2027-01-02T15:02:21Z"
    epoch:
      id: 21456c78a595
      number: 2
    from: east
    loss:
      nothing: true
    outcome: Completed
    point: 1-79902c1bf9bf-1798902140214
    requestedBy:
      time: "2027-01-02T15:02:17Z"
      user: admin
    startTime: "2027-01-02T15:02:17Z"
    to: west
  - action: Protect
    completionTime: "2027-01-02T15:02:17Z"
    epoch:
      id: 79902c1bf9bf
      number: 1
    loss:
      nothing: true
    outcome: Completed
    requestedBy:
      time: "2027-01-02T15:02:09Z"
      user: admin
    startTime: "2027-01-02T15:02:13Z"
    to: east
  lastGroupSyncBytes: 9361
  lastGroupSyncDuration: 442ms
  lastGroupSyncTime: "2027-01-02T15:02:29Z"
  lastKnownDRState: Relocated
  lastKubeObjectProtectionTime: "2027-01-02T15:02:29Z"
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
    lastSync: 2-21456c78a595-1798902149236
    lastSyncByHub: "2027-01-02T15:02:30Z"
    lineage: 2d285e73beda
    live:
      basePoint: 1-79902c1bf9bf-1798902140214
      cause: Relocate
      cluster: west
      epoch:
        id: 21456c78a595
        number: 2
    placed: true
    policy: fixture
    replication:
      schedulingInterval: 5m
  readyStandbys:
  - east
  recoveryPoints:
  - bytes: 4609
    captureTime: "2027-01-02T15:02:21Z"
    duration: 591ms
    id: 2-21456c78a595-1798902141709
  - bytes: 4609
    captureTime: "2027-01-02T15:02:20Z"
    duration: 372ms
    id: 1-79902c1bf9bf-1798902140214
  - bytes: 10245
    captureTime: "2027-01-02T15:02:14Z"
    duration: 1.307s
    id: 1-79902c1bf9bf-1798902134878
  resourceConditions:
    conditions:
    - lastTransitionTime: "2027-01-02T15:02:21Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: DataReady
    - lastTransitionTime: "2027-01-02T15:02:30Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: DataProtected
    - lastTransitionTime: "2027-01-02T15:02:21Z"
      message: ""
      observedGeneration: 5
      reason: Ready
      status: "True"
      type: ClusterDataReady
    - lastTransitionTime: "2027-01-02T15:02:30Z"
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
      id: 21456c78a595
      number: 2
    presence: Mounted
    ready: true
    reason: Ready
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  annotations:
    lifeboat.io/action-requested-by: '{"user":"admin","time":"2027-01-02T15:02:09Z","generation":1,"signature":"d1f3ab6852c944e7923638789fa2b2b5"}'
    lifeboat.io/requested-by: '{"user":"admin","time":"2027-01-02T15:02:09Z","signature":"5848f287be844ead4e2f0d7ed1bb326c"}'
  creationTimestamp: "2027-01-02T15:02:09Z"
  finalizers:
  - drpc.ramendr.openshift.io/finalizer
  generation: 1
  name: shop
  namespace: shop
  resourceVersion: "1319"
  uid: 88a1852d-a068-474f-9f4a-f621c52ef1ba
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
  actionDuration: 1.176s
  actionStartTime: "2027-01-02T15:02:13Z"
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:14Z"
    message: the application is placed on west
    observedGeneration: 1
    reason: Deployed
    status: "True"
    type: Available
  - lastTransitionTime: "2027-01-02T15:02:15Z"
    message: cluster east holds a whole recovery point
    observedGeneration: 1
    reason: Success
    status: "True"
    type: PeerReady
  - lastTransitionTime: "2027-01-02T15:02:30Z"
    message: every volume on west is replicated
    observedGeneration: 1
    reason: Protected
    status: "True"
    type: Protected
  - lastTransitionTime: "2027-01-02T15:02:25Z"
    message: the application runs on west
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: WorkloadsReady
  expectedWorkloads:
    epoch:
      id: 38bd6aeb03ec
      number: 1
    presence: Mounted
  history:
  - action: Protect
    completionTime: "2027-01-02T15:02:15Z"
    epoch:
      id: 38bd6aeb03ec
      number: 1
    loss:
      nothing: true
    outcome: Completed
    requestedBy:
      time: "2027-01-02T15:02:09Z"
      user: admin
    startTime: "2027-01-02T15:02:13Z"
    to: west
  lastGroupSyncBytes: 33
  lastGroupSyncDuration: 17.958258ms
  lastGroupSyncTime: "2027-01-02T15:02:15Z"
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
    lastSync: 1-38bd6aeb03ec-1798902149219
    lastSyncByHub: "2027-01-02T15:02:30Z"
    lineage: d8f12e7b1ab5
    live:
      cause: Deploy
      cluster: west
      epoch:
        id: 38bd6aeb03ec
        number: 1
    placed: true
    policy: fixture
    replication:
      schedulingInterval: 5m
  readyStandbys:
  - east
  resourceConditions:
    conditions:
    - lastTransitionTime: "2027-01-02T15:02:15Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: DataReady
    - lastTransitionTime: "2027-01-02T15:02:30Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: DataProtected
    - lastTransitionTime: "2027-01-02T15:02:14Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: ClusterDataReady
    - lastTransitionTime: "2027-01-02T15:02:30Z"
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
      id: 38bd6aeb03ec
      number: 1
    presence: Mounted
    ready: true
    reason: Ready
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: 3ab36c27-515f-44a2-9527-5477216b1d06
    lifeboat.io/requested-by: '{"user":"admin","time":"2027-01-02T15:02:31Z","signature":"1c5ded28056a89517fd3fa8ff9323d69"}'
  creationTimestamp: "2027-01-02T15:02:31Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: device
  namespace: lifeboat-system
  resourceVersion: "1424"
  uid: 3ab36c27-515f-44a2-9527-5477216b1d06
spec:
  bucket: fixture
  cleanPolicy: Retain
  cluster: west
  includedNamespaces:
  - device
status:
  arrival: 1331
  cluster: west
  completionTime: "2027-01-02T15:02:32Z"
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:32Z"
    message: All that was asked for is done
    observedGeneration: 1
    reason: Completed
    status: "False"
    type: Failed
  lockedUntil: "2027-01-02T16:02:33Z"
  namespaces:
  - device
  phase: Completed
  progress:
    bytesDone: 4194304
    bytesTotal: 4194304
    objects: 4
    volumesDone: 1
    volumesTotal: 1
  requestedBy:
    time: "2027-01-02T15:02:31Z"
    user: admin
  startTime: "2027-01-02T15:02:31Z"
  stored:
    id: 3ab36c27-515f-44a2-9527-5477216b1d06
    namespace: lifeboat-system
  volumes:
  - device/device
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: f74bc8bb-564a-4a83-baf0-8320fc2b63d9
    lifeboat.io/requested-by: '{"user":"admin","time":"2027-01-02T15:02:31Z","signature":"9a0a0c19fab1dd758ca90657d6a45aa4"}'
  creationTimestamp: "2027-01-02T15:02:31Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: dump
  namespace: lifeboat-system
  resourceVersion: "1445"
  uid: f74bc8bb-564a-4a83-baf0-8320fc2b63d9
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
  arrival: 1333
  cluster: west
  completionTime: "2027-01-02T15:02:32Z"
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:32Z"
    message: Runs in container main of pod wiki/wiki-5f6f4b5f46-l2g58
    observedGeneration: 1
    reason: MemberChosen
    status: "True"
    type: Scheduled
  - lastTransitionTime: "2027-01-02T15:02:32Z"
    message: All that was asked for is done
    observedGeneration: 1
    reason: Completed
    status: "False"
    type: Failed
  lockedUntil: "2027-01-02T16:02:33Z"
  member:
    container: main
    namespace: wiki
    pod: wiki-5f6f4b5f46-l2g58
  namespaces:
  - wiki
  phase: Completed
  progress:
    bytesDone: 71
    bytesTotal: 71
  requestedBy:
    time: "2027-01-02T15:02:31Z"
    user: admin
  startTime: "2027-01-02T15:02:32Z"
  stored:
    id: f74bc8bb-564a-4a83-baf0-8320fc2b63d9
    namespace: lifeboat-system
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata:
  annotations:
    lifeboat.io/backup-id: 76b2acb7-905c-4234-85a1-2aba544aafd3
    lifeboat.io/requested-by: '{"user":"admin","time":"2027-01-02T15:02:31Z","signature":"3d425f6ddb875283e615e64d930334ce"}'
  creationTimestamp: "2027-01-02T15:02:31Z"
  finalizers:
  - lifeboat.io/backup-protection
  generation: 1
  name: files
  namespace: lifeboat-system
  resourceVersion: "1408"
  uid: 76b2acb7-905c-4234-85a1-2aba544aafd3
spec:
  bucket: fixture
  cleanPolicy: Retain
  cluster: west
  includedNamespaces:
  - wiki
status:
  arrival: 1328
  cluster: west
  completionTime: "2027-01-02T15:02:32Z"
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:32Z"
    message: All that was asked for is done
    observedGeneration: 1
    reason: Completed
    status: "False"
    type: Failed
  lockedUntil: "2027-01-02T16:02:33Z"
  namespaces:
  - wiki
  phase: Completed
  progress:
    bytesDone: 5545780
    bytesTotal: 5545780
    objects: 10
    volumesDone: 1
    volumesTotal: 1
  requestedBy:
    time: "2027-01-02T15:02:31Z"
    user: admin
  startTime: "2027-01-02T15:02:31Z"
  stored:
    id: 76b2acb7-905c-4234-85a1-2aba544aafd3
    namespace: lifeboat-system
  volumes:
  - wiki/wiki
