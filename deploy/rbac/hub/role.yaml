---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lifeboat-hub
rules:
- apiGroups:
  - ""
  resourceNames:
  - ramen-hub-operator-config
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - kube-system
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - addon.open-cluster-management.io
  resourceNames:
  - lifeboat
  resources:
  - clustermanagementaddons
  verbs:
  - get
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - lifeboat-hub-webhook
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - get
  - update
- apiGroups:
  - apps.open-cluster-management.io
  resources:
  - placementrules
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps.open-cluster-management.io
  resources:
  - placementrules/status
  verbs:
  - patch
- apiGroups:
  - argoproj.io
  resources:
  - applicationsets
  verbs:
  - list
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - cluster.open-cluster-management.io
  resources:
  - managedclusters
  - managedclustersets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.open-cluster-management.io
  resources:
  - managedclusters/status
  verbs:
  - patch
- apiGroups:
  - cluster.open-cluster-management.io
  resources:
  - placementdecisions
  verbs:
  - create
  - get
  - list
  - watch
- apiGroups:
  - cluster.open-cluster-management.io
  resources:
  - placementdecisions/status
  verbs:
  - update
- apiGroups:
  - cluster.open-cluster-management.io
  resources:
  - placements
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.open-cluster-management.io
  resourceNames:
  - lifeboat-addon
  resources:
  - placements
  verbs:
  - delete
- apiGroups:
  - externaldns.k8s.io
  resources:
  - dnsendpoints
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - backupbuckets
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - backupbuckets/status
  - backups/status
  - backupschedules/status
  - downloadrequests/status
  - drdrills/status
  - drplans/status
  - restores/status
  verbs:
  - patch
- apiGroups:
  - lifeboat.io
  resources:
  - backups
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - backupschedules
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - downloadrequests
  verbs:
  - delete
  - get
  - list
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - drdrills
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - drplans
  - restores
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - lifeboat.io
  resources:
  - tasklogs
  verbs:
  - create
  - get
- apiGroups:
  - ramendr.openshift.io
  resources:
  - drclusters
  - drpolicies
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ramendr.openshift.io
  resources:
  - drclusters/status
  - drpolicies/status
  verbs:
  - patch
- apiGroups:
  - ramendr.openshift.io
  resources:
  - drplacementcontrols
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - ramendr.openshift.io
  resources:
  - drplacementcontrols/status
  verbs:
  - patch
  - update
- apiGroups:
  - view.open-cluster-management.io
  resources:
  - managedclusterviews
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - view.open-cluster-management.io
  resources:
  - managedclusterviews/status
  verbs:
  - patch
  - update
- apiGroups:
  - work.open-cluster-management.io
  resources:
  - manifestworks
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - work.open-cluster-management.io
  resources:
  - manifestworks/status
  verbs:
  - patch
  - update
