global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yaml

scrape_configs:
  # The rules and dashboards know the job by this name. List each shard here: one that service discovery
  # has dropped is not seen to be down.
  - job_name: thermowatch
    static_configs:
      - targets: ["thermowatch:9873"]
