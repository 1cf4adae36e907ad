apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: mirrored, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: replication.storage.openshift.io/v1alpha1
kind: VolumeReplication
metadata: {name: data}
spec:
  volumeReplicationClass: mirrored-10s
  replicationState: primary
  autoResync: false
  dataSource: {kind: PersistentVolumeClaim, name: data}
