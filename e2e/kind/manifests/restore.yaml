apiVersion: lifeboat.io/v1alpha1
kind: Restore
metadata: {name: {{ .Name }}, namespace: lifeboat-system}
spec:
  backupName: {{ .Name }}
  cluster: west
  namespaceMapping:
    {{ .Subject }}: {{ .Subject }}-copy
