apiVersion: v1
kind: Namespace
metadata:
  annotations:
    copy.lifeboat.io/6c889b30bcc5: serving
  creationTimestamp: "2026-12-31T12:39:56Z"
  labels:
    kubernetes.io/metadata.name: wiki
  name: wiki
  resourceVersion: "425"
  uid: 6a6e167a-09e1-4eac-a90c-9fe05b3554e7
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T12:39:52Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "301"
  uid: 5d1f4618-76b7-4cf2-944f-584b10dd6c5f
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2026-12-31T12:39:51Z"
  finalizers:
  - lifeboat.io/protection
  generation: 5
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "491"
  uid: 357c700a-df9f-4299-a57f-030bbc17af5e
spec:
  action: Relocate
  async:
    schedulingInterval: 5m
  kubeObjectProtection: {}
  order:
    epoch:
      id: 6d90075a3f2a
      number: 2
    lineage: 6c889b30bcc5
    live:
      basePoint: 1-3e6593c83d34-1798720799033
      cause: Relocate
      cluster: west
      epoch:
        id: 6d90075a3f2a
        number: 2
    localStore: fixture
    peer:
      classes:
      - provisioner: mirrored.lab.lifeboat.io
        replicationID: lab
        storageClass: mirrored
        storageID: west
    step: Serve
  protectedNamespaces:
  - wiki
  pvcSelector: {}
  replicationState: primary
  s3Profiles:
  - fixture
status:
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
  lastGroupSync:
    bytes: 9150
    captureTime: "2026-12-31T12:40:06Z"
    duration: 1.087s
    id: 2-6d90075a3f2a-1798720806895
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: west
  observedGeneration: 5
  outcome:
    epoch:
      id: 6d90075a3f2a
      number: 2
    result: Done
    step: Serve
  protectedPVCs:
  - method: mover
    name: wiki
    namespace: wiki
    storageClassName: standard
  state: Primary
  workloads:
    epoch:
      id: 6d90075a3f2a
      number: 2
    ready: true
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2026-12-31T12:39:52Z"
  finalizers:
  - lifeboat.io/protection
  generation: 2
  name: shop
  namespace: shop
  resourceVersion: "466"
  uid: 87387d50-0ea7-44b6-8c4d-0776f7728fc0
spec:
  async:
    schedulingInterval: 5m
  order:
    epoch:
      id: 5060ee545b5e
      number: 1
    lineage: 8c4108fd94d5
    live:
      cause: Deploy
      cluster: west
      epoch:
        id: 5060ee545b5e
        number: 1
    localStore: fixture
    peer:
      classes:
      - provisioner: mirrored.lab.lifeboat.io
        replicationID: lab
        storageClass: mirrored
        storageID: west
    step: Serve
  pvcSelector:
    matchLabels:
      app: shop
  replicationState: primary
  s3Profiles:
  - fixture
status:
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
  lastGroupSync:
    bytes: 68
    captureTime: "2026-12-31T12:39:53Z"
    duration: 37.579705ms
    id: 1-5060ee545b5e-1798720806895
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: west
  observedGeneration: 2
  outcome:
    epoch:
      id: 5060ee545b5e
      number: 1
    result: Done
    step: Serve
  protectedPVCs:
  - lastSyncTime: "2026-12-31T12:39:53Z"
    method: storage
    name: shop
    namespace: shop
    storageClassName: mirrored
  state: Primary
  workloads:
    epoch:
      id: 5060ee545b5e
      number: 1
    ready: true
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/protection: '{"method":"mover","claim":{"metadata":{"name":"wiki","namespace":"wiki","labels":{"app":"wiki"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"standard","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","runAs":{"root":true,"pullSecrets":["registry"]},"node":"west","scheduling":{"nodeSelector":{"kubernetes.io/os":"linux"},"tolerations":[{"key":"pool","operator":"Exists"}]},"restoredRoot":"k1a5c47b2b25cab140e7c560cc7d3e850","unwritten":{"number":2,"id":"6d90075a3f2a"}}'
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2026-12-31T12:39:56Z"
  finalizers:
  - kubernetes.io/pv-protection
  - lifeboat.io/protection
  labels:
    lifeboat.io/lineage: 6c889b30bcc5
  name: pvc-ebde513e-270b-40f1-b19e-8ec550a3ed31
  resourceVersion: "422"
  uid: 1b290a1e-065a-4206-98e1-393988666dfc
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: wiki
    namespace: wiki
    resourceVersion: "387"
    uid: ac51ad57-ba6b-41d3-96f9-74aea183f2a1
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-ebde513e-270b-40f1-b19e-8ec550a3ed31
  persistentVolumeReclaimPolicy: Retain
  storageClassName: standard
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T12:40:00Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/protection: '{"method":"storage","claim":{"metadata":{"name":"shop","namespace":"shop","labels":{"app":"shop"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"mirrored","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","peerHandle":"east/pvc-fce10565-ae5c-41ab-a13a-fae1ebf0f1df"}'
    pv.kubernetes.io/provisioned-by: mirrored.lab.lifeboat.io
  creationTimestamp: "2026-12-31T12:39:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  - lifeboat.io/protection
  labels:
    lifeboat.io/lineage: 8c4108fd94d5
  name: pvc-fce10565-ae5c-41ab-a13a-fae1ebf0f1df
  resourceVersion: "344"
  uid: c6e905fc-9c18-41a4-a7ef-1655afc78460
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shop
    namespace: shop
    uid: fce10565-ae5c-41ab-a13a-fae1ebf0f1df
  csi:
    controllerExpandSecretRef:
      name: west-controller-expand
      namespace: lab-storage
    driver: mirrored.lab.lifeboat.io
    nodeStageSecretRef:
      name: west-node-stage
      namespace: lab-storage
    volumeAttributes:
      clusterID: west
    volumeHandle: west/pvc-fce10565-ae5c-41ab-a13a-fae1ebf0f1df
  persistentVolumeReclaimPolicy: Retain
  storageClassName: mirrored
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T12:39:53Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    replication.storage.openshift.io/volume-replication-name: shop
    volume.beta.kubernetes.io/storage-provisioner: mirrored.lab.lifeboat.io
    volume.kubernetes.io/storage-provisioner: mirrored.lab.lifeboat.io
  creationTimestamp: "2026-12-31T12:39:52Z"
  finalizers:
  - kubernetes.io/pvc-protection
  - lifeboat.io/protection
  - replication.storage.openshift.io/pvc-protection
  labels:
    app: shop
  name: shop
  namespace: shop
  resourceVersion: "341"
  uid: fce10565-ae5c-41ab-a13a-fae1ebf0f1df
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: mirrored
  volumeMode: Filesystem
  volumeName: pvc-fce10565-ae5c-41ab-a13a-fae1ebf0f1df
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    lifeboat.io/touched: "2026-12-31T12:40:01.056072883Z"
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2026-12-31T12:40:00Z"
  finalizers:
  - lifeboat.io/protection
  - kubernetes.io/pvc-protection
  labels:
    app: wiki
  name: wiki
  namespace: wiki
  resourceVersion: "392"
  uid: ac51ad57-ba6b-41d3-96f9-74aea183f2a1
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: standard
  volumeMode: Filesystem
  volumeName: pvc-ebde513e-270b-40f1-b19e-8ec550a3ed31
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  phase: Bound
