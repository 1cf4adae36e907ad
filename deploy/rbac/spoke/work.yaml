# What a klusterlet needs to apply Lifeboat's works on the pull link. The label
# adds it to the work agent's role, which already lets it create namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lifeboat-work
  labels: {open-cluster-management.io/aggregate-to-work: "true"}
rules:
  - apiGroups: [ramendr.openshift.io]
    resources: [volumereplicationgroups]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [lifeboat.io]
    resources: [clusteragents, agenttasks]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [csiaddons.openshift.io]
    resources: [networkfences]
    verbs: [get, list, watch, create, update, patch, delete]
