{{ list . "files/rbac/hub/{account,role}.yaml" | include "lifeboat.read" | include "lifeboat.write" }}
{{ list . "hub" .Values.metrics.certificateSecret | include "lifeboat.deployment" | include "lifeboat.write" }}
{{ list . "files/workloads/hub-webhook.yaml" | include "lifeboat.read" | include "lifeboat.write" }}
{{- if gt (int .Values.hub.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: lifeboat-hub, namespace: lifeboat-system}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: lifeboat-hub}
{{- end }}
