# `make charts` adds ../common, the CRDs, the RBAC and the version.
apiVersion: v2
name: lifeboat-hub
description: Decides where stateful applications run, and orders Lifeboat's agents
version: 0.0.0
kubeVersion: ">=1.30.0-0"
