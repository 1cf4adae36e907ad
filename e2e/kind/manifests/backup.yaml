apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata: {name: wiki, namespace: lifeboat-system}
spec:
  drpcRef: {name: wiki}
  bucket: west
  includedNamespaces: [wiki]
  hooks:
    - name: freeze
      podSelector:
        matchLabels: {app: wiki}
      pre: {command: [writer, freeze], timeout: 2m}
      post: {command: [writer, thaw], timeout: 2m}
