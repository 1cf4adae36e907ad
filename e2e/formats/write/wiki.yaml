apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: wiki, labels: {app: wiki}}
spec: {accessModes: [ReadWriteOnce], storageClassName: standard, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {title: Grüße}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: for-tests-only}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki}
spec:
  selector: {matchLabels: {app: wiki}}
  template:
    metadata: {labels: {app: wiki}}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: pool, operator: Exists}]
      imagePullSecrets: [{name: registry}]
      containers:
        - name: main
          image: busybox:1.37
          command: [sleep, infinity]
          env: [{name: LOADED, value: /data/loaded}]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: wiki}}]
---
# A relocation keeps a bare pod in a sealed Secret.
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  automountServiceAccountToken: false
  containers: [{name: main, image: busybox:1.37, command: [sleep, infinity]}]
