image:
  repository: example.test:5000/dr/lifeboat
  pullSecrets: [registry]
crds: {install: false}
ocm: {installMissingCRDs: false}
metrics:
  certificateSecret: metrics-tls
  serviceMonitor: {enabled: true, tokenSecret: scraper, labels: {release: prometheus}}
  readers: [{namespace: monitoring, name: prometheus}]
agent:
  extraArgs: [--max-movers=2]
  extraEnv: [{name: GOMAXPROCS, value: "2"}]
  resources: {requests: {cpu: 200m}, limits: {memory: 1Gi}}
  nodeSelector: {pool: storage}
  tolerations: [{key: storage, operator: Exists}]
