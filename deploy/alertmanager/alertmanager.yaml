# For a Prometheus that loads ../prometheus/rules.yaml. It groups and repeats as ../grafana/policy.yaml does.
route:
  receiver: thermowatch
  group_by: [alertname] # a silent gateway is one message, however many assets it blinds
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: ['severity="critical"']
      group_wait: 10s
      group_interval: 1m
      repeat_interval: 1h

receivers:
  - name: thermowatch
    webhook_configs:
      - url: http://127.0.0.1:9099/alerts # put your own here
        send_resolved: true
