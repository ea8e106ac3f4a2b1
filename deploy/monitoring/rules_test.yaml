# promtool test rules rules_test.yaml
# In each test the job kedge is in trouble, and the job kedge-well is not.
rule_files: [rules.yaml]
tests:
  - name: KedgeDown
    interval: 1m
    input_series:
      - {series: 'up{job="kedge",instance="a"}', values: 0x60}
      - {series: 'up{job="kedge-well",instance="a"}', values: 1x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeDown", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", instance="a"}', value: 1}]
  - name: KedgeNotReady
    interval: 1m
    input_series:
      - {series: 'kedge_ready{job="kedge",instance="a"}', values: 0x60}
      - {series: 'kedge_ready{job="kedge-well",instance="a"}', values: 1x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeNotReady", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", instance="a"}', value: 1}]
  - name: KedgeInstallationUnread
    interval: 1m
    input_series:
      - {series: 'kedge_ready{job="kedge"}', values: 1x60}
      - {series: 'kedge_installation_read{job="kedge"}', values: 0x60}
      - {series: 'kedge_ready{job="kedge-well"}', values: 1x60}
      - {series: 'kedge_installation_read{job="kedge-well"}', values: 1x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeInstallationUnread", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge"}', value: 1}]
  - name: KedgeShardsUnheld
    interval: 1m
    input_series:
      - {series: 'kedge_shards_held{job="kedge",role="composer",instance="a"}', values: 32x60}
      - {series: 'kedge_shards_held{job="kedge",role="composer",instance="b"}', values: 32x5 stale}
      - {series: 'kedge_shards_held{job="kedge-well",role="composer",instance="a"}', values: 32x60}
      - {series: 'kedge_shards_held{job="kedge-well",role="composer",instance="b"}', values: 32x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeShardsUnheld", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", role="composer"}', value: 1}]
  - name: KedgeBacklog
    interval: 1m
    input_series:
      - {series: 'kedge_backlog{job="kedge",role="composer"}', values: 2000x60}
      - {series: 'kedge_backlog{job="kedge-well",role="composer"}', values: 2000x10 0x50}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeBacklog", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", role="composer"}', value: 1}]
  - name: KedgeReconcileFaults
    interval: 1m
    input_series:
      - {series: 'kedge_reconciles_total{job="kedge",role="composer",result="fault"}', values: 0+5x60}
      - {series: 'kedge_reconciles_total{job="kedge-well",role="composer",result="fault"}', values: 5x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeReconcileFaults", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", role="composer"}', value: 1}]
  - name: KedgeBrakeEngaged
    interval: 1m
    input_series:
      - {series: 'kedge_brake_engaged{job="kedge"}', values: 0x20 1x40}
      - {series: 'kedge_brake_engaged{job="kedge-well"}', values: 1x20 0x40}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeBrakeEngaged", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge"}', value: 1}]
  - name: KedgeDataLost
    interval: 1m
    input_series:
      - {series: 'kedge_resource_alarms{job="kedge",cloud="aws",condition="DataLost"}', values: 1x60}
      - {series: 'kedge_resource_alarms{job="kedge-well",cloud="aws",condition="DataLost"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeDataLost", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws"}', value: 1}]
  - name: KedgeFight
    interval: 1m
    input_series:
      - {series: 'kedge_resource_alarms{job="kedge",cloud="aws",condition="Contested"}', values: 1x60}
      - {series: 'kedge_resource_alarms{job="kedge-well",cloud="aws",condition="Contested"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeFight", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws"}', value: 1}]
  - name: KedgeObjectsFailing
    interval: 1m
    input_series:
      - {series: 'kedge_objects{job="kedge",class="claim",state="stalled"}', values: 1x60}
      - {series: 'kedge_objects{job="kedge",class="claim",state="ready"}', values: 9x60}
      - {series: 'kedge_objects{job="kedge-well",class="claim",state="stalled"}', values: 0x60}
      - {series: 'kedge_objects{job="kedge-well",class="claim",state="ready"}', values: 9x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeObjectsFailing", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", class="claim"}', value: 1}]
  - name: KedgeProviderConfigFailing
    interval: 1m
    input_series:
      - {series: 'kedge_provider_configs{job="kedge",cloud="aws",state="failing"}', values: 1x60}
      - {series: 'kedge_provider_configs{job="kedge-well",cloud="aws",state="failing"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeProviderConfigFailing", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws"}', value: 1}]
  - name: KedgeBreakerOpen
    interval: 1m
    input_series:
      - {series: 'kedge_breakers_open{job="kedge",role="executor-aws"}', values: 1x60}
      - {series: 'kedge_breakers_open{job="kedge-well",role="executor-aws"}', values: 1x3 0x57}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeBreakerOpen", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", role="executor-aws"}', value: 1}]
  - name: KedgeThrottled
    interval: 1m
    input_series:
      - {series: 'kedge_cloud_calls_total{job="kedge",cloud="aws",service="ec2",result="throttled"}', values: 0+20x60}
      - {series: 'kedge_cloud_calls_total{job="kedge",cloud="aws",service="ec2",result="ok"}', values: 0+100x60}
      - {series: 'kedge_cloud_calls_total{job="kedge-well",cloud="aws",service="ec2",result="throttled"}', values: 0+1x60}
      - {series: 'kedge_cloud_calls_total{job="kedge-well",cloud="aws",service="ec2",result="ok"}', values: 0+100x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeThrottled", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws", service="ec2"}', value: 1}]
  - name: KedgeSweepsOverBudget
    interval: 1m
    input_series:
      - {series: 'kedge_sweep_scopes{job="kedge",cloud="aws",state="over_budget"}', values: 1x60}
      - {series: 'kedge_sweep_scopes{job="kedge-well",cloud="aws",state="over_budget"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeSweepsOverBudget", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws"}', value: 1}]
  - name: KedgeResourcesUnverified
    interval: 1m
    input_series:
      - {series: 'kedge_overdue_resources{job="kedge",cloud="aws"}', values: 7x60}
      - {series: 'kedge_overdue_resources{job="kedge-well",cloud="aws"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeResourcesUnverified", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws"}', value: 1}]
  - name: KedgeAuditFeedUnhealthy
    interval: 1m
    input_series:
      - {series: 'kedge_audit_feeds{job="kedge",state="failing"}', values: 1x60}
      - {series: 'kedge_audit_feeds{job="kedge-well",state="failing"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeAuditFeedUnhealthy", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge"}', value: 1}]
  - name: KedgeRepairsSlow
    interval: 1m
    input_series:
      - {series: 'kedge_drift_repair_seconds_bucket{job="kedge",cloud="aws",le="900"}', values: 0x60}
      - {series: 'kedge_drift_repair_seconds_bucket{job="kedge",cloud="aws",le="3600"}', values: 0+1x60}
      - {series: 'kedge_drift_repair_seconds_bucket{job="kedge",cloud="aws",le="+Inf"}', values: 0+1x60}
      - {series: 'kedge_drift_repair_seconds_bucket{job="kedge-well",cloud="aws",le="900"}', values: 0+1x60}
      - {series: 'kedge_drift_repair_seconds_bucket{job="kedge-well",cloud="aws",le="3600"}', values: 0+1x60}
      - {series: 'kedge_drift_repair_seconds_bucket{job="kedge-well",cloud="aws",le="+Inf"}', values: 0+1x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeRepairsSlow", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge", cloud="aws"}', value: 1}]
  - name: KedgeNotifierFailing
    interval: 1m
    input_series:
      - {series: 'kedge_notifiers{job="kedge",state="failing"}', values: 1x60}
      - {series: 'kedge_notifiers{job="kedge-well",state="failing"}', values: 0x60}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeNotifierFailing", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge"}', value: 1}]
  - name: KedgeBackupFailing
    interval: 1m
    input_series:
      - {series: 'kedge_backup_failing{job="kedge"}', values: 1x90}
      - {series: 'kedge_backup_failing{job="kedge-well"}', values: 1x10 0x80}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgeBackupFailing", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{job="kedge"}', value: 1}]
  - name: KedgePausedAfterRestore
    interval: 1m
    input_series:
      - {series: 'kedge_restore_paused{job="kedge"}', values: 1x90}
      - {series: 'kedge_restore_paused{job="kedge-well"}', values: 1x10 0x80}
    promql_expr_test:
      - expr: sum without (alertname, alertstate, severity) (ALERTS{alertname="KedgePausedAfterRestore", alertstate="firing"})
        eval_time: 75m
        exp_samples: [{labels: '{job="kedge"}', value: 1}]
  - name: the last replica of a role has gone
    interval: 1m
    input_series:
      - {series: 'kedge_shards_held{job="kedge",role="watcher-aws"}', values: 64x34 stale}
    alert_rule_test:
      - {alertname: KedgeShardsUnheld, eval_time: 38m, exp_alerts: []}
      - alertname: KedgeShardsUnheld
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: kedge, role: watcher-aws, severity: critical}
            exp_annotations:
              summary: Some objects have no watcher-aws working on them.
              description: "`kedge status` lists the replicas. Start one of this role, or have Prometheus scrape all of them."
