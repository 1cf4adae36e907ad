---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: drplacementcontrols.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: DRPlacementControl
    listKind: DRPlacementControlList
    plural: drplacementcontrols
    shortNames:
    - drpc
    singular: drplacementcontrol
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.preferredCluster
      name: preferredCluster
      type: string
    - jsonPath: .spec.failoverCluster
      name: failoverCluster
      type: string
    - jsonPath: .spec.action
      name: desiredState
      type: string
    - jsonPath: .status.phase
      name: currentState
      type: string
    - jsonPath: .status.progression
      name: progression
      priority: 2
      type: string
    - jsonPath: .status.actionStartTime
      name: start time
      priority: 2
      type: string
    - jsonPath: .status.actionDuration
      name: duration
      priority: 2
      type: string
    - jsonPath: .status.conditions[?(@.type=="PeerReady")].status
      name: peer ready
      priority: 2
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: DRPlacementControl protects one application and moves it between
          clusters.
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
            description: DRPlacementControlSpec says what to protect and where it
              should run.
            properties:
              accept:
                description: Accept lists the gaps with which the application still
                  counts as protected.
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
                description: Action moves the application. Removing it withdraws one
                  that is under way.
                enum:
                - Failover
                - Relocate
                - Failback
                - ""
                type: string
              drPolicyRef:
                description: DRPolicyRef names the DRPolicy. After a change, the earlier
                  policy stays in force until the new one protects the application.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: drPolicyRef needs a name
                  rule: has(self.name) && size(self.name) > 0
              dryRun:
                description: DryRun runs a DRDrill in place of the action, and nothing
                  moves. It can be removed only together with the action.
                type: boolean
              failoverCluster:
                description: FailoverCluster is where a failover goes.
                maxLength: 63
                type: string
              kubeObjectProtection:
                description: KubeObjectProtection protects an application that no
                  GitOps tool deploys.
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
              overrides:
                description: Overrides say what differs on a cluster. They are applied
                  as the objects arrive there, and no recovery point holds them.
                items:
                  description: ClusterOverrides are what differs on one cluster.
                  properties:
                    cluster:
                      description: Cluster is one of the DRPolicy's.
                      maxLength: 63
                      minLength: 1
                      type: string
                    patches:
                      description: Patches are applied in order, before Registries.
                      items:
                        description: Patch is an entry of a kustomization's patches.
                        properties:
                          patch:
                            description: Patch is a JSON 6902 patch or a strategic
                              merge patch, in YAML or JSON.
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
                  required:
                  - cluster
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - cluster
                x-kubernetes-list-type: map
              placementRef:
                description: PlacementRef names the Placement or PlacementRule that
                  deploys the application.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: placementRef is immutable
                  rule: self == oldSelf
                - message: placementRef needs a name
                  rule: has(self.name) && size(self.name) > 0
                - message: placementRef.kind must be Placement or PlacementRule
                  rule: '!has(self.kind) || self.kind in [''Placement'', ''PlacementRule'']'
              preferredCluster:
                description: PreferredCluster is where the application is first deployed,
                  and relocated to.
                maxLength: 63
                type: string
              protectedNamespaces:
                description: |-
                  ProtectedNamespaces are the application's, with their objects. Only an object
                  in an admin namespace may name others than its own.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: protectedNamespaces is immutable
                  rule: self == oldSelf
              pvcSelector:
                description: PVCSelector picks the PVCs to protect. Empty picks all
                  in the namespace.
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
                x-kubernetes-validations:
                - message: pvcSelector is immutable
                  rule: self == oldSelf
              recoveryPoint:
                description: RecoveryPoint makes a failover start from this point
                  instead of the newest.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                    as the status lists them
                  rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
              retainNamespaceSCCAcrossPeers:
                description: RetainNamespaceSCCAcrossPeers is not supported, and is
                  refused by name.
                type: boolean
              rollback:
                description: Rollback takes the application back to a recovery point
                  where it runs, once. Removing it withdraws one that is under way.
                properties:
                  fromEpoch:
                    description: |-
                      FromEpoch is status.protection.live.epoch, as NUMBER-ID. The request holds only while that epoch is live.
                      A rollback ends it, so no request is carried out twice.
                    maxLength: 40
                    type: string
                    x-kubernetes-validations:
                    - message: fromEpoch is the number and the id of status.protection.live.epoch,
                        such as 3-9f2c41d7
                      rule: self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}$')
                  keepNewPVCs:
                    description: KeepNewPVCs leaves the PVCs that were added since
                      the point as they are.
                    type: boolean
                  point:
                    description: Point is one of status.recoveryPoints.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                required:
                - fromEpoch
                - point
                type: object
                x-kubernetes-validations:
                - message: a rollback needs a point from status.recoveryPoints
                  rule: size(self.point) > 0
              traffic:
                description: Traffic points host names at the cluster where the application
                  is ready, and tells a webhook.
                properties:
                  clusters:
                    description: Clusters has the application's addresses on each
                      cluster of its policy.
                    items:
                      description: ClusterAddresses are where clients reach the application
                        while it runs on one cluster.
                      properties:
                        addresses:
                          description: Addresses are IP addresses, for A and AAAA
                            records, or one host name, for a CNAME.
                          items:
                            maxLength: 255
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                        cluster:
                          description: Cluster is one of the DRPolicy's.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - addresses
                      - cluster
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - cluster
                    x-kubernetes-list-type: map
                  hostnames:
                    description: Hostnames go into a DNSEndpoint of the application's
                      name, for an external-dns that watches the hub.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 32
                    type: array
                  recordTTL:
                    description: RecordTTL is how many seconds resolvers may keep
                      a record. The default is 60.
                    format: int32
                    minimum: 1
                    type: integer
                  webhook:
                    description: Webhook is called whenever the cluster, its addresses
                      or the host names change.
                    properties:
                      secretRef:
                        description: SecretRef names a Secret in this namespace. Its
                          entry secret is the signing secret, and an optional ca.crt
                          has the receiver's CA.
                        properties:
                          name:
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      url:
                        description: URL gets a POST. Redirects are not followed.
                        maxLength: 2048
                        type: string
                    required:
                    - secretRef
                    - url
                    type: object
                type: object
                x-kubernetes-validations:
                - message: traffic needs hostnames, a webhook or both
                  rule: (has(self.hostnames) && size(self.hostnames) > 0) || has(self.webhook)
              volSyncSpec:
                description: VolSyncSpec is not supported, and is refused by name
                  unless it is empty.
                properties:
                  disabled:
                    type: boolean
                  moverConfig:
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  rdSpec:
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  rsSpec:
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
            required:
            - drPolicyRef
            - placementRef
            - pvcSelector
            type: object
            x-kubernetes-validations:
            - fieldPath: .failoverCluster
              message: action Failover needs failoverCluster, the cluster to move
                to
              reason: FieldValueRequired
              rule: '!has(self.action) || self.action != ''Failover'' || (has(self.failoverCluster)
                && size(self.failoverCluster) > 0)'
            - message: 'protectedNamespaces and kubeObjectProtection can''t be added
                or removed: delete this object and apply it anew, which leaves the
                application running'
              rule: has(self.protectedNamespaces) == has(oldSelf.protectedNamespaces)
                && (has(self.protectedNamespaces) || has(self.kubeObjectProtection)
                == has(oldSelf.kubeObjectProtection))
            - message: 'ending dryRun would carry out the action for real: remove
                spec.action in the same edit, and set it in another if you mean to
                move the application'
              rule: '!has(oldSelf.dryRun) || !oldSelf.dryRun || (has(self.dryRun)
                && self.dryRun) || !has(self.action) || size(self.action) == 0'
          status:
            description: DRPlacementControlStatus says where the application runs
              and how well it is protected.
            properties:
              actionDuration:
                description: ActionDuration is how long it took until the placement
                  named its target.
                type: string
              actionStartTime:
                description: ActionStartTime is when the hub took up the current or
                  last action.
                format: date-time
                type: string
              actionTimes:
                description: ActionTimes holds the last duration of each kind of action.
                items:
                  description: ActionTime is how long the last finished action of
                    one kind took.
                  properties:
                    action:
                      description: Action is a request to move an application.
                      type: string
                    duration:
                      type: string
                  required:
                  - action
                  - duration
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - action
                x-kubernetes-list-type: map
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
              expectedWorkloads:
                description: ExpectedWorkloads is what WorkloadsReady waits for after
                  a move.
                properties:
                  barePods:
                    description: BarePods means that only pods that may end for good
                      made up that presence.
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
                required:
                - epoch
                - presence
                type: object
              history:
                description: History has the last actions, newest first, with who
                  asked for each and what it lost.
                items:
                  description: ActionRecord is one action in an application's history.
                  properties:
                    action:
                      description: Action is Protect, Failover, Relocate, Rollback,
                        Abort or ChangePolicy.
                      type: string
                    completionTime:
                      format: date-time
                      type: string
                    epoch:
                      description: Epoch is the one that was issued for the action.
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
                    from:
                      description: From is the cluster that the application was to
                        leave.
                      type: string
                    loss:
                      description: Loss is what the action has lost, or until it is
                        live, what it is expected to lose at most.
                      properties:
                        after:
                          description: After is the moment up to which every write
                            was kept. Later ones count as lost.
                          format: date-time
                          type: string
                        nothing:
                          description: Nothing means that every write was kept.
                          type: boolean
                        successors:
                          description: Successors means that the point is an earlier
                            primary's, so all that later primaries wrote is lost too,
                            whenever they wrote it.
                          type: boolean
                      type: object
                    outcome:
                      description: Outcome is InProgress, Completed, Aborted, Failed,
                        Replaced or Adopted.
                      type: string
                    point:
                      description: Point is the recovery point that the target started
                        from. It is set when the action goes live.
                      type: string
                    policy:
                      description: Policy is the one that a change has put in force.
                      type: string
                    requestedBy:
                      description: Requester is who asked for something.
                      properties:
                        time:
                          description: Time is when the API server got the request,
                            if that is known.
                          format: date-time
                          type: string
                        user:
                          description: User is the name under which the hub's API
                            server authenticated the request, or "unknown". It is
                            empty for a schedule's run.
                          type: string
                        via:
                          description: Via is the object on whose behalf the hub made
                            the request, such as "DRPlan lifeboat-system/leave-east".
                          type: string
                      type: object
                    salvagedPoint:
                      description: SalvagedPoint holds what the former primary had
                        when it returned, and so perhaps the lost writes.
                      type: string
                    startTime:
                      description: StartTime is when the hub took the action up.
                      format: date-time
                      type: string
                    to:
                      description: To is the cluster that it was to run on.
                      type: string
                  required:
                  - action
                  - outcome
                  - startTime
                  type: object
                maxItems: 20
                type: array
              lastGroupSyncBytes:
                format: int64
                type: integer
              lastGroupSyncDuration:
                type: string
              lastGroupSyncTime:
                description: |-
                  LastGroupSyncTime is the capture time of the newest point that is whole
                  away from the primary's site.
                format: date-time
                type: string
              lastKnownDRState:
                description: DRState is the 2021 spelling of the phase.
                type: string
              lastKubeObjectProtectionTime:
                description: LastKubeObjectProtectionTime is the same, if the points
                  hold objects.
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Phase sums up a DRPlacementControl.
                type: string
              preferredDecision:
                description: PreferredDecision is where a relocation goes without
                  a preferredCluster.
                properties:
                  clusterName:
                    type: string
                  clusterNamespace:
                    type: string
                type: object
              progression:
                description: Progression is the step within a phase.
                type: string
              protection:
                description: Protection is the hub's record of which cluster is primary.
                properties:
                  cleanUpDue:
                    description: CleanUpDue is when Lifeboat removes the old copy,
                      while it leaves that to the user.
                    format: date-time
                    type: string
                  cleanUpExpired:
                    description: CleanUpExpired is the number of the last epoch in
                      which that time has run out.
                    format: int64
                    type: integer
                  clusters:
                    description: Clusters is a copy of the policy's, so that failover
                      outlives the policy.
                    items:
                      description: PolicyCluster is a cluster with the store at its
                        site.
                      properties:
                        name:
                          description: Name of the ManagedCluster.
                          maxLength: 63
                          minLength: 1
                          type: string
                        s3ProfileName:
                          description: S3ProfileName names the BackupBucket at the
                            cluster's site.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      - s3ProfileName
                      type: object
                    type: array
                  confirmedDepartures:
                    description: |-
                      ConfirmedDepartures are the PersistentVolumes that the live primary may
                      stop protecting.
                    items:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    type: array
                  formatVersion:
                    description: FormatVersion is 1 if it is absent. A hub leaves
                      alone a ledger of a version that it does not know.
                    format: int32
                    type: integer
                  formerClusters:
                    description: FormerClusters were in an earlier policy. The spec
                      may go on naming them, unless as an action's target.
                    items:
                      type: string
                    type: array
                  heldGeneration:
                    description: |-
                      HeldGeneration is a generation of the spec that disagreed with what the
                      clusters reported. Nothing is ordered until the spec changes.
                    format: int64
                    type: integer
                  inheritedGeneration:
                    description: |-
                      InheritedGeneration is a generation of the spec whose action pointed away from
                      the running application when protection began. That action is not carried out.
                    format: int64
                    type: integer
                  lastSync:
                    description: LastSync is the point that lastGroupSyncTime stands
                      for. It is kept here since the primary's report may go with
                      the primary.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                  lastSyncByHub:
                    description: 'LastSyncByHub is lastGroupSyncTime by the hub''s
                      clock: when the hub learnt of that sync, less the time that
                      it took.'
                    format: date-time
                    type: string
                  leaving:
                    description: Leaving are the clusters that a change of policy
                      has yet to release.
                    items:
                      description: LeavingCluster is in neither the application's
                        policy nor its next one, and still has its VolumeReplicationGroup.
                      properties:
                        name:
                          description: Name of the ManagedCluster.
                          maxLength: 63
                          minLength: 1
                          type: string
                        s3ProfileName:
                          description: S3ProfileName names the BackupBucket at the
                            cluster's site.
                          maxLength: 253
                          minLength: 1
                          type: string
                        teardown:
                          description: Teardown is empty while the cluster may hold
                            an old copy of the application.
                          type: string
                      required:
                      - name
                      - s3ProfileName
                      type: object
                    type: array
                  lineage:
                    description: Lineage is the random ID of this protection of the
                      application.
                    type: string
                  live:
                    description: Live is the last promotion that went live.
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
                  namespace:
                    description: Namespace holds the application's groups, if that
                      is not the DRPlacementControl's own.
                    type: string
                  next:
                    description: Next is the policy that is being prepared for.
                    properties:
                      clusters:
                        items:
                          description: PolicyCluster is a cluster with the store at
                            its site.
                          properties:
                            name:
                              description: Name of the ManagedCluster.
                              maxLength: 63
                              minLength: 1
                              type: string
                            s3ProfileName:
                              description: S3ProfileName names the BackupBucket at
                                the cluster's site.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          - s3ProfileName
                          type: object
                        type: array
                      policy:
                        type: string
                      replication:
                        description: Replication says how often, and with which classes,
                          volumes are replicated.
                        properties:
                          history:
                            description: History says which of the mover's recovery
                              points are kept.
                            properties:
                              daily:
                                default: 7
                                description: Daily is for how many days with a point
                                  one point each is kept. Days are in UTC.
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
                                description: Last is how many of the newest points
                                  are kept.
                                format: int32
                                maximum: 100
                                minimum: 1
                                type: integer
                              salvaged:
                                default: 3
                                description: Salvaged is how many salvaged points
                                  are kept.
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
                                in whole numbers of up to five digits with the units
                                s, m, h, d or w, such as 5m or 1d12h
                              rule: size(self) == 0 || (self.matches('^(0*[0-9]{1,5}[smhd]|0*[0-9]{1,4}w){1,4}$')
                                && self.matches('[1-9]'))
                          volumeGroupSnapshotClassSelector:
                            description: VolumeGroupSnapshotClassSelector narrows
                              the VolumeGroupSnapshotClasses in use.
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
                      surveyed:
                        description: Surveyed means that no new cluster has PVCs of
                          the application's, so each may become a standby.
                        type: boolean
                    required:
                    - clusters
                    - policy
                    - replication
                    type: object
                  pending:
                    description: Pending is the promotion under way.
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
                      newestKnown:
                        description: NewestKnown is the newest point that the source
                          had reported.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                            as the status lists them
                          rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                      saved:
                        description: Saved is set once a rollback may have overwritten
                          the live primary. A withdrawal then restores that point.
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
                            description: 'PointID names a recovery point within its
                              lineage: EPOCH-EPOCHID-SEQUENCE.'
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
                      stage:
                        description: Stage is how far a pending promotion has come.
                        type: string
                      undeployed:
                        description: Undeployed means that the placement's decision
                          may have been cleared on the way.
                        type: boolean
                    required:
                    - cause
                    - cluster
                    - epoch
                    - stage
                    type: object
                  placed:
                    description: Placed means that the placement's decision has been
                      seen to name the live cluster.
                    type: boolean
                  policy:
                    description: Policy names the DRPolicy in force. If it is absent,
                      that is the spec's.
                    type: string
                  replication:
                    description: Replication is a copy of the policy's settings.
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
                  run:
                    description: Run times the action under way.
                    properties:
                      action:
                        description: Action is empty for the first deployment.
                        type: string
                      startTime:
                        format: date-time
                        type: string
                    required:
                    - startTime
                    type: object
                  starting:
                    description: Starting means that the live primary has yet to start
                      the application's objects.
                    type: boolean
                  surveyLineage:
                    description: SurveyLineage is the ID under which the clusters
                      were surveyed, if an earlier lineage was then adopted.
                    type: string
                  teardown:
                    description: Teardown is how far the deletion of a DRPlacementControl
                      has come.
                    type: string
                  usedRecoveryPoint:
                    description: |-
                      UsedRecoveryPoint is a spec.recoveryPoint that has served its failover, so
                      that a later one does not roll back to it by oversight.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                        as the status lists them
                      rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                required:
                - clusters
                - replication
                type: object
              readyStandbys:
                description: ReadyStandbys are the clusters for which PeerReady holds.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              recoveryPoints:
                description: RecoveryPoints are the mover's points that spec.recoveryPoint
                  and spec.rollback can name, newest first.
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
              resourceConditions:
                description: ResourceConditions repeats the conditions of the primary's
                  VolumeReplicationGroup.
                properties:
                  conditions:
                    items:
                      description: Condition contains details for one aspect of the
                        current state of this API Resource.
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
                          description: status of the condition, one of True, False,
                            Unknown.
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
                  resourceMeta:
                    description: ResourceMeta identifies the primary's VolumeReplicationGroup.
                    properties:
                      generation:
                        format: int64
                        type: integer
                      kind:
                        type: string
                      name:
                        type: string
                      namespace:
                        type: string
                      protectedpvcs:
                        items:
                          type: string
                        type: array
                    required:
                    - generation
                    - kind
                    - name
                    - namespace
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              rollback:
                description: Rollback is what has become of the last spec.rollback.
                properties:
                  id:
                    description: ID tells this attempt from any other with the same
                      request.
                    type: string
                  message:
                    type: string
                  phase:
                    description: RollbackPhase is how far a rollback has come, or
                      how it has ended.
                    type: string
                  reason:
                    description: Reason is the machine-readable cause in a condition,
                      an outcome or an Event.
                    type: string
                  request:
                    description: Rollback asks to take an application back to a recovery
                      point, on the cluster where it runs.
                    properties:
                      fromEpoch:
                        description: |-
                          FromEpoch is status.protection.live.epoch, as NUMBER-ID. The request holds only while that epoch is live.
                          A rollback ends it, so no request is carried out twice.
                        maxLength: 40
                        type: string
                        x-kubernetes-validations:
                        - message: fromEpoch is the number and the id of status.protection.live.epoch,
                            such as 3-9f2c41d7
                          rule: self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}$')
                      keepNewPVCs:
                        description: KeepNewPVCs leaves the PVCs that were added since
                          the point as they are.
                        type: boolean
                      point:
                        description: Point is one of status.recoveryPoints.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000,
                            as the status lists them
                          rule: size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')
                    required:
                    - fromEpoch
                    - point
                    type: object
                    x-kubernetes-validations:
                    - message: a rollback needs a point from status.recoveryPoints
                      rule: size(self.point) > 0
                  undoPoint:
                    description: UndoPoint holds the application as it was when the
                      rollback stopped it.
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
                        description: KeepUntil marks the point that a rollback has
                          saved, and says how long retention spares it.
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
                required:
                - id
                - phase
                - request
                type: object
              traffic:
                description: Traffic is where spec.traffic points.
                properties:
                  addresses:
                    items:
                      type: string
                    type: array
                  cluster:
                    description: Cluster is where the application was last ready.
                    type: string
                  delivered:
                    description: Delivered is a digest of the URL that has accepted
                      this.
                    type: string
                  epoch:
                    format: int64
                    type: integer
                  hostnames:
                    items:
                      type: string
                    type: array
                  lineage:
                    description: Lineage and Epoch are those of the live primary at
                      Time.
                    type: string
                  previousCluster:
                    description: PreviousCluster is where traffic went before.
                    type: string
                  time:
                    description: Time is when the cluster, the host names or the addresses
                      last changed.
                    format: date-time
                    type: string
                required:
                - cluster
                - epoch
                - lineage
                - time
                type: object
              transfer:
                description: Transfer is the progress of the movers that an action
                  or the primary waits for.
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
              unavailableClusters:
                description: UnavailableClusters are those of the policy that are
                  out of use. They are here for a tenant, who may not read clusters.
                items:
                  description: UnavailableCluster says why one of an application's
                    clusters is out of use.
                  properties:
                    fenced:
                      description: Fenced means that it is known to be cut off from
                        shared storage.
                      type: boolean
                    linkFault:
                      description: LinkFault is why no order reaches an agent that
                        is heard.
                      type: string
                    lost:
                      description: Lost repeats spec.lost of its DRCluster.
                      type: boolean
                    mayBeFenced:
                      description: MayBeFenced also holds while a fence is raised
                        or lifted.
                      type: boolean
                    name:
                      type: string
                    silence:
                      description: Silence is set while its agent is not heard.
                      properties:
                        cause:
                          description: Cause is set if something other than a dead
                            site explains the silence.
                          type: string
                        since:
                          description: Since is when the hub noticed. It is absent
                            if the hub has no such ManagedCluster.
                          format: date-time
                          type: string
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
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
