# Adds the ManagedCluster "south" and the store at its site to a fleet. The
# Secret needs the entries AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata:
  name: milan
spec:
  provider:
    type: aws
    region: eu-south-1
  bucket: lifeboat-milan
  endpoint: https://s3.milan.example.test # leave out for Amazon S3
  secretRef:
    name: milan-s3
    namespace: lifeboat-system
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata:
  name: south
spec:
  s3ProfileName: milan
  region: eu-south-1
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  name: south-west
spec:
  drClusters: [south, west]
  schedulingInterval: 5m
---
# Ramen's 2021 spelling names each cluster's store itself.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  name: daily
spec:
  drClusterSet:
    - name: east
      s3ProfileName: east
    - name: west
      s3ProfileName: west
  schedulingInterval: 1d
