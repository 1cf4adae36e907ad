apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Name }}
  labels: {pod-security.kubernetes.io/enforce: {{ if .Root }}baseline{{ else }}restricted{{ end }}}
{{- if .Quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: just-enough, namespace: {{ .Name }}}
spec:
  hard: {pods: 1, persistentvolumeclaims: 1, requests.storage: 1Gi, requests.cpu: 10m, requests.memory: 32Mi}
{{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: {{ .Name }}}
spec:
  storageClassName: {{ .Class }}
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: writer, namespace: {{ .Name }}}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: writer}
  template:
    metadata:
      labels: {app: writer}
    spec:
      {{- if not .Root }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 4242
        runAsGroup: 4343
        # A CSI volume starts out closed to all but root. Only then may the kubelet change modes.
        fsGroup: 4343
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- end }}
      containers:
        - name: writer
          image: {{ .Image }}
          command: [writer, run]
          env:
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          resources: {requests: {cpu: 10m, memory: 32Mi}}
          {{- if not .Root }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- end }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
