# `make charts` adds ../common, the CRDs, the RBAC and the version.
apiVersion: v2
name: lifeboat-agent
description: Protects and restores the volumes of one cluster for a Lifeboat hub
version: 0.0.0
kubeVersion: ">=1.30.0-0"
