apiVersion: v1
kind: Secret
metadata: {name: word}
stringData: {word: hush}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: late, accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: server}
spec:
  initContainers:
    - name: prepare
      image: any
      command: [sh, -c, 'echo "prepared by $(POD)" >/scratch/note']
      env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
      volumeMounts: [{name: scratch, mountPath: /scratch}]
  containers:
    - name: main
      image: any
      workingDir: /data
      command: [sh, -c, 'trap "touch goodbye; exit" TERM; echo "`cat /notes/note`: $WORD, `cat /secret/word`"; sleep 600 & wait']
      env: [{name: WORD, valueFrom: {secretKeyRef: {name: word, key: word}}}]
      volumeMounts:
        - {name: scratch, mountPath: /notes}
        - {name: secret, mountPath: /secret}
        - {name: data, mountPath: /data, subPath: sub}
  volumes:
    - {name: scratch, emptyDir: {}}
    - {name: secret, secret: {secretName: word}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
