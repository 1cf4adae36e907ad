{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: crowd}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant, namespace: shop}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant, namespace: shop}
rules:
  - {apiGroups: [ramendr.openshift.io], resources: [drplacementcontrols], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{kind: ServiceAccount, name: tenant, namespace: shop}]
---
{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, metadata: {name: east}, spec: {hubAcceptsClient: true}}
---
{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, metadata: {name: west}, spec: {hubAcceptsClient: true}}
---
{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRCluster, metadata: {name: east}, spec: {s3ProfileName: frankfurt}}
---
{apiVersion: lifeboat.io/v1alpha1, kind: BackupBucket, metadata: {name: frankfurt}, spec: {bucket: dr, secretRef: {name: s3}}}
---
{apiVersion: lifeboat.io/v1alpha1, kind: Backup, metadata: {name: nightly, namespace: shop}, spec: {cluster: east, bucket: frankfurt}}
---
{apiVersion: lifeboat.io/v1alpha1, kind: DRDrill, metadata: {name: weekly, namespace: shop}, spec: {drpcRef: {name: orders}}}
