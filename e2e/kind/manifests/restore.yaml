apiVersion: lifeboat.io/v1alpha1
kind: Restore
metadata: {name: wiki, namespace: lifeboat-system}
spec:
  backupName: wiki
  cluster: west
  namespaceMapping: {wiki: wiki-copy}
