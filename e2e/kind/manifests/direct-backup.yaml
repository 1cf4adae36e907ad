apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata: {name: {{ .Name }}, namespace: lifeboat-system}
spec:
  cluster: {{ .Subject }}
  bucket: west
  includedNamespaces: [default]
