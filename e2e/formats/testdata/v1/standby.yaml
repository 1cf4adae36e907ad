apiVersion: v1
kind: Namespace
metadata:
  annotations:
    copy.lifeboat.io/a63cd2cbe386: dormant
  creationTimestamp: "2026-12-25T12:37:21Z"
  labels:
    kubernetes.io/metadata.name: wiki
  name: wiki
  resourceVersion: "465"
  uid: 83c2e112-495f-4504-80cf-0ee32d7e2e9d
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
  resourceVersion: "349"
  uid: 5ffebc2a-dfa8-412e-bd79-e36a8b8bf42b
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
  resourceVersion: "486"
  uid: c4d69089-0d33-435f-8f39-21073b4ce802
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
    step: Standby
  protectedNamespaces:
  - wiki
  pvcSelector: {}
  replicationState: secondary
  s3Profiles:
  - fixture
status:
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:44Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: DataReady
  - lastTransitionTime: "2026-12-25T12:37:46Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: DataProtected
  - lastTransitionTime: "2026-12-25T12:37:44Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: ClusterDataReady
  - lastTransitionTime: "2026-12-25T12:37:35Z"
    message: only the live primary replicates
    observedGeneration: 5
    reason: NotServing
    status: "False"
    type: ClusterDataProtected
  heldPoint:
    bytes: 4609
    captureTime: "2026-12-25T12:37:43Z"
    duration: 1.941s
    id: 2-d26e2abb29b2-1798202263153
  observedGeneration: 5
  outcome:
    epoch:
      id: d26e2abb29b2
      number: 2
    result: Done
    step: Standby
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
  state: Secondary
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: VolumeReplicationGroup
metadata:
  creationTimestamp: "2026-12-25T12:37:25Z"
  finalizers:
  - lifeboat.io/protection
  generation: 2
  name: shop
  namespace: shop
  resourceVersion: "383"
  uid: c2baf77c-7ccf-4dee-8d31-3cdf05cab82d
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
    step: Standby
  pvcSelector:
    matchLabels:
      app: shop
  replicationState: secondary
  s3Profiles:
  - fixture
status:
  conditions:
  - lastTransitionTime: "2026-12-25T12:37:26Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: DataReady
  - lastTransitionTime: "2026-12-25T12:37:29Z"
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
  - lastTransitionTime: "2026-12-25T12:37:26Z"
    message: only the live primary replicates
    observedGeneration: 2
    reason: NotServing
    status: "False"
    type: ClusterDataProtected
  observedGeneration: 2
  outcome:
    epoch:
      id: 5d681338715f
      number: 1
    result: Done
    step: Standby
  state: Secondary
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/parked: "true"
    lifeboat.io/protection: '{"method":"mover","claim":{"metadata":{"name":"wiki","namespace":"wiki","labels":{"app":"wiki"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"standard","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","reinstateUntil":"2026-12-25T12:47:41.696107726Z","node":"east","unwritten":{"number":2,"id":"d26e2abb29b2"},"replica":{"known":[{"repository":"idpoojouupidmrid","manifest":"11fcf613aecba5b1c28c90ed8f13145e","root":"kd499984ebfdb146734f51d9011a1121a","source":"dr@lifeboat-system/wiki/wiki/c43a3250-7b27-493a-9d84-2b09f055f401","began":"2026-12-25T12:37:39.104490423Z","size":5545750}],"whole":true}}'
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2026-12-25T12:37:22Z"
  finalizers:
  - kubernetes.io/pv-protection
  labels:
    lifeboat.io/lineage: a63cd2cbe386
  name: pvc-1bc0ef19-2732-42ad-85e4-c68992ed5ff0
  resourceVersion: "481"
  uid: c43a3250-7b27-493a-9d84-2b09f055f401
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: lifeboat-wiki-pvc-1bc0ef19-2732-42ad-85e4-c68992ed-c4za5v25xdup
    namespace: wiki
    resourceVersion: "433"
    uid: 916db6bb-5b8d-4d6c-9a2f-67f3d190dc47
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-1bc0ef19-2732-42ad-85e4-c68992ed5ff0
  persistentVolumeReclaimPolicy: Retain
  storageClassName: standard
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-25T12:37:37Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    lifeboat.io/touched: "2026-12-25T12:37:37.615773944Z"
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2026-12-25T12:37:37Z"
  finalizers:
  - lifeboat.io/protection
  - kubernetes.io/pvc-protection
  labels:
    lifeboat.io/lineage: a63cd2cbe386
  name: lifeboat-wiki-pvc-1bc0ef19-2732-42ad-85e4-c68992ed-c4za5v25xdup
  namespace: wiki
  resourceVersion: "439"
  uid: 916db6bb-5b8d-4d6c-9a2f-67f3d190dc47
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: standard
  volumeMode: Filesystem
  volumeName: pvc-1bc0ef19-2732-42ad-85e4-c68992ed5ff0
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  phase: Bound
---
apiVersion: lifeboat.io/v1alpha1
kind: ClusterAgent
metadata:
  creationTimestamp: "2026-12-25T12:37:19Z"
  generation: 5
  name: lifeboat
  resourceVersion: "490"
  uid: 0623bf34-8c99-40a0-be89-ad159b63f464
spec:
  clusterName: east
  stores:
  - bucket: lifeboat
    endpoint: http://127.0.0.1:24735
    keeper:
      leaseDuration: 2m0s
      maintenanceInterval: 1h0m0s
      retentionInterval: 2m0s
    name: east
    provider:
      region: us-east-1
      type: aws
    revision: 6aedb55c8ef42b46bbfe27ae
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA3QXducURmYjFEK29IN081MHJwSDZwTlNwMGdTMGM0T0s4cTZNR0gxSFJVCjFtRGJERDJ1V0pwZ0hsNTZ4Uis1SzI4TE5pTnRabmhTUUpKbHRzOWpobVUKLS0tIHNJMlA3OFcrbzc5Y3JySVpiS0JOc2lDQy9NTGtZLzdsMEJ0VkNZZ3hEUGcKC/3oUwSSYfLrLFI0FNkIVp7oRSYLbs6bMhx543a1xpDITBDOkcQaeXGKZspNtRDnLaylOK+9wxU3Zd+OQJdVr+wVZmHWR7eivbZPDaFWypnZ0deqw3KZB1Rwi/46ef1YzsP1nk0fJp8UEXduopNE1aYDkqaiu5aUN417S5nHpiL4XO8E3uscIb0/Go2O1c247uF7THm34K+ChJnSIz+eQ0IHp05JXPPr1Mz/ywUexHHy7FvxhMn8RcZE7VDZwQCkrpec9fLH4lHVHPeAYQ==
    sealedTo: age1t7c3yh2aryqtm5vvmt7ver3k8v372al7tsf3jynlxulaqjx3cfnsaf48uk
  - bucket: fixture
    endpoint: http://127.0.0.1:24735
    keeper:
      leaseDuration: 2m0s
      maintenanceInterval: 1h0m0s
      retentionInterval: 2m0s
    name: fixture
    revision: a0471b21bbea0a38ac1c5b8e
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAxNGcreEppN09YL1BwTUhUYlVYb2ZjcUdBYVhNTGV3KzhkUjFWeTNKbUhrCmpvWWp2NUJlSEtYWFRvRVd2M3lFNVR2azgyNzlOUFVibmlqeWptQnVnSUEKLS0tIEhWenZMUFU3Q2dHSVluQWdNM3pXMjlZRVY2bmZ6Q0lydFRYVVdUTlBCMGsKu+ScKLkVrjoxwLR0tm0HhmzF9WeTxEHLdSFMH6K3+1waSDYIoe1RS1L7F7bmvXsIdFcsoiDxOdJuwmrvlcapGaznvSB2+mNNERj+cYgdcJq07VpwdjsUNn/opT3pLv4cFelaZIkq60qd3UcwrW8NwWptJu5VDf0tKYuGwp5OuilBJkaenN6Nl0QBBA5TBFo87ZRg5AIt8bKRVtWwqeZiAgtXRBUv9Ph6RxGkDUYVkWew
    sealedTo: age1t7c3yh2aryqtm5vvmt7ver3k8v372al7tsf3jynlxulaqjx3cfnsaf48uk
  - bucket: lifeboat
    endpoint: http://127.0.0.1:24745
    keeper:
      leaseDuration: 2m0s
      maintenanceInterval: 1h0m0s
      retentionInterval: 2m0s
    name: west
    provider:
      region: us-east-1
      type: aws
    revision: 3bafa47ec5e8c266545300a1
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBld3ZWTGtveFdOQVg4R2FnSWZJWWgwYzNBWjFiYjRPUi9tYlM5SW5tcmh3CkQyS0M1U2IvU1VrVm1mSmhVVFBtZUhQS0k2N3htbXJJTmJNL3ptb20vaXMKLS0tIGl3R0l3Ylk1UFhuWDJ5bFB6bExKNFVNNUE4bnpkdnl5MUNZaHZCaVg4UkEKkW0nL3QYfZLp4WfAsjfd3dohcLJYp1JvEtgGXkJ+rO41UfmWlQhw7j2uN8P8X1ftfFXGfn+q4lEO/+NQU+gKWSgfCoLUj9PYqR+qjVXGta54RYoUWZOcYGmfZ9t1KRbiD3Y7iWWTZILSRqCctmije5WGv+HtJvcNQHCWUSWkZR2e3j3dL66tpAW6htXX3ssHazo7XYb9fImwVGvQuw2YnhQvcP5EYylxtoGersfagfNZjLX0vKRFTkSegBVJpfL4hYswPMXNGLS6XJ2FLA==
    sealedTo: age1t7c3yh2aryqtm5vvmt7ver3k8v372al7tsf3jynlxulaqjx3cfnsaf48uk
status:
  heartbeat: "2026-12-25T12:37:59.173511Z"
  keeping:
  - chores:
    - name: Retention
    - name: Maintenance
    name: east
  - chores:
    - name: Retention
    - name: Maintenance
    name: fixture
  - chores:
    - name: Retention
    - name: Maintenance
    name: west
  probes:
  - name: east
    reason: Ready
    revision: 6aedb55c8ef42b46bbfe27ae
  - name: fixture
    reason: Ready
    revision: a0471b21bbea0a38ac1c5b8e
  - name: west
    reason: Ready
    revision: 3bafa47ec5e8c266545300a1
  publicKey: age1t7c3yh2aryqtm5vvmt7ver3k8v372al7tsf3jynlxulaqjx3cfnsaf48uk
  storesInUse:
  - fixture
  version: (devel)
---
apiVersion: v1
data:
  identity: QUdFLVNFQ1JFVC1LRVktMTY4NFZERVU2VTNIS0xZQURUWjZEOVo5Vk1KN0tHV1BTVUVGNEhNNkM4NzM2VEw2R1c4UlMyNzdTRlg=
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T12:37:19Z"
  name: lifeboat-agent-identity
  namespace: lifeboat-system
  resourceVersion: "279"
  uid: 9d45df50-6995-402a-a7bf-ed891c2a9564
type: Opaque
