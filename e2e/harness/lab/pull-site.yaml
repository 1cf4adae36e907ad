# What installing a klusterlet gives its work agent on a site, cut down to what Lifeboat's works need.
apiVersion: v1
kind: Namespace
metadata: {name: open-cluster-management-agent}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: klusterlet, namespace: open-cluster-management-agent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: klusterlet}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {open-cluster-management.io/aggregate-to-work: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: klusterlet-own
  labels: {open-cluster-management.io/aggregate-to-work: "true"}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [work.open-cluster-management.io]
    resources: [appliedmanifestworks, appliedmanifestworks/status, appliedmanifestworks/finalizers]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: klusterlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: klusterlet}
subjects:
  - {kind: ServiceAccount, name: klusterlet, namespace: open-cluster-management-agent}
