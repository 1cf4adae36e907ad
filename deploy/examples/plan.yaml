# Move every protected application from east to west, databases first. It starts as soon as it is applied on the hub.
apiVersion: lifeboat.io/v1alpha1
kind: DRPlan
metadata: {name: leave-east, namespace: lifeboat-system}
spec:
  from: east
  to: west
  action: Relocate
  concurrency: 5
  timeout: 10m
  waves:
    - name: databases
      selector: {matchLabels: {tier: database}}
    - name: services
