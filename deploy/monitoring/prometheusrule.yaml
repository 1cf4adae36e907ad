# Written by make generate from alerts.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: lifeboat, namespace: lifeboat-system}
spec:
  groups:
    - name: lifeboat
      rules:
        - alert: LifeboatSyncMissed
          expr: |
            time() - max by (obj_namespace, obj_name) (ramen_last_sync_timestamp_seconds)
            >= max by (obj_namespace, obj_name) (lifeboat_application_late_after_seconds)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "A failover of {{ $labels.obj_namespace }}/{{ $labels.obj_name }} would lose {{ $value | humanizeDuration }} of writes."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatsyncmissed
        - alert: LifeboatApplicationUnprotected
          expr: |
            min by (obj_namespace, obj_name) (ramen_workload_protection_status) == 0
            or min by (obj_namespace, obj_name) (lifeboat_application_peer_ready) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.obj_namespace }}/{{ $labels.obj_name }} is not fully protected."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationunprotected
        - alert: LifeboatApplicationWaitsForUser
          expr: max by (obj_namespace, obj_name) (lifeboat_application_waits_for_user) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.obj_namespace }}/{{ $labels.obj_name }} waits for a person."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationwaitsforuser
        - alert: LifeboatActionStuck
          expr: time() - max by (obj_namespace, obj_name, action) (lifeboat_action_start_timestamp_seconds) > 600
          labels: {severity: critical}
          annotations:
            summary: "The {{ $labels.action }} of {{ $labels.obj_namespace }}/{{ $labels.obj_name }} has run for over 10 minutes."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatactionstuck
        - alert: LifeboatBackupFailed
          expr: time() - max by (obj_namespace, cluster) (lifeboat_backup_last_failure_timestamp_seconds) < 3600
          labels: {severity: warning}
          annotations:
            summary: "A Backup in namespace {{ $labels.obj_namespace }} failed within the last hour."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbackupfailed
        - alert: LifeboatBackupQueueStalled
          expr: max by (cluster) (lifeboat_backup_queue_wait_seconds) > 7200
          labels: {severity: warning}
          annotations:
            summary: "A Backup has waited over two hours for cluster {{ $labels.cluster }}."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbackupqueuestalled
        - alert: LifeboatDrillFailed
          expr: max by (obj_namespace, obj_name) (lifeboat_drill_failed) == 1
          labels: {severity: warning}
          annotations:
            summary: "The last run of DRDrill {{ $labels.obj_namespace }}/{{ $labels.obj_name }} failed."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatdrillfailed
        - alert: LifeboatAgentSilent
          expr: max by (cluster) (lifeboat_agent_ready) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "The hub does not hear the agent of cluster {{ $labels.cluster }}."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatagentsilent
        - alert: LifeboatBucketNotReady
          expr: max by (bucket) (lifeboat_bucket_ready) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Agents cannot use BackupBucket {{ $labels.bucket }}."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotready
        - alert: LifeboatBucketNotMaintained
          expr: |
            max by (bucket) (lifeboat_bucket_chore_failing) == 1
            or max by (bucket) (lifeboat_bucket_keeper_ready) == 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "BackupBucket {{ $labels.bucket }} is not being maintained."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotmaintained
        - alert: LifeboatApplicationDown
          expr: max by (obj_namespace, obj_name) (lifeboat_application_workloads_ready) == 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.obj_namespace }}/{{ $labels.obj_name }} does not run on its primary."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationdown
        - alert: LifeboatPlanFailed
          expr: time() - max by (obj_namespace, obj_name) (lifeboat_plan_failure_timestamp_seconds) < 3600
          labels: {severity: critical}
          annotations:
            summary: "DRPlan {{ $labels.obj_namespace }}/{{ $labels.obj_name }} failed within the last hour."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatplanfailed
        - alert: LifeboatRestoreFailed
          expr: time() - max by (obj_namespace, cluster) (lifeboat_restore_last_failure_timestamp_seconds) < 3600
          labels: {severity: warning}
          annotations:
            summary: "A Restore in namespace {{ $labels.obj_namespace }} failed within the last hour."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatrestorefailed
        - alert: LifeboatScheduleStalled
          expr: max by (obj_namespace, obj_name) (lifeboat_backup_schedule_stalled) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "BackupSchedule {{ $labels.obj_namespace }}/{{ $labels.obj_name }} makes no good backups, or fails to copy them."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatschedulestalled
        - alert: LifeboatBackupDamaged
          expr: max by (obj_namespace, obj_name) (lifeboat_backup_damaged) > 0
          labels: {severity: critical}
          annotations:
            summary: "Backup {{ $labels.obj_namespace }}/{{ $labels.obj_name }} has lost data in its bucket."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbackupdamaged
        - alert: LifeboatPointsDamaged
          expr: max by (bucket) (lifeboat_bucket_damaged_points) > 0
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: "Recovery points in BackupBucket {{ $labels.bucket }} are damaged."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatpointsdamaged
        - alert: LifeboatBucketNotVerified
          expr: time() - max by (bucket) (lifeboat_bucket_last_verification_timestamp_seconds) > 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "BackupBucket {{ $labels.bucket }} has not been checked for over a day."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotverified
        - alert: LifeboatHubNotSaved
          expr: max by (bucket) (lifeboat_bucket_hub_saved) == 0 and time() - max by (bucket) (lifeboat_bucket_hub_save_timestamp_seconds) > 300
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "BackupBucket {{ $labels.bucket }} lacks the latest changes of the hub's objects."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboathubnotsaved
        - alert: LifeboatLinkDown
          expr: max by (cluster) (lifeboat_link_up) == 0 unless max by (cluster) (lifeboat_agent_ready) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "The hub's orders do not reach cluster {{ $labels.cluster }}."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatlinkdown
        - alert: LifeboatObjectFailing
          expr: max by (kind, obj_namespace, obj_name, condition) (lifeboat_object_fault) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The condition {{ $labels.condition }} of {{ $labels.kind }} {{ $labels.obj_name }} shows a fault."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatobjectfailing
        - alert: LifeboatHubSilent
          expr: absent(lifeboat_agent_ready)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "The hub manager reports no cluster, so no other alert can fire."
            runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboathubsilent
