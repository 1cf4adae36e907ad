# Each kind of workload with a generic ephemeral volume. Only east has the class CLASS.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: set}
spec:
  selector: {matchLabels: {part: set}}
  template:
    metadata: {labels: {part: set}}
    spec:
      containers: [{name: main, image: bash:5, command: [sleep, infinity]}]
      volumes:
        - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
        - {name: inline, csi: {driver: plain.lab.lifeboat.io}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {part: web}}
  template:
    metadata: {labels: {part: web}}
    spec:
      containers: [{name: main, image: bash:5, command: [sleep, infinity]}]
      volumes:
        - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: CLASS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: job}
spec:
  template:
    metadata: {labels: {part: job}}
    spec:
      restartPolicy: OnFailure
      containers: [{name: main, image: bash:5, command: [sleep, infinity]}]
      volumes:
        - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: finished}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: bash:5, command: ["true"]}]
      volumes:
        - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, labels: {part: bare}}
spec:
  containers: [{name: main, image: bash:5, command: [sleep, infinity]}]
  volumes:
    - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: CLASS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
