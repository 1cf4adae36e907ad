---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: downloadrequests.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: DownloadRequest
    listKind: DownloadRequestList
    plural: downloadrequests
    singular: downloadrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DownloadRequest asks for a listing, a file, an object or a log. Whoever may create one can read all that a Restore in
          its namespace could restore. The hub deletes it ten minutes after it has ended.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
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
          spec:
            description: Spec is fixed.
            properties:
              backupName:
                description: BackupName names a Backup.
                maxLength: 253
                minLength: 1
                type: string
              backupNamespace:
                description: BackupNamespace is the Backup's, by default the request's
                  own. A tenant may name an admin namespace, and gets only their own
                  part of that backup.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              cluster:
                description: Cluster is the ManagedCluster that reads the bucket.
                  By default the hub chooses one that is alive.
                maxLength: 63
                type: string
              drpcName:
                description: DRPCName names a DRPlacementControl.
                maxLength: 253
                minLength: 1
                type: string
              kind:
                description: Kind is the object's, written as for kubectl.
                maxLength: 320
                type: string
              length:
                description: Length is the most bytes to read, by default and at most
                  512 MiB. Longer content takes further requests.
                format: int64
                minimum: 0
                type: integer
              name:
                description: Name is that of the PVC or the object.
                maxLength: 1024
                type: string
              namespace:
                description: Namespace is that of the PVC or the object. An object
                  whose name is in only one namespace needs none.
                maxLength: 63
                type: string
              offset:
                description: Offset is the first byte to read.
                format: int64
                maximum: 4611686018427388000
                minimum: 0
                type: integer
              path:
                description: Path leads from the volume's root to the file or directory.
                  It is percent-encoded as in a URL, since a file's name may be any
                  bytes.
                maxLength: 12288
                type: string
              point:
                description: Point is the ID of one of its recovery points, or latest.
                maxLength: 64
                pattern: ^(latest|[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17})$
                type: string
              recipient:
                description: Recipient is the age public key to which the answer is
                  encrypted.
                maxLength: 62
                pattern: ^age1[a-z0-9]{58}$
                type: string
              restoreName:
                description: RestoreName names a Restore, which has only a log.
                maxLength: 253
                minLength: 1
                type: string
              type:
                description: |-
                  Type is Contents for a list of the volumes and objects, Directory or File for those of a volume, Object, Dump,
                  All for every object or the dump, or Log.
                enum:
                - Contents
                - Directory
                - File
                - Object
                - Dump
                - All
                - Log
                type: string
            required:
            - recipient
            - type
            type: object
            x-kubernetes-validations:
            - message: 'spec cannot be changed: create another DownloadRequest'
              rule: self == oldSelf
            - message: set exactly one of backupName, drpcName and restoreName
              rule: '[has(self.backupName), has(self.drpcName), has(self.restoreName)].exists_one(set,
                set)'
            - message: drpcName and point go together
              rule: has(self.drpcName) == has(self.point)
          status:
            description: DownloadRequestStatus says where a request stands, and holds
              the answer.
            properties:
              answer:
                description: DownloadAnswer is a range of the content. That is compressed
                  with gzip, and then encrypted to the recipient.
                properties:
                  id:
                    description: ID is that of the backup or the point that was read.
                    type: string
                  inBucket:
                    type: boolean
                  length:
                    format: int64
                    type: integer
                  notFound:
                    description: NotFound means that the request has failed because
                      there is no such content.
                    type: boolean
                  sealed:
                    description: Sealed holds the range. With InBucket it holds the
                      URLs of the range's parts instead.
                    format: byte
                    type: string
                  size:
                    description: Size is that of the whole content, and Length that
                      of the range.
                    format: int64
                    type: integer
                type: object
              bucket:
                description: Bucket and Stored are the backup's, as they were when
                  the request was taken up.
                type: string
              completionTime:
                format: date-time
                type: string
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lockedUntil:
                description: LockedUntil is how long nobody can delete a backup from
                  a bucket with immutableFor.
                format: date-time
                type: string
              member:
                description: Member is the database's pod that is dumped or loaded.
                properties:
                  container:
                    type: string
                  namespace:
                    type: string
                  pod:
                    type: string
                required:
                - container
                - namespace
                - pod
                type: object
              message:
                description: Message gives the cause and the remedy of a phase other
                  than Completed.
                type: string
              passedOver:
                description: PassedOver are the clusters that were asked and did not
                  answer.
                items:
                  description: PassedOverCluster says why a cluster did not answer.
                  properties:
                    name:
                      type: string
                    reason:
                      type: string
                  required:
                  - name
                  - reason
                  type: object
                type: array
              phase:
                description: Phase is how far a Backup or a Restore has come.
                type: string
              progress:
                description: Progress is how far a backup or a restore has come.
                properties:
                  bytesDone:
                    format: int64
                    type: integer
                  bytesTotal:
                    format: int64
                    type: integer
                  objects:
                    format: int64
                    type: integer
                  step:
                    description: Step says what is being done or awaited.
                    type: string
                  volumesDone:
                    format: int32
                    type: integer
                  volumesTotal:
                    format: int32
                    type: integer
                type: object
              startTime:
                format: date-time
                type: string
              stored:
                description: StoredBackup is where a backup lies in its bucket.
                properties:
                  id:
                    description: ID is the UID of the Backup that made it.
                    maxLength: 63
                    pattern: ^[-a-z0-9]+$
                    type: string
                  namespace:
                    description: Namespace is the hub namespace in which it was made.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - id
                - namespace
                type: object
              task:
                description: Task reads the bucket, and keeps the parts there.
                properties:
                  cluster:
                    type: string
                  name:
                    type: string
                required:
                - cluster
                - name
                type: object
              volumes:
                description: Volumes are the PVCs whose data a backup holds, as NAMESPACE/NAME.
                  The list may be shorter than progress.volumesDone, which counts
                  all.
                items:
                  type: string
                type: array
              warnings:
                items:
                  type: string
                maxItems: 50
                type: array
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
