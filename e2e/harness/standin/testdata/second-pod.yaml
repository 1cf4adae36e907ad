apiVersion: v1
kind: Pod
metadata: {name: second}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: any
      command: [sh, -c, 'cat /volume/sub/in >/outcome/message && exit 3']
      terminationMessagePath: /outcome/message
      volumeMounts: [{name: data, mountPath: /volume}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
