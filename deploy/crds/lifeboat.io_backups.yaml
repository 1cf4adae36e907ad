---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: backups.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: Backup
    listKind: BackupList
    plural: backups
    singular: backup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.bucket
      name: Bucket
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Verified")].status
      name: Verified
      type: string
    - jsonPath: .status.keptBy
      name: Kept by
      priority: 1
      type: string
    - jsonPath: .status.queuePosition
      name: Position
      type: integer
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
        description: Backup is one backup of a cluster's objects and volumes, or of
          a database.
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
            description: Spec is fixed, but for cleanPolicy, ttl, copyTo and cancel.
            properties:
              accept:
                description: Accept lists the gaps with which the backup and its restores
                  are still Completed.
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
                description: CopyOf makes this the copy of a Backup in another bucket.
                  Nothing is captured for it.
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
                description: 'Database makes this the backup of a database: a dump,
                  and no objects or volumes.'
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
                    description: LoadCommand reads the dump from its standard input,
                      on the primary.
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
                    description: Primary picks the member that takes writes. The default
                      is any that is not a secondary.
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
                    description: Secondary picks the members that are preferred for
                      the dump.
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
                      description: Post runs after the capture, whatever became of
                        that.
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
                    pre:
                      description: Pre runs before the capture. If it fails, so does
                        the capture.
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
                    description: Namespace is the hub namespace in which it was made.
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
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
                    whole numbers with the units ms, s, m, h, d or w, such as 90s,
                    1d12h, 35d or 2w
                  rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
            type: object
            x-kubernetes-validations:
            - message: 'copyTo names the Backup''s own bucket: name only other buckets'
              rule: '!has(self.copyTo) || !has(self.bucket) || !(self.bucket in self.copyTo)'
            - message: 'copyOf cannot be changed: create another Backup'
              rule: 'has(self.copyOf) ? has(oldSelf.copyOf) && self.copyOf == oldSelf.copyOf
                : !has(oldSelf.copyOf)'
            - message: 'cluster cannot be changed: create another Backup'
              rule: 'has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster
                : !has(oldSelf.cluster)'
            - message: 'drpcRef cannot be changed: create another Backup'
              rule: 'has(self.drpcRef) ? has(oldSelf.drpcRef) && self.drpcRef == oldSelf.drpcRef
                : !has(oldSelf.drpcRef)'
            - message: 'bucket cannot be changed: create another Backup'
              rule: 'has(self.bucket) ? has(oldSelf.bucket) && self.bucket == oldSelf.bucket
                : !has(oldSelf.bucket)'
            - message: 'includedNamespaces cannot be changed: create another Backup'
              rule: 'has(self.includedNamespaces) ? has(oldSelf.includedNamespaces)
                && self.includedNamespaces == oldSelf.includedNamespaces : !has(oldSelf.includedNamespaces)'
            - message: 'excludedNamespaces cannot be changed: create another Backup'
              rule: 'has(self.excludedNamespaces) ? has(oldSelf.excludedNamespaces)
                && self.excludedNamespaces == oldSelf.excludedNamespaces : !has(oldSelf.excludedNamespaces)'
            - message: 'includedKinds cannot be changed: create another Backup'
              rule: 'has(self.includedKinds) ? has(oldSelf.includedKinds) && self.includedKinds
                == oldSelf.includedKinds : !has(oldSelf.includedKinds)'
            - message: 'excludedKinds cannot be changed: create another Backup'
              rule: 'has(self.excludedKinds) ? has(oldSelf.excludedKinds) && self.excludedKinds
                == oldSelf.excludedKinds : !has(oldSelf.excludedKinds)'
            - message: 'labelSelector cannot be changed: create another Backup'
              rule: 'has(self.labelSelector) ? has(oldSelf.labelSelector) && self.labelSelector
                == oldSelf.labelSelector : !has(oldSelf.labelSelector)'
            - message: 'includeClusterResources cannot be changed: create another
                Backup'
              rule: 'has(self.includeClusterResources) ? has(oldSelf.includeClusterResources)
                && self.includeClusterResources == oldSelf.includeClusterResources
                : !has(oldSelf.includeClusterResources)'
            - message: 'hooks cannot be changed: create another Backup'
              rule: 'has(self.hooks) ? has(oldSelf.hooks) && self.hooks == oldSelf.hooks
                : !has(oldSelf.hooks)'
            - message: 'database cannot be changed: create another Backup'
              rule: 'has(self.database) ? has(oldSelf.database) && self.database ==
                oldSelf.database : !has(oldSelf.database)'
            - message: 'imported cannot be changed: create another Backup'
              rule: 'has(self.imported) ? has(oldSelf.imported) && self.imported ==
                oldSelf.imported : !has(oldSelf.imported)'
            - message: 'accept cannot be changed: create another Backup'
              rule: 'has(self.accept) ? has(oldSelf.accept) && self.accept == oldSelf.accept
                : !has(oldSelf.accept)'
          status:
            description: BackupStatus says where a backup stands.
            properties:
              arrival:
                description: Arrival orders the backups that were created in one second.
                format: int64
                type: integer
              cleaning:
                description: Cleaning deletes the data of a Backup that is being deleted.
                properties:
                  failures:
                    description: Failures counts the tries that have failed.
                    format: int32
                    type: integer
                  lastFailure:
                    description: LastFailure is the cause of the last one.
                    type: string
                  retryTime:
                    description: RetryTime is when the next try is due.
                    format: date-time
                    type: string
                  task:
                    description: Task is the try that is under way.
                    properties:
                      cluster:
                        type: string
                      name:
                        type: string
                    required:
                    - cluster
                    - name
                    type: object
                type: object
              cluster:
                description: Cluster is where it runs or ran.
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
              copies:
                description: Copies has an entry for each bucket of spec.copyTo.
                items:
                  description: CopyResult is how far a Backup has been copied to one
                    bucket.
                  properties:
                    backup:
                      description: Backup names the copy, once that exists.
                      type: string
                    bucket:
                      type: string
                    done:
                      description: Done means that the copy was made. It is not made
                        again if it is deleted afterwards.
                      type: boolean
                    failure:
                      description: Failure says why there is no copy, with the remedy.
                      type: string
                  required:
                  - bucket
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - bucket
                x-kubernetes-list-type: map
              copy:
                description: Copy is set if this is the copy of another Backup.
                properties:
                  cluster:
                    description: Cluster is where the copying runs or ran.
                    type: string
                  failures:
                    description: Failures counts the tries that have failed.
                    format: int32
                    type: integer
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
                  lastFailure:
                    description: LastFailure is the cause of the last one.
                    type: string
                  retryTime:
                    description: RetryTime is when the next try is due.
                    format: date-time
                    type: string
                  taken:
                    description: Taken is when the original was taken. A schedule's
                      tiers go by it.
                    format: date-time
                    type: string
                required:
                - from
                - taken
                type: object
              expirationTime:
                format: date-time
                type: string
              keptBy:
                description: KeptBy names the tiers of its schedule's keep that keep
                  it. Its ttl does not delete it meanwhile.
                items:
                  description: Tier names a field of Keep.
                  type: string
                type: array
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
              namespaces:
                description: Namespaces are those that the patterns came to.
                items:
                  type: string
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
              queuePosition:
                description: QueuePosition counts from 1 among the backups that wait
                  for the cluster.
                format: int32
                type: integer
              requestedBy:
                description: RequestedBy is absent for a backup that a bucket's catalog
                  has imported.
                properties:
                  time:
                    description: Time is when the API server got the request, if that
                      is known.
                    format: date-time
                    type: string
                  user:
                    description: User is the name under which the hub's API server
                      authenticated the request, or "unknown". It is empty for a schedule's
                      run.
                    type: string
                  via:
                    description: Via is the object on whose behalf the hub made the
                      request, such as "DRPlan lifeboat-system/leave-east".
                    type: string
                type: object
              startTime:
                format: date-time
                type: string
              stored:
                description: Stored is set before any data is written.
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
                description: Task takes the backup.
                properties:
                  cluster:
                    type: string
                  name:
                    type: string
                required:
                - cluster
                - name
                type: object
              verify:
                description: Verify reads all of the data, on request.
                properties:
                  completionTime:
                    description: CompletionTime is when it ended. The result is the
                      condition Verified, unless lastFailure says why there is none.
                    format: date-time
                    type: string
                  failures:
                    description: Failures counts the tries that have failed.
                    format: int32
                    type: integer
                  lastFailure:
                    description: LastFailure is the cause of the last one.
                    type: string
                  request:
                    description: Request is the value of the annotation.
                    type: string
                  retryTime:
                    description: RetryTime is when the next try is due.
                    format: date-time
                    type: string
                  task:
                    description: Task is the try that is under way.
                    properties:
                      cluster:
                        type: string
                      name:
                        type: string
                    required:
                    - cluster
                    - name
                    type: object
                type: object
              volumes:
                description: Volumes are the PVCs whose data a backup holds, as NAMESPACE/NAME.
                  The list may be shorter than progress.volumesDone, which counts
                  all.
                items:
                  type: string
                type: array
              waitingFor:
                description: WaitingFor says what keeps a queued backup from starting.
                type: string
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
