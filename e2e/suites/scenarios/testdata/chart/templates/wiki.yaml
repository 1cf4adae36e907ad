apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pages
  labels: {app: {{ .Release.Name }}, edition: {{ .Values.edition | quote }}}
spec:
  storageClassName: {{ .Values.class }}
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  edition-{{ .Values.edition }}: "yes"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.edition }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: pages, persistentVolumeClaim: {claimName: pages}}]
      containers:
        - name: web
          image: bash:5.{{ .Values.edition }}
          command: [sleep, infinity]
          volumeMounts: [{name: pages, mountPath: /pages}]
