apiVersion: v1
kind: ServiceAccount
metadata: {name: lifeboat-hub, namespace: lifeboat-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lifeboat-hub}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lifeboat-hub}
subjects:
  - {kind: ServiceAccount, name: lifeboat-hub, namespace: lifeboat-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: lifeboat-hub, namespace: lifeboat-system}
rules:
  # Leader election, and the sign that it runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lifeboat-hub]
    verbs: [get, update]
  # The admin namespaces.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [lifeboat-admin-namespaces]
    verbs: [list, watch]
  # The keys that it generates for buckets, and its own identity.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lifeboat-hub, namespace: lifeboat-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lifeboat-hub}
subjects:
  - {kind: ServiceAccount, name: lifeboat-hub, namespace: lifeboat-system}
---
# Whoever reads a status must be able to tell that it is stale. The lease shows only the hub manager's pod and when it last ran.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: lifeboat-hub-liveness, namespace: lifeboat-system}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lifeboat-hub]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lifeboat-hub-liveness, namespace: lifeboat-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lifeboat-hub-liveness}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
