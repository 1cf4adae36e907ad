---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: restores.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: Restore
    listKind: RestoreList
    plural: restores
    singular: restore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.backupName
      name: Backup
      type: string
    - jsonPath: .status.cluster
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.result.created
      name: Created
      type: integer
    - jsonPath: .status.result.skipped
      name: Skipped
      type: integer
    - jsonPath: .status.result.failed
      name: Failed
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
        description: Restore brings a Backup back, on any cluster.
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
            description: Spec is fixed, but for cancel.
            properties:
              backupName:
                description: BackupName names the Backup. A tenant who gives only
                  BackupNamespace is told which backups of the platform hold their
                  namespace.
                maxLength: 253
                minLength: 1
                type: string
              backupNamespace:
                description: BackupNamespace is the Backup's, by default the Restore's
                  own. A tenant may name an admin namespace, and gets only their own
                  part of that backup.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              cancel:
                description: Cancel stops the restore. What it has created stays.
                type: boolean
              cluster:
                description: Cluster is the ManagedCluster to restore to. The default
                  is the backup's.
                maxLength: 63
                type: string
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
              namespaceMapping:
                additionalProperties:
                  type: string
                description: NamespaceMapping gives namespaces of the backup new names.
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
                          description: LabelSelector is written as for kubectl, such
                            as "app=web,tier!=cache".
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
            type: object
            x-kubernetes-validations:
            - message: 'backupName cannot be changed: create another Restore'
              rule: 'has(self.backupName) ? has(oldSelf.backupName) && self.backupName
                == oldSelf.backupName : !has(oldSelf.backupName)'
            - message: 'backupNamespace cannot be changed: create another Restore'
              rule: 'has(self.backupNamespace) ? has(oldSelf.backupNamespace) && self.backupNamespace
                == oldSelf.backupNamespace : !has(oldSelf.backupNamespace)'
            - message: 'cluster cannot be changed: create another Restore'
              rule: 'has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster
                : !has(oldSelf.cluster)'
            - message: 'includedNamespaces cannot be changed: create another Restore'
              rule: 'has(self.includedNamespaces) ? has(oldSelf.includedNamespaces)
                && self.includedNamespaces == oldSelf.includedNamespaces : !has(oldSelf.includedNamespaces)'
            - message: 'excludedNamespaces cannot be changed: create another Restore'
              rule: 'has(self.excludedNamespaces) ? has(oldSelf.excludedNamespaces)
                && self.excludedNamespaces == oldSelf.excludedNamespaces : !has(oldSelf.excludedNamespaces)'
            - message: 'includedKinds cannot be changed: create another Restore'
              rule: 'has(self.includedKinds) ? has(oldSelf.includedKinds) && self.includedKinds
                == oldSelf.includedKinds : !has(oldSelf.includedKinds)'
            - message: 'excludedKinds cannot be changed: create another Restore'
              rule: 'has(self.excludedKinds) ? has(oldSelf.excludedKinds) && self.excludedKinds
                == oldSelf.excludedKinds : !has(oldSelf.excludedKinds)'
            - message: 'labelSelector cannot be changed: create another Restore'
              rule: 'has(self.labelSelector) ? has(oldSelf.labelSelector) && self.labelSelector
                == oldSelf.labelSelector : !has(oldSelf.labelSelector)'
            - message: 'includeClusterResources cannot be changed: create another
                Restore'
              rule: 'has(self.includeClusterResources) ? has(oldSelf.includeClusterResources)
                && self.includeClusterResources == oldSelf.includeClusterResources
                : !has(oldSelf.includeClusterResources)'
            - message: 'namespaceMapping cannot be changed: create another Restore'
              rule: 'has(self.namespaceMapping) ? has(oldSelf.namespaceMapping) &&
                self.namespaceMapping == oldSelf.namespaceMapping : !has(oldSelf.namespaceMapping)'
            - message: 'storageClassMapping cannot be changed: create another Restore'
              rule: 'has(self.storageClassMapping) ? has(oldSelf.storageClassMapping)
                && self.storageClassMapping == oldSelf.storageClassMapping : !has(oldSelf.storageClassMapping)'
            - message: 'registries cannot be changed: create another Restore'
              rule: 'has(self.registries) ? has(oldSelf.registries) && self.registries
                == oldSelf.registries : !has(oldSelf.registries)'
            - message: 'patches cannot be changed: create another Restore'
              rule: 'has(self.patches) ? has(oldSelf.patches) && self.patches == oldSelf.patches
                : !has(oldSelf.patches)'
            - message: 'existingResourcePolicy cannot be changed: create another Restore'
              rule: 'has(self.existingResourcePolicy) ? has(oldSelf.existingResourcePolicy)
                && self.existingResourcePolicy == oldSelf.existingResourcePolicy :
                !has(oldSelf.existingResourcePolicy)'
            - message: 'includedObjects cannot be changed: create another Restore'
              rule: 'has(self.includedObjects) ? has(oldSelf.includedObjects) && self.includedObjects
                == oldSelf.includedObjects : !has(oldSelf.includedObjects)'
            - message: 'replaceData cannot be changed: create another Restore'
              rule: (has(self.replaceData) && self.replaceData) == (has(oldSelf.replaceData)
                && oldSelf.replaceData)
            - message: 'dryRun cannot be changed: create another Restore'
              rule: (has(self.dryRun) && self.dryRun) == (has(oldSelf.dryRun) && oldSelf.dryRun)
            - fieldPath: .backupName
              message: name the Backup to restore
              reason: FieldValueRequired
              rule: has(self.backupName) || has(self.backupNamespace)
          status:
            description: RestoreStatus says where a restore stands.
            properties:
              bucket:
                description: Bucket and Stored are the backup's, as they were when
                  the restore began.
                type: string
              cluster:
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
              replacedPVCs:
                description: ReplacedPVCs have the backup's data in place of their
                  own.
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
                description: Task does the restore.
                properties:
                  cluster:
                    type: string
                  name:
                    type: string
                required:
                - cluster
                - name
                type: object
              undoBackup:
                description: UndoBackup names the Backup of what they held. Restoring
                  it with replaceData undoes the replacement.
                type: string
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
