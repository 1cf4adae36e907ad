---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: drplans.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: DRPlan
    listKind: DRPlanList
    plural: drplans
    singular: drplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.from
      name: From
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: integer
    - jsonPath: .status.total
      name: Total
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
        description: DRPlan moves the applications of a whole cluster, once.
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
            description: DRPlanSpec says which applications leave a cluster, and in
              what order. They are picked once, when the plan starts.
            properties:
              action:
                description: Action is Relocate, which loses nothing and needs both
                  clusters, or Failover.
                enum:
                - Failover
                - Relocate
                type: string
              cancel:
                description: Cancel starts no more applications. It withdraws no action.
                type: boolean
              concurrency:
                default: 10
                description: Concurrency is how many applications move at once.
                format: int32
                minimum: 1
                type: integer
              from:
                description: From is the cluster to empty.
                maxLength: 63
                minLength: 1
                type: string
              namespaces:
                description: |-
                  Namespaces are the hub namespaces to pick from. The default is all for a plan in
                  an admin namespace. Any other plan reaches only its own.
                items:
                  maxLength: 253
                  type: string
                maxItems: 256
                type: array
              onFailure:
                default: Stop
                description: OnFailure says whether later waves start after an application
                  did not arrive.
                enum:
                - Stop
                - Continue
                type: string
              selector:
                description: Selector picks DRPlacementControls by their labels. Empty
                  picks all.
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
              timeout:
                description: Timeout is how long each application has to move and
                  become ready. The default is 15m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at most 100 years, in up to four
                    whole numbers with the units ms, s, m, h, d or w, such as 90s,
                    1d12h, 35d or 2w
                  rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
              to:
                description: |-
                  To is the cluster to move to. The default is a standby of each
                  application, and of those one that answers.
                maxLength: 63
                minLength: 1
                type: string
              waves:
                description: Waves move in order. An application is in the first that
                  picks it, or else moves after them all.
                items:
                  description: Wave is a set of applications that must be ready before
                    the next set moves.
                  properties:
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                    selector:
                      description: Selector picks DRPlacementControls by their labels.
                        Empty picks all that no earlier wave has.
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
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - action
            - from
            type: object
            x-kubernetes-validations:
            - message: to must be another cluster than from
              rule: '!has(self.to) || self.to != self.from'
            - message: 'from, to and action cannot be changed: create another DRPlan'
              rule: 'self.from == oldSelf.from && self.action == oldSelf.action &&
                (has(self.to) ? has(oldSelf.to) && self.to == oldSelf.to : !has(oldSelf.to))'
          status:
            description: DRPlanStatus is all that a plan knows.
            properties:
              applications:
                description: Applications are in the order in which they move.
                items:
                  description: Move is one application of a plan.
                  properties:
                    action:
                      description: Action is the one that has taken it to its target.
                        It differs from the plan's if another was under way.
                      type: string
                    completionTime:
                      format: date-time
                      type: string
                    dryRun:
                      description: DryRun means that this spec had dryRun, which the
                        plan ends in an edit of its own.
                      type: boolean
                    generation:
                      description: Generation is that of the spec that the plan found,
                        and the only one that it edits.
                      format: int64
                      type: integer
                    loss:
                      description: Loss is what that action has lost.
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
                    message:
                      description: Message says what is awaited, or why it did not
                        arrive.
                      type: string
                    name:
                      type: string
                    namespace:
                      description: Namespace, Name and UID are its DRPlacementControl's.
                      type: string
                    point:
                      description: Point is the recovery point that it started from
                        there.
                      type: string
                    startTime:
                      format: date-time
                      type: string
                    state:
                      description: MoveState is how far one application of a plan
                        has come.
                      type: string
                    to:
                      type: string
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    wave:
                      description: Wave is empty for an application that no wave picks.
                      type: string
                  required:
                  - generation
                  - name
                  - namespace
                  - state
                  - uid
                  type: object
                type: array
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
              hubVersion:
                description: HubVersion is the release of the hub manager that began
                  it.
                type: string
              message:
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Phase is how far a Backup or a Restore has come.
                type: string
              ready:
                description: Ready counts the applications that have arrived, out
                  of Total.
                format: int32
                type: integer
              requestedBy:
                description: Requester is who asked for something.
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
              total:
                format: int32
                type: integer
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
