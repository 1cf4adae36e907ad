apiVersion: v1
kind: Namespace
metadata:
  annotations:
    copy.lifeboat.io/6c889b30bcc5: dormant
  creationTimestamp: "2026-12-31T12:39:50Z"
  labels:
    kubernetes.io/metadata.name: wiki
  name: wiki
  resourceVersion: "447"
  uid: 5f11264a-5b41-41c1-ad4e-8806a5ea2ba0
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
  resourceVersion: "334"
  uid: 2eebe97f-1d05-4342-ba00-a94d2dd9ccc9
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
  resourceVersion: "463"
  uid: 34b1c460-7b0a-41e0-93cc-3349c84b8f29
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
    step: Standby
  protectedNamespaces:
  - wiki
  pvcSelector: {}
  replicationState: secondary
  s3Profiles:
  - fixture
status:
  conditions:
  - lastTransitionTime: "2026-12-31T12:40:00Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: DataReady
  - lastTransitionTime: "2026-12-31T12:40:03Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: DataProtected
  - lastTransitionTime: "2026-12-31T12:40:00Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: ClusterDataReady
  - lastTransitionTime: "2026-12-31T12:39:57Z"
    message: only the live primary replicates
    observedGeneration: 5
    reason: NotServing
    status: "False"
    type: ClusterDataProtected
  heldPoint:
    bytes: 4608
    captureTime: "2026-12-31T12:40:02Z"
    duration: 1.129s
    id: 2-6d90075a3f2a-1798720802285
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: east
  observedGeneration: 5
  outcome:
    epoch:
      id: 6d90075a3f2a
      number: 2
    result: Done
    step: Standby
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
  state: Secondary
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
  resourceVersion: "369"
  uid: 0c7b7e5d-5ab6-43a1-8d46-b06355b7507a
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
    step: Standby
  pvcSelector:
    matchLabels:
      app: shop
  replicationState: secondary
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
  - lastTransitionTime: "2026-12-31T12:39:53Z"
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
  - lastTransitionTime: "2026-12-31T12:39:52Z"
    message: only the live primary replicates
    observedGeneration: 2
    reason: NotServing
    status: "False"
    type: ClusterDataProtected
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: east
  observedGeneration: 2
  outcome:
    epoch:
      id: 5060ee545b5e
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
    lifeboat.io/protection: '{"method":"mover","claim":{"metadata":{"name":"wiki","namespace":"wiki","labels":{"app":"wiki"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"standard","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","reinstateUntil":"2026-12-31T12:50:01.240424071Z","runAs":{"root":true,"pullSecrets":["registry"]},"node":"east","scheduling":{"nodeSelector":{"kubernetes.io/os":"linux"},"tolerations":[{"key":"pool","operator":"Exists"}]},"unwritten":{"number":2,"id":"6d90075a3f2a"},"replica":{"known":[{"repository":"vjwtfuea3vaainsn","manifest":"8bdbc2409510f15621f732a2684d6cf1","root":"k1a5c47b2b25cab140e7c560cc7d3e850","source":"dr@lifeboat-system/wiki/wiki/15826244-9e21-44f6-9f8f-9ff21fa175d7","began":"2026-12-31T12:39:59.819691834Z","size":5545750}],"whole":true,"writer":"root"}}'
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2026-12-31T12:39:50Z"
  finalizers:
  - kubernetes.io/pv-protection
  labels:
    lifeboat.io/lineage: 6c889b30bcc5
  name: pvc-7414aa9b-458a-43bb-bdaa-5c2438b7722a
  resourceVersion: "458"
  uid: 15826244-9e21-44f6-9f8f-9ff21fa175d7
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: lifeboat-wiki-pvc-7414aa9b-458a-43bb-bdaa-5c2438b7-ovaknhn7xzq3
    namespace: wiki
    resourceVersion: "416"
    uid: 943e7ec6-b2cd-4aeb-a16d-3c042542c702
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-7414aa9b-458a-43bb-bdaa-5c2438b7722a
  persistentVolumeReclaimPolicy: Retain
  storageClassName: standard
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T12:39:58Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    lifeboat.io/touched: "2026-12-31T12:39:58.921471794Z"
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2026-12-31T12:39:58Z"
  finalizers:
  - lifeboat.io/protection
  - kubernetes.io/pvc-protection
  labels:
    lifeboat.io/lineage: 6c889b30bcc5
  name: lifeboat-wiki-pvc-7414aa9b-458a-43bb-bdaa-5c2438b7-ovaknhn7xzq3
  namespace: wiki
  resourceVersion: "421"
  uid: 943e7ec6-b2cd-4aeb-a16d-3c042542c702
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: standard
  volumeMode: Filesystem
  volumeName: pvc-7414aa9b-458a-43bb-bdaa-5c2438b7722a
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
  creationTimestamp: "2026-12-31T12:39:49Z"
  generation: 6
  name: lifeboat
  resourceVersion: "468"
  uid: 96337808-9089-4e9b-9e57-c1a18616228b
spec:
  clusterName: east
  stores:
  - bucket: lifeboat
    endpoint: http://127.0.0.1:19135
    name: east
    provider:
      region: us-east-1
      type: aws
    revision: fcc6c86fea129b7baabf7856
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB0THl3ZkFleVZpUGVFeUxoTlh4Yk1ZZlE3aFpFSklXV2F0U1VPSVNWUHhzCjNYL3o0QlIrYi9RVldWMWxYdUs0TkU0NGRDcUUvNEE5MkJxcUozRlRBdEUKLS0tIEkrVEIxS3VUdW9aUndoK2RPY0hPd2h0Y2tUQ25BSmxuckhiaTYrNG1pelkKOluMPYpSO8/kZh2PQF3U0S8ZtTLDISbHC5/Zf9vII2sOcHr8qh7PWx/yqFszDecGjgXSkMejE3LFb3D2wqbF9X4VG1u0vyifTRepoehXoj1r4W92KpXc5LKNpkJWYCm6sS8+P/T5DHQwPvBpk94wkd+bcaqw3eSdpdQVBmxClI9Bff5Rbaigq4E9owRHp/J4c1wtz8/LLwIgbvRkxAssVQPVX+kWZ+zfFdVHiB+ClrvUfnR4tcsE2/bK2oDTVGOi3fF/FOcNhBk9yatliQ==
    sealedTo: age1y3xrykcewkqz6j4zr8p9wxnt4rqc9q5vy0crw7tgg5uzsf685czsfrfq6g
  - bucket: fixture
    endpoint: http://127.0.0.1:19135
    keeper:
      leaseDuration: 2m0s
      maintenanceInterval: 1h0m0s
      retentionInterval: 2m0s
    name: fixture
    revision: 2ff9fe7d10ef5a14644e5530
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBad2gzYnNqa0JzdmJtbkpEL2hCcnBQYnNlZmxXeGlLdkZFUHAzNCtRa3hjClp2ek1ONnJZQnQyN0QzOUlZemdLVll1QXBMUEJRSWJYeW5CdGFzSUdHSEkKLS0tIHNicTBkNTVZYm04VlF2Qk5HcnZ5Tk9kdC96M1MvamlLdzBjSFBaaVhoczAKFxGC+1EH5Iev/XRU6YzCz9zli3N+rpZ+g6qXDdGHR/yAKazyoJvSZPhDCULiBPPwhQVJYrHFkJOlgxc5jfDJ536pgMYINBFCVpmBMO7AUnZAG1eFZhxJHOWVm9epK0Wgvpz1atS+nERSzWnF2vzUBTQHXER068+mECQDWXa7zJBUnTAMBEIJOYYknumaEpxLpMTdwC35SeecG5gQgACPkSnJYBLvBUnEIjmCoDkCIhoS
    sealedTo: age1y3xrykcewkqz6j4zr8p9wxnt4rqc9q5vy0crw7tgg5uzsf685czsfrfq6g
  - bucket: lifeboat
    endpoint: http://127.0.0.1:19135
    keeper:
      leaseDuration: 2m0s
      maintenanceInterval: 1h0m0s
      retentionInterval: 2m0s
    name: prefixed
    prefix: team/a
    revision: 47c914865ac1a4b6698e3a06
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBVeTdBNEVjMnR5YlNRbEZyNHJjUGd3c1JzSENXN1lnWHhJWS8ydjJEblQ4CldzYmNLVy9UME5RQ3FMa0NXOEFJb1pOeG5CYVNYS2FLKzEveFBqaWYybWsKLS0tIG9xODN3clZDUEFTTjZnWnZvUk5ubXdNaHhENno1eWZTSW9pZVBYZ1BYRDQK108+Twrz/mRAHMjDX3Q+jQhmCsXUOSmfi1airKNa7pPs74ik/vOkT2iakN4S/k6ciSuRe15HfnUNluRSH4CaIFIhbLtjBv9wy9Mbj9aVIiXXG2YeXv3SKcRsyOV80/Mv6sm/hQdbhv3CmNxPHutxUBKqCC6GOWRVPnwiqxjMr4fFxi3Vum16VKRuAwEV30k7Klsgnga2FPwYwFJtkmo8Stz1Ap+Pr/+YoCTDt3zy7GguPYnv8+OGYYZjoFHELI200jmA
    sealedTo: age1y3xrykcewkqz6j4zr8p9wxnt4rqc9q5vy0crw7tgg5uzsf685czsfrfq6g
  - bucket: lifeboat
    endpoint: http://127.0.0.1:19145
    name: west
    provider:
      region: us-east-1
      type: aws
    revision: f0e44717752a2523df8cc9a7
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB5WmE2UzE1VVNVYzdUM0l5QU5OQXRJYUltcmVoWVJidmx5M2FMdVpIZnhJClkwRFNkcmY1RGMrTWZJczl5UGNVVVFsYUZIM28zZS9ORTV1UVd4VEZRR28KLS0tIE4yeHJxY1hxd1BmclZjUHZocGpkWTBnc1dtMmZsbGtvS0wzU296MUxaWkkKgV2uMGiTYPUI2V/plXFcvHstXWP9jtP36J2Nhyiwg9uvp3IjMUik5xZQ01/OsUT9cXK7H7EbWdxoGvqGEr7Nz88jlw2DBBQyyjVetJ/BOtFUW/R956VKsaLHNVNFXajdDIhsTH35irTAqoGGDZfXAmvjYs6pbXCflLA0gF5SPb1G2Oi/CAW8IOfMF5aCmenKQLT6kGi9qWqEaR8hACallMOWIXBCvaGv8c6M1PLjHOBGTqlVqaEKgCcUHdX4KtZuckpAOayI0AvcQW4F4w==
    sealedTo: age1y3xrykcewkqz6j4zr8p9wxnt4rqc9q5vy0crw7tgg5uzsf685czsfrfq6g
status:
  heartbeat: "2026-12-31T12:40:16.431400Z"
  keeping:
  - chores:
    - name: Retention
    - name: Maintenance
    name: fixture
  - chores:
    - name: Retention
    - name: Maintenance
    name: prefixed
  probes:
  - name: east
    reason: Ready
    revision: fcc6c86fea129b7baabf7856
  - name: fixture
    reason: Ready
    revision: 2ff9fe7d10ef5a14644e5530
  - name: prefixed
    reason: Ready
    revision: 47c914865ac1a4b6698e3a06
  - name: west
    reason: Ready
    revision: f0e44717752a2523df8cc9a7
  publicKey: age1y3xrykcewkqz6j4zr8p9wxnt4rqc9q5vy0crw7tgg5uzsf685czsfrfq6g
  storesInUse:
  - fixture
  version: (devel)
---
apiVersion: v1
data:
  identity: QUdFLVNFQ1JFVC1LRVktMVFEVzZIV1FLS1pSNFE0QVNSM1Q5RUQ2NjJITVZEOFJSR1A1SExWMDBZOTRHQTZVQ1pWU1NWS0xGRFU=
kind: Secret
metadata:
  creationTimestamp: "2026-12-31T12:39:49Z"
  name: lifeboat-agent-identity
  namespace: lifeboat-system
  resourceVersion: "268"
  uid: fba93bc9-5f7b-4a63-8a5b-32f3480f39fd
type: Opaque
