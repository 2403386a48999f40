# For Prometheus, Alertmanager and thermowatch on one machine, without containers.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yaml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: thermowatch # the rules and dashboards know it by this name
    static_configs:
      - targets: ["127.0.0.1:9873"]
