---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: volumereplicationgroups.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: VolumeReplicationGroup
    listKind: VolumeReplicationGroupList
    plural: volumereplicationgroups
    shortNames:
    - vrg
    singular: volumereplicationgroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicationState
      name: desiredState
      type: string
    - jsonPath: .status.state
      name: currentState
      type: string
    - jsonPath: .spec.order.epoch.number
      name: epoch
      type: integer
    - jsonPath: .spec.order.step
      name: step
      type: string
    - jsonPath: .status.outcome.result
      name: result
      type: string
    - jsonPath: .status.outcome.message
      name: message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          VolumeReplicationGroup is one application's volumes on one cluster: the hub's
          order in its spec, and the agent's report in its status.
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
            description: |-
              VolumeReplicationGroupSpec is written by the hub.
              It keeps unknown fields, so that a group of Ramen's loses none.
            properties:
              accept:
                description: Accept lists the gaps that the application's owner has
                  accepted.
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
              action:
                description: Action is the action that the order is part of.
                type: string
              async:
                description: Replication says how often, and with which classes, volumes
                  are replicated.
                properties:
                  history:
                    description: History says which of the mover's recovery points
                      are kept.
                    properties:
                      daily:
                        default: 7
                        description: Daily is for how many days with a point one point
                          each is kept. Days are in UTC.
                        format: int32
                        maximum: 90
                        minimum: 0
                        type: integer
                      hourly:
                        default: 24
                        description: Hourly is for how many hours with a point one
                          point each is kept.
                        format: int32
                        maximum: 168
                        minimum: 0
                        type: integer
                      last:
                        default: 10
                        description: Last is how many of the newest points are kept.
                        format: int32
                        maximum: 100
                        minimum: 1
                        type: integer
                      salvaged:
                        default: 3
                        description: Salvaged is how many salvaged points are kept.
                        format: int32
                        maximum: 20
                        minimum: 1
                        type: integer
                    type: object
                  replicationClassSelector:
                    description: ReplicationClassSelector narrows the VolumeReplicationClasses
                      and VolumeGroupReplicationClasses in use.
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
                  schedulingInterval:
                    description: SchedulingInterval is the time between recovery points.
                      Empty means that the clusters share their storage.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: schedulingInterval must be from 1s to 100 years, in
                        whole numbers of up to five digits with the units s, m, h,
                        d or w, such as 5m or 1d12h
                      rule: size(self) == 0 || (self.matches('^(0*[0-9]{1,5}[smhd]|0*[0-9]{1,4}w){1,4}$')
                        && self.matches('[1-9]'))
                  volumeGroupSnapshotClassSelector:
                    description: VolumeGroupSnapshotClassSelector narrows the VolumeGroupSnapshotClasses
                      in use.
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
                  volumeSnapshotClassSelector:
                    description: VolumeSnapshotClassSelector narrows the VolumeSnapshotClasses
                      in use.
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
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kubeObjectProtection:
                description: |-
                  KubeObjectProtection asks for the application's objects to be part of each
                  recovery point. Lifeboat then stops and starts the application itself.
                properties:
                  captureInterval:
                    description: CaptureInterval makes points more frequent than the
                      policy does.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at most 100 years, in up to four
                        whole numbers with the units ms, s, m, h, d or w, such as
                        90s, 1d12h, 35d or 2w
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                  hooks:
                    description: Hooks run around each capture.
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
                  kubeObjectSelector:
                    description: KubeObjectSelector picks the application's objects.
                      The default is all of its namespaces.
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
                  recipeParameters:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: RecipeParameters are the values of ${NAME} in the
                      Recipe.
                    type: object
                  recipeRef:
                    description: RecipeRef names a Recipe on the primary, whose workflows
                      capture and restore the objects.
                    properties:
                      name:
                        type: string
                      namespace:
                        description: Namespace defaults to that of the VolumeReplicationGroup.
                          A tenant may name only its own.
                        type: string
                    type: object
                type: object
              mirrorInGroups:
                description: MirrorInGroups asks for one VolumeGroupReplication for
                  the mirrored PVCs of each namespace and storage.
                type: boolean
              next:
                description: Next is set while the application changes its policy.
                properties:
                  async:
                    description: Replication says how often, and with which classes,
                      volumes are replicated.
                    properties:
                      history:
                        description: History says which of the mover's recovery points
                          are kept.
                        properties:
                          daily:
                            default: 7
                            description: Daily is for how many days with a point one
                              point each is kept. Days are in UTC.
                            format: int32
                            maximum: 90
                            minimum: 0
                            type: integer
                          hourly:
                            default: 24
                            description: Hourly is for how many hours with a point
                              one point each is kept.
                            format: int32
                            maximum: 168
                            minimum: 0
                            type: integer
                          last:
                            default: 10
                            description: Last is how many of the newest points are
                              kept.
                            format: int32
                            maximum: 100
                            minimum: 1
                            type: integer
                          salvaged:
                            default: 3
                            description: Salvaged is how many salvaged points are
                              kept.
                            format: int32
                            maximum: 20
                            minimum: 1
                            type: integer
                        type: object
                      replicationClassSelector:
                        description: ReplicationClassSelector narrows the VolumeReplicationClasses
                          and VolumeGroupReplicationClasses in use.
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
                      schedulingInterval:
                        description: SchedulingInterval is the time between recovery
                          points. Empty means that the clusters share their storage.
                        maxLength: 16
                        type: string
                        x-kubernetes-validations:
                        - message: schedulingInterval must be from 1s to 100 years,
                            in whole numbers of up to five digits with the units s,
                            m, h, d or w, such as 5m or 1d12h
                          rule: size(self) == 0 || (self.matches('^(0*[0-9]{1,5}[smhd]|0*[0-9]{1,4}w){1,4}$')
                            && self.matches('[1-9]'))
                      volumeGroupSnapshotClassSelector:
                        description: VolumeGroupSnapshotClassSelector narrows the
                          VolumeGroupSnapshotClasses in use.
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
                      volumeSnapshotClassSelector:
                        description: VolumeSnapshotClassSelector narrows the VolumeSnapshotClasses
                          in use.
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
                    type: object
                  newStores:
                    description: NewStores are those of s3Profiles that only the next
                      policy has. They get points, but don't count yet.
                    items:
                      type: string
                    type: array
                type: object
              order:
                description: Order is absent from a group that Lifeboat did not make,
                  which it leaves alone.
                properties:
                  confirmedDepartures:
                    description: ConfirmedDepartures are the PersistentVolumes that
                      may leave protection.
                    items:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    type: array
                  epoch:
                    description: Epoch is the epoch that this order belongs to.
                    properties:
                      id:
                        maxLength: 16
                        pattern: ^[0-9a-f]{0,16}$
                        type: string
                      number:
                        format: int64
                        minimum: 0
                        type: integer
                    required:
                    - id
                    - number
                    type: object
                  inPlace:
                    description: InPlace means that the cluster to promote is the
                      live primary itself, which has lost its volumes or is rolled
                      back.
                    type: boolean
                  keepOldCopy:
                    description: KeepOldCopy tells a former primary to leave its stopped
                      objects in place until someone begins to delete them.
                    type: boolean
                  lineage:
                    maxLength: 32
                    pattern: ^[0-9a-f]{1,32}$
                    type: string
                  live:
                    description: |-
                      Live is the last promotion that went live. Only its base point and its
                      epoch's points are eligible.
                    properties:
                      basePoint:
                        description: BasePoint is the recovery point from which the
                          epoch starts.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                            as the status lists them
                          rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                      cause:
                        description: Cause is why an epoch was issued.
                        type: string
                      cluster:
                        type: string
                      epoch:
                        description: |-
                          Epoch numbers one promotion. The random ID tells apart two that a restored
                          hub gave the same number.
                        properties:
                          id:
                            maxLength: 16
                            pattern: ^[0-9a-f]{0,16}$
                            type: string
                          number:
                            format: int64
                            minimum: 0
                            type: integer
                        required:
                        - id
                        - number
                        type: object
                    required:
                    - cause
                    - cluster
                    - epoch
                    type: object
                  localStore:
                    description: LocalStore is the store at this cluster's site.
                    type: string
                  newestKnown:
                    description: NewestKnown is the point that lastGroupSyncTime stands
                      for. A promotion takes no older one unless that is named.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  peer:
                    description: Peer is absent until every standby has reported its
                      classes.
                    properties:
                      classes:
                        description: Classes are the primary's own classes that have
                          a counterpart on every standby.
                        items:
                          description: MirrorClass is a StorageClass whose volumes
                            a cluster can mirror under a policy.
                          properties:
                            groupReplicationID:
                              description: |-
                                GroupReplicationID is the VolumeGroupReplicationClass's label ramendr.openshift.io/groupreplicationid.
                                A class with it mirrors volumes in a group, and one without it mirrors them one by one.
                              type: string
                            provisioner:
                              type: string
                            replicationID:
                              description: ReplicationID is the VolumeReplicationClass's
                                label ramendr.openshift.io/replicationid.
                              type: string
                            storageClass:
                              description: StorageClass is empty for volumes that
                                have none.
                              type: string
                            storageID:
                              description: StorageID is the StorageClass's label ramendr.openshift.io/storageid.
                              type: string
                          required:
                          - provisioner
                          type: object
                        type: array
                      resyncing:
                        description: Resyncing passes on that a standby has begun
                          its resyncs.
                        type: boolean
                    type: object
                  point:
                    description: Point is the only point that a promotion may start
                      from.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  pointFormat:
                    description: PointFormat tells the live primary the newest version
                      of a recovery point that every standby reads. Absent means 1.
                    format: int32
                    type: integer
                  primarySilent:
                    description: PrimarySilent tells a standby that the live primary
                      does not answer, so that it keeps what may be the last copy.
                    type: boolean
                  primarySynced:
                    description: |-
                      PrimarySynced tells a standby that every mirror has synced since the live promotion, while the
                      primary can't say so with a recovery point because it has yet to restore its objects.
                    type: boolean
                  rollback:
                    description: Rollback is the one that the order is part of.
                    properties:
                      id:
                        description: ID is that of the attempt.
                        type: string
                      keepNewPVCs:
                        type: boolean
                      point:
                        description: 'PointID names a recovery point within its lineage:
                          EPOCH-EPOCHID-SEQUENCE.'
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                            as the status lists them
                          rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                    required:
                    - id
                    - point
                    type: object
                  saved:
                    description: Saved tells a promotion in place that a point holds
                      all that it overwrites.
                    properties:
                      drain:
                        description: Drain is the epoch of that drain.
                        properties:
                          id:
                            maxLength: 16
                            pattern: ^[0-9a-f]{0,16}$
                            type: string
                          number:
                            format: int64
                            minimum: 0
                            type: integer
                        required:
                        - id
                        - number
                        type: object
                      id:
                        description: 'PointID names a recovery point within its lineage:
                          EPOCH-EPOCHID-SEQUENCE.'
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                            as the status lists them
                          rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                    required:
                    - drain
                    - id
                    type: object
                  step:
                    description: Step is what an agent is ordered to do.
                    enum:
                    - Survey
                    - Serve
                    - Hold
                    - Drain
                    - Promote
                    - Keep
                    - Standby
                    - Release
                    type: string
                required:
                - epoch
                - lineage
                - step
                type: object
                x-kubernetes-validations:
                - message: order.lineage is immutable once protection has begun
                  rule: self.lineage == oldSelf.lineage || oldSelf.step == 'Survey'
                - message: order.epoch never returns to a lower epoch
                  rule: self.epoch.number > oldSelf.epoch.number || self.epoch ==
                    oldSelf.epoch
                - message: order.live never returns to a lower epoch
                  rule: '!has(oldSelf.live) || (has(self.live) && self.live.epoch.number
                    >= oldSelf.live.epoch.number)'
              overrides:
                description: Overrides are those for this cluster.
                properties:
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
                type: object
              protectedNamespaces:
                description: ProtectedNamespaces replace the group's own namespace
                  as the application's.
                items:
                  type: string
                type: array
              pvcSelector:
                description: |-
                  A label selector is a label query over a set of resources. The result of matchLabels and
                  matchExpressions are ANDed. An empty label selector matches all objects. A null
                  label selector matches no objects.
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
              replicationState:
                description: ReplicationState is the role that a cluster is ordered
                  to.
                enum:
                - primary
                - secondary
                type: string
              requester:
                description: Requester is absent from the orders of an earlier release.
                properties:
                  admin:
                    description: Admin means that it is an admin namespace. The work
                      of any other runs under that namespace's identity.
                    type: boolean
                  namespace:
                    type: string
                required:
                - namespace
                type: object
              s3Profiles:
                description: S3Profiles are the stores that hold the recovery points.
                items:
                  type: string
                type: array
              sync:
                description: Sync means that the clusters share their storage, and
                  that nothing is replicated.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - pvcSelector
            - replicationState
            - s3Profiles
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: VolumeReplicationGroupStatus is the agent's report.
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
              departures:
                description: |-
                  Departures are the PersistentVolumes whose PVC was deleted or deselected.
                  They are kept until the hub confirms that this cluster is still primary.
                items:
                  description: |-
                    UID is a type that holds unique ID values, including UUIDs.  Because we
                    don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                    intent and helps make sure that UIDs and names do not get conflated.
                  type: string
                type: array
              followsRecipe:
                description: FollowsRecipe means that the agent obeys the spec's recipeRef,
                  which one of an earlier release does not.
                type: boolean
              heldPoint:
                description: HeldPoint is the last point that a standby's waiting
                  volumes held whole.
                properties:
                  bytes:
                    format: int64
                    type: integer
                  captureTime:
                    description: CaptureTime is the moment up to which the point holds
                      every write.
                    format: date-time
                    type: string
                  damaged:
                    description: Damaged means that no store has all of the point's
                      data any more.
                    type: boolean
                  duration:
                    type: string
                  id:
                    description: 'PointID names a recovery point within its lineage:
                      EPOCH-EPOCHID-SEQUENCE.'
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  keepUntil:
                    description: KeepUntil marks the point that a rollback has saved,
                      and says how long retention spares it.
                    format: date-time
                    type: string
                  notCrashConsistent:
                    description: |-
                      NotCrashConsistent means that the point is not known to hold the data of one instant. Unless the
                      application accepts that, it is restored only when a person names it.
                    type: boolean
                  patched:
                    description: |-
                      Patched means that changed pages of large files are stored as patches, which only Lifeboat
                      can read. The first point of each day and of each epoch has none.
                    type: boolean
                  salvaged:
                    description: |-
                      Salvaged marks what a failed primary held when it returned. It is restored
                      only when a person names it.
                    type: boolean
                required:
                - captureTime
                - id
                type: object
              knowsGroups:
                description: KnowsGroups means that the agent obeys mirrorInGroups
                  and volumeGroupSnapshotClassSelector, which one of an earlier release
                  does not.
                type: boolean
              knowsRollback:
                description: KnowsRollback means that the agent obeys order.rollback,
                  which one of an earlier release does not.
                type: boolean
              lastGroupSync:
                description: LastGroupSync is the newest point that is whole away
                  from this site, and that a failover would take.
                properties:
                  bytes:
                    format: int64
                    type: integer
                  captureTime:
                    description: CaptureTime is the moment up to which the point holds
                      every write.
                    format: date-time
                    type: string
                  damaged:
                    description: Damaged means that no store has all of the point's
                      data any more.
                    type: boolean
                  duration:
                    type: string
                  id:
                    description: 'PointID names a recovery point within its lineage:
                      EPOCH-EPOCHID-SEQUENCE.'
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  keepUntil:
                    description: KeepUntil marks the point that a rollback has saved,
                      and says how long retention spares it.
                    format: date-time
                    type: string
                  notCrashConsistent:
                    description: |-
                      NotCrashConsistent means that the point is not known to hold the data of one instant. Unless the
                      application accepts that, it is restored only when a person names it.
                    type: boolean
                  patched:
                    description: |-
                      Patched means that changed pages of large files are stored as patches, which only Lifeboat
                      can read. The first point of each day and of each epoch has none.
                    type: boolean
                  salvaged:
                    description: |-
                      Salvaged marks what a failed primary held when it returned. It is restored
                      only when a person names it.
                    type: boolean
                required:
                - captureTime
                - id
                type: object
              mirroredPoint:
                description: MirroredPoint is the newest point that a standby has
                  found, if it has only mirrors. It is reported only while the primary
                  is silent.
                properties:
                  bytes:
                    format: int64
                    type: integer
                  captureTime:
                    description: CaptureTime is the moment up to which the point holds
                      every write.
                    format: date-time
                    type: string
                  damaged:
                    description: Damaged means that no store has all of the point's
                      data any more.
                    type: boolean
                  duration:
                    type: string
                  id:
                    description: 'PointID names a recovery point within its lineage:
                      EPOCH-EPOCHID-SEQUENCE.'
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  keepUntil:
                    description: KeepUntil marks the point that a rollback has saved,
                      and says how long retention spares it.
                    format: date-time
                    type: string
                  notCrashConsistent:
                    description: |-
                      NotCrashConsistent means that the point is not known to hold the data of one instant. Unless the
                      application accepts that, it is restored only when a person names it.
                    type: boolean
                  patched:
                    description: |-
                      Patched means that changed pages of large files are stored as patches, which only Lifeboat
                      can read. The first point of each day and of each epoch has none.
                    type: boolean
                  salvaged:
                    description: |-
                      Salvaged marks what a failed primary held when it returned. It is restored
                      only when a person names it.
                    type: boolean
                required:
                - captureTime
                - id
                type: object
              mirroring:
                description: Mirroring is passed on to the live primary.
                properties:
                  classes:
                    description: Classes are those that fit the policy's interval
                      and selector.
                    items:
                      description: MirrorClass is a StorageClass whose volumes a cluster
                        can mirror under a policy.
                      properties:
                        groupReplicationID:
                          description: |-
                            GroupReplicationID is the VolumeGroupReplicationClass's label ramendr.openshift.io/groupreplicationid.
                            A class with it mirrors volumes in a group, and one without it mirrors them one by one.
                          type: string
                        provisioner:
                          type: string
                        replicationID:
                          description: ReplicationID is the VolumeReplicationClass's
                            label ramendr.openshift.io/replicationid.
                          type: string
                        storageClass:
                          description: StorageClass is empty for volumes that have
                            none.
                          type: string
                        storageID:
                          description: StorageID is the StorageClass's label ramendr.openshift.io/storageid.
                          type: string
                      required:
                      - provisioner
                      type: object
                    type: array
                  nextClasses:
                    description: NextClasses are those that fit the next policy's.
                    items:
                      description: MirrorClass is a StorageClass whose volumes a cluster
                        can mirror under a policy.
                      properties:
                        groupReplicationID:
                          description: |-
                            GroupReplicationID is the VolumeGroupReplicationClass's label ramendr.openshift.io/groupreplicationid.
                            A class with it mirrors volumes in a group, and one without it mirrors them one by one.
                          type: string
                        provisioner:
                          type: string
                        replicationID:
                          description: ReplicationID is the VolumeReplicationClass's
                            label ramendr.openshift.io/replicationid.
                          type: string
                        storageClass:
                          description: StorageClass is empty for volumes that have
                            none.
                          type: string
                        storageID:
                          description: StorageID is the StorageClass's label ramendr.openshift.io/storageid.
                          type: string
                      required:
                      - provisioner
                      type: object
                    type: array
                  resyncing:
                    description: Resyncing means that a standby has begun all its
                      resyncs, and needs a sync from after that to know them finished.
                    type: boolean
                type: object
              observedGeneration:
                format: int64
                type: integer
              outcome:
                description: Outcome is the agent's answer to an order.
                properties:
                  epoch:
                    description: Epoch and Step echo the order.
                    properties:
                      id:
                        maxLength: 16
                        pattern: ^[0-9a-f]{0,16}$
                        type: string
                      number:
                        format: int64
                        minimum: 0
                        type: integer
                    required:
                    - id
                    - number
                    type: object
                  message:
                    type: string
                  point:
                    description: Point is the base point of a promotion, or the final
                      point of a drain. A blocked promotion offers it to a person.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  reason:
                    description: Reason is the machine-readable cause in a condition,
                      an outcome or an Event.
                    type: string
                  result:
                    description: Result is how far an order has come.
                    type: string
                  step:
                    description: Step is what an agent is ordered to do.
                    enum:
                    - Survey
                    - Serve
                    - Hold
                    - Drain
                    - Promote
                    - Keep
                    - Standby
                    - Release
                    type: string
                required:
                - epoch
                - result
                - step
                type: object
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
              owedScaleUp:
                description: OwedScaleUp means that a Recipe may have scaled workloads
                  down for a capture. They are scaled up even if the agent dies first.
                type: boolean
              pointFormat:
                description: PointFormat is the newest version of a recovery point
                  that the agent reads. Absent means 1.
                format: int32
                type: integer
              pointPVCs:
                description: PointPVCs are those of the newest point that a standby
                  has found, as NAMESPACE/NAME.
                items:
                  type: string
                type: array
              protectedPVCs:
                items:
                  description: ProtectedPVC is one volume of the group.
                  properties:
                    grouped:
                      description: Grouped means that it is in a mirror group.
                      type: boolean
                    lastSyncTime:
                      format: date-time
                      type: string
                    method:
                      description: Method is how a volume is replicated.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    storageClassName:
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              recoveryPoints:
                description: RecoveryPoints are the mover's points that a standby
                  can restore, newest first. A primary lists those that it knows of.
                items:
                  description: Point describes a committed recovery point.
                  properties:
                    bytes:
                      format: int64
                      type: integer
                    captureTime:
                      description: CaptureTime is the moment up to which the point
                        holds every write.
                      format: date-time
                      type: string
                    damaged:
                      description: Damaged means that no store has all of the point's
                        data any more.
                      type: boolean
                    duration:
                      type: string
                    id:
                      description: 'PointID names a recovery point within its lineage:
                        EPOCH-EPOCHID-SEQUENCE.'
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                          as the status lists them
                        rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                    keepUntil:
                      description: KeepUntil marks the point that a rollback has saved,
                        and says how long retention spares it.
                      format: date-time
                      type: string
                    notCrashConsistent:
                      description: |-
                        NotCrashConsistent means that the point is not known to hold the data of one instant. Unless the
                        application accepts that, it is restored only when a person names it.
                      type: boolean
                    patched:
                      description: |-
                        Patched means that changed pages of large files are stored as patches, which only Lifeboat
                        can read. The first point of each day and of each epoch has none.
                      type: boolean
                    salvaged:
                      description: |-
                        Salvaged marks what a failed primary held when it returned. It is restored
                        only when a person names it.
                      type: boolean
                  required:
                  - captureTime
                  - id
                  type: object
                maxItems: 400
                type: array
              rollbackCheck:
                description: RollbackCheck says whether the rollback in the order
                  can begin.
                properties:
                  id:
                    description: ID is that of the attempt.
                    type: string
                  message:
                    type: string
                  reason:
                    description: Reason is the machine-readable cause in a condition,
                      an outcome or an Event.
                    type: string
                  result:
                    description: Result is how far an order has come.
                    type: string
                required:
                - id
                - result
                type: object
              state:
                description: State is the role that a cluster's volumes are in.
                type: string
              superseded:
                description: Superseded is a later promotion than the order's, which
                  a store shows to have gone live.
                properties:
                  basePoint:
                    description: BasePoint is the recovery point from which the epoch
                      starts.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  cause:
                    description: Cause is why an epoch was issued.
                    type: string
                  cluster:
                    type: string
                  epoch:
                    description: |-
                      Epoch numbers one promotion. The random ID tells apart two that a restored
                      hub gave the same number.
                    properties:
                      id:
                        maxLength: 16
                        pattern: ^[0-9a-f]{0,16}$
                        type: string
                      number:
                        format: int64
                        minimum: 0
                        type: integer
                    required:
                    - id
                    - number
                    type: object
                required:
                - cause
                - cluster
                - epoch
                type: object
              survey:
                description: Survey answers the step of that name.
                properties:
                  lineage:
                    description: Lineage is the one with the newest point.
                    properties:
                      id:
                        type: string
                      live:
                        description: Live is its last promotion. It is absent if none
                          of its records can be read.
                        properties:
                          basePoint:
                            description: BasePoint is the recovery point from which
                              the epoch starts.
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                                as the status lists them
                              rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                          cause:
                            description: Cause is why an epoch was issued.
                            type: string
                          cluster:
                            type: string
                          epoch:
                            description: |-
                              Epoch numbers one promotion. The random ID tells apart two that a restored
                              hub gave the same number.
                            properties:
                              id:
                                maxLength: 16
                                pattern: ^[0-9a-f]{0,16}$
                                type: string
                              number:
                                format: int64
                                minimum: 0
                                type: integer
                            required:
                            - id
                            - number
                            type: object
                        required:
                        - cause
                        - cluster
                        - epoch
                        type: object
                      newest:
                        description: Newest is its newest point.
                        properties:
                          bytes:
                            format: int64
                            type: integer
                          captureTime:
                            description: CaptureTime is the moment up to which the
                              point holds every write.
                            format: date-time
                            type: string
                          damaged:
                            description: Damaged means that no store has all of the
                              point's data any more.
                            type: boolean
                          duration:
                            type: string
                          id:
                            description: 'PointID names a recovery point within its
                              lineage: EPOCH-EPOCHID-SEQUENCE.'
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                                as the status lists them
                              rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                          keepUntil:
                            description: KeepUntil marks the point that a rollback
                              has saved, and says how long retention spares it.
                            format: date-time
                            type: string
                          notCrashConsistent:
                            description: |-
                              NotCrashConsistent means that the point is not known to hold the data of one instant. Unless the
                              application accepts that, it is restored only when a person names it.
                            type: boolean
                          patched:
                            description: |-
                              Patched means that changed pages of large files are stored as patches, which only Lifeboat
                              can read. The first point of each day and of each epoch has none.
                            type: boolean
                          salvaged:
                            description: |-
                              Salvaged marks what a failed primary held when it returned. It is restored
                              only when a person names it.
                            type: boolean
                        required:
                        - captureTime
                        - id
                        type: object
                      volumesHere:
                        description: VolumesHere means that the application uses,
                          on this cluster, the very volumes of that point.
                        type: boolean
                    required:
                    - id
                    type: object
                  unreached:
                    description: Unreached are the stores that could not be asked.
                    items:
                      type: string
                    type: array
                type: object
              transfer:
                description: Transfer is the progress of movers that have been running
                  for a while.
                properties:
                  bytesDone:
                    format: int64
                    type: integer
                  bytesTotal:
                    format: int64
                    type: integer
                required:
                - bytesDone
                - bytesTotal
                type: object
              workloads:
                description: Workloads says whether the application has started on
                  the live primary.
                properties:
                  barePods:
                    description: BarePods means that only pods that have no controller,
                      or run to completion, make up that presence.
                    type: boolean
                  epoch:
                    description: Epoch is the live epoch in which this was seen.
                    properties:
                      id:
                        maxLength: 16
                        pattern: ^[0-9a-f]{0,16}$
                        type: string
                      number:
                        format: int64
                        minimum: 0
                        type: integer
                    required:
                    - id
                    - number
                    type: object
                  presence:
                    description: Presence is how much of an application is deployed
                      on a cluster.
                    type: string
                  ready:
                    description: Ready means that every workload and pod that is there
                      is ready. Presence says how much is there.
                    type: boolean
                  reason:
                    description: Reason is the machine-readable cause in a condition,
                      an outcome or an Event.
                    type: string
                  waiting:
                    description: Waiting names the first thing that is not ready,
                      with the cause.
                    type: string
                required:
                - epoch
                - ready
                type: object
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
