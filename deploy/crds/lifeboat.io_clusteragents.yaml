---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clusteragents.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: ClusterAgent
    listKind: ClusterAgentList
    plural: clusteragents
    singular: clusteragent
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.heartbeat
      name: Heartbeat
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterAgent carries the hub's order to a spoke's agent, and
          the agent's reply.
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
            description: ClusterAgentSpec is the hub's order to an agent.
            properties:
              bandwidthLimit:
                description: BandwidthLimit is that of the cluster's DRCluster.
                maxLength: 16
                type: string
                x-kubernetes-validations:
                - message: give a whole number and a unit, as in 200Mbit/s, 1Gbit/s,
                    50MB/s or 64MiB/s
                  rule: self.matches('^[1-9][0-9]{0,5} ?[MG](bit|B|iB)(/s)?$')
              challengeAnswer:
                description: ChallengeAnswer repeats the annotation lifeboat.io/hub-challenge,
                  which shows that the hub is alive.
                type: string
              clusterName:
                description: ClusterName is the name of this cluster's ManagedCluster.
                minLength: 1
                type: string
              hubs:
                description: Hubs are the hub that sent this order and those before
                  it, newest first. Only a save that one of them has signed is restored
                  from this cluster.
                items:
                  description: HubID names one installation of a hub. It is the Ed25519
                    public key that checks its saves, in hex.
                  maxLength: 64
                  pattern: ^[0-9a-f]{64}$
                  type: string
                maxItems: 16
                type: array
              keyCopies:
                description: KeyCopies are to be kept for a hub that has lost its
                  own. One that leaves this list stays until a KeyOrder drops it.
                items:
                  description: KeyCopy is a bucket's key, which an agent keeps for
                    a hub that has lost it.
                  properties:
                    bucket:
                      description: Bucket and Prefix are those of its spec.
                      type: string
                    fingerprint:
                      description: Fingerprint names the key.
                      type: string
                    name:
                      description: Name of the BackupBucket.
                      type: string
                    prefix:
                      type: string
                    sealed:
                      description: Sealed is the key, encrypted with age.
                      format: byte
                      type: string
                    sealedTo:
                      description: SealedTo is the public key that Sealed is encrypted
                        to.
                      type: string
                  required:
                  - bucket
                  - fingerprint
                  - name
                  - sealed
                  - sealedTo
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              keyOrders:
                items:
                  description: KeyOrder says what an agent is to do with one of the
                    keys that it holds.
                  properties:
                    drop:
                      description: Drop means that the hub and other clusters have
                        the key, so the agent is to delete its copy.
                      type: boolean
                    fingerprint:
                      description: Fingerprint names the key.
                      type: string
                    name:
                      description: Name of the BackupBucket.
                      type: string
                    returnTo:
                      description: ReturnTo is a public key of the hub's, to which
                        the agent is to encrypt the key.
                      type: string
                  required:
                  - fingerprint
                  - name
                  type: object
                type: array
              pins:
                description: Pins come with every lease, and cover the stores that
                  are leased.
                items:
                  description: Pin keeps retention away from points that the hub may
                    need.
                  properties:
                    all:
                      description: All pins every point of the lineage.
                      type: boolean
                    lineage:
                      description: Lineage that the points belong to.
                      type: string
                    points:
                      items:
                        type: string
                      maxItems: 2
                      type: array
                  required:
                  - lineage
                  type: object
                maxItems: 3000
                type: array
              stores:
                description: Stores are the buckets that the agent may use.
                items:
                  description: StoreOrder gives an agent access to one BackupBucket.
                  properties:
                    asOf:
                      description: AsOf shows a versioned bucket as it was at that
                        time, such as 2027-01-31T08:00:00Z. Nothing is written to
                        it meanwhile.
                      format: date-time
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$
                      type: string
                    bucket:
                      description: Bucket is the name of the bucket in the store,
                        or of the container in Azure.
                      maxLength: 255
                      type: string
                      x-kubernetes-validations:
                      - message: bucket must be a bare bucket name of letters, digits,
                          dots, hyphens and underscores
                        rule: self.matches('^[A-Za-z0-9][-._A-Za-z0-9]*$')
                    caCertificates:
                      description: CACertificates are PEM certificates to trust besides
                        the system's, in base64.
                      format: byte
                      maxLength: 65536
                      type: string
                    credentials:
                      description: Credentials is Secret by default. With WorkloadIdentity
                        each agent uses its own pod's cloud identity, and secretRef
                        is not needed.
                      enum:
                      - Secret
                      - WorkloadIdentity
                      type: string
                    endpoint:
                      description: Endpoint is the store's URL, without the bucket's
                        name. It may have a path. Without one the store is Amazon
                        S3, or the storage account's in Azure's public cloud.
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
                        point is locked in the store, such as 30d. Nobody can shorten
                        a lock.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: 'immutableFor must be a second or more: leave it
                          out to lock nothing'
                        rule: self.matches('[1-9][0-9]*(s|h|d|w|m([0-9]|$))')
                      - message: must be a duration of at most 100 years, in up to
                          four whole numbers with the units ms, s, m, h, d or w, such
                          as 90s, 1d12h, 35d or 2w
                        rule: self.matches('^([0-9]{1,6}(ms|s|m|h)|[0-9]{1,5}d|[0-9]{1,4}w){1,4}$')
                    keeper:
                      description: Keeper is set for the one agent that looks after
                        the bucket.
                      properties:
                        create:
                          description: Create asks for the bucket to be made if it
                            does not exist.
                          type: boolean
                        keyDistributed:
                          description: KeyDistributed is the fingerprint of a rotated
                            key that may now be written with.
                          type: string
                        keyRecipients:
                          description: KeyRecipients are those to whom the key is
                            wrapped.
                          items:
                            type: string
                          type: array
                        lease:
                          description: Lease grants a lease by echoing the nonce of
                            the agent's request.
                          type: string
                        leaseDuration:
                          description: LeaseDuration is how long a lease lasts from
                            the moment that the agent made its nonce.
                          type: string
                        maintenanceInterval:
                          description: MaintenanceInterval is the pause between two
                            maintenances of a repository.
                          type: string
                        retentionInterval:
                          description: RetentionInterval is the pause between two
                            looks at the records.
                          type: string
                      required:
                      - leaseDuration
                      - maintenanceInterval
                      - retentionInterval
                      type: object
                    keys:
                      description: Keys are those that the agent has asked for and
                        may have.
                      properties:
                        digest:
                          description: Digest changes with the namespaces, the bucket's
                            key and the agent's public key.
                          type: string
                        sealed:
                          description: Sealed holds the keys, encrypted with age.
                          format: byte
                          type: string
                      required:
                      - digest
                      - sealed
                      type: object
                    name:
                      description: Name of the BackupBucket.
                      type: string
                    prefix:
                      description: |-
                        Prefix is the directory of the bucket below which Lifeboat's keys go, such as
                        fleets/production. Slashes around it don't count. It can't be changed.
                      maxLength: 256
                      type: string
                      x-kubernetes-validations:
                      - message: prefix must be names of letters, digits and -._=@
                          with one slash between them, such as fleets/production
                        rule: self.matches('^/?([.]*[-_=@A-Za-z0-9][-._=@A-Za-z0-9]*(/|$))*$')
                      - message: 'prefix must not lead into lifeboat/v1 or another
                          directory of Lifeboat''s own: give only what comes before
                          that'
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
                          description: Type names the provider, such as aws. With
                            azure the store is Azure Blob, unless the Secret has only
                            S3 credentials. Any other is spoken to in S3.
                          maxLength: 63
                          type: string
                      type: object
                    repair:
                      description: Repair lists points that are damaged in the bucket,
                        and that the agent may find whole in another.
                      items:
                        description: DamagedPoints are the recovery points of one
                          lineage that are not whole in a bucket.
                        properties:
                          cause:
                            description: Cause says what is wrong with the first of
                              them.
                            type: string
                          gone:
                            description: Gone means that the bucket has no record
                              of the lineage left.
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
                    revision:
                      description: |-
                        Revision changes with the location, the credentials and the key, and
                        reveals none of them.
                      type: string
                    sealed:
                      description: Sealed holds the credentials, and for the keeper
                        the bucket's key, encrypted with age.
                      format: byte
                      type: string
                    sealedTo:
                      description: SealedTo is the public key that Sealed is encrypted
                        to.
                      type: string
                  required:
                  - bucket
                  - name
                  - revision
                  - sealed
                  - sealedTo
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - clusterName
            type: object
          status:
            description: ClusterAgentStatus is what an agent says about itself.
            properties:
              clusterID:
                description: ClusterID is the UID of the namespace kube-system, by
                  which the hub knows an agent on its own cluster.
                type: string
              heartbeat:
                description: |-
                  Heartbeat is the agent's clock at its last report. The hub only looks at
                  whether it changes.
                format: date-time
                type: string
              keeping:
                description: Keeping holds an entry for each store that the agent
                  looks after.
                items:
                  description: KeeperReport is what an agent says about a store that
                    it keeps.
                  properties:
                    chores:
                      description: Chores hold an entry for each chore that has been
                        tried.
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
                    key:
                      description: Key is unset until the keeper has looked at the
                        key in the bucket.
                      properties:
                        fingerprint:
                          description: Fingerprint names the key that the rest is
                            about.
                          type: string
                        recipients:
                          type: string
                        rotated:
                          description: Rotated means that the bucket's records and
                            repositories open with no earlier key.
                          type: boolean
                        wrapped:
                          description: Wrapped is the object that holds the key encrypted
                            to the recipients, and Recipients is their digest.
                          type: string
                      required:
                      - fingerprint
                      type: object
                    leaseRequest:
                      description: LeaseRequest is a random nonce. It is set only
                        while there is something to delete.
                      type: string
                    name:
                      description: Name of the BackupBucket.
                      type: string
                    storeID:
                      description: StoreID is kept in the bucket, so it is the same
                        under every name and address that the bucket has.
                      type: string
                    verification:
                      description: Verification is unset until the keeper has tried
                        to check the bucket.
                      properties:
                        damagedBackups:
                          description: DamagedBackups counts the backups that have
                            a record and are not whole.
                          format: int32
                          type: integer
                        damagedPoints:
                          description: DamagedPoints is cut short if it is long. Each
                            lineage's newest points are the last to be left out.
                          items:
                            description: DamagedPoints are the recovery points of
                              one lineage that are not whole in a bucket.
                            properties:
                              cause:
                                description: Cause says what is wrong with the first
                                  of them.
                                type: string
                              gone:
                                description: Gone means that the bucket has no record
                                  of the lineage left.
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
                                description: Newest means that the lineage's newest
                                  point in the bucket is among them.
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
                          description: Revision changes with each check, and whenever
                            a backup is found damaged or whole again.
                          type: string
                        tampering:
                          description: Tampering is the last time that the keeper
                            had to put locked objects back.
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
                                by the store's clock. It is unset if the store does
                                not say.
                              format: date-time
                              type: string
                          required:
                          - found
                          - objects
                          type: object
                        time:
                          description: Time is when the last complete check began,
                            by the keeper's clock.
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
              keysHeld:
                description: KeysHeld hold an entry for each copy of a key that the
                  agent has stored, the most recently sent first.
                items:
                  description: HeldKey confirms that an agent has stored a KeyCopy.
                  properties:
                    bucket:
                      type: string
                    earlier:
                      items:
                        type: string
                      type: array
                    fingerprint:
                      description: Fingerprint names the key, and Earlier the keys
                        that it includes since they were rotated.
                      type: string
                    name:
                      description: Name, Bucket and Prefix are those of the KeyCopy.
                      type: string
                    prefix:
                      type: string
                    returned:
                      description: Returned is the key, encrypted to ReturnedTo.
                      format: byte
                      type: string
                    returnedTo:
                      type: string
                  required:
                  - bucket
                  - fingerprint
                  - name
                  type: object
                type: array
              keysWanted:
                description: KeysWanted are the keys that the agent's work lacks.
                  The hub sends only those for work that it has ordered.
                items:
                  description: KeyRequest asks for the keys that an agent's work in
                    one store needs.
                  properties:
                    name:
                      description: Name of the BackupBucket.
                      type: string
                    namespaces:
                      items:
                        type: string
                      maxItems: 100
                      type: array
                  required:
                  - name
                  - namespaces
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              probes:
                description: Probes hold an entry for each store that has been tried.
                items:
                  description: StoreProbe is the outcome of an agent's last try of
                    a store.
                  properties:
                    key:
                      description: Key is the fingerprint of the bucket's key, once
                        the agent has stored all that its applications need of it.
                      type: string
                    message:
                      description: Message gives the cause of a failure and its remedy.
                      type: string
                    name:
                      description: Name of the BackupBucket.
                      type: string
                    reason:
                      description: Reason is Ready, or why the probe failed.
                      type: string
                    revision:
                      description: Revision of the order that was tried.
                      type: string
                  required:
                  - name
                  - reason
                  - revision
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              publicKey:
                description: PublicKey is the age recipient that the hub seals secrets
                  to.
                type: string
              restoreFormat:
                description: RestoreFormat is the newest format of a restore's order
                  that the agent obeys. It is 1 if it is absent.
                format: int32
                type: integer
              sealFormat:
                description: SealFormat is the newest format of sealed secrets that
                  the agent opens. One that names none can't work without a bucket's
                  whole key.
                format: int32
                type: integer
              storesHubSaves:
                description: StoresHubSaves means that the agent writes and reads
                  the hub's saves, which one of an earlier release does not.
                type: boolean
              storesInUse:
                description: |-
                  StoresInUse are the stores that VolumeReplicationGroups here write to. The
                  hub does not take them away, even if it knows nothing of those groups.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              version:
                description: Version of the agent.
                type: string
            type: object
        required:
        - metadata
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be lifeboat: a cluster has one ClusterAgent'
          rule: self.metadata.name == 'lifeboat'
    served: true
    storage: true
    subresources:
      status: {}
