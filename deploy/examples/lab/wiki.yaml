# The application for protect-namespace.yaml. Apply it on east.
apiVersion: v1
kind: Namespace
metadata: {name: wiki}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: pages, namespace: wiki}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wiki, namespace: wiki}
spec:
  selector: {matchLabels: {app: wiki}}
  template:
    metadata: {labels: {app: wiki}}
    spec:
      containers:
        - name: writer
          image: busybox:1.37
          command: [sh, -c, 'trap exit TERM; while echo "$NODE `date`" >>"$LOG"; do sleep 1; done']
          env:
            - {name: LOG, value: /data/log}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          volumeMounts: [{name: pages, mountPath: /data}]
      volumes:
        - {name: pages, persistentVolumeClaim: {claimName: pages}}
