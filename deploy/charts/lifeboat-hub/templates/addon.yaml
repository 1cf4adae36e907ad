{{- if include "lifeboat.hasAddon" . }}
{{- $metadata := include "lifeboat.addonMetadata" . | nindent 2 }}
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata:
  name: lifeboat
  labels: {app.kubernetes.io/name: lifeboat-addon}
  annotations: {{ set (include "lifeboat.keep" . | fromJson) "addon.open-cluster-management.io/lifecycle" "addon-manager" | toJson }}
spec:
  addOnMeta:
    displayName: Lifeboat
    description: Disaster recovery and backup for stateful applications
  supportedConfigs:
    - group: addon.open-cluster-management.io
      resource: addontemplates
      defaultConfig: {name: lifeboat}
    - group: addon.open-cluster-management.io
      resource: addondeploymentconfigs
      defaultConfig: {name: lifeboat, namespace: lifeboat-system}
  installStrategy:
    type: Placements
    placements:
      - {name: lifeboat-addon, namespace: lifeboat-system}
---
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnTemplate
metadata:
  name: lifeboat
  {{- $metadata }}
spec:
  addonName: lifeboat
  registration:
    - type: KubeClient
      kubeClient:
        hubPermissions:
          - type: CurrentCluster
            currentCluster: {clusterRoleName: lifeboat-addon}
  agentSpec:
    workload:
      manifests: {{- include "lifeboat.addonManifests" . | fromJsonArray | toYaml | nindent 8 }}
---
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnDeploymentConfig
metadata:
  name: lifeboat
  namespace: lifeboat-system
  {{- $metadata }}
spec:
  agentInstallNamespace: lifeboat-system
---
# Bound to each agent in its own cluster's namespace only.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lifeboat-addon
  {{- $metadata }}
rules: {{- (list . "files/rbac/addon/role.yaml" | include "lifeboat.read" | fromJsonArray | first).rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lifeboat-addon-binder
  {{- $metadata }}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [lifeboat-addon]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lifeboat-addon-binder
  {{- $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lifeboat-addon-binder}
subjects:
  - {kind: ServiceAccount, name: addon-manager-controller-sa, namespace: open-cluster-management-hub}
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: {{ quote .Values.addon.clusterSet }}
  namespace: lifeboat-system
  {{- $metadata }}
spec:
  clusterSet: {{ quote .Values.addon.clusterSet }}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: lifeboat-addon
  namespace: lifeboat-system
  {{- $metadata }}
spec:
  clusterSets: [{{ quote .Values.addon.clusterSet }}]
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels: {{ toJson .Values.addon.clusterLabels }}
          matchExpressions:
            - {key: lifeboat.io/link, operator: NotIn, values: [direct]}
  # Every taint, or an outage or a maintenance window would uninstall the agent.
  tolerations:
    - {key: cluster.open-cluster-management.io/unreachable, operator: Exists}
    - {key: cluster.open-cluster-management.io/unavailable, operator: Exists}
    - {operator: Exists}
{{- end }}
