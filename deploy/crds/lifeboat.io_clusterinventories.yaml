---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: clusterinventories.lifeboat.io
spec:
  group: lifeboat.io
  names:
    kind: ClusterInventory
    listKind: ClusterInventoryList
    plural: clusterinventories
    singular: clusterinventory
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterInventory is written by a spoke's agent, for the hub to
          view.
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
          status:
            description: Status is no subresource, so the object never exists without
              it.
            properties:
              claims:
                description: Claims is absent from the inventory of an agent that
                  is too old to list PVCs.
                properties:
                  excluded:
                    description: Excluded are labelled as left out on purpose.
                    items:
                      type: string
                    type: array
                  others:
                    items:
                      type: string
                    type: array
                  replicated:
                    description: Replicated belong to a VolumeReplicationGroup.
                    items:
                      type: string
                    type: array
                  unlisted:
                    description: Unlisted counts those that did not fit.
                    format: int32
                    type: integer
                type: object
              excludedNamespaces:
                description: ExcludedNamespaces are those of them that are labelled
                  as left out on purpose.
                items:
                  type: string
                type: array
              namespaces:
                description: Namespaces leaves out those that are being deleted.
                items:
                  type: string
                type: array
              nodes:
                items:
                  description: Node has the addresses from which a node may reach
                    shared storage.
                  properties:
                    addresses:
                      description: Addresses are its internal IP addresses, or its
                        external ones if it has no others.
                      items:
                        type: string
                      type: array
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              storageClasses:
                items:
                  type: string
                type: array
            type: object
        required:
        - metadata
        - status
        type: object
    served: true
    storage: true
