kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: lifeboat-west
nodes:
  - role: control-plane
kubeadmConfigPatches:
  # With one node there is nobody to hand over to, and a lease lost to a pause or a busy host would only cause a restart.
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs: {leader-elect: "false"}
    scheduler:
      extraArgs: {leader-elect: "false"}
