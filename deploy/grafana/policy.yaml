apiVersion: 1
policies:
  - orgId: 1
    receiver: thermowatch-${ALERT_BY}
    group_by: [alertname] # a silent gateway is one message, however many assets it blinds
    group_wait: 30s
    group_interval: 5m
    repeat_interval: 12h
    routes:
      - receiver: thermowatch-${ALERT_BY}
        object_matchers: [[severity, "=", critical]]
        group_wait: 10s
        group_interval: 1m
        repeat_interval: 1h
