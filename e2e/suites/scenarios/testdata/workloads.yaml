# Every built-in kind that has no volume here. A pod's label "part" says whose it is.
apiVersion: apps/v1
kind: Deployment
metadata: {name: pair}
spec:
  replicas: 2
  selector: {matchLabels: {part: pair}}
  template:
    metadata: {labels: {part: pair}}
    spec: {containers: [{name: main, image: bash:5, command: [sleep, infinity]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unused}
spec:
  replicas: 0
  selector: {matchLabels: {part: unused}}
  template:
    metadata: {labels: {part: unused}}
    spec: {containers: [{name: main, image: bash:5, command: [sleep, infinity]}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: daemon}
spec:
  selector: {matchLabels: {part: daemon}}
  template:
    metadata: {labels: {part: daemon}}
    spec: {containers: [{name: main, image: bash:5, command: [sleep, infinity]}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: job}
spec:
  template:
    metadata: {labels: {part: job}}
    spec: {restartPolicy: OnFailure, containers: [{name: main, image: bash:5, command: [sleep, infinity]}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: cron}
spec:
  schedule: 0 0 29 2 *
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: main, image: bash:5, command: ["true"]}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, labels: {part: bare}}
spec: {containers: [{name: main, image: bash:5, command: [sleep, infinity]}]}
---
apiVersion: v1
kind: Service
metadata: {name: pair}
spec: {selector: {part: pair}, ports: [{port: 80}]}
---
apiVersion: lab.lifeboat.io/v1
kind: Widget
metadata: {name: operated}
