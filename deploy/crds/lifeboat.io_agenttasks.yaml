---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: agenttasks.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: AgentTask
    listKind: AgentTaskList
    plural: agenttasks
    singular: agenttask
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.bucket
      name: Bucket
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress.step
      name: Step
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AgentTask is work that the hub has given a spoke's agent, to
          be done once.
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
            description: AgentTaskSpec is one order of the hub's.
            properties:
              backup:
                description: BackupOrder asks for one backup.
                properties:
                  accept:
                    description: Accept lists the gaps with which the backup and its
                      restores are still Completed.
                    items:
                      description: Gap is something that a recovery point or a backup
                        lacks, and that its owner may accept.
                      enum:
                      - NotCrashConsistent
                      - OwnersChanged
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: set
                  cluster:
                    type: string
                  database:
                    description: 'Database makes this the backup of a database: a
                      dump, and no objects or volumes.'
                    properties:
                      container:
                        description: Container is where the commands run. The default
                          is the pod's first.
                        type: string
                      dumpCommand:
                        description: DumpCommand writes the dump to its standard output.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      loadCommand:
                        description: LoadCommand reads the dump from its standard
                          input, on the primary.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      members:
                        description: Members picks the database's pods.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      primary:
                        description: Primary picks the member that takes writes. The
                          default is any that is not a secondary.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      secondary:
                        description: Secondary picks the members that are preferred
                          for the dump.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    required:
                    - dumpCommand
                    - loadCommand
                    - members
                    type: object
                  excludedKinds:
                    description: Patterns are names with *, ? and [a-z].
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  excludedNamespaces:
                    description: Patterns are names with *, ? and [a-z].
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  hooks:
                    description: Hooks run around the capture.
                    items:
                      description: Hook runs commands in an application's pods around
                        a capture.
                      properties:
                        container:
                          description: Container is where the commands run. The default
                            is the pod's first.
                          maxLength: 63
                          type: string
                        name:
                          description: Name tells the hook in messages.
                          maxLength: 63
                          minLength: 1
                          type: string
                        podSelector:
                          description: |-
                            PodSelector picks running pods in the namespaces that are captured. Empty picks all.
                            A hook that picks none has failed, unless its workload is stopped.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        post:
                          description: Post runs after the capture, whatever became
                            of that.
                          properties:
                            command:
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                            timeout:
                              description: Timeout bounds the command. The default
                                is 30s.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration of at most 100 years,
                                  in up to four whole numbers with the units ms, s,
                                  m, h, d or w, such as 90s, 1d12h, 35d or 2w
                                rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                          required:
                          - command
                          type: object
                        pre:
                          description: Pre runs before the capture. If it fails, so
                            does the capture.
                          properties:
                            command:
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 64
                              minItems: 1
                              type: array
                            timeout:
                              description: Timeout bounds the command. The default
                                is 30s.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration of at most 100 years,
                                  in up to four whole numbers with the units ms, s,
                                  m, h, d or w, such as 90s, 1d12h, 35d or 2w
                                rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                          required:
                          - command
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: a hook needs pre, post or both
                        rule: has(self.pre) || has(self.post)
                    maxItems: 16
                    type: array
                  includeClusterResources:
                    description: |-
                      IncludeClusterResources takes all cluster-scoped objects if true, and none if false.
                      Otherwise it takes those that the namespaces' objects depend on, and all if every namespace is included.
                    type: boolean
                  includedKinds:
                    description: |-
                      IncludedKinds are written as for kubectl and in any case, or as patterns:
                      Secret, cm, deployments.v1.apps, all, *.example.com.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  includedNamespaces:
                    description: Patterns are names with *, ? and [a-z].
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  labelSelector:
                    description: LabelSelector picks objects by their labels.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  name:
                    description: Name, Cluster and Schedule go into the record, for
                      a hub that imports it.
                    type: string
                  namespaces:
                    description: Namespaces are all that may be read. The hub has
                      resolved the patterns.
                    items:
                      type: string
                    type: array
                  schedule:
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
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                  tenant:
                    description: Tenant means that nothing outside those namespaces
                      may be read, and that the work runs under the identity of Stored's
                      namespace.
                    type: boolean
                required:
                - cluster
                - name
                - stored
                type: object
              bucket:
                description: Bucket names the BackupBucket.
                type: string
              cancel:
                description: Cancel stops the task. Its phase is final only once nothing
                  of it runs.
                type: boolean
              catalog:
                description: CatalogOrder asks for one page of the backups that a
                  bucket holds, ordered by namespace and ID.
                properties:
                  after:
                    description: After is the last one of the page before.
                    properties:
                      id:
                        description: ID is the UID of the Backup that made it.
                        maxLength: 63
                        pattern: ^[-a-z0-9]+$
                        type: string
                      namespace:
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                type: object
              clean:
                description: CleanOrder asks a bucket's keeper to delete a backup's
                  record and data, whole or not.
                properties:
                  stored:
                    description: StoredBackup is where a backup lies in its bucket.
                    properties:
                      id:
                        description: ID is the UID of the Backup that made it.
                        maxLength: 63
                        pattern: ^[-a-z0-9]+$
                        type: string
                      namespace:
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                required:
                - stored
                type: object
              copy:
                description: CopyOrder asks for a backup to be copied into the task's
                  bucket, as a new backup.
                properties:
                  from:
                    description: CopySource is the data that a copy is made from.
                    properties:
                      bucket:
                        description: Bucket names the original's BackupBucket.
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
                            description: Namespace is the hub namespace in which it
                              was made.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - id
                        - namespace
                        type: object
                    required:
                    - bucket
                    - stored
                    type: object
                  name:
                    description: Name goes into the record, for a hub that imports
                      it.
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
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                  tenant:
                    description: Tenant means that the backup may hold no namespace
                      but Stored's.
                    type: boolean
                required:
                - from
                - name
                - stored
                type: object
              download:
                description: DownloadOrder asks for a part of a backup or of a recovery
                  point.
                properties:
                  kind:
                    description: Kind is the object's, written as for kubectl.
                    maxLength: 320
                    type: string
                  length:
                    description: Length is the most bytes to read, by default and
                      at most 512 MiB. Longer content takes further requests.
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
                    description: Path leads from the volume's root to the file or
                      directory. It is percent-encoded as in a URL, since a file's
                      name may be any bytes.
                    maxLength: 12288
                    type: string
                  point:
                    description: StoredPoint is where a recovery point lies in its
                      application's buckets.
                    properties:
                      basePoint:
                        type: string
                      buckets:
                        description: Buckets are asked together, and the first is
                          preferred.
                        items:
                          type: string
                        type: array
                      epochID:
                        type: string
                      epochNumber:
                        description: EpochNumber, EpochID and BasePoint are the live
                          epoch's.
                        format: int64
                        type: integer
                      id:
                        description: ID is the point's. Without one it is the newest
                          of the live epoch, or else that epoch's base point.
                        type: string
                      lineage:
                        type: string
                      name:
                        type: string
                      namespace:
                        description: Namespace, Name and Lineage are those of the
                          application's VolumeReplicationGroup.
                        type: string
                      newestKnown:
                        description: NewestKnown is the newest point that the hub
                          has heard of.
                        type: string
                    required:
                    - buckets
                    - epochID
                    - epochNumber
                    - lineage
                    - name
                    - namespace
                    type: object
                  recipient:
                    description: Recipient is the age public key to which the answer
                      is encrypted.
                    maxLength: 62
                    pattern: ^age1[a-z0-9]{58}$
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
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                  tenant:
                    description: Tenant is the only namespace that may be read. Empty
                      allows all.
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
              drill:
                description: DrillOrder asks a standby for one run of a drill.
                properties:
                  check:
                    description: DrillCheck is the user's proof that the restored
                      application works.
                    properties:
                      command:
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                      container:
                        description: Container is where the command runs. The default
                          is the pod's first.
                        maxLength: 63
                        type: string
                      image:
                        description: Image must have the program sleep, besides the
                          command.
                        maxLength: 512
                        minLength: 1
                        type: string
                      podSelector:
                        description: |-
                          PodSelector picks the restored pod in which the command runs. Without one it
                          runs in a pod of its own, from Image, with each volume at /volumes/PVC.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      timeout:
                        description: Timeout bounds the command. The default is 30s.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of at most 100 years, in up
                            to four whole numbers with the units ms, s, m, h, d or
                            w, such as 90s, 1d12h, 35d or 2w
                          rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                    required:
                    - command
                    type: object
                    x-kubernetes-validations:
                    - message: a check needs either podSelector, to run in a restored
                        pod, or image, to run in a pod of its own
                      rule: has(self.podSelector) != has(self.image)
                  lineage:
                    description: Lineage must be the group's.
                    type: string
                  name:
                    type: string
                  namespace:
                    description: Namespace and Name are those of the application's
                      VolumeReplicationGroup.
                    type: string
                  timeout:
                    description: |-
                      Duration is a span such as 90s, 1h30m, 35d or 2w. Unlike metav1.Duration, a bad one is
                      refused when it is applied, and can't keep a controller from listing its kind.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at most 100 years, in up to four
                        whole numbers with the units ms, s, m, h, d or w, such as
                        90s, 1d12h, 35d or 2w
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                required:
                - lineage
                - name
                - namespace
                type: object
              hubSave:
                description: HubSaveOrder asks for one thing to be done with the hubs'
                  saves in a bucket.
                properties:
                  list:
                    description: List names the hubs whose saves are to be listed.
                    items:
                      description: HubID names one installation of a hub. It is the
                        Ed25519 public key that checks its saves, in hex.
                      maxLength: 64
                      pattern: ^[0-9a-f]{64}$
                      type: string
                    maxItems: 16
                    type: array
                  read:
                    description: Read fetches a part.
                    properties:
                      data:
                        description: Data is absent in a request to read the part.
                        format: byte
                        type: string
                      index:
                        description: Index counts from zero.
                        format: int32
                        minimum: 0
                        type: integer
                      save:
                        description: StoredHubSave locates one save of a hub's objects
                          in a bucket.
                        properties:
                          hub:
                            description: HubID names one installation of a hub. It
                              is the Ed25519 public key that checks its saves, in
                              hex.
                            maxLength: 64
                            pattern: ^[0-9a-f]{64}$
                            type: string
                          name:
                            description: Name is the time at which the hub read its
                              objects.
                            pattern: ^[0-9]{8}-[0-9]{6}[.][0-9]{3}$
                            type: string
                          parts:
                            description: Parts is the number of objects in the bucket
                              that make up the save.
                            format: int32
                            maximum: 64
                            minimum: 1
                            type: integer
                        required:
                        - hub
                        - name
                        - parts
                        type: object
                    required:
                    - save
                    type: object
                  write:
                    description: Write stores a part. After the last one, older saves
                      of the same hub are thinned out.
                    properties:
                      data:
                        description: Data is absent in a request to read the part.
                        format: byte
                        type: string
                      index:
                        description: Index counts from zero.
                        format: int32
                        minimum: 0
                        type: integer
                      save:
                        description: StoredHubSave locates one save of a hub's objects
                          in a bucket.
                        properties:
                          hub:
                            description: HubID names one installation of a hub. It
                              is the Ed25519 public key that checks its saves, in
                              hex.
                            maxLength: 64
                            pattern: ^[0-9a-f]{64}$
                            type: string
                          name:
                            description: Name is the time at which the hub read its
                              objects.
                            pattern: ^[0-9]{8}-[0-9]{6}[.][0-9]{3}$
                            type: string
                          parts:
                            description: Parts is the number of objects in the bucket
                              that make up the save.
                            format: int32
                            maximum: 64
                            minimum: 1
                            type: integer
                        required:
                        - hub
                        - name
                        - parts
                        type: object
                    required:
                    - save
                    type: object
                type: object
              restore:
                description: RestoreOrder asks for one restore.
                properties:
                  dryRun:
                    description: DryRun changes nothing, and lists what would happen.
                    type: boolean
                  excludedKinds:
                    description: Patterns are names with *, ? and [a-z].
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  excludedNamespaces:
                    description: Patterns are names with *, ? and [a-z].
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  existingResourcePolicy:
                    default: None
                    description: |-
                      ExistingResourcePolicy is None, which skips objects that exist, or Update.
                      Only Update loads a dump over a database. Neither touches the data of a PVC that exists.
                    enum:
                    - None
                    - Update
                    type: string
                  fromPlatform:
                    description: FromPlatform means that the backup is an admin namespace's,
                      of which the tenant may see only their own part.
                    type: boolean
                  includeClusterResources:
                    description: |-
                      IncludeClusterResources takes all cluster-scoped objects if true, and none if false.
                      Otherwise it takes those that the namespaces' objects depend on, and all if every namespace is included.
                    type: boolean
                  includedKinds:
                    description: |-
                      IncludedKinds are written as for kubectl and in any case, or as patterns:
                      Secret, cm, deployments.v1.apps, all, *.example.com.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  includedNamespaces:
                    description: Patterns are names with *, ? and [a-z].
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                  includedObjects:
                    description: |-
                      IncludedObjects picks objects as KIND/NAME, written as for kubectl: deployment/web, pvc/data. A PVC
                      brings its data. Nothing else comes along but an object's namespace, and the CRD of a custom resource.
                    items:
                      maxLength: 512
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                  labelSelector:
                    description: LabelSelector picks objects by their labels.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  namespaceMapping:
                    additionalProperties:
                      type: string
                    description: NamespaceMapping gives namespaces of the backup new
                      names.
                    maxProperties: 256
                    type: object
                  patches:
                    description: Patches are applied in order, before Registries.
                    items:
                      description: Patch is an entry of a kustomization's patches.
                      properties:
                        patch:
                          description: Patch is a JSON 6902 patch or a strategic merge
                            patch, in YAML or JSON.
                          maxLength: 8192
                          type: string
                        target:
                          description: Target picks the objects. Without it, a strategic
                            merge patch goes to the object that it names.
                          properties:
                            annotationSelector:
                              description: AnnotationSelector is the same for annotations.
                              maxLength: 512
                              type: string
                            group:
                              maxLength: 253
                              type: string
                            kind:
                              maxLength: 253
                              type: string
                            labelSelector:
                              description: LabelSelector is written as for kubectl,
                                such as "app=web,tier!=cache".
                              maxLength: 512
                              type: string
                            name:
                              maxLength: 253
                              type: string
                            namespace:
                              maxLength: 253
                              type: string
                            version:
                              maxLength: 63
                              type: string
                          type: object
                      required:
                      - patch
                      type: object
                    maxItems: 32
                    type: array
                  registries:
                    additionalProperties:
                      type: string
                    description: |-
                      Registries gives container images another registry. Each key and value is a host, with
                      or without a path. A key matches whole segments, and the longest one wins.
                    maxProperties: 64
                    type: object
                  replaceData:
                    description: |-
                      ReplaceData gives the PVCs that exist the backup's data. Their workloads are stopped meanwhile,
                      and their present data is first saved in the Backup that status.undoBackup names.
                    type: boolean
                  storageClassMapping:
                    additionalProperties:
                      type: string
                    description: StorageClassMapping does the same for storage classes.
                    maxProperties: 256
                    type: object
                  stored:
                    description: StoredBackup is where a backup lies in its bucket.
                    properties:
                      id:
                        description: ID is the UID of the Backup that made it.
                        maxLength: 63
                        pattern: ^[-a-z0-9]+$
                        type: string
                      namespace:
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                  tenant:
                    description: Tenant is the only namespace that may be restored
                      or written to, and the work runs under its identity. Empty allows
                      all.
                    type: string
                  undo:
                    description: Undo comes with replaceData.
                    properties:
                      cluster:
                        type: string
                      name:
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
                            description: Namespace is the hub namespace in which it
                              was made.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - id
                        - namespace
                        type: object
                    required:
                    - cluster
                    - name
                    - stored
                    type: object
                required:
                - stored
                type: object
              verify:
                description: VerifyOrder asks a bucket's keeper whether backups are
                  whole.
                properties:
                  backups:
                    items:
                      description: StoredBackup is where a backup lies in its bucket.
                      properties:
                        id:
                          description: ID is the UID of the Backup that made it.
                          maxLength: 63
                          pattern: ^[-a-z0-9]+$
                          type: string
                        namespace:
                          description: Namespace is the hub namespace in which it
                            was made.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - id
                      - namespace
                      type: object
                    maxItems: 500
                    type: array
                  read:
                    description: Read has all of their data read now. Otherwise the
                      keeper looks for their records, and answers from its last check.
                    type: boolean
                required:
                - backups
                type: object
            required:
            - bucket
            type: object
            x-kubernetes-validations:
            - message: set exactly one of backup, restore, copy, clean, catalog, drill,
                verify, download and hubSave
              rule: '[has(self.backup), has(self.restore), has(self.copy), has(self.clean),
                has(self.catalog), has(self.drill), has(self.verify), has(self.download),
                has(self.hubSave)].exists_one(set, set)'
          status:
            description: AgentTaskStatus is the agent's report.
            properties:
              attempts:
                description: Attempts counts the agents that have started the task.
                format: int32
                type: integer
              catalog:
                description: CatalogPage is the answer to a CatalogOrder.
                properties:
                  entries:
                    items:
                      description: CatalogEntry is a backup that a bucket holds.
                      properties:
                        cluster:
                          type: string
                        name:
                          type: string
                        namespaces:
                          items:
                            type: string
                          type: array
                        run:
                          description: Run is how it ended.
                          properties:
                            completionTime:
                              format: date-time
                              type: string
                            lockedUntil:
                              description: LockedUntil is how long nobody can delete
                                a backup from a bucket with immutableFor.
                              format: date-time
                              type: string
                            member:
                              description: Member is the database's pod that is dumped
                                or loaded.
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
                              description: Message gives the cause and the remedy
                                of a phase other than Completed.
                              type: string
                            phase:
                              description: Phase is how far a Backup or a Restore
                                has come.
                              type: string
                            progress:
                              description: Progress is how far a backup or a restore
                                has come.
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
                            volumes:
                              description: Volumes are the PVCs whose data a backup
                                holds, as NAMESPACE/NAME. The list may be shorter
                                than progress.volumesDone, which counts all.
                              items:
                                type: string
                              type: array
                            warnings:
                              items:
                                type: string
                              maxItems: 50
                              type: array
                          type: object
                        schedule:
                          type: string
                        stored:
                          description: StoredBackup is where a backup lies in its
                            bucket.
                          properties:
                            id:
                              description: ID is the UID of the Backup that made it.
                              maxLength: 63
                              pattern: ^[-a-z0-9]+$
                              type: string
                            namespace:
                              description: Namespace is the hub namespace in which
                                it was made.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - id
                          - namespace
                          type: object
                      required:
                      - cluster
                      - name
                      - run
                      - stored
                      type: object
                    type: array
                  next:
                    description: Next is what to ask after, unless this is the last
                      page.
                    properties:
                      id:
                        description: ID is the UID of the Backup that made it.
                        maxLength: 63
                        pattern: ^[-a-z0-9]+$
                        type: string
                      namespace:
                        description: Namespace is the hub namespace in which it was
                          made.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - id
                    - namespace
                    type: object
                type: object
              completionTime:
                format: date-time
                type: string
              download:
                description: Download is set before the task ends if the answer is
                  in the bucket, since the task's end deletes that.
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
              drill:
                description: DrillResult is what a run found.
                properties:
                  dataAge:
                    description: DataAge is how old the point was at the start.
                    type: string
                  notProved:
                    description: NotProved lists what a real failover needs, and the
                      run left out.
                    items:
                      type: string
                    maxItems: 16
                    type: array
                  point:
                    description: Point is the recovery point that was restored.
                    type: string
                  proved:
                    description: Proved lists what the run showed to work.
                    items:
                      type: string
                    maxItems: 16
                    type: array
                  recoveryTime:
                    description: RecoveryTime is from the start until the workload
                      was ready.
                    type: string
                type: object
              hubSave:
                description: HubSaveResult is the answer to a HubSaveOrder.
                properties:
                  data:
                    description: Data is that of the part that was read.
                    format: byte
                    type: string
                  saves:
                    description: Saves have all their parts. Each hub's newest comes
                      first.
                    items:
                      description: StoredHubSave locates one save of a hub's objects
                        in a bucket.
                      properties:
                        hub:
                          description: HubID names one installation of a hub. It is
                            the Ed25519 public key that checks its saves, in hex.
                          maxLength: 64
                          pattern: ^[0-9a-f]{64}$
                          type: string
                        name:
                          description: Name is the time at which the hub read its
                            objects.
                          pattern: ^[0-9]{8}-[0-9]{6}[.][0-9]{3}$
                          type: string
                        parts:
                          description: Parts is the number of objects in the bucket
                            that make up the save.
                          format: int32
                          maximum: 64
                          minimum: 1
                          type: integer
                      required:
                      - hub
                      - name
                      - parts
                      type: object
                    type: array
                type: object
              lockedUntil:
                description: LockedUntil is how long nobody can delete a backup from
                  a bucket with immutableFor.
                format: date-time
                type: string
              log:
                description: Log has an entry for each of the last attempts.
                items:
                  description: AttemptLog is what one agent has logged of a task.
                  properties:
                    sealed:
                      description: Sealed is the text, compressed with gzip and then
                        encrypted to the hub.
                      format: byte
                      type: string
                  required:
                  - sealed
                  type: object
                type: array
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
              owedHooks:
                description: OwedHooks run even if the agent dies first.
                items:
                  description: OwedHook is a post hook that must still run. It is
                    stored before its pre hook begins.
                  properties:
                    command:
                      description: Command is a program with its arguments. No shell
                        reads it.
                      properties:
                        command:
                          items:
                            maxLength: 4096
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                        timeout:
                          description: Timeout bounds the command. The default is
                            30s.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration of at most 100 years, in up
                              to four whole numbers with the units ms, s, m, h, d
                              or w, such as 90s, 1d12h, 35d or 2w
                            rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                      required:
                      - command
                      type: object
                    container:
                      type: string
                    hook:
                      type: string
                    namespace:
                      type: string
                    pod:
                      type: string
                  required:
                  - command
                  - container
                  - hook
                  - namespace
                  - pod
                  type: object
                maxItems: 10000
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
              replacement:
                description: Replacement is finished or taken back even if the agent
                  dies first.
                properties:
                  claims:
                    description: Claims are the PVCs whose workloads are stopped.
                    items:
                      description: ClaimReference names a PVC.
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - name
                      - namespace
                      type: object
                    type: array
                  committed:
                    description: Committed means that all of the PVCs get their new
                      volumes, whatever happens. Without it none does.
                    type: boolean
                  undo:
                    description: Undo is the backup of their present data, once that
                      has ended.
                    properties:
                      cluster:
                        type: string
                      name:
                        type: string
                      namespaces:
                        items:
                          type: string
                        type: array
                      run:
                        description: Run is how it ended.
                        properties:
                          completionTime:
                            format: date-time
                            type: string
                          lockedUntil:
                            description: LockedUntil is how long nobody can delete
                              a backup from a bucket with immutableFor.
                            format: date-time
                            type: string
                          member:
                            description: Member is the database's pod that is dumped
                              or loaded.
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
                            description: Message gives the cause and the remedy of
                              a phase other than Completed.
                            type: string
                          phase:
                            description: Phase is how far a Backup or a Restore has
                              come.
                            type: string
                          progress:
                            description: Progress is how far a backup or a restore
                              has come.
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
                          volumes:
                            description: Volumes are the PVCs whose data a backup
                              holds, as NAMESPACE/NAME. The list may be shorter than
                              progress.volumesDone, which counts all.
                            items:
                              type: string
                            type: array
                          warnings:
                            items:
                              type: string
                            maxItems: 50
                            type: array
                        type: object
                      schedule:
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
                            description: Namespace is the hub namespace in which it
                              was made.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - id
                        - namespace
                        type: object
                    required:
                    - cluster
                    - name
                    - run
                    - stored
                    type: object
                type: object
              result:
                description: RestoreResult counts a restore's objects.
                properties:
                  created:
                    format: int64
                    type: integer
                  failed:
                    format: int64
                    type: integer
                  items:
                    description: Items are the failures, and in a dry run the other
                      objects too.
                    items:
                      description: RestoredItem is one object of a restore.
                      properties:
                        kind:
                          description: Kind has its group, as in Deployment.apps.
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        reason:
                          type: string
                        verdict:
                          description: Verdict is what a restore did with one object,
                            or would do.
                          type: string
                      required:
                      - kind
                      - name
                      - verdict
                      type: object
                    maxItems: 1000
                    type: array
                  skipped:
                    format: int64
                    type: integer
                  unlisted:
                    description: Unlisted counts the items that did not fit.
                    format: int64
                    type: integer
                  updated:
                    format: int64
                    type: integer
                required:
                - created
                - failed
                - skipped
                - updated
                type: object
              startTime:
                format: date-time
                type: string
              verified:
                items:
                  description: VerifiedBackup is the answer about one backup. There
                    is none about a backup that has not been checked yet.
                  properties:
                    damage:
                      description: Damage says what is missing or corrupt. It is empty
                        if the backup is whole.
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
                          description: Namespace is the hub namespace in which it
                            was made.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - id
                      - namespace
                      type: object
                  required:
                  - stored
                  type: object
                type: array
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
