# The account whose kubeconfig the hub holds for a direct link. It can give the
# agent orders and read its reports, and fence a peer off shared storage.
apiVersion: v1
kind: ServiceAccount
metadata: {name: lifeboat-link, namespace: lifeboat-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lifeboat-link}
rules:
  - apiGroups: [ramendr.openshift.io]
    resources: [volumereplicationgroups]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [lifeboat.io]
    resources: [clusteragents]
    verbs: [get, list, watch, create, update]
  - apiGroups: [lifeboat.io]
    resources: [agenttasks]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [lifeboat.io]
    resources: [clusterinventories]
    verbs: [get, list, watch]
  - apiGroups: [csiaddons.openshift.io]
    resources: [networkfences]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lifeboat-link}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lifeboat-link}
subjects:
  - {kind: ServiceAccount, name: lifeboat-link, namespace: lifeboat-system}
