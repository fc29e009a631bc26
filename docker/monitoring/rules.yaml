# The health of groundstream itself. Alerts about agents come from the monitor, through --alertmanager-url.
groups:
  - name: groundstream
    rules:
      - alert: GroundstreamWorkersAbsent
        expr: absent(groundstream_records_total)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No worker is being scraped, so answers may be going unchecked.
      - alert: GroundstreamWorkerStalled
        expr: groundstream_lag > 0 and increase(groundstream_records_total[10m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has records waiting, and reads none."
      - alert: GroundstreamWorkerCutOff
        expr: groundstream_partitions unless groundstream_lag
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from Kafka."
      - alert: GroundstreamWorkersBehind
        expr: sum(groundstream_lag) / (sum(rate(groundstream_records_total[10m])) > 0) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The backlog is more than 15 minutes of work. Add workers.
      - alert: GroundstreamCacheFailing
        expr: sum(rate(groundstream_cache_total{result="redis_errors"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Redis is failing. Verdicts are the same, but slower.
      - alert: GroundstreamMonitorAbsent
        expr: absent(groundstream_monitor_partitions)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No monitor is being scraped, so an agent may go wrong with no alert.
      - alert: GroundstreamMonitorBehind
        expr: groundstream_monitor_delay_seconds > 300 or (groundstream_monitor_partitions unless groundstream_monitor_lag)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} trails its topics or cannot read them, so alerts come late."
      - alert: GroundstreamSinkDown
        expr: sum by (sink) (groundstream_monitor_alerts_waiting) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Alerts are waiting for the {{ $labels.sink }} sink."
      - alert: GroundstreamAlertsDropped
        expr: sum by (sink) (increase(groundstream_monitor_alerts_dropped_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.sink }} sink will never get some alerts. See the monitor's log."
