# Lets the group shop-operators use kubectl lifeboat in the hub namespace shop, and so reach only namespace shop on the sites.
# It grants no status: whoever writes that can make the hub believe anything.
# Commands, patches and further rights also need a RoleBinding on each site: see docs/guides/tenants.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lifeboat-tenant}
rules:
  - apiGroups: [ramendr.openshift.io]
    resources: [drplacementcontrols]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [lifeboat.io]
    resources: [backups, backupschedules, restores, drdrills, drplans]
    verbs: [get, list, watch, create, update, patch, delete]
  # For backup ls, cat and logs. Leave this out of a role that must not read the namespace's data.
  - apiGroups: [lifeboat.io]
    resources: [downloadrequests]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [placements]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lifeboat-tenant, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lifeboat-tenant}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-operators}]
