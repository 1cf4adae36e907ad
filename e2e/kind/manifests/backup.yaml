apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata: {name: {{ .Name }}, namespace: lifeboat-system}
spec:
  drpcRef: {name: {{ .Subject }}}
  bucket: west
  includedNamespaces: [{{ .Subject }}]
  hooks:
    - name: freeze
      podSelector:
        matchLabels: {app: writer}
      pre: {command: [writer, freeze], timeout: 2m}
      post: {command: [writer, thaw], timeout: 2m}
