# Prometheus alert rules for kedge. They take each scrape job for one installation, and KedgeDown
# expects its name to start with "kedge".
groups:
  - name: kedge
    rules:
      - alert: KedgeDown
        expr: up{job=~"kedge.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape the kedge at {{ $labels.instance }}."
          description: "Check that the process runs, and that Prometheus has its metrics-token and ca.crt."
      - alert: KedgeNotReady
        expr: kedge_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The kedge at {{ $labels.instance }} is not ready."
          description: "It cannot reach NATS, renew its leases or keep up with the store. Read its log, and run `kedge doctor`."
      - alert: KedgeInstallationUnread
        expr: group by (job) (kedge_ready) unless on (job) kedge_installation_read == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No intake reports on the installation, so most other alerts cannot fire."
          description: "Check that intake runs, that every replica of it is scraped, and what its log says."
      - alert: KedgeShardsUnheld
        expr: sum by (job, role) (kedge_shards_held) < 64 or sum by (job, role) (kedge_shards_held offset 30m) unless sum by (job, role) (kedge_shards_held)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Some objects have no {{ $labels.role }} working on them."
          description: "`kedge status` lists the replicas. Start one of this role, or have Prometheus scrape all of them."
      - alert: KedgeBacklog
        expr: sum by (job, role) (kedge_backlog) > 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over 1,000 objects have been waiting for {{ $labels.role }}."
          description: "If `kedge status` shows a spent budget, raise --budget-share. Otherwise add replicas or --workers."
      - alert: KedgeReconcileFaults
        expr: sum by (job, role) (rate(kedge_reconciles_total{result="fault"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Reconciles in {{ $labels.role }} keep ending in a fault of kedge or its store."
          description: "Look for \"reconcile failed\" in its log, and run `kedge doctor`."
      - alert: KedgeBrakeEngaged
        expr: max by (job) (kedge_brake_engaged) == 1
        labels: {severity: critical}
        annotations:
          summary: "The brake has stopped a mass deletion or re-creation."
          description: "`kedge brake` lists what is held back. If all of it is meant, run `kedge release brake`."
      - alert: KedgeDataLost
        expr: max by (job, cloud) (kedge_resource_alarms{condition="DataLost"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "A resource that held data has vanished from {{ $labels.cloud }}."
          description: "`kedge status` names it, and `kedge drift` who deleted it. Restore it, or acknowledge the loss with `kedge release`."
      - alert: KedgeFight
        expr: max by (job, cloud) (kedge_resource_alarms{condition="Contested"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Something keeps undoing kedge's repairs in {{ $labels.cloud }}."
          description: "`kedge drift` names the field and the actor. Stop the other side, or list the field under a DriftPolicy's ignoreFields."
      - alert: KedgeObjectsFailing
        expr: sum by (job, class) (max by (job, class, cloud, state) (kedge_objects{state=~"failing|stalled"})) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Objects of class {{ $labels.class }} are failing."
          description: "`kedge status` lists them, and `kedge trace` gives each one's cause."
      - alert: KedgeProviderConfigFailing
        expr: max by (job, cloud) (kedge_provider_configs{state="failing"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "A ProviderConfig cannot connect to {{ $labels.cloud }}."
          description: "Run `kedge doctor`, which tries each one and says why. Its resources are not repaired meanwhile."
      - alert: KedgeBreakerOpen
        expr: max by (job, role) (max_over_time(kedge_breakers_open[2m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.role }} has paused calls to a cloud service that does not answer."
          description: "`kedge status` names the service and region. Check the network and the cloud's status page; calls resume by themselves."
      - alert: KedgeThrottled
        expr: sum by (job, cloud, service) (rate(kedge_cloud_calls_total{result="throttled"}[5m])) / sum by (job, cloud, service) (rate(kedge_cloud_calls_total[5m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cloud }} throttles over 5% of the calls to {{ $labels.service }}."
          description: "Others share the limit, or it is lower than documented. Lower --budget-share, or give the real one with --rate-limit."
      - alert: KedgeSweepsOverBudget
        expr: max by (job, cloud) (kedge_sweep_scopes{state="over_budget"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The call budget cannot meet the freshness asked for in {{ $labels.cloud }}."
          description: "Add an AuditFeed, raise --budget-share, or lengthen --sweep-interval or a DriftPolicy's maxStaleness."
      - alert: KedgeResourcesUnverified
        expr: max by (job, cloud) (kedge_overdue_resources) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Resources in {{ $labels.cloud }} are overdue for a check, so drift may go unseen."
          description: "`kedge status` gives each place's freshness and its sweep's error. Check that a watcher runs."
      - alert: KedgeAuditFeedUnhealthy
        expr: max by (job) (kedge_audit_feeds{state="failing"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "An audit feed is not trusted, so drift is found only by sweeps."
          description: "`kedge get auditfeeds` says why. Check the queue and the rule that fills it."
      - alert: KedgeRepairsSlow
        expr: histogram_quantile(0.9, sum by (job, cloud, le) (rate(kedge_drift_repair_seconds_bucket[30m]))) > 900
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Drift in {{ $labels.cloud }} often lives for over 15 minutes."
          description: "`kedge drift` shows where the time went: a late feed, a spent budget, a hold or a grace period."
      - alert: KedgeNotifierFailing
        expr: max by (job) (kedge_notifiers{state="failing"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Notifications are not being delivered."
          description: "`kedge get notifiers` says why. Each is retried for a day."
      - alert: KedgeBackupFailing
        expr: max by (job) (kedge_backup_failing) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Scheduled backups are failing."
          description: "Intake's log says why. Check the place that --backup-to names."
      - alert: KedgePausedAfterRestore
        expr: max by (job) (kedge_restore_paused) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The store was restored, and kedge changes nothing until it is resumed."
          description: "`kedge resume` shows what it would change."
