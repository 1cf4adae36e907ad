apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata: {name: app}
spec: {}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  labels: {lab.lifeboat.io/placement: app}
data:
  app.yaml: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  waves.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: last-wave, annotations: {argocd.argoproj.io/sync-wave: "1"}}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: first-wave, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
