---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: drdrills.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: DRDrill
    listKind: DRDrillList
    plural: drdrills
    singular: drdrill
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.drpcRef.name
      name: Application
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.recoveryTime
      name: Recovery
      type: string
    - jsonPath: .status.dataAge
      name: Data age
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.nextScheduleTime
      name: Next run
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: DRDrill proves that an application can be recovered, with no
          effect on production.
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
            description: DRDrillSpec says which application's recovery to prove, and
              when.
            properties:
              check:
                description: DrillCheck is the user's proof that the restored application
                  works.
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
                    description: Image must have the program sleep, besides the command.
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
                    - message: must be a duration of at most 100 years, in up to four
                        whole numbers with the units ms, s, m, h, d or w, such as
                        90s, 1d12h, 35d or 2w
                      rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                required:
                - command
                type: object
                x-kubernetes-validations:
                - message: a check needs either podSelector, to run in a restored
                    pod, or image, to run in a pod of its own
                  rule: has(self.podSelector) != has(self.image)
              cluster:
                description: Cluster is the standby to drill on. The default is the
                  first that is ready.
                maxLength: 63
                type: string
              drpcRef:
                description: DRPCRef names the application's DRPlacementControl.
                properties:
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: 'drpcRef cannot be changed: create another DRDrill'
                  rule: self == oldSelf
              schedule:
                description: Schedule is a cron expression. Without one the drill
                  runs once.
                maxLength: 128
                type: string
              timeout:
                description: Timeout bounds one run. The default is 30m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at most 100 years, in up to four
                    whole numbers with the units ms, s, m, h, d or w, such as 90s,
                    1d12h, 35d or 2w
                  rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
            required:
            - drpcRef
            type: object
          status:
            description: DRDrillStatus is the current or last run, and those before
              it.
            properties:
              cluster:
                description: Cluster is where it runs or ran.
                type: string
              command:
                description: Command is that of the check, as it was for this run.
                  A long one is cut short.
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
              dataAge:
                description: DataAge is how old the point was at the start.
                type: string
              earlier:
                description: Earlier are the runs before, newest first.
                items:
                  description: DrillRun is one run of a drill.
                  properties:
                    cluster:
                      description: Cluster is where it runs or ran.
                      type: string
                    command:
                      description: Command is that of the check, as it was for this
                        run. A long one is cut short.
                      type: string
                    completionTime:
                      format: date-time
                      type: string
                    dataAge:
                      description: DataAge is how old the point was at the start.
                      type: string
                    hubVersion:
                      description: HubVersion is the release of the hub manager that
                        began it.
                      type: string
                    lockedUntil:
                      description: LockedUntil is how long nobody can delete a backup
                        from a bucket with immutableFor.
                      format: date-time
                      type: string
                    member:
                      description: Member is the database's pod that is dumped or
                        loaded.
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
                      description: Message gives the cause and the remedy of a phase
                        other than Completed.
                      type: string
                    notProved:
                      description: NotProved lists what a real failover needs, and
                        the run left out.
                      items:
                        type: string
                      maxItems: 16
                      type: array
                    phase:
                      description: Phase is how far a Backup or a Restore has come.
                      type: string
                    point:
                      description: Point is the recovery point that was restored.
                      type: string
                    primary:
                      description: Primary is where the application ran meanwhile.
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
                    startTime:
                      format: date-time
                      type: string
                    volumes:
                      description: Volumes are the PVCs whose data a backup holds,
                        as NAMESPACE/NAME. The list may be shorter than progress.volumesDone,
                        which counts all.
                      items:
                        type: string
                      type: array
                    warnings:
                      items:
                        type: string
                      maxItems: 50
                      type: array
                  type: object
                maxItems: 10
                type: array
              hubVersion:
                description: HubVersion is the release of the hub manager that began
                  it.
                type: string
              lastScheduleTime:
                format: date-time
                type: string
              lastSuccessfulTime:
                description: LastSuccessfulTime is when the newest Completed run ended.
                format: date-time
                type: string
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
              nextScheduleTime:
                format: date-time
                type: string
              notProved:
                description: NotProved lists what a real failover needs, and the run
                  left out.
                items:
                  type: string
                maxItems: 16
                type: array
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Phase is how far a Backup or a Restore has come.
                type: string
              point:
                description: Point is the recovery point that was restored.
                type: string
              primary:
                description: Primary is where the application ran meanwhile.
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
              proved:
                description: Proved lists what the run showed to work.
                items:
                  type: string
                maxItems: 16
                type: array
              recoveryTime:
                description: RecoveryTime is from the start until the workload was
                  ready.
                type: string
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
              task:
                description: Task is the run that is under way.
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
