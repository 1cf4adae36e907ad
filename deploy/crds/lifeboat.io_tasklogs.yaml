---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: tasklogs.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: TaskLog
    listKind: TaskLogList
    plural: tasklogs
    singular: tasklog
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: TaskLog is the encrypted log of a Backup or a Restore that has
          ended. The hub writes it, and it is deleted with its owner.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          attempts:
            description: Attempts has more than one entry if the agent restarted.
            items:
              description: AttemptLog is what one agent has logged of a task.
              properties:
                sealed:
                  description: Sealed is the text, compressed with gzip and then encrypted
                    to the hub.
                  format: byte
                  type: string
              required:
              - sealed
              type: object
            type: array
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
        required:
        - attempts
        - metadata
        type: object
    served: true
    storage: true
