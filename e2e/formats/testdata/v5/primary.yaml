apiVersion: v1
kind: Namespace
metadata:
  annotations:
    copy.lifeboat.io/2d285e73beda: serving
  creationTimestamp: "2027-01-02T15:02:17Z"
  labels:
    kubernetes.io/metadata.name: wiki
  name: wiki
  resourceVersion: "487"
  uid: 851c9f1a-6ce0-4198-8a7a-e482840ab16c
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T15:02:14Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "333"
  uid: 0a393a1c-ae1b-41f8-a4c2-d2277aa4a57a
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2027-01-02T15:02:14Z"
  finalizers:
  - lifeboat.io/protection
  generation: 5
  name: wiki
  namespace: lifeboat-system
  resourceVersion: "586"
  uid: c7963906-830b-4696-8d88-f823247d0ab8
spec:
  action: Relocate
  async:
    schedulingInterval: 5m
  kubeObjectProtection: {}
  order:
    epoch:
      id: 21456c78a595
      number: 2
    lineage: 2d285e73beda
    live:
      basePoint: 1-79902c1bf9bf-1798902140214
      cause: Relocate
      cluster: west
      epoch:
        id: 21456c78a595
        number: 2
    localStore: fixture
    peer:
      classes:
      - provisioner: mirrored.lab.lifeboat.io
        replicationID: lab
        storageClass: mirrored
        storageID: west
      - groupReplicationID: lab-groups
        provisioner: mirrored.lab.lifeboat.io
        replicationID: lab
        storageClass: mirrored
        storageID: west
    pointFormat: 2
    step: Serve
  protectedNamespaces:
  - wiki
  pvcSelector: {}
  replicationState: primary
  requester:
    admin: true
    namespace: lifeboat-system
  s3Profiles:
  - fixture
status:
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
  knowsGroups: true
  knowsRollback: true
  lastGroupSync:
    bytes: 9361
    captureTime: "2027-01-02T15:02:29Z"
    duration: 442ms
    id: 2-21456c78a595-1798902149236
    patched: true
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: west
    - groupReplicationID: lab-groups
      provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: west
  observedGeneration: 5
  outcome:
    epoch:
      id: 21456c78a595
      number: 2
    result: Done
    step: Serve
  pointFormat: 2
  protectedPVCs:
  - method: mover
    name: wiki
    namespace: wiki
    storageClassName: standard
  recoveryPoints:
  - bytes: 9361
    captureTime: "2027-01-02T15:02:29Z"
    duration: 442ms
    id: 2-21456c78a595-1798902149236
    patched: true
  - bytes: 4609
    captureTime: "2027-01-02T15:02:21Z"
    duration: 591ms
    id: 2-21456c78a595-1798902141709
  - bytes: 10245
    captureTime: "2027-01-02T15:02:14Z"
    duration: 1.307s
    id: 1-79902c1bf9bf-1798902134878
  state: Primary
  workloads:
    epoch:
      id: 21456c78a595
      number: 2
    presence: Mounted
    ready: true
    reason: Ready
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2027-01-02T15:02:14Z"
  finalizers:
  - lifeboat.io/protection
  generation: 2
  name: shop
  namespace: shop
  resourceVersion: "576"
  uid: 5916d6c0-7cfe-48ef-8a34-fd5ec6cfe3e2
spec:
  async:
    schedulingInterval: 5m
  order:
    epoch:
      id: 38bd6aeb03ec
      number: 1
    lineage: d8f12e7b1ab5
    live:
      cause: Deploy
      cluster: west
      epoch:
        id: 38bd6aeb03ec
        number: 1
    localStore: fixture
    peer:
      classes:
      - provisioner: mirrored.lab.lifeboat.io
        replicationID: lab
        storageClass: mirrored
        storageID: west
      - groupReplicationID: lab-groups
        provisioner: mirrored.lab.lifeboat.io
        replicationID: lab
        storageClass: mirrored
        storageID: west
    pointFormat: 2
    step: Serve
  pvcSelector:
    matchLabels:
      app: shop
  replicationState: primary
  requester:
    namespace: shop
  s3Profiles:
  - fixture
status:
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
  knowsGroups: true
  knowsRollback: true
  lastGroupSync:
    bytes: 33
    captureTime: "2027-01-02T15:02:15Z"
    duration: 17.958258ms
    id: 1-38bd6aeb03ec-1798902149219
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: west
    - groupReplicationID: lab-groups
      provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: west
  observedGeneration: 2
  outcome:
    epoch:
      id: 38bd6aeb03ec
      number: 1
    result: Done
    step: Serve
  pointFormat: 2
  protectedPVCs:
  - lastSyncTime: "2027-01-02T15:02:15Z"
    method: storage
    name: shop
    namespace: shop
    storageClassName: mirrored
  state: Primary
  workloads:
    epoch:
      id: 38bd6aeb03ec
      number: 1
    presence: Mounted
    ready: true
    reason: Ready
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/protection: '{"method":"mover","claim":{"metadata":{"name":"wiki","namespace":"wiki","labels":{"app":"wiki"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"standard","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","runAs":{"root":true,"pullSecrets":["registry"]},"node":"west","scheduling":{"nodeSelector":{"kubernetes.io/os":"linux"},"tolerations":[{"key":"pool","operator":"Exists"}]},"restoredRoot":"k5a89ccbb7e65f2a68a9bf27cc8c8191f","unwritten":{"number":2,"id":"21456c78a595"}}'
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2027-01-02T15:02:17Z"
  finalizers:
  - kubernetes.io/pv-protection
  - lifeboat.io/protection
  labels:
    lifeboat.io/lineage: 2d285e73beda
  name: pvc-5989ac85-de15-46aa-b33c-70a4603a5db6
  resourceVersion: "481"
  uid: 37338ba9-7d69-478d-90f2-bd73c7d6d214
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
    resourceVersion: "445"
    uid: 52e0200b-4831-4c39-a1ae-1a9e481c178c
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-5989ac85-de15-46aa-b33c-70a4603a5db6
  persistentVolumeReclaimPolicy: Retain
  storageClassName: standard
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2027-01-02T15:02:21Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/protection: '{"method":"storage","claim":{"metadata":{"name":"shop","namespace":"shop","labels":{"app":"shop"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"mirrored","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","peerHandle":"east/pvc-5a974ab5-9bf0-44ea-984f-f0a49c8e1c8f","runAs":{"root":true},"node":"west"}'
    pv.kubernetes.io/provisioned-by: mirrored.lab.lifeboat.io
  creationTimestamp: "2027-01-02T15:02:15Z"
  finalizers:
  - kubernetes.io/pv-protection
  - lifeboat.io/protection
  labels:
    lifeboat.io/lineage: d8f12e7b1ab5
  name: pvc-5a974ab5-9bf0-44ea-984f-f0a49c8e1c8f
  resourceVersion: "389"
  uid: 517be6d8-1abe-43b0-867e-7f9b2a271a2e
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
    uid: 5a974ab5-9bf0-44ea-984f-f0a49c8e1c8f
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
    volumeHandle: west/pvc-5a974ab5-9bf0-44ea-984f-f0a49c8e1c8f
  persistentVolumeReclaimPolicy: Retain
  storageClassName: mirrored
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2027-01-02T15:02:15Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2027-01-02T15:02:31Z"
  finalizers:
  - external-provisioner.volume.kubernetes.io/finalizer
  - kubernetes.io/pv-protection
  name: pvc-f2650774-3d35-4b9e-8abb-2d2ef82228f9
  resourceVersion: "599"
  uid: 4a11f3d3-81f4-4aa6-a695-271b6b64fbb6
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 4Mi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: device
    namespace: device
    uid: f2650774-3d35-4b9e-8abb-2d2ef82228f9
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-f2650774-3d35-4b9e-8abb-2d2ef82228f9
  persistentVolumeReclaimPolicy: Delete
  storageClassName: standard
  volumeMode: Block
status:
  lastPhaseTransitionTime: "2027-01-02T15:02:31Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: plain.lab.lifeboat.io
    volume.kubernetes.io/storage-provisioner: plain.lab.lifeboat.io
  creationTimestamp: "2027-01-02T15:02:31Z"
  finalizers:
  - kubernetes.io/pvc-protection
  name: device
  namespace: device
  resourceVersion: "601"
  uid: f2650774-3d35-4b9e-8abb-2d2ef82228f9
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 4Mi
  storageClassName: standard
  volumeMode: Block
  volumeName: pvc-f2650774-3d35-4b9e-8abb-2d2ef82228f9
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 4Mi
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
  creationTimestamp: "2027-01-02T15:02:15Z"
  finalizers:
  - kubernetes.io/pvc-protection
  - lifeboat.io/protection
  - replication.storage.openshift.io/pvc-protection
  labels:
    app: shop
  name: shop
  namespace: shop
  resourceVersion: "386"
  uid: 5a974ab5-9bf0-44ea-984f-f0a49c8e1c8f
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: mirrored
  volumeMode: Filesystem
  volumeName: pvc-5a974ab5-9bf0-44ea-984f-f0a49c8e1c8f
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
    lifeboat.io/touched: "2027-01-02T15:02:21.014489417Z"
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2027-01-02T15:02:21Z"
  finalizers:
  - lifeboat.io/protection
  - kubernetes.io/pvc-protection
  labels:
    app: wiki
  name: wiki
  namespace: wiki
  resourceVersion: "460"
  uid: 52e0200b-4831-4c39-a1ae-1a9e481c178c
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: standard
  volumeMode: Filesystem
  volumeName: pvc-5989ac85-de15-46aa-b33c-70a4603a5db6
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  phase: Bound
