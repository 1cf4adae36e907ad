# The charts, the add-on and kubectl lifeboat join start from this, and set the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lifeboat-agent
  namespace: lifeboat-system
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: lifeboat-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lifeboat-agent}
    spec:
      serviceAccountName: lifeboat-agent
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          command: [lifeboat-agent]
          args: [--metrics-secure]
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            - {name: gate, containerPort: 8443}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 2, failureThreshold: 90}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, timeoutSeconds: 5, periodSeconds: 5}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
