# The CSI host-path driver, its sidecars and the snapshot controller, as one pod for a throwaway cluster of one node.
apiVersion: v1
kind: ServiceAccount
metadata: {name: csi-hostpath, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: csi-hostpath}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: csi-hostpath, namespace: kube-system}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: hostpath.csi.k8s.io}
spec: {attachRequired: false, podInfoOnMount: true, fsGroupPolicy: File}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: csi-hostpath}
provisioner: hostpath.csi.k8s.io
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: csi-hostpath}
driver: hostpath.csi.k8s.io
deletionPolicy: Delete
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: csi-hostpath, namespace: kube-system}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: csi-hostpath}
  template:
    metadata:
      labels: {app: csi-hostpath}
    spec:
      serviceAccountName: csi-hostpath
      containers:
        - name: driver
          image: registry.k8s.io/sig-storage/hostpathplugin:v1.17.1
          args: [--endpoint=unix:///csi/csi.sock, --nodeid=$(NODE), --statedir=/volumes]
          env:
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: volumes, mountPath: /volumes}
            - {name: pods, mountPath: /var/lib/kubelet/pods, mountPropagation: Bidirectional}
            - {name: plugins, mountPath: /var/lib/kubelet/plugins, mountPropagation: Bidirectional}
        - name: registrar
          image: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.17.0
          args: [--csi-address=/csi/csi.sock, --kubelet-registration-path=/var/lib/kubelet/plugins/csi-hostpath/csi.sock]
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
        - name: provisioner
          image: registry.k8s.io/sig-storage/csi-provisioner:v6.3.0
          args: [--csi-address=/csi/csi.sock]
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: snapshotter
          image: registry.k8s.io/sig-storage/csi-snapshotter:v8.6.0
          args: [--csi-address=/csi/csi.sock]
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: snapshot-controller
          image: registry.k8s.io/sig-storage/snapshot-controller:v8.6.0
      volumes:
        - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/csi-hostpath, type: DirectoryOrCreate}}
        - {name: volumes, hostPath: {path: /var/lib/csi-hostpath, type: DirectoryOrCreate}}
        - {name: pods, hostPath: {path: /var/lib/kubelet/pods}}
        - {name: plugins, hostPath: {path: /var/lib/kubelet/plugins}}
        - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
