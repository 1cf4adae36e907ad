
hub:
  # One acts, and the others stand by.
  replicas: 2
  extraArgs: []
  extraEnv: []
  # Replaces the default requests of 100m and 128Mi.
  resources: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

ocm:
  # Install those of Open Cluster Management's CRDs that the hub needs and the cluster lacks.
  installMissingCRDs: true

addon:
  # Ship the agent as an add-on, where the cluster serves AddOnTemplates.
  enabled: true
  # The agent goes to the clusters of this ManagedClusterSet that have these labels.
  clusterSet: global
  clusterLabels: {}
