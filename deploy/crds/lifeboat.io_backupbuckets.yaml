---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: backupbuckets.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: BackupBucket
    listKind: BackupBucketList
    plural: backupbuckets
    singular: backupbucket
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.bucket
      name: Bucket
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.keeper.cluster
      name: Keeper
      type: string
    - jsonPath: .status.conditions[?(@.type=="Maintained")].status
      name: Maintained
      type: string
    - jsonPath: .status.conditions[?(@.type=="Verified")].status
      name: Verified
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.endpoint
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .spec.prefix
      name: Prefix
      priority: 1
      type: string
    - jsonPath: .spec.format
      name: Format
      priority: 1
      type: string
    - jsonPath: .status.keySecretRef.name
      name: Key
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BackupBucket is a bucket that holds recovery points and backups.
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
            description: BackupBucketSpec describes a bucket and how to get into it.
            properties:
              allowedClusters:
                description: |-
                  AllowedClusters may use and keep the bucket, besides the keeper and the clusters of the DRClusters and policies that name it. Each is a name or a pattern.
                  Without the list, a Backup or a Restore in an admin namespace may name any cluster.
                items:
                  description: NamePattern is a name in which * stands for any characters
                    and ? for one.
                  maxLength: 63
                  pattern: ^[-.a-z0-9*?]+$
                  type: string
                maxItems: 256
                type: array
              allowedNamespaces:
                description: |-
                  AllowedNamespaces are the hub namespaces whose Backups and Restores may use the bucket, besides admin namespaces and those with an application
                  whose policy names it. Each is a name or a pattern. Without the list, any tenant may also restore its own namespace.
                items:
                  description: NamePattern is a name in which * stands for any characters
                    and ? for one.
                  maxLength: 63
                  pattern: ^[-.a-z0-9*?]+$
                  type: string
                maxItems: 256
                type: array
              asOf:
                description: AsOf shows a versioned bucket as it was at that time,
                  such as 2027-01-31T08:00:00Z. Nothing is written to it meanwhile.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$
                type: string
              bucket:
                description: Bucket is the name of the bucket in the store, or of
                  the container in Azure.
                maxLength: 255
                type: string
                x-kubernetes-validations:
                - message: bucket must be a bare bucket name of letters, digits, dots,
                    hyphens and underscores
                  rule: self.matches('^[A-Za-z0-9][-._A-Za-z0-9]*$')
              caCertificates:
                description: CACertificates are PEM certificates to trust besides
                  the system's, in base64.
                format: byte
                maxLength: 65536
                type: string
              create:
                description: Create asks the keeper to make the bucket if it does
                  not exist.
                type: boolean
              credentials:
                description: Credentials is Secret by default. With WorkloadIdentity
                  each agent uses its own pod's cloud identity, and secretRef is not
                  needed.
                enum:
                - Secret
                - WorkloadIdentity
                type: string
              credentialsFile:
                description: CredentialsFile picks another entry of that Secret, or
                  another profile.
                properties:
                  key:
                    description: Key is the Secret's entry that holds the file. The
                      default is cloud.
                    maxLength: 253
                    type: string
                  profile:
                    description: Profile is the file's section. The default is its
                      only one, or else default.
                    maxLength: 253
                    type: string
                type: object
              endpoint:
                description: Endpoint is the store's URL, without the bucket's name.
                  It may have a path. Without one the store is Amazon S3, or the storage
                  account's in Azure's public cloud.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: endpoint must be an http or https URL with no credentials
                    or query, such as https://s3.example.com
                  rule: size(self) == 0 || (isURL(self) && self.matches('^https?://[^/@?#]+(/[^?#]*)?$'))
              format:
                description: |-
                  Format is Lifeboat by default. With Velero, the bucket and the prefix are those of a BackupStorageLocation: its backups
                  can be listed and restored, and nothing is ever written to it. It can't be changed.
                enum:
                - Lifeboat
                - Velero
                type: string
              immutableFor:
                description: ImmutableFor is how long each new backup and recovery
                  point is locked in the store, such as 30d. Nobody can shorten a
                  lock.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'immutableFor must be a second or more: leave it out to
                    lock nothing'
                  rule: self.matches('[1-9][0-9]*(s|h|d|w|m([0-9]|$))')
                - message: must be a duration of at most 100 years, in up to four
                    whole numbers with the units ms, s, m, h, d or w, such as 90s,
                    1d12h, 35d or 2w
                  rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
              keeper:
                description: Keeper pins the ManagedCluster that looks after the bucket.
                  Without it the hub chooses.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: keeper must be the name of a ManagedCluster
                  rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
              keyRecipients:
                description: KeyRecipients are age or SSH public keys. The keeper
                  stores the bucket's key in the bucket, encrypted to each.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-validations:
                - message: each of keyRecipients must be a public key, which begins
                    with age1, ssh-ed25519 or ssh-rsa
                  rule: self.all(r, r.matches('^[[:space:]]*(age1|ssh-ed25519 |ssh-rsa
                    )'))
              keySecretRef:
                description: |-
                  KeySecretRef names a Secret whose entry "key", of 16 bytes or more,
                  protects the bucket's content. Without it the hub generates one.
                  With format Velero it names a copy of Velero's Secret velero-repo-credentials, and without it Velero's default password is used.
                properties:
                  name:
                    description: Name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace of the Secret. The default is the one that
                      the hub manager runs in.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              prefix:
                description: |-
                  Prefix is the directory of the bucket below which Lifeboat's keys go, such as
                  fleets/production. Slashes around it don't count. It can't be changed.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: prefix must be names of letters, digits and -._=@ with
                    one slash between them, such as fleets/production
                  rule: self.matches('^/?([.]*[-_=@A-Za-z0-9][-._=@A-Za-z0-9]*(/|$))*$')
                - message: 'prefix must not lead into lifeboat/v1 or another directory
                    of Lifeboat''s own: give only what comes before that'
                  rule: '!self.matches(''(^|/)lifeboat/v[0-9]+(/|$)'')'
              provider:
                description: Provider of the store.
                properties:
                  region:
                    description: Region of the bucket. The default is us-east-1.
                    maxLength: 63
                    pattern: ^[-A-Za-z0-9]*$
                    type: string
                  type:
                    description: Type names the provider, such as aws. With azure
                      the store is Azure Blob, unless the Secret has only S3 credentials.
                      Any other is spoken to in S3.
                    maxLength: 63
                    type: string
                type: object
              secretRef:
                description: |-
                  SecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
                  and with AWS_SESSION_TOKEN if they are temporary. Or it has an AWS credentials file in its entry cloud, as Velero's has.
                  For Azure Blob it has AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY.
                properties:
                  name:
                    description: Name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace of the Secret. The default is the one that
                      the hub manager runs in.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              skipHubSave:
                description: SkipHubSave keeps the hub from saving its own objects
                  to this bucket, where the bucket's clusters could read them.
                type: boolean
            required:
            - bucket
            type: object
            x-kubernetes-validations:
            - message: 'prefix can''t be changed, since what is stored would be left
                behind: make another BackupBucket'
              rule: '(has(self.prefix) ? self.prefix : "") == (has(oldSelf.prefix)
                ? oldSelf.prefix : "")'
            - message: set secretRef to a Secret with the store's credentials, or
                credentials to WorkloadIdentity
              rule: has(self.secretRef) || (has(self.credentials) && self.credentials
                == 'WorkloadIdentity')
            - message: 'format can''t be changed: delete the BackupBucket, which leaves
                the data alone, and create it again'
              rule: (has(self.format) && self.format == 'Velero') == (has(oldSelf.format)
                && oldSelf.format == 'Velero')
            - message: 'nothing is written to a bucket with format Velero: remove
                create, immutableFor and keyRecipients'
              rule: '!has(self.format) || self.format != ''Velero'' || !(has(self.immutableFor)
                || has(self.keyRecipients) || (has(self.create) && self.create))'
          status:
            description: BackupBucketStatus says whether the bucket is usable, and
              who looks after it.
            properties:
              catalog:
                description: Catalog says how far the import of the bucket's backups
                  has come.
                properties:
                  after:
                    description: After is the last backup of the pages that are done.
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
                  completionTime:
                    format: date-time
                    type: string
                  failures:
                    description: Failures counts the tries that have failed.
                    format: int32
                    type: integer
                  found:
                    description: Found counts the backups on those pages.
                    format: int64
                    type: integer
                  lastFailure:
                    description: LastFailure is the cause of the last one.
                    type: string
                  request:
                    description: Request is the value of the annotation that this
                      import answers.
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
              chores:
                description: Chores say how retention and maintenance are going.
                items:
                  description: Chore says how one of a keeper's jobs is going.
                  properties:
                    failure:
                      description: Failure is the cause of the last try's failure,
                        and its remedy.
                      type: string
                    lastDone:
                      description: LastDone is when it last had work and finished
                        it, by the keeper's clock.
                      format: date-time
                      type: string
                    name:
                      description: ChoreName names one of a keeper's jobs.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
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
              hubSave:
                description: HubSave says which save of the hub's own objects the
                  bucket holds.
                properties:
                  failures:
                    description: Failures counts the tries that have failed.
                    format: int32
                    type: integer
                  lastFailure:
                    description: LastFailure is the cause of the last one.
                    type: string
                  partsWritten:
                    description: PartsWritten counts its parts that are in the bucket.
                    format: int32
                    type: integer
                  retryTime:
                    description: RetryTime is when the next try is due.
                    format: date-time
                    type: string
                  stored:
                    description: Stored is the newest save that is whole in the bucket.
                    properties:
                      digest:
                        description: Digest changes with the objects, and with the
                          clusters that can decrypt the save.
                        type: string
                      hub:
                        description: HubID names one installation of a hub. It is
                          the Ed25519 public key that checks its saves, in hex.
                        maxLength: 64
                        pattern: ^[0-9a-f]{64}$
                        type: string
                      name:
                        description: Name is the time at which the hub read its objects.
                        pattern: ^[0-9]{8}-[0-9]{6}[.][0-9]{3}$
                        type: string
                      parts:
                        description: Parts is the number of objects in the bucket
                          that make up the save.
                        format: int32
                        maximum: 64
                        minimum: 1
                        type: integer
                      time:
                        description: Time is when the hub read its objects.
                        format: date-time
                        type: string
                    required:
                    - digest
                    - hub
                    - name
                    - parts
                    - time
                    type: object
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
                  writing:
                    description: Writing is the save that is on its way.
                    properties:
                      digest:
                        description: Digest changes with the objects, and with the
                          clusters that can decrypt the save.
                        type: string
                      hub:
                        description: HubID names one installation of a hub. It is
                          the Ed25519 public key that checks its saves, in hex.
                        maxLength: 64
                        pattern: ^[0-9a-f]{64}$
                        type: string
                      name:
                        description: Name is the time at which the hub read its objects.
                        pattern: ^[0-9]{8}-[0-9]{6}[.][0-9]{3}$
                        type: string
                      parts:
                        description: Parts is the number of objects in the bucket
                          that make up the save.
                        format: int32
                        maximum: 64
                        minimum: 1
                        type: integer
                      time:
                        description: Time is when the hub read its objects.
                        format: date-time
                        type: string
                    required:
                    - digest
                    - hub
                    - name
                    - parts
                    - time
                    type: object
                type: object
              keeper:
                description: Keeper is the one cluster that may delete from the bucket.
                properties:
                  cluster:
                    description: Cluster is the name of the keeper's ManagedCluster.
                    type: string
                  since:
                    description: Since is when it was chosen.
                    format: date-time
                    type: string
                  unreadySince:
                    description: UnreadySince is when the hub found it unready, which
                      starts the grace period.
                    format: date-time
                    type: string
                required:
                - cluster
                - since
                type: object
              key:
                description: Key says where else the key is.
                properties:
                  copies:
                    description: Copies are the clusters that have confirmed a copy.
                    items:
                      type: string
                    type: array
                  distributed:
                    description: Distributed means that every cluster which uses the
                      bucket can read what a rotated key writes.
                    type: boolean
                  fingerprint:
                    description: Fingerprint names the key with which the bucket has
                      last passed a probe.
                    type: string
                  holders:
                    description: 'Holders are the clusters that the hub has chosen
                      to keep a copy: the keeper, and a second one unless the key
                      is wrapped.'
                    items:
                      type: string
                    type: array
                  wrapped:
                    description: Wrapped is the object, below the prefix, that holds
                      the key encrypted to spec.keyRecipients.
                    type: string
                type: object
              keySecretRef:
                description: KeySecretRef names the Secret that holds the bucket's
                  key. Nothing in the bucket can be restored without that key.
                properties:
                  name:
                    description: Name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace of the Secret. The default is the one that
                      the hub manager runs in.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              longestLease:
                description: |-
                  LongestLease bounds every lease on the bucket. A hub manager that starts
                  waits that long before it grants one.
                type: string
              marking:
                description: Marking says how far those findings have been copied
                  to the Backups.
                properties:
                  after:
                    description: After and Through bound the page of backups that
                      the keeper is asked about. Through is unset once all are done.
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
                  revision:
                    description: Revision is that of the Verification which is being
                      copied, or was last.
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
                  through:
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
                type: object
              storeID:
                description: StoreID is kept in the bucket. BackupBuckets that have
                  the same one share a lease.
                type: string
              verification:
                description: Verification is what the keeper has found when it checked
                  the stored data.
                properties:
                  damagedBackups:
                    description: DamagedBackups counts the backups that have a record
                      and are not whole.
                    format: int32
                    type: integer
                  damagedPoints:
                    description: DamagedPoints is cut short if it is long. Each lineage's
                      newest points are the last to be left out.
                    items:
                      description: DamagedPoints are the recovery points of one lineage
                        that are not whole in a bucket.
                      properties:
                        cause:
                          description: Cause says what is wrong with the first of
                            them.
                          type: string
                        gone:
                          description: Gone means that the bucket has no record of
                            the lineage left.
                          type: boolean
                        lineage:
                          type: string
                        name:
                          type: string
                        namespace:
                          description: Namespace and Name are those of the application's
                            VolumeReplicationGroup.
                          type: string
                        newest:
                          description: Newest means that the lineage's newest point
                            in the bucket is among them.
                          type: boolean
                        points:
                          description: Points are their IDs, newest first.
                          items:
                            type: string
                          type: array
                      required:
                      - cause
                      - lineage
                      - name
                      - namespace
                      - points
                      type: object
                    type: array
                  failure:
                    description: Failure says why something could not be checked.
                    type: string
                  revision:
                    description: Revision changes with each check, and whenever a
                      backup is found damaged or whole again.
                    type: string
                  tampering:
                    description: Tampering is the last time that the keeper had to
                      put locked objects back.
                    properties:
                      found:
                        description: Found is when they were put back.
                        format: date-time
                        type: string
                      objects:
                        description: Objects counts those that were put back.
                        format: int64
                        type: integer
                      since:
                        description: Since is when the first of them was changed,
                          by the store's clock. It is unset if the store does not
                          say.
                        format: date-time
                        type: string
                    required:
                    - found
                    - objects
                    type: object
                  time:
                    description: Time is when the last complete check began, by the
                      keeper's clock.
                    format: date-time
                    type: string
                type: object
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
