# The application is named by the parameter APP. Its hooks add a word to the file "said" on its volume.
apiVersion: ramendr.openshift.io/v1alpha1
kind: Recipe
metadata: {name: recipe}
spec:
  appType: writer
  volumes: {name: data, type: volume, labelSelector: {matchLabels: {app: "${APP}"}}}
  groups:
    - {name: config, type: resource, includedResourceTypes: [configmap], labelSelector: {matchLabels: {app: "${APP}"}}}
    - {name: workload, type: resource, excludedResourceTypes: [configmap, secret], labelSelector: {matchLabels: {app: "${APP}"}}}
  hooks:
    - name: ready
      type: check
      namespace: ${APP}
      selectResource: deployment
      labelSelector: {matchLabels: {app: "${APP}"}}
      chks: [{name: replicas, condition: "{$.spec.replicas} == {$.status.readyReplicas}"}]
    - {name: size, type: scale, namespace: "${APP}", selectResource: deployment, nameSelector: "${APP}"}
    - name: say
      type: exec
      namespace: ${APP}
      selectResource: deployment
      nameSelector: ${APP}
      ops:
        - name: lock
          inverseOp: unlock
          command: sh -c 'cd "${RECORDS%/*}"; echo "$NODE:lock" >>said; ! test -e broken'
        - name: unlock
          command: sh -c 'cd "${RECORDS%/*}"; echo "$NODE:unlock" >>said'
        - name: greet
          command: '["sh", "-c", "cd \"${RECORDS%/*}\"; echo \"$NODE:$1\" >>said", "sh", "${GREETING}"]'
  workflows:
    - name: backup
      sequence: [{hook: ready/replicas}, {group: config}, {group: workload}, {hook: say/lock}, {group: data}, {hook: say/unlock}]
    - name: restore
      sequence: [{group: config}, {group: workload}, {hook: ready/replicas}, {hook: say/greet}]
