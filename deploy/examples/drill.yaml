# Drill the application of protect-namespace.yaml: once now, and every Sunday with a check.
# Apply it on the hub, beside the DRPlacementControl.
apiVersion: lifeboat.io/v1alpha1
kind: DRDrill
metadata: {name: wiki-now, namespace: lifeboat-system}
spec:
  drpcRef: {name: wiki}
---
apiVersion: lifeboat.io/v1alpha1
kind: DRDrill
metadata: {name: wiki-weekly, namespace: lifeboat-system}
spec:
  drpcRef: {name: wiki}
  schedule: "0 4 * * 0"
  timeout: 20m
  check:
    podSelector: {matchLabels: {app: wiki}}
    command: [sh, -c, 'test -n "$(ls /data)"']
