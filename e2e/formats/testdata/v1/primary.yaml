apiVersion: v1
kind: Namespace
metadata:
  annotations:
    copy.lifeboat.io/a63cd2cbe386: serving
  creationTimestamp: "2026-12-25T12:37:33Z"
  labels:
    kubernetes.io/metadata.name: wiki
  name: wiki
  resourceVersion: "426"
  uid: e8e9e613-3bc3-4841-97b9-ade39b6e5dac
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-25T12:37:25Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "293"
  uid: 31ed94d9-8f5d-4437-9a42-dbf254c11159
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2026-12-25T12:37:25Z"
  finalizers:
  - lifeboat.io/protection
  generation: 5
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "500"
  uid: d3be660c-da59-4061-bdc5-38dd0bda99f9
spec:
  action: Relocate
  async:
    schedulingInterval: 5m
  kubeObjectProtection: {}
  order:
    epoch:
      id: d26e2abb29b2
      number: 2
    lineage: a63cd2cbe386
    live:
      basePoint: 1-f98393a5ddb9-1798202258052
      cause: Relocate
      cluster: west
      epoch:
        id: d26e2abb29b2
        number: 2
    localStore: fixture
    step: Serve
  protectedNamespaces:
  - wiki
  pvcSelector: {}
  replicationState: primary
  s3Profiles:
  - fixture
status:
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
  lastGroupSync:
    bytes: 9150
    captureTime: "2026-12-25T12:37:51Z"
    duration: 2.936s
    id: 2-d26e2abb29b2-1798202271349
  observedGeneration: 5
  outcome:
    epoch:
      id: d26e2abb29b2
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
      id: d26e2abb29b2
      number: 2
    ready: true
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2026-12-25T12:37:26Z"
  finalizers:
  - lifeboat.io/protection
  generation: 2
  name: shop
  namespace: shop
  resourceVersion: "474"
  uid: de23b1fd-c31d-4d33-87b9-f1d945151157
spec:
  async:
    schedulingInterval: 5m
  order:
    epoch:
      id: 5d681338715f
      number: 1
    lineage: 84b18792bda5
    live:
      cause: Deploy
      cluster: west
      epoch:
        id: 5d681338715f
        number: 1
    localStore: fixture
    step: Serve
  pvcSelector:
    matchLabels:
      app: shop
  replicationState: primary
  s3Profiles:
  - fixture
status:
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
  lastGroupSync:
    bytes: 204
    captureTime: "2026-12-25T12:37:29Z"
    duration: 90.369121ms
    id: 1-5d681338715f-1798202271368
  observedGeneration: 2
  outcome:
    epoch:
      id: 5d681338715f
      number: 1
    result: Done
    step: Serve
  protectedPVCs:
  - lastSyncTime: "2026-12-25T12:37:29Z"
    method: storage
    name: shop
    namespace: shop
    storageClassName: mirrored
  state: Primary
  workloads:
    epoch:
      id: 5d681338715f
      number: 1
    ready: true
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/protection: '{"method":"mover","claim":{"metadata":{"name":"wiki","namespace":"wiki","labels":{"app":"wiki"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"standard","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","node":"west","restoredRoot":"kd499984ebfdb146734f51d9011a1121a","unwritten":{"number":2,"id":"d26e2abb29b2"}}'
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2026-12-25T12:37:33Z"
  finalizers:
  - kubernetes.io/pv-protection
  - lifeboat.io/protection
  labels:
    lifeboat.io/lineage: a63cd2cbe386
  name: pvc-35d6c1be-ee05-46d9-8bb1-c81818fba391
  resourceVersion: "424"
  uid: 8f546abb-c5e4-4ec7-a813-348e87d06766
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
    resourceVersion: "386"
    uid: 139662b2-8ca1-4ab0-aa7b-0ddebcc3ba34
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-35d6c1be-ee05-46d9-8bb1-c81818fba391
  persistentVolumeReclaimPolicy: Retain
  storageClassName: standard
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-25T12:37:41Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/protection: '{"method":"storage","claim":{"metadata":{"name":"shop","namespace":"shop","labels":{"app":"shop"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"mirrored","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete"}'
    pv.kubernetes.io/provisioned-by: mirrored.lab.lifeboat.io
  creationTimestamp: "2026-12-25T12:37:27Z"
  finalizers:
  - kubernetes.io/pv-protection
  - lifeboat.io/protection
  labels:
    lifeboat.io/lineage: 84b18792bda5
  name: pvc-4b7d7fab-a241-40d1-afd7-4910615eed83
  resourceVersion: "325"
  uid: 17c7c61e-26c7-4220-8505-580f44eba6f5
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
    uid: 4b7d7fab-a241-40d1-afd7-4910615eed83
  csi:
    driver: mirrored.lab.lifeboat.io
    volumeHandle: pvc-4b7d7fab-a241-40d1-afd7-4910615eed83
  persistentVolumeReclaimPolicy: Retain
  storageClassName: mirrored
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-25T12:37:27Z"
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
  creationTimestamp: "2026-12-25T12:37:27Z"
  finalizers:
  - kubernetes.io/pvc-protection
  - lifeboat.io/protection
  - replication.storage.openshift.io/pvc-protection
  labels:
    app: shop
  name: shop
  namespace: shop
  resourceVersion: "337"
  uid: 4b7d7fab-a241-40d1-afd7-4910615eed83
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: mirrored
  volumeMode: Filesystem
  volumeName: pvc-4b7d7fab-a241-40d1-afd7-4910615eed83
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
    lifeboat.io/touched: "2026-12-25T12:37:41.255425934Z"
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2026-12-25T12:37:41Z"
  finalizers:
  - lifeboat.io/protection
  - kubernetes.io/pvc-protection
  labels:
    app: wiki
  name: wiki
  namespace: wiki
  resourceVersion: "392"
  uid: 139662b2-8ca1-4ab0-aa7b-0ddebcc3ba34
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: standard
  volumeMode: Filesystem
  volumeName: pvc-35d6c1be-ee05-46d9-8bb1-c81818fba391
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  phase: Bound
