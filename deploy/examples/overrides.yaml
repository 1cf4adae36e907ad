# An application that differs on its standby. Moving it back undoes the differences.
# It takes the place of the DRPlacementControl in protect-namespace.yaml, and needs that file's Placement.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: wiki, namespace: lifeboat-system}
spec:
  drPolicyRef: {name: east-west}
  placementRef: {kind: Placement, name: wiki}
  protectedNamespaces: [wiki]
  pvcSelector: {}
  preferredCluster: east
  overrides:
    - cluster: west
      registries: {registry.east.example.test: registry.west.example.test}
      patches:
        - target: {kind: ConfigMap, name: settings}
          patch: |
            - {op: replace, path: /data/mail, value: mail.west.example.test}
        - patch: |
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web}
            spec: {replicas: 1}
