apiVersion: v1
kind: ServiceAccount
metadata: {name: lifeboat-agent, namespace: lifeboat-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lifeboat-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lifeboat-agent}
subjects:
  - {kind: ServiceAccount, name: lifeboat-agent, namespace: lifeboat-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: lifeboat-agent, namespace: lifeboat-system}
rules:
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lifeboat-agent]
    verbs: [get, update]
  # Its own identity.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lifeboat-agent-identity]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lifeboat-agent, namespace: lifeboat-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lifeboat-agent}
subjects:
  - {kind: ServiceAccount, name: lifeboat-agent, namespace: lifeboat-system}
