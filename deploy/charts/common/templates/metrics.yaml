{{- $name := .Chart.Name }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: lifeboat-system
  labels: {app.kubernetes.io/name: {{ $name }}}
spec:
  selector: {app.kubernetes.io/name: {{ $name }}}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics, appProtocol: https}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- with .Values.metrics.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-metrics-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-metrics-reader}
subjects:
  {{- range . }}
  - {kind: ServiceAccount, namespace: {{ quote .namespace }}, name: {{ quote .name }}}
  {{- end }}
{{- end }}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: lifeboat-system
  labels: {{ toJson .Values.metrics.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  endpoints:
    - port: metrics
      scheme: https
      interval: {{ .Values.metrics.serviceMonitor.interval }}
      honorLabels: true
      {{- with .Values.metrics.serviceMonitor.tokenSecret }}
      authorization:
        credentials: {name: {{ quote . }}, key: token}
      {{- else }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      {{- end }}
      tlsConfig:
        {{- with .Values.metrics.certificateSecret }}
        serverName: {{ $name }}-metrics.lifeboat-system.svc
        ca: {secret: {name: {{ quote . }}, key: ca.crt}}
        {{- else }}
        insecureSkipVerify: true
        {{- end }}
{{- end }}
