# The targets are those of Compose. Put the monitor's token in the file `token`, beside this one.
global:
  scrape_interval: 30s
rule_files: [rules.yaml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]
scrape_configs:
  - job_name: groundstream-worker
    dns_sd_configs: [{names: [worker], type: A, port: 8080}]
  - job_name: groundstream-monitor
    authorization: {credentials_file: token}
    dns_sd_configs: [{names: [monitor], type: A, port: 8080}]
