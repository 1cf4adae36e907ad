apiVersion: v1
kind: Namespace
metadata:
  annotations:
    copy.lifeboat.io/2d285e73beda: dormant
  creationTimestamp: "2027-01-02T15:02:08Z"
  labels:
    kubernetes.io/metadata.name: wiki
  name: wiki
  resourceVersion: "694"
  uid: 9a7f4d30-d264-4a20-80d6-b667e32f681c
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
  resourceVersion: "475"
  uid: cabb5b1c-6e74-47c2-8720-d5d36c854cc0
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
  resourceVersion: "712"
  uid: f77fdd4a-f51c-44b7-aebd-93ce318a158a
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
    step: Standby
  protectedNamespaces:
  - wiki
  pvcSelector: {}
  replicationState: secondary
  requester:
    admin: true
    namespace: lifeboat-system
  s3Profiles:
  - fixture
status:
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:22Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: DataReady
  - lastTransitionTime: "2027-01-02T15:02:22Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: DataProtected
  - lastTransitionTime: "2027-01-02T15:02:22Z"
    message: ""
    observedGeneration: 5
    reason: Ready
    status: "True"
    type: ClusterDataReady
  - lastTransitionTime: "2027-01-02T15:02:18Z"
    message: only the live primary replicates
    observedGeneration: 5
    reason: NotServing
    status: "False"
    type: ClusterDataProtected
  heldPoint:
    bytes: 4609
    captureTime: "2027-01-02T15:02:21Z"
    duration: 591ms
    id: 2-21456c78a595-1798902141709
  knowsGroups: true
  knowsRollback: true
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: east
    - groupReplicationID: lab-groups
      provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: east
  observedGeneration: 5
  outcome:
    epoch:
      id: 21456c78a595
      number: 2
    result: Done
    step: Standby
  pointFormat: 2
  pointPVCs:
  - wiki/wiki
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
  state: Secondary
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
  resourceVersion: "526"
  uid: efe8fcc1-e4da-4b90-8953-d60e6040830f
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
    step: Standby
  pvcSelector:
    matchLabels:
      app: shop
  replicationState: secondary
  requester:
    namespace: shop
  s3Profiles:
  - fixture
status:
  conditions:
  - lastTransitionTime: "2027-01-02T15:02:14Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: DataReady
  - lastTransitionTime: "2027-01-02T15:02:15Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: DataProtected
  - lastTransitionTime: "2027-01-02T15:02:15Z"
    message: ""
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: ClusterDataReady
  - lastTransitionTime: "2027-01-02T15:02:14Z"
    message: only the live primary replicates
    observedGeneration: 2
    reason: NotServing
    status: "False"
    type: ClusterDataProtected
  knowsGroups: true
  knowsRollback: true
  mirroring:
    classes:
    - provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: east
    - groupReplicationID: lab-groups
      provisioner: mirrored.lab.lifeboat.io
      replicationID: lab
      storageClass: mirrored
      storageID: east
  observedGeneration: 2
  outcome:
    epoch:
      id: 38bd6aeb03ec
      number: 1
    result: Done
    step: Standby
  pointFormat: 2
  pointPVCs:
  - shop/shop
  state: Secondary
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    lifeboat.io/parked: "true"
    lifeboat.io/protection: '{"method":"mover","claim":{"metadata":{"name":"wiki","namespace":"wiki","labels":{"app":"wiki"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"standard","volumeMode":"Filesystem"},"status":{}},"reclaimPolicy":"Delete","reinstateUntil":"2027-01-02T15:12:21.158817266Z","runAs":{"root":true,"pullSecrets":["registry"]},"node":"east","scheduling":{"nodeSelector":{"kubernetes.io/os":"linux"},"tolerations":[{"key":"pool","operator":"Exists"}]},"unwritten":{"number":2,"id":"21456c78a595"},"replica":{"known":[{"repository":"pvc-12a435ec8454c6d1-hvqdz3nipkxd6qbd","manifest":"abf2cc958530aa8f9ab0179a73a70561","root":"k5a89ccbb7e65f2a68a9bf27cc8c8191f","source":"dr@lifeboat-system/wiki/wiki/bf624844-d473-4365-aaae-23a08b8a40a7","began":"2027-01-02T15:02:20.575663854Z","size":5545750}],"whole":true,"writer":"root"}}'
    pv.kubernetes.io/provisioned-by: plain.lab.lifeboat.io
  creationTimestamp: "2027-01-02T15:02:09Z"
  finalizers:
  - kubernetes.io/pv-protection
  labels:
    lifeboat.io/lineage: 2d285e73beda
  name: pvc-3cf5f80d-1caf-4415-a81c-222c0e066dcc
  resourceVersion: "708"
  uid: bf624844-d473-4365-aaae-23a08b8a40a7
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: lifeboat-wiki-pvc-3cf5f80d-1caf-4415-a81c-222c0e06-w23kifadruzd
    namespace: wiki
    resourceVersion: "636"
    uid: 01aa925e-3ad3-4a71-bc39-708821fc44fb
  csi:
    driver: plain.lab.lifeboat.io
    volumeHandle: pvc-3cf5f80d-1caf-4415-a81c-222c0e066dcc
  persistentVolumeReclaimPolicy: Retain
  storageClassName: standard
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2027-01-02T15:02:19Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    lifeboat.io/touched: "2027-01-02T15:02:20.084142161Z"
    pv.kubernetes.io/bind-completed: "yes"
  creationTimestamp: "2027-01-02T15:02:19Z"
  finalizers:
  - lifeboat.io/protection
  - kubernetes.io/pvc-protection
  labels:
    lifeboat.io/lineage: 2d285e73beda
  name: lifeboat-wiki-pvc-3cf5f80d-1caf-4415-a81c-222c0e06-w23kifadruzd
  namespace: wiki
  resourceVersion: "642"
  uid: 01aa925e-3ad3-4a71-bc39-708821fc44fb
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: standard
  volumeMode: Filesystem
  volumeName: pvc-3cf5f80d-1caf-4415-a81c-222c0e066dcc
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
  creationTimestamp: "2027-01-02T15:02:08Z"
  generation: 29
  name: lifeboat
  resourceVersion: "795"
  uid: 9f75a85a-5e85-4e38-8b2c-6837d28b6b6c
spec:
  clusterName: east
  hubs:
  - deb8e225a2bdd7dfea4f343682cd0fcb9beb3514f271780752ee03cd4bcd9591
  keyCopies:
  - bucket: lifeboat
    fingerprint: e3d643d7b3f39161dc3c1e5300caed72
    name: east
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBod013S3Urc3J2SlRXRmdScHlXeUQzQWpJZUI0aE80cDUxOUxOajVrL0RBCmJ5RDhvdUJCZkZIby9JUlE4b3g0OThDUDJLQzNNME9qWjI5OXdIYVByUWsKLS0tIHptV0lRbmdOWkxiWmExVXp5VlpLZ2gwaDZOM3RvKzRKMkxISEtZR1lYRWMKtqyqhRRAEDEJ77CKN4+HfXJaHKTMe1G5xu2OSQ4GxrVyHXafGWSo1ffs+fL1Qt0SmKRJeLlDwrwbo3kkGVklJrwU38BETAYbWvnpUYSd/w9hn2+5
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  - bucket: fixture
    fingerprint: 227ba596731226820627ba0173a9d28e
    name: fixture
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA1bU55clZNOHU4RllKaFN2RVppMzhxb0FYUWFrVXZBeXBXR2lHdTdOR1ZjCm9idVlHdUFxazRHNkJFTm9uenZvQ0tsUkdVdU1xY3YwRW1rOXVSVGlCWFUKLS0tIGl5YitMNktxWnJNNzE3VnpidUp4UkRmQ3hSWGo3Nzk2Y3Q3T2QwNzh0Z3MKBkGBxHQlaqQtslPx1V+xuhqtc5d3gXwrQ4zpT7DYKM+OvNqqoYha0fZwQjAQuGaHI5sbN4JMLGL3Zzj0dFIDzbannUdBbKZ7oXDVNNUJrslul6DZuIQgipTjjV73rfQKTHk2sFagHVzq2ULJ460C5dFn/KxwNmUCPwyVsDJy00zUnpM=
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  - bucket: lifeboat
    fingerprint: 227ba596731226820627ba0173a9d28e
    name: prefixed
    prefix: team/a/
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAzeFVDNXZ2eWdJeXNsVjAxWEcyWWdZVDhuYmRuNWtubmRmd3l5T0l4cUNvCmNjemxLWTVUK0JyMGNNVHJxTVVaSlBiNVB3VW9EQXl4SlhtTkdHZlNFNncKLS0tIHNRakpzbXZ5VU9QTTh4SzhLNTlZUDdKU0xhRW9nZy90ZVRYK0dYeEs4cFUK1G0fKw0UfoBcIekM8ihtiAfmLz0MH+k/osqJfxLXuv5dJsWlOQPQo3RDt3HdZNV11fsKhhnd6sObs8zIZeIQSswIuWagA9Mz22azvJ39pcXsFf8nMcqS0GYmPtoK7IRLIDNyTdF9S9XJZGYwSCV2K3TemNhSRuygwz4/lipZijRWQ6w=
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  - bucket: lifeboat
    fingerprint: ce5b43752463fca10935c6f090b7a3f5
    name: west
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBpeFFwanlFTVNleEFJSmh4T2xjTVlIN3ByOHpzUmJGN0RBWHNaYjh4Wm40Ci9VVGpmWWpqc3BVTjBmRU1NcDgzdmVMVkxEcGtCblMySFNINFVYaWx6SmsKLS0tIHMxbGEvZk1sOG5iYmdhSGJUcmcwY1dHUkJhMHV3MkJCRmoza041RWJMblUKR4DRlpZ+wnsbUtayL3kS9jZjjvU7y9J+AdqmNP/IBnlXvkfXd/wVJYxhikPxEp5JBa7wcGHBlZImFhCJSyGl9CIvQNykIjxuugvhtajDP5SY3jng
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  pins:
  - lineage: 2d285e73beda
    points:
    - 1-79902c1bf9bf-1798902140214
  stores:
  - bucket: lifeboat
    endpoint: http://127.0.0.1:20056
    keeper:
      leaseDuration: 4s
      maintenanceInterval: 1h0m0s
      retentionInterval: 1s
    name: east
    provider:
      region: us-east-1
      type: aws
    revision: 5b6bfe62c6fa5234b8b1fabf
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAvemE4UHoxVGlRUHpESkRqWnJENnZSOG9lQWE0NEM5QVhKeVMrQkE4NVhJCk1qM28waDRPQmF4UCs5SGlXdjVWMm82VDdmazh3aDVFK0JmdU8xNi9pNG8KLS0tIE9rMzQ1KytiRXgrMnNTaXNicmx1YWZ3dFB1UllYYTdJN0tCc0xjVEk5dzgK+/u7CjSuePPnpME+4P4dFD69CxGbYOP3jlpNTnukG2eJ1QNd2B1260Yi3O947v14QkYgDfUzzaFV1dPH58TOccG3efOmF7YqJ+2NxveiwDLOXF0c2D1OS/Pu0307GKTikJJmg0FSbicyt4+vyVIW7VTS027p/AcABj8edm5uKWEi0+y2TpaXAJ5vw97KyUOHJtBJeLKyUm513g014judPB1t9y2EbwSSvQI9WVZ4m7l1UoFbZ/RYUC4pZpPwl1lzSgWdNNv74p1SQDAo
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  - bucket: fixture
    endpoint: http://127.0.0.1:20056
    keeper:
      create: true
      keyDistributed: 227ba596731226820627ba0173a9d28e
      keyRecipients:
      - age156s6zvqgjxf6gq0030pqg9ced79xr0x8vu627pmftpzthygaqdqqs60pp5
      lease: 253GV3RTYJVEYIJ4GEXOW6FENQ
      leaseDuration: 4s
      maintenanceInterval: 1h0m0s
      retentionInterval: 1s
    name: fixture
    revision: 5c591202c4b7419bbab07ca3
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB2NW5sSmF3Qzhjcndrc0pXUE9uVUZTdmVmYkZjTDRVM2V1YXo4eThremlBCjROSzRXU0hJQisvbk52U2hMMHNudGkrdncrV0hrVzVOS1czR096ZDVUZW8KLS0tIGIvYTJFbzJiUHpZWmlFYXFWLy9Vcmo2QlFwYlExZWZIaWlLUWk0cVQxREUKyZ8QHXtYPxNqsewQECSmN841o9m0Ta529p0sCU6PQ6SJ5e7s+9lOJTgHvJhB7tSuGi8cZ5hoBpuxgl73uwx/o8AoK8dYYY9ZpWiZyFSmMX8ikoN0H6zjpg+qIbaXS8VbbtyaWQQj96AkyP+wAM6j7n2hNCc/cfhH4FH+6yOM3IUVh7zDqpsjVzYrR3NrxoJVKoytGYyVrdWI+HlJR4imu504ozM3qXvYGLEhkrn0n+9hCc9MCIb14wksjF4m3gTLKOAV/FVfhI+53p7VURuPg7rAmpSCXT9iYEs9Gg579wdHBzFxk7ZReWVpLxcW22u6HGzxbc8zC+Kjupv0nsN6Y1dTqae9JkPqwWnrXHQ2trSvmncCWcwJW/Kv
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  - bucket: lifeboat
    endpoint: http://127.0.0.1:20056
    keeper:
      create: true
      keyDistributed: 227ba596731226820627ba0173a9d28e
      keyRecipients:
      - age156s6zvqgjxf6gq0030pqg9ced79xr0x8vu627pmftpzthygaqdqqs60pp5
      leaseDuration: 4s
      maintenanceInterval: 1h0m0s
      retentionInterval: 1s
    name: prefixed
    prefix: team/a
    revision: 4dd466b10f0bf29ab1b77873
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA2QWFWTFRXT2YzUEdBY25KWWlmL2dQQW9uYnQvT0R5Vm54TUxQblZRN1FzCkVTWWNMeUJGem9VclFyZ2tQcVJleDlEMDd4TkZMZDdacmh3QmNBKzhWejQKLS0tIDJOZm9yYTZvZCs2SUtDTDhMZm8xRXRMMHNuQVcvVlpIbjdoWnJ1aXdYTHMKT5OrDlmmRlpajxmWY+yXBNNu2Heg+dMnDx/UMILn9zm8+qmip8GN/5umQvq+UcDPrKambnws+/oiKBULNOxWF/Nl+x/Z52TFFXG5gq08Si1hcKAwJ28iHYfjdx2UBZjju7k9vZyMsnRDbMRR9YUiEvG6N/uh53eDIMFyuoOKzyEKtX9Vecqdxenu9AlUhhwr/EwnWh4piJqGGkx4gbaFbMeZsUeWBeTuJflXhSmhkW9J8IHqVSPlgcQ74aSgCYo3CVUYDG9CnzDuOqx5EgsylKpkNIW/X9oenssxWvBzOJnZP8/LI42dEqL38u+AZ/Z+D8OUKvi8B6+EIR6ZKSDiQwCTSRv6dn5YzUQXwUSm9SSRVzMK+PZb7Y5Q
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  - bucket: lifeboat
    endpoint: http://127.0.0.1:20066
    keeper:
      leaseDuration: 4s
      maintenanceInterval: 1h0m0s
      retentionInterval: 1s
    name: west
    provider:
      region: us-east-1
      type: aws
    revision: 8b0e1aa4278f7a242400feb3
    sealed: YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBKZHFtclZEQkIvR0N5d3RYRHNJdXdHOG5DOWRIakdaVHRFUmp4VkR6K0drCitXSEgraU1iYUxGK09ZMUh1RUd1Tmw0enRyaXpHK3RwaTQzR3dMVmVIMTQKLS0tIDJ0bmNlSEV3NEUxQWtranVXRVJiUjFKbndKWmp1bk9KeDBiN1RTNWUxZDgKvnYtL3AHHPL3r0osktnbc+5IY8t7dBj8sBvdNwCUjwU+MI5QxUTPq3dJs7VeCYvJ3YjyWBbLOjy5zw9XAlTs5816mpJmwIcYEdXwF6fdHQC2DEC6lM5F7slFcy8oBMtg1lYR+BRZ/76IX9DgUBosOlcSna88bPUbiMud6mjoUG4qmn+nspXxSUSnYJEtN13y6DP6Rx9wrsComUyRUsXRmw3e4sdrikD17ryeN2XhvbeUV93ageVE58EEGDVN/wN8KNwjCCcH0es62Ypp
    sealedTo: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
status:
  clusterID: bdbf84ec-7535-4a93-aab1-b473f4b59e36
  heartbeat: "2027-01-02T15:02:33.533912Z"
  keeping:
  - chores:
    - name: Locks
    - name: Keys
    - name: Retention
    - name: Maintenance
    - name: Versions
    key:
      fingerprint: e3d643d7b3f39161dc3c1e5300caed72
      rotated: true
    name: east
    storeID: NO22XFHDBXPIARZNLZWGDURFBN
    verification:
      revision: GMGIHHM23MSOC3GNFH7QHBPDT7
      time: "2027-01-02T15:02:08Z"
  - chores:
    - name: Locks
    - name: Keys
    - name: Retention
    key:
      fingerprint: 227ba596731226820627ba0173a9d28e
      recipients: a41484d155614db0
      rotated: true
      wrapped: lifeboat/v1/_key/828295a3f2eefc24.age
    leaseRequest: 253GV3RTYJVEYIJ4GEXOW6FENQ
    name: fixture
    storeID: VAPVYQ7IM6NYC4664F6F7PC33K
    verification:
      revision: 3OKZGDZPNGXKKYCF2WB5XBQMX4
      time: "2027-01-02T15:02:32Z"
  - chores:
    - name: Locks
    - lastDone: "2027-01-02T15:02:25Z"
      name: Keys
    - name: Retention
    - name: Maintenance
    - name: Versions
    key:
      fingerprint: 227ba596731226820627ba0173a9d28e
      recipients: a41484d155614db0
      rotated: true
      wrapped: lifeboat/v1/_key/f1312d481650e310.age
    name: prefixed
    storeID: 3UH2FADCVP74P5COOBMYQHU6PQ
    verification:
      revision: XR5A3H3RU7DPPBJ33ZHVGZRDOG
      time: "2027-01-02T15:02:09Z"
  - chores:
    - name: Locks
    - name: Keys
    - name: Retention
    - name: Maintenance
    - name: Versions
    key:
      fingerprint: ce5b43752463fca10935c6f090b7a3f5
      rotated: true
    name: west
    storeID: RKWFM7IEOIRXIULZZLSXMETYYI
    verification:
      revision: EPJDSEEIUBBBB2WXRL4MD4N6GA
      time: "2027-01-02T15:02:08Z"
  keysHeld:
  - bucket: lifeboat
    fingerprint: e3d643d7b3f39161dc3c1e5300caed72
    name: east
  - bucket: fixture
    earlier:
    - 7b80742a5c233f2ac6a15e251921a3a1
    fingerprint: 227ba596731226820627ba0173a9d28e
    name: fixture
  - bucket: lifeboat
    earlier:
    - 7b80742a5c233f2ac6a15e251921a3a1
    fingerprint: 227ba596731226820627ba0173a9d28e
    name: prefixed
    prefix: team/a/
  - bucket: lifeboat
    fingerprint: ce5b43752463fca10935c6f090b7a3f5
    name: west
  probes:
  - key: e3d643d7b3f39161dc3c1e5300caed72
    name: east
    reason: Ready
    revision: 5b6bfe62c6fa5234b8b1fabf
  - key: 227ba596731226820627ba0173a9d28e
    name: fixture
    reason: Ready
    revision: 5c591202c4b7419bbab07ca3
  - key: 227ba596731226820627ba0173a9d28e
    name: prefixed
    reason: Ready
    revision: 4dd466b10f0bf29ab1b77873
  - key: ce5b43752463fca10935c6f090b7a3f5
    name: west
    reason: Ready
    revision: 8b0e1aa4278f7a242400feb3
  publicKey: age17kd97t8r72mddy2dvpprj2qgm8lu73v5aghwvjfgq89t6t6589us0vc82p
  restoreFormat: 2
  sealFormat: 3
  storesHubSaves: true
  storesInUse:
  - fixture
  version: (devel)
---
apiVersion: v1
data:
  identity: QUdFLVNFQ1JFVC1LRVktMVBWODVWNVQ5NFIzS1U2MFIzM0RBNkUzMFowTUNDNEE4RjJEOFNORzlHNFBHTlEzOVBZTVFESlFHSjk=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T15:02:08Z"
  name: lifeboat-agent-identity
  namespace: lifeboat-system
  resourceVersion: "312"
  uid: 89a24dbd-9293-4da1-b1b7-37e9ddf8d7d4
type: Opaque
---
apiVersion: v1
data:
  keys: eyJmaXh0dXJlIjp7InNob3AiOnsiZmluZ2VycHJpbnQiOiIyMjdiYTU5NjczMTIyNjgyMDYyN2JhMDE3M2E5ZDI4ZSIsImtleXMiOnsiYmFja3VwcyI6WyJHRk84bytydUljdXBYZXAwb3Fua2E0UDE4cER6SFZaKzBadjhBK0V2ekU4PSIsIlliVXE0dDZQWFlTcGJUMk1VTUgyNldmM2FHbk0rL0hldWw3UE1iUlU1ZmM9Il0sInJlY29yZHMiOlsiZ0pIVmxxbmtaenNibFF5YWhKTDMwM1dEeXhEbjlNU04yTS94VURwWGJXQT0iLCIwNzNMZzRyU0hNK1dIcVBUTWs0c28rMGIzeUF3bGsvekVKcS9BTmVwM2JvPSJdLCJyZXBvc2l0b3J5IjpbIjlldkpWWnV0QXFPRm1kblNSZmtzQnF3NGMwNERSVUdWRURpUWJFZE5sUTg9IiwiYmpVVjhheGUzaXJOKzg2L3NVd1EyMGFyUzkwMlFJQi9hQ2FNOFV2c3dQWT0iXSwic2F2ZWQgb2JqZWN0cyI6WyJXSE8xMnF0ekJKME5udXZuakZObGRrRVE4WVZ1UjBPTWZZWnEzM3B4dFdVPSJdLCJzdG9wcGVkIHBvZHMiOlsiTncwNXRLWGRyV3d3UXI4ejVvOVBqQ3Eva1htODlyOWFXVWp2eEp2WXMwTT0iXX19fX0=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T15:02:15Z"
  labels:
    lifeboat.io/exclude: "true"
    lifeboat.io/namespace-keys: "true"
  name: lifeboat-agent-keys-34
  namespace: lifeboat-system
  resourceVersion: "715"
  uid: 457367d8-26ef-4cff-8049-4c72beb6ba4a
type: Opaque
---
apiVersion: v1
data:
  keys: eyJmaXh0dXJlIjp7ImxpZmVib2F0LXN5c3RlbSI6eyJmaW5nZXJwcmludCI6IjIyN2JhNTk2NzMxMjI2ODIwNjI3YmEwMTczYTlkMjhlIiwia2V5cyI6eyJiYWNrdXBzIjpbIkZUQ1hibXJmc3BZQXZxRnpSdG80VVBrRURSV0xZb0ZkcVFYTWhDL3B3Qjg9IiwiQnF4R2syUCt5LzQvUmNRY1JRcVU2L1Z3TmRIaXMxTmh5SWhSL1lvd0NCbz0iXSwicmVjb3JkcyI6WyIxMU40cnRoODhHaGJTZ3krVFJ5WS9oV2didFFhUG9Ya2M1elYyZTErWEpVPSIsIkdvdDV1S2s1TUJOdEphWUl5aFR4NUVER0JTSkVWMkN2Tjg2OW5KVGI5b009Il0sInJlcG9zaXRvcnkiOlsiVGk1bWx0SGg5K250MkFQc1RaTzBxZGJjb3BveC80M00vZTRadWJ4TjBWcz0iLCIwNXllNk82b0d2Z2JBU2NpRkdKSFZKa212R09tZmw1SVY2eHFDanR3YjFFPSJdLCJzYXZlZCBvYmplY3RzIjpbImVnaVZYR2I4ZFFLaU5HWU1aYzZWM1AvS0dnMVNUd2dvb0RTM0xSdVRhdjg9Il0sInN0b3BwZWQgcG9kcyI6WyJOY0MwNm54azc0SXA2NkMzajg3SWtDVVJPcVFFb2tEclNGcGpBdUxNWXYwPSJdfX19fQ==
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T15:02:15Z"
  labels:
    lifeboat.io/exclude: "true"
    lifeboat.io/namespace-keys: "true"
  name: lifeboat-agent-keys-47
  namespace: lifeboat-system
  resourceVersion: "714"
  uid: 9ef0c964-33b1-474f-abb2-6343fed36ed4
type: Opaque
---
apiVersion: v1
data:
  keys: eyJmaXh0dXJlIjp7Indpa2kiOnsiZmluZ2VycHJpbnQiOiIyMjdiYTU5NjczMTIyNjgyMDYyN2JhMDE3M2E5ZDI4ZSIsImtleXMiOnsiYmFja3VwcyI6WyI5SHduYU9LeVNxUXI0NE5RQmZ3Nkh2TXhFUUg0aXdJSnpiRkxXRDdTUm5RPSIsIitHY203Znh5RkJueGpOeU5OcWs1NldZTTlaRkJsRm5jcW52Um80c3BBV3c9Il0sInJlY29yZHMiOlsickYwRmdtc21MMjlaUmpYTWxGM1ZTMDhNZmh6Q2NzcWRPSFRrUVNXUnJZaz0iLCJyRjV3Z1dvdURYR2JtWW1ZWlRwV2tRbDVCMkY2S0ZBMnZxSFZsN1VGdDRNPSJdLCJyZXBvc2l0b3J5IjpbIm5JUGxUbzFNN0x4c3BwZVk3Wk9qK0w0TWNGRVBYWkJZV3JETHhKMDRhR1k9IiwiMnd2ZW5keUY0OS9VUnkycVViVzNlV1NJVmVPQjJRS2Rab2MzK2duY1V2VT0iXSwic2F2ZWQgb2JqZWN0cyI6WyJva2gvSEJmZmFyQ1RtZFVpSHdMV0t6dEpqZ0JBQTRBSjR4eXRVZDQ5d2hZPSJdLCJzdG9wcGVkIHBvZHMiOlsiRmFsZkwzTk9oQm0rMDEvM0JaOE9VTkpwMkQwOWlGaTBpdjE5T1ZUME1WRT0iXX19fX0=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T15:02:15Z"
  labels:
    lifeboat.io/exclude: "true"
    lifeboat.io/namespace-keys: "true"
  name: lifeboat-agent-keys-6
  namespace: lifeboat-system
  resourceVersion: "716"
  uid: 4d24cfb9-d343-4873-b53a-7a23af4ac668
type: Opaque
