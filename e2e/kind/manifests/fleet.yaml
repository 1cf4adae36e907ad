apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata: {name: east}
spec:
  provider: {type: aws, region: us-east-1}
  endpoint: http://lifeboat-east-s3:7070
  bucket: lifeboat
  create: true
  keeper: east
  secretRef: {name: east-s3}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata: {name: east}
spec: {s3ProfileName: east, region: east}
---
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata: {name: west}
spec:
  provider: {type: aws, region: us-east-1}
  endpoint: http://lifeboat-west-s3:7070
  bucket: lifeboat
  create: true
  keeper: west
  secretRef: {name: west-s3}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata: {name: west}
spec: {s3ProfileName: west, region: west}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: east-west}
spec:
  drClusters: [east, west]
  schedulingInterval: 30s
