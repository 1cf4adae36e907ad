rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: data is late when the hub says so, and never on shared storage
    interval: 1m
    input_series:
      - {series: 'lifeboat_application_late_after_seconds{obj_namespace="shop", obj_name="orders", pod="a"}', values: 630x30}
      - {series: 'lifeboat_application_late_after_seconds{obj_namespace="shop", obj_name="orders", pod="b"}', values: 630x30}
      - {series: 'lifeboat_application_late_after_seconds{obj_namespace="shop", obj_name="fresh"}', values: 630x30}
      - {series: 'ramen_last_sync_timestamp_seconds{obj_namespace="shop", obj_name="orders", policyname="async", pod="a"}', values: 0x30}
      - {series: 'ramen_last_sync_timestamp_seconds{obj_namespace="shop", obj_name="orders", policyname="async", pod="b"}', values: 0x30}
      - {series: 'ramen_last_sync_timestamp_seconds{obj_namespace="shop", obj_name="fresh", policyname="async"}', values: 0+60x30}
      - {series: 'ramen_last_sync_timestamp_seconds{obj_namespace="shop", obj_name="shared", policyname="metro"}', values: 0x30}
    alert_rule_test:
      - {alertname: LifeboatSyncMissed, eval_time: 12m}
      - alertname: LifeboatSyncMissed
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: A failover of shop/orders would lose 13m 0s of writes.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatsyncmissed
  - name: either condition counts, and a passing lapse does not
    interval: 1m
    input_series:
      - {series: 'ramen_workload_protection_status{obj_namespace="shop", obj_name="orders"}', values: 0x30}
      - {series: 'lifeboat_application_peer_ready{obj_namespace="shop", obj_name="orders"}', values: 0x30}
      - {series: 'ramen_workload_protection_status{obj_namespace="shop", obj_name="cart"}', values: 1x30}
      - {series: 'lifeboat_application_peer_ready{obj_namespace="shop", obj_name="cart"}', values: 0x30}
      - {series: 'ramen_workload_protection_status{obj_namespace="shop", obj_name="lapse"}', values: 0x10 1x20}
    alert_rule_test:
      - {alertname: LifeboatApplicationUnprotected, eval_time: 14m}
      - alertname: LifeboatApplicationUnprotected
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: shop/orders is not fully protected.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationunprotected
          - exp_labels: {severity: warning, obj_namespace: shop, obj_name: cart}
            exp_annotations:
              summary: shop/cart is not fully protected.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationunprotected
  - name: an application waits for a person
    interval: 1m
    input_series:
      - {series: 'lifeboat_application_waits_for_user{obj_namespace="shop", obj_name="orders"}', values: 1x10}
      - {series: 'lifeboat_application_waits_for_user{obj_namespace="shop", obj_name="cart"}', values: 0x10}
    alert_rule_test:
      - {alertname: LifeboatApplicationWaitsForUser, eval_time: 4m}
      - alertname: LifeboatApplicationWaitsForUser
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: shop/orders waits for a person.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationwaitsforuser
  - name: an action is stuck until it ends
    interval: 1m
    input_series:
      - {series: 'lifeboat_action_start_timestamp_seconds{obj_namespace="shop", obj_name="orders", action="Failover"}', values: 0x12 stale}
    alert_rule_test:
      - {alertname: LifeboatActionStuck, eval_time: 10m}
      - {alertname: LifeboatActionStuck, eval_time: 14m}
      - alertname: LifeboatActionStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, obj_namespace: shop, obj_name: orders, action: Failover}
            exp_annotations:
              summary: The Failover of shop/orders has run for over 10 minutes.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatactionstuck
  - name: the first failure of a backup counts, for an hour
    interval: 1m
    input_series:
      - {series: 'lifeboat_backup_last_failure_timestamp_seconds{obj_namespace="shop", cluster="east"}', values: _ _ 120x70}
    alert_rule_test:
      - {alertname: LifeboatBackupFailed, eval_time: 1m}
      - {alertname: LifeboatBackupFailed, eval_time: 63m}
      - alertname: LifeboatBackupFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, obj_namespace: shop, cluster: east}
            exp_annotations:
              summary: A Backup in namespace shop failed within the last hour.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbackupfailed
  - name: a queue stalls
    interval: 1m
    input_series:
      - {series: 'lifeboat_backup_queue_wait_seconds{cluster="east"}', values: 7080+60x5}
    alert_rule_test:
      - {alertname: LifeboatBackupQueueStalled, eval_time: 2m}
      - alertname: LifeboatBackupQueueStalled
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east}
            exp_annotations:
              summary: A Backup has waited over two hours for cluster east.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbackupqueuestalled
  - name: a drill has failed until a run passes
    interval: 1m
    input_series:
      - {series: 'lifeboat_drill_failed{obj_namespace="shop", obj_name="orders"}', values: 0 1 1 0}
    alert_rule_test:
      - {alertname: LifeboatDrillFailed, eval_time: 0m}
      - {alertname: LifeboatDrillFailed, eval_time: 3m}
      - alertname: LifeboatDrillFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: The last run of DRDrill shop/orders failed.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatdrillfailed
  - name: an agent stays silent while the hub manager is replaced
    interval: 1m
    input_series:
      - {series: 'lifeboat_agent_ready{cluster="east", pod="a"}', values: 1 0 stale}
      - {series: 'lifeboat_agent_ready{cluster="east", pod="b"}', values: _ _ 0x5}
      - {series: 'lifeboat_agent_ready{cluster="west"}', values: 1 0 1x5}
    alert_rule_test:
      - {alertname: LifeboatAgentSilent, eval_time: 2m}
      - alertname: LifeboatAgentSilent
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east}
            exp_annotations:
              summary: The hub does not hear the agent of cluster east.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatagentsilent
  - name: a bucket is unusable
    interval: 1m
    input_series:
      - {series: 'lifeboat_bucket_ready{bucket="east"}', values: 0x10}
      - {series: 'lifeboat_bucket_ready{bucket="west"}', values: 1x10}
    alert_rule_test:
      - {alertname: LifeboatBucketNotReady, eval_time: 4m}
      - alertname: LifeboatBucketNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, bucket: east}
            exp_annotations:
              summary: Agents cannot use BackupBucket east.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotready
  - name: a chore fails, or there is no keeper
    interval: 1m
    input_series:
      - {series: 'lifeboat_bucket_chore_failing{bucket="east", chore="Retention"}', values: 1x70}
      - {series: 'lifeboat_bucket_chore_failing{bucket="east", chore="Maintenance"}', values: 0x70}
      - {series: 'lifeboat_bucket_keeper_ready{bucket="east"}', values: 1x70}
      - {series: 'lifeboat_bucket_keeper_ready{bucket="west"}', values: 0x70}
    alert_rule_test:
      - {alertname: LifeboatBucketNotMaintained, eval_time: 59m}
      - alertname: LifeboatBucketNotMaintained
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, bucket: east}
            exp_annotations:
              summary: BackupBucket east is not being maintained.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotmaintained
          - exp_labels: {severity: warning, bucket: west}
            exp_annotations:
              summary: BackupBucket west is not being maintained.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotmaintained
  - name: workloads stay unready, and a rollout does not
    interval: 1m
    input_series:
      - {series: 'lifeboat_application_workloads_ready{obj_namespace="shop", obj_name="orders"}', values: 0x20}
      - {series: 'lifeboat_application_workloads_ready{obj_namespace="shop", obj_name="cart"}', values: 0x5 1x15}
    alert_rule_test:
      - {alertname: LifeboatApplicationDown, eval_time: 9m}
      - alertname: LifeboatApplicationDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: shop/orders does not run on its primary.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatapplicationdown
  - name: a failed plan counts for an hour
    interval: 1m
    input_series:
      - {series: 'lifeboat_plan_failure_timestamp_seconds{obj_namespace="shop", obj_name="orders"}', values: _ _ 120x70}
    alert_rule_test:
      - {alertname: LifeboatPlanFailed, eval_time: 1m}
      - {alertname: LifeboatPlanFailed, eval_time: 63m}
      - alertname: LifeboatPlanFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: DRPlan shop/orders failed within the last hour.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatplanfailed
  - name: a failed restore counts for an hour
    interval: 1m
    input_series:
      - {series: 'lifeboat_restore_last_failure_timestamp_seconds{obj_namespace="shop", cluster="east"}', values: _ _ 120x70}
    alert_rule_test:
      - {alertname: LifeboatRestoreFailed, eval_time: 1m}
      - {alertname: LifeboatRestoreFailed, eval_time: 63m}
      - alertname: LifeboatRestoreFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, obj_namespace: shop, cluster: east}
            exp_annotations:
              summary: A Restore in namespace shop failed within the last hour.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatrestorefailed
  - name: a schedule stalls
    interval: 1m
    input_series:
      - {series: 'lifeboat_backup_schedule_stalled{obj_namespace="shop", obj_name="orders"}', values: 1x10}
      - {series: 'lifeboat_backup_schedule_stalled{obj_namespace="shop", obj_name="cart"}', values: 0x10}
    alert_rule_test:
      - {alertname: LifeboatScheduleStalled, eval_time: 4m}
      - alertname: LifeboatScheduleStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: BackupSchedule shop/orders makes no good backups, or fails to copy them.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatschedulestalled
  - name: a backup is damaged until it is repaired
    interval: 1m
    input_series:
      - {series: 'lifeboat_backup_damaged{obj_namespace="shop", obj_name="orders"}', values: _ 1 1 stale}
    alert_rule_test:
      - {alertname: LifeboatBackupDamaged, eval_time: 0m}
      - {alertname: LifeboatBackupDamaged, eval_time: 3m}
      - alertname: LifeboatBackupDamaged
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, obj_namespace: shop, obj_name: orders}
            exp_annotations:
              summary: Backup shop/orders has lost data in its bucket.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbackupdamaged
  - name: damaged points are not repaired
    interval: 1m
    input_series:
      - {series: 'lifeboat_bucket_damaged_points{bucket="east"}', values: 2x20}
      - {series: 'lifeboat_bucket_damaged_points{bucket="west"}', values: 2x5 0x15}
    alert_rule_test:
      - {alertname: LifeboatPointsDamaged, eval_time: 14m}
      - alertname: LifeboatPointsDamaged
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, bucket: east}
            exp_annotations:
              summary: Recovery points in BackupBucket east are damaged.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatpointsdamaged
  - name: a bucket goes unchecked
    interval: 1m
    input_series:
      - {series: 'lifeboat_bucket_last_verification_timestamp_seconds{bucket="east"}', values: 0x1510}
      - {series: 'lifeboat_bucket_last_verification_timestamp_seconds{bucket="west"}', values: 0+60x1510}
    alert_rule_test:
      - {alertname: LifeboatBucketNotVerified, eval_time: 1500m}
      - alertname: LifeboatBucketNotVerified
        eval_time: 1501m
        exp_alerts:
          - exp_labels: {severity: warning, bucket: east}
            exp_annotations:
              summary: BackupBucket east has not been checked for over a day.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatbucketnotverified
  - name: one bucket gets no save of the hub, and another gets one after each of many changes
    interval: 1m
    input_series:
      - {series: 'lifeboat_bucket_hub_saved{bucket="east"}', values: 0x20}
      - {series: 'lifeboat_bucket_hub_save_timestamp_seconds{bucket="east"}', values: 0x20}
      - {series: 'lifeboat_bucket_hub_saved{bucket="west"}', values: 0x20}
      - {series: 'lifeboat_bucket_hub_save_timestamp_seconds{bucket="west"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: LifeboatHubNotSaved, eval_time: 15m}
      - alertname: LifeboatHubNotSaved
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, bucket: east}
            exp_annotations:
              summary: BackupBucket east lacks the latest changes of the hub's objects.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboathubnotsaved
  - name: orders do not arrive, though the agent is heard
    interval: 1m
    input_series:
      - {series: 'lifeboat_link_up{cluster="east"}', values: 0x5}
      - {series: 'lifeboat_agent_ready{cluster="east"}', values: 1x5}
      - {series: 'lifeboat_link_up{cluster="west"}', values: 0x5}
      - {series: 'lifeboat_agent_ready{cluster="west"}', values: 0x5}
    alert_rule_test:
      - {alertname: LifeboatLinkDown, eval_time: 1m}
      - alertname: LifeboatLinkDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east}
            exp_annotations:
              summary: The hub's orders do not reach cluster east.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatlinkdown
  - name: a fault lasts while its reason changes
    interval: 1m
    input_series:
      - {series: 'lifeboat_object_fault{kind="DRPolicy", obj_name="east-west", condition="Validated", reason="A"}', values: 1 1 stale}
      - {series: 'lifeboat_object_fault{kind="DRPolicy", obj_name="east-west", condition="Validated", reason="B"}', values: _ _ 1x10}
    alert_rule_test:
      - {alertname: LifeboatObjectFailing, eval_time: 4m}
      - alertname: LifeboatObjectFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, kind: DRPolicy, obj_name: east-west, condition: Validated}
            exp_annotations:
              summary: The condition Validated of DRPolicy east-west shows a fault.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboatobjectfailing
  - name: the hub manager is not scraped
    interval: 1m
    input_series:
      - {series: 'lifeboat_agent_ready{cluster="east"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: LifeboatHubSilent, eval_time: 6m}
      - alertname: LifeboatHubSilent
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The hub manager reports no cluster, so no other alert can fire.
              runbook_url: https://github.com/lifeboat-dr/lifeboat/blob/main/docs/runbooks/alerts.md#lifeboathubsilent
