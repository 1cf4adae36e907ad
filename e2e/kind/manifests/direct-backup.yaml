apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata: {name: {{ . }}, namespace: lifeboat-system}
spec:
  cluster: {{ . }}
  bucket: west
  includedNamespaces: [default]
