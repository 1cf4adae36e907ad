# The application for protect.yaml, as the lab's GitOps follower takes it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders
  namespace: orders
  labels: {lab.lifeboat.io/placement: orders}
data:
  orders.yaml: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: orders, labels: {app: orders}}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: orders}
    spec:
      selector: {matchLabels: {app: orders}}
      template:
        metadata: {labels: {app: orders}}
        spec:
          containers:
            - name: writer
              image: busybox:1.37
              command: [sh, -c, 'trap exit TERM; while date >>"$LOG"; do sleep 1; done']
              env: [{name: LOG, value: /data/log}]
              volumeMounts: [{name: data, mountPath: /data}]
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: orders}}
