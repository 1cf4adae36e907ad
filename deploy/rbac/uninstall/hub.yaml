# The account of the Job that runs lifeboat-hub uninstall. The chart makes it only for that long.
apiVersion: v1
kind: ServiceAccount
metadata: {name: lifeboat-hub-uninstall, namespace: lifeboat-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lifeboat-hub-uninstall}
rules:
  - apiGroups: [lifeboat.io, ramendr.openshift.io]
    resources: ["*"]
    verbs: [get, list, patch]
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [get, list, patch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [lifeboat-hub]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lifeboat-hub-uninstall}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lifeboat-hub-uninstall}
subjects:
  - {kind: ServiceAccount, name: lifeboat-hub-uninstall, namespace: lifeboat-system}
