---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: drpolicies.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: DRPolicy
    listKind: DRPolicyList
    plural: drpolicies
    singular: drpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedulingInterval
      name: Interval
      type: string
    - jsonPath: .status.conditions[?(@.type=="Validated")].status
      name: Validated
      type: string
    - jsonPath: .status.conditions[?(@.type=="Validated")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: DRPolicy is a set of clusters that protect each other, and how
          often they sync.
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
            description: DRPolicySpec names the clusters among which applications
              may move.
            properties:
              drClusterSet:
                description: DRClusterSet is the 2021 spelling, which needs no DRCluster
                  objects.
                items:
                  description: PolicyCluster is a cluster with the store at its site.
                  properties:
                    name:
                      description: Name of the ManagedCluster.
                      maxLength: 63
                      minLength: 1
                      type: string
                    s3ProfileName:
                      description: S3ProfileName names the BackupBucket at the cluster's
                        site.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  - s3ProfileName
                  type: object
                maxItems: 16
                minItems: 2
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: 'the clusters of drClusterSet are immutable: create another
                    DRPolicy'
                  rule: self.map(c, c.name) == oldSelf.map(c, c.name)
              drClusters:
                description: DRClusters names two or more DRClusters.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 16
                minItems: 2
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: 'drClusters is immutable: create another DRPolicy'
                  rule: self == oldSelf
              history:
                description: History says which of the mover's recovery points are
                  kept.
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
                    description: Hourly is for how many hours with a point one point
                      each is kept.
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
              networkMappingRef:
                description: NetworkMappingRef is not supported, and is refused by
                  name.
                properties:
                  name:
                    type: string
                type: object
              replicationClassSelector:
                description: ReplicationClassSelector narrows the VolumeReplicationClasses
                  and VolumeGroupReplicationClasses in use.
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
              schedulingInterval:
                description: SchedulingInterval is the time between recovery points.
                  Empty means that the clusters share their storage.
                maxLength: 16
                type: string
                x-kubernetes-validations:
                - message: schedulingInterval must be from 1s to 100 years, in whole
                    numbers of up to five digits with the units s, m, h, d or w, such
                    as 5m or 1d12h
                  rule: size(self) == 0 || (self.matches('^(0*[0-9]{1,5}[smhd]|0*[0-9]{1,4}w){1,4}$')
                    && self.matches('[1-9]'))
              trafficGrants:
                description: TrafficGrants say which host names and webhooks tenants
                  may name in spec.traffic of this policy's applications.
                items:
                  description: TrafficGrant is what the applications of one tenant
                    may name in spec.traffic.
                  properties:
                    hostnames:
                      description: Hostnames are whole names. One that begins with
                        "*." stands for all below that domain.
                      items:
                        maxLength: 255
                        type: string
                      maxItems: 64
                      type: array
                    namespace:
                      description: Namespace is the tenant's on the hub.
                      maxLength: 63
                      type: string
                    webhookURLs:
                      description: WebhookURLs are whole URLs.
                      items:
                        maxLength: 2048
                        type: string
                      maxItems: 16
                      type: array
                  required:
                  - namespace
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-map-keys:
                - namespace
                x-kubernetes-list-type: map
              volumeGroupSnapshotClassSelector:
                description: VolumeGroupSnapshotClassSelector narrows the VolumeGroupSnapshotClasses
                  in use.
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
              volumeSnapshotClassSelector:
                description: VolumeSnapshotClassSelector narrows the VolumeSnapshotClasses
                  in use.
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
            type: object
            x-kubernetes-validations:
            - message: set exactly one of drClusters and drClusterSet
              rule: has(self.drClusters) != has(self.drClusterSet)
            - message: 'drClusters and drClusterSet are immutable: create another
                DRPolicy'
              rule: has(self.drClusters) == has(oldSelf.drClusters)
            - message: 'schedulingInterval is immutable: create another DRPolicy'
              rule: 'has(self.schedulingInterval) && has(oldSelf.schedulingInterval)
                ? self.schedulingInterval == oldSelf.schedulingInterval : (!has(self.schedulingInterval)
                || size(self.schedulingInterval) == 0) && (!has(oldSelf.schedulingInterval)
                || size(oldSelf.schedulingInterval) == 0)'
          status:
            description: DRPolicyStatus says whether the policy is usable.
            properties:
              clusters:
                description: Clusters are the policy's clusters with their stores,
                  in either spelling.
                items:
                  description: PolicyCluster is a cluster with the store at its site.
                  properties:
                    name:
                      description: Name of the ManagedCluster.
                      maxLength: 63
                      minLength: 1
                      type: string
                    s3ProfileName:
                      description: S3ProfileName names the BackupBucket at the cluster's
                        site.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  - s3ProfileName
                  type: object
                type: array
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
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
