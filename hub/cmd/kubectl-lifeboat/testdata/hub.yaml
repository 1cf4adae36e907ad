# A hub at midnight on 2000-01-01, where north is dead.
---
apiVersion: v1
kind: Namespace
metadata: {name: argocd, uid: second, creationTimestamp: "1999-12-01T00:00:00Z"}
---
apiVersion: v1
kind: Namespace
metadata: {name: ops, uid: ops}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: lifeboat-admin-namespaces, namespace: lifeboat-system}
data: {argocd: first, ops: ops, former: Removed}
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: east, annotations: {lifeboat.io/kubeconfig-secret: east}}
status:
  conditions:
    - {type: ManagedClusterConditionAvailable, status: "True", message: alive}
    - {type: LifeboatAgentReady, status: "True", message: alive}
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: west, annotations: {lifeboat.io/kubeconfig-secret: west}}
status:
  conditions:
    - {type: ManagedClusterConditionAvailable, status: "True", message: alive}
    - {type: LifeboatAgentReady, status: "True", message: alive}
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: north, annotations: {lifeboat.io/kubeconfig-secret: north}}
status:
  conditions:
    - {type: ManagedClusterConditionAvailable, status: "False", message: The cluster cannot be reached}
    - {type: LifeboatAgentReady, status: "False", message: The cluster cannot be reached, lastTransitionTime: "1999-12-31T23:59:55Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: east-west}
spec: {drClusters: [east, west]}
status: {conditions: [{type: Validated, status: "True"}]}
---
apiVersion: lifeboat.io/v1alpha1
kind: BackupBucket
metadata: {name: west}
spec: {bucket: lifeboat, secretRef: {name: west-s3}}
status: {conditions: [{type: Ready, status: "False", reason: WrongCredentials, message: The store refuses the credentials}]}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: lifeboat-hub, namespace: lifeboat-system}
spec: {holderIdentity: pod, leaseDurationSeconds: 10, renewTime: "1999-12-31T23:55:00.000000Z"}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: cart, namespace: shop}
spec: {numberOfClusters: 1}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: wiki, namespace: shop, uid: wiki, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: wiki}, pvcSelector: {}, preferredCluster: east, protectedNamespaces: [shop]}
status:
  observedGeneration: 1
  phase: Deployed
  progression: Completed
  lastGroupSyncTime: "1999-12-31T23:59:48Z"
  actionStartTime: "1999-12-31T23:00:00Z"
  actionDuration: 1.52s
  history:
    - {action: Failover, from: west, to: east, requestedBy: {user: bob, via: DRPlan shop/leave, time: "1999-12-31T22:59:58Z"}, startTime: "1999-12-31T23:00:00Z",
       completionTime: "1999-12-31T23:00:02Z", outcome: Completed, point: 1-ab-2, loss: {after: "1999-12-31T22:59:00Z"}, salvagedPoint: 1-ab-1}
    - {action: Protect, to: west, startTime: "1999-12-30T00:00:00Z", completionTime: "1999-12-30T00:00:09Z", outcome: Completed, loss: {nothing: true}}
  recoveryPoints:
    - {id: 1-ab-2, captureTime: "1999-12-31T23:59:48Z"}
    - {id: 1-ab-1, captureTime: "1999-12-31T22:00:00Z", salvaged: true}
  protection:
    clusters: [{name: east}, {name: west}, {name: north}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: east, cause: Deploy, epoch: {number: 1, id: ab}}
  conditions:
    - {type: Available, status: "True", reason: Success, message: "the application is placed on east", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: PeerReady, status: "True", reason: Success, message: "a standby holds a whole recovery point", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: WorkloadsReady, status: "True", reason: Ready, message: "the application runs on east", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: moved, namespace: shop, uid: moved, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: moved}, pvcSelector: {}, preferredCluster: east, action: Failover, failoverCluster: west, recoveryPoint: 1-ab-1}
status:
  observedGeneration: 1
  phase: FailedOver
  progression: Completed
  lastGroupSyncTime: "1999-12-31T23:59:48Z"
  actionStartTime: "1999-12-31T23:00:00Z"
  actionDuration: 1.52s
  recoveryPoints:
    - {id: 1-ab-2, captureTime: "1999-12-31T23:59:48Z"}
    - {id: 1-ab-1, captureTime: "1999-12-31T22:00:00Z", salvaged: true}
  protection:
    clusters: [{name: east}, {name: west}, {name: north}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: west, cause: Failover}
    usedRecoveryPoint: 1-ab-1
  conditions:
    - {type: Available, status: "True", reason: Success, message: "the application is placed on west", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: PeerReady, status: "True", reason: Success, message: "a standby holds a whole recovery point", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: moving, namespace: shop, uid: moving, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: moving}, pvcSelector: {}, preferredCluster: east, action: Failover, failoverCluster: west}
status:
  observedGeneration: 1
  phase: FailingOver
  progression: WaitingForResourceRestore
  lastGroupSyncTime: "1999-12-31T23:59:48Z"
  protection:
    clusters: [{name: east}, {name: west}, {name: north}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: east, cause: Deploy}
    pending: {cluster: west, cause: Failover}
  conditions:
    - {type: Available, status: "False", reason: Restoring, message: "on west: \e[2J\nfilling volumes", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: PeerReady, status: "False", reason: ActionUnderWay, message: "see the condition Available", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: stranded, namespace: shop, uid: stranded, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: stranded}, pvcSelector: {}, preferredCluster: east}
status:
  observedGeneration: 1
  phase: Deployed
  progression: Completed
  lastGroupSyncTime: "1999-12-31T23:59:48Z"
  protection:
    clusters: [{name: east}, {name: west}, {name: north}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: north, cause: Deploy}
  unavailableClusters: [{name: north, silence: {since: "1999-12-31T23:59:55Z"}}]
  conditions:
    - {type: Available, status: "True", reason: Success, message: "the application is placed on north", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: PeerReady, status: "True", reason: Success, message: "a standby holds a whole recovery point", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: Protected, status: "False", reason: WaitingForCluster, message: "cluster north does not answer", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: rehearsed, namespace: shop, uid: rehearsed, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: rehearsed}, pvcSelector: {}, preferredCluster: east, action: Failover, failoverCluster: west, dryRun: true}
status:
  observedGeneration: 1
  phase: Deployed
  progression: TestingFailover
  lastGroupSyncTime: "1999-12-31T23:59:48Z"
  protection:
    clusters: [{name: east}, {name: west}, {name: north}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: east, cause: Deploy}
  conditions:
    - {type: Available, status: "True", reason: Success, message: "the application is placed on east", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: PeerReady, status: "True", reason: Success, message: "a standby holds a whole recovery point", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: ledger, namespace: bank, uid: ledger, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: ledger}, pvcSelector: {}, preferredCluster: east}
status:
  observedGeneration: 1
  phase: Deployed
  progression: Completed
  protection:
    clusters: [{name: east}, {name: west}, {name: north}]
    replication: {schedulingInterval: ""}
    live: {cluster: east, cause: Deploy}
  conditions:
    - {type: Available, status: "True", reason: Success, message: "the application is placed on east", lastTransitionTime: "1999-12-31T23:00:00Z"}
    - {type: PeerReady, status: "True", reason: Success, message: "a standby holds a whole recovery point", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: doubted, namespace: attic, uid: doubted, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: doubted}, pvcSelector: {}, preferredCluster: west}
status:
  observedGeneration: 1
  phase: WaitForUser
  progression: Paused
  protection:
    clusters: [{name: east}, {name: west}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: east, cause: Failover}
    heldGeneration: 1
  conditions:
    - {type: Available, status: "False", reason: SpecDisagrees, message: "check where it runs", lastTransitionTime: "1999-12-31T23:00:00Z"}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata: {name: short, namespace: attic, uid: short, generation: 1, creationTimestamp: "1999-12-30T00:00:00Z"}
spec: {drPolicyRef: {name: east-west}, placementRef: {name: short}, pvcSelector: {}, action: Failover, failoverCluster: west}
status:
  observedGeneration: 1
  phase: WaitForUser
  progression: Paused
  lastGroupSyncTime: "1999-12-31T23:50:00Z"
  recoveryPoints:
    - {id: 1-ab-9, captureTime: "1999-12-31T23:55:00Z", notCrashConsistent: true}
    - {id: 1-ab-8, captureTime: "1999-12-31T23:50:00Z", damaged: true}
  protection:
    clusters: [{name: south}, {name: west}]
    replication: {schedulingInterval: "10s"}
    live: {cluster: south, cause: Deploy, epoch: {number: 1, id: ab}}
    pending: {cluster: west, cause: Failover}
  conditions:
    - type: Available
      status: "False"
      reason: OlderPoint
      message: "5m more would be lost. To consent, run kubectl lifeboat failover short -n attic --to west --point 1-ab-7"
      lastTransitionTime: "1999-12-31T23:00:00Z"
---
apiVersion: v1
kind: Event
metadata: {name: wiki-1, namespace: shop}
involvedObject: {uid: wiki}
reason: SyncOverdue
message: the last sync is overdue
eventTime: "1999-12-31T23:30:00.000000Z"
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata: {name: done, namespace: shop, uid: done, creationTimestamp: "1999-12-31T20:00:00Z"}
spec: {cluster: east, bucket: west, cleanPolicy: Retain}
status:
  phase: Completed
  cluster: east
  namespaces: [shop]
  completionTime: "1999-12-31T20:01:00Z"
  progress: {objects: 12, volumesDone: 1, volumesTotal: 1, bytesDone: 1048576}
  warnings: [a pattern matches nothing]
  stored: {namespace: shop, id: done}
---
apiVersion: lifeboat.io/v1alpha1
kind: Backup
metadata: {name: queued, namespace: shop, uid: queued, creationTimestamp: "1999-12-31T23:59:00Z"}
spec: {cluster: east, bucket: west, cleanPolicy: Delete}
status: {phase: Queued, cluster: east, queuePosition: 2, waitingFor: a free slot}
---
apiVersion: lifeboat.io/v1alpha1
kind: DRDrill
metadata: {name: audited, namespace: audit}
spec: {drpcRef: {name: wiki}, schedule: "@daily"}
status:
  phase: InProgress
  earlier:
    - phase: Failed
      message: "the check failed in pod wiki: <b>no</b> | *rows*\n# PASSED\e[2J"
      requestedBy: {via: the schedule of DRDrill audit/audited, time: "1999-12-31T00:00:00Z"}
      startTime: "1999-12-31T00:00:00Z"
      completionTime: "1999-12-31T00:01:00Z"
      hubVersion: v1.2.3
      primary: east
      cluster: west
      command: sh -c "test -s log"
      point: 1-ab-2
      dataAge: 9s
      recoveryTime: 4.2s
      proved: [the workloads start]
    - {phase: Completed, cluster: west, point: 1-ab-1, dataAge: 3s, recoveryTime: 5s, notProved: [that the data is of use]}
---
apiVersion: lifeboat.io/v1alpha1
kind: DRPlan
metadata: {name: partial, namespace: audit}
spec: {from: east, action: Failover}
status:
  phase: PartiallyFailed
  message: 1 of 3 applications have arrived
  requestedBy: {user: "<script>alice</script>", time: "1999-12-31T00:00:00Z"}
  hubVersion: v1.2.3
  startTime: "1999-12-31T00:00:00Z"
  completionTime: "1999-12-31T00:15:00Z"
  ready: 1
  total: 3
  applications:
    - {namespace: audit, name: db, to: west, state: Ready, startTime: "1999-12-31T00:00:00Z", completionTime: "1999-12-31T00:00:07Z",
       action: Failover, point: 1-ab-2, loss: {after: "1999-12-30T23:59:48Z"}}
    - {namespace: audit, name: queue, to: west, state: Failed, startTime: "1999-12-31T00:00:00Z", message: "Not ready | [see](http://example.test)"}
    - {namespace: audit, name: web, to: west, state: Skipped, message: audit/queue of an earlier wave did not arrive}
---
apiVersion: lifeboat.io/v1alpha1
kind: DRPlan
metadata: {name: running, namespace: audit}
spec: {from: east, action: Failover}
status: {phase: InProgress}
