# A namespace as OpenShift fills it. The test defines the kinds.
{apiVersion: v1, kind: Namespace, metadata: {name: NS, annotations: {
  openshift.io/display-name: Shop, openshift.io/sa.scc.uid-range: 1000650000/10000,
  openshift.io/sa.scc.supplemental-groups: 1000650000/10000, openshift.io/sa.scc.mcs: "s0:c26,c0"}}}
---
{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: web, namespace: NS}}
---
{apiVersion: image.openshift.io/v1, kind: ImageStreamTag, metadata: {name: web.latest, namespace: NS}}
---
{apiVersion: image.openshift.io/v1, kind: ImageTag, metadata: {name: web.latest, namespace: NS}}
---
{apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {name: web, namespace: NS}}
---
{apiVersion: build.openshift.io/v1, kind: Build, metadata: {name: web-1, namespace: NS}}
---
{apiVersion: template.openshift.io/v1, kind: TemplateInstance, metadata: {name: web, namespace: NS}}
---
{apiVersion: route.openshift.io/v1, kind: Route, spec: {host: web-NS.apps.east.example.com},
  metadata: {name: web, namespace: NS, annotations: {openshift.io/host.generated: "true"}}}
---
{apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [{name: builder-dockercfg-x7k2p}, {name: quay}],
  metadata: {name: builder, namespace: NS, annotations: {openshift.io/internal-registry-pull-secret-ref: builder-dockercfg-x7k2p}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: builder-dockercfg-x7k2p, namespace: NS,
  annotations: {openshift.io/internal-registry-auth-token.service-account: builder}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: web-tls, namespace: NS, annotations: {service.beta.openshift.io/originating-service-name: web}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: "system:image-pullers", namespace: NS},
  roleRef: {kind: ClusterRole, name: "system:image-puller"}, subjects: [{kind: Group, name: "system:serviceaccounts:NS"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: "system:deployers", namespace: NS},
  roleRef: {kind: ClusterRole, name: "system:deployer"}, subjects: [{kind: ServiceAccount, namespace: NS, name: deployer}]}
---
# A person has added a subject to this one.
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: "system:image-builders", namespace: NS},
  roleRef: {kind: ClusterRole, name: "system:image-builder"},
  subjects: [{kind: ServiceAccount, namespace: NS, name: builder}, {kind: ServiceAccount, namespace: NS, name: pipeline}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-2-deploy, namespace: NS, labels: {openshift.io/deployer-pod-for.name: web-2}},
  spec: {serviceAccountName: builder, containers: [{name: main, image: deployer}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: NS, annotations: {openshift.io/scc: restricted-v2}}, spec: {
  serviceAccountName: builder, securityContext: {fsGroup: 1000650000, seLinuxOptions: {level: "s0:c26,c0"}},
  containers: [{name: main, image: web, securityContext: {runAsUser: 1000650000}}]}}
