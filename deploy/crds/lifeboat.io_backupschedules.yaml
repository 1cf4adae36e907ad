---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: backupschedules.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: BackupSchedule
    listKind: BackupScheduleList
    plural: backupschedules
    singular: backupschedule
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .status.lastBackup
      name: Last backup
      type: string
    - jsonPath: .status.lastSuccessfulTime
      name: Last success
      type: date
    - jsonPath: .status.skipped
      name: Skipped
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BackupSchedule makes Backups at set times. Deleting it leaves
          them.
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
            description: BackupScheduleSpec says when to make Backups, and how long
              to keep them.
            properties:
              copyTo:
                description: CopyTo names further BackupBuckets. Each gets a copy
                  of each new Backup, which is a Backup of its own.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: set
              keep:
                description: Keep says which Backups stay. The others are deleted
                  with their data.
                properties:
                  daily:
                    description: Daily keeps the newest of each of that many days.
                    format: int32
                    minimum: 0
                    type: integer
                  last:
                    description: Last keeps that many of the newest.
                    format: int32
                    minimum: 0
                    type: integer
                  monthly:
                    description: Monthly keeps the newest of each of that many months.
                    format: int32
                    minimum: 0
                    type: integer
                  weekly:
                    description: Weekly keeps the newest of each of that many weeks,
                      which begin on Monday.
                    format: int32
                    minimum: 0
                    type: integer
                  yearly:
                    description: Yearly keeps the newest of each of that many years.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: 'keep would keep nothing: set last, daily, weekly, monthly
                    or yearly to 1 or more, or leave keep out to keep all'
                  rule: (has(self.last) && self.last > 0) || (has(self.daily) && self.daily
                    > 0) || (has(self.weekly) && self.weekly > 0) || (has(self.monthly)
                    && self.monthly > 0) || (has(self.yearly) && self.yearly > 0)
              keepLast:
                description: KeepLast is how many Completed Backups stay, and how
                  many others. Older ones are deleted with their data.
                format: int32
                minimum: 1
                type: integer
              paused:
                description: Paused stops new Backups, except those that the annotation
                  lifeboat.io/run asks for. Old ones still expire.
                type: boolean
              schedule:
                description: |-
                  Schedule has five cron fields, or is a descriptor such as @daily or @every 6h.
                  It is in UTC unless it starts with a zone, as in CRON_TZ=Europe/Berlin.
                maxLength: 256
                minLength: 1
                type: string
              template:
                description: Template is the spec of each Backup.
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
                  bucket:
                    description: Bucket names the BackupBucket.
                    maxLength: 253
                    type: string
                  cancel:
                    description: Cancel stops the backup.
                    type: boolean
                  cleanPolicy:
                    default: Retain
                    description: CleanPolicy says whether deleting this object deletes
                      the data. It may be changed at any time.
                    enum:
                    - Retain
                    - Delete
                    - OnFailure
                    type: string
                  cluster:
                    description: Cluster is the ManagedCluster to back up.
                    maxLength: 63
                    type: string
                  copyOf:
                    description: CopyOf makes this the copy of a Backup in another
                      bucket. Nothing is captured for it.
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  copyTo:
                    description: CopyTo names further BackupBuckets. Each gets a copy,
                      which is a Backup of its own. It may be changed at any time.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: set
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
                  drpcRef:
                    description: DRPCRef replaces cluster by wherever that DRPlacementControl's
                      application runs.
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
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
                  imported:
                    description: Imported names a backup that the bucket holds already.
                      Nothing runs for it.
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
                  ttl:
                    description: TTL is how long after its end the backup is deleted,
                      with its data. Without one, or with less than a second, it never
                      expires.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at most 100 years, in up to four
                        whole numbers with the units ms, s, m, h, d or w, such as
                        90s, 1d12h, 35d or 2w
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                type: object
                x-kubernetes-validations:
                - message: 'a template takes neither copyTo nor copyOf: set the schedule''s
                    spec.copyTo'
                  rule: '!has(self.copyTo) && !has(self.copyOf)'
                - message: a template takes neither imported nor cancel
                  rule: '!has(self.imported) && !(has(self.cancel) && self.cancel)'
              ttl:
                description: TTL is the ttl of each new Backup, unless the template
                  has one. With keep, a Backup stays while either keeps it.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at most 100 years, in up to four
                    whole numbers with the units ms, s, m, h, d or w, such as 90s,
                    1d12h, 35d or 2w
                  rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
            required:
            - schedule
            - template
            type: object
            x-kubernetes-validations:
            - message: 'set only one of keep and keepLast: move keepLast to keep.last'
              rule: '!has(self.keep) || !has(self.keepLast)'
            - message: 'copyTo names the template''s own bucket: name only other buckets'
              rule: '!has(self.copyTo) || !has(self.template.bucket) || !(self.template.bucket
                in self.copyTo)'
          status:
            description: BackupScheduleStatus says what a schedule has done.
            properties:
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
              copyTo:
                description: CopyTo is spec.copyTo as the hub last acted on it.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: set
              lastBackup:
                description: LastBackup names the newest Backup that it made.
                type: string
              lastRun:
                description: LastRun is the last request to run now that was carried
                  out.
                properties:
                  backup:
                    description: Backup names the Backup that was made for it.
                    type: string
                  request:
                    description: Request is the value of the annotation.
                    type: string
                required:
                - backup
                - request
                type: object
              lastScheduleTime:
                description: LastScheduleTime is the last tick that was run or skipped.
                format: date-time
                type: string
              lastSkipTime:
                format: date-time
                type: string
              lastSuccessfulTime:
                description: LastSuccessfulTime is when its newest Completed Backup
                  ended.
                format: date-time
                type: string
              nextScheduleTime:
                format: date-time
                type: string
              skipped:
                description: Skipped counts the ticks at which an earlier Backup was
                  still waiting.
                format: int64
                type: integer
            type: object
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must have at most 63 characters, since it labels
            the Backups
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
