# The charts start from this, and set the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lifeboat-hub
  namespace: lifeboat-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: lifeboat-hub}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lifeboat-hub}
    spec:
      serviceAccountName: lifeboat-hub
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: lifeboat-hub}
      containers:
        - name: manager
          command: [lifeboat-hub]
          args: [--metrics-secure]
          env:
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            - {name: webhook, containerPort: 9443}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 2, failureThreshold: 90}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, timeoutSeconds: 5, periodSeconds: 5}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          terminationMessagePolicy: FallbackToLogsOnError
