---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lifeboat-addon
rules:
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - view.open-cluster-management.io
  resources:
  - managedclusterviews
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - view.open-cluster-management.io
  resources:
  - managedclusterviews/status
  verbs:
  - patch
  - update
