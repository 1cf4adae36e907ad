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
              clusterName:
                description: ClusterName is the name of this cluster's ManagedCluster.
                minLength: 1
                type: string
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
                    bucket:
                      description: Bucket is the name of the bucket in the store.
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
                    endpoint:
                      description: Endpoint is the store's URL, without the bucket's
                        name. It may have a path. Without one the store is Amazon
                        S3.
                      maxLength: 2048
                      type: string
                      x-kubernetes-validations:
                      - message: endpoint must be an http or https URL with no credentials
                          or query, such as https://s3.example.com
                        rule: size(self) == 0 || (isURL(self) && self.matches('^https?://[^/@?#]+(/[^?#]*)?$'))
                    keeper:
                      description: Keeper is set for the one agent that looks after
                        the bucket.
                      properties:
                        create:
                          description: Create asks for the bucket to be made if it
                            does not exist.
                          type: boolean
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
                          description: Type names the provider, such as aws. Every
                            provider is spoken to in S3.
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
                      description: Sealed holds the credentials and the bucket's key,
                        encrypted with age.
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
              probes:
                description: Probes hold an entry for each store that has been tried.
                items:
                  description: StoreProbe is the outcome of an agent's last try of
                    a store.
                  properties:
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
