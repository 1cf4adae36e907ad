apiVersion: apps/v1
kind: Deployment
metadata: {name: front, labels: {tier: web}, annotations: {owner: "the shop's team"}}
spec:
  replicas: 2
  selector: {matchLabels: {app: front}}
  template:
    metadata: {labels: {app: front}}
    spec:
      serviceAccountName: front
      containers:
        - name: main
          image: bash:5
          command: [sleep, infinity]
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: token}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {GREETING: "grüß dich"}, binaryData: {LOGO: AQL/}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {TOKEN: open sesame}}
---
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {app: front}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: shelf}, spec: {clusterIP: None, selector: {app: shelf}, ports: [{port: 5432}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: front}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: front-reads}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: front}]
---
apiVersion: shop.example.com/v1
kind: Offer
metadata: {name: spring}
spec: {percent: 12.5, items: [tulip, rake], limit: 9007199254740993}
