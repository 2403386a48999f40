# For `promtool test rules`.
rule_files: [../../deploy/prometheus/rules.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy service raises nothing, and nor does a short restart
    interval: 1m
    input_series:
      - { series: 'up{job="thermowatch",instance="a"}', values: 1x9 0 1x9 }
      - { series: &connected 'thermowatch_mqtt_connected{instance="a"}', values: 1x9 stale 0 1x8 }
      - { series: &ready 'thermowatch_ready{instance="a"}', values: 1x9 stale 0 1x8 }
      - { series: &subscribed 'thermowatch_mqtt_subscribed{instance="a"}', values: 1x9 stale 0 1x8 }
      - { series: &storage 'thermowatch_storage_ok{instance="a"}', values: 1x9 stale 1x9 }
      - { series: &fouling 'thermowatch_alarm{instance="a",asset="coil",alarm="fouling",severity="warning"}', values: 0x9 stale 0x9 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []

  - name: an alarm outlives a dead service and its slow start, and clears when the service says so
    interval: 1m
    input_series:
      - { series: &up 'up{job="thermowatch",instance="a"}', values: 1x4 0x119 1x20 }
      - { series: *ready, values: 1x4 stale _x119 0 0 1x18 }
      - { series: &coil 'thermowatch_asset_ok{instance="a",asset="coil"}', values: 1x4 stale _x119 0 0 1x18 }
      - { series: *fouling, values: 1x4 stale _x119 0 0 1x7 0x10 }
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="ThermowatchServiceDown"}', value: 1 }
          - { labels: '{alertname="ThermowatchFouling"}', value: 1 }
      - expr: min_over_time(asset:thermowatch_alarm:held[130m])
        eval_time: 130m
        exp_samples: [{ labels: '{asset="coil",alarm="fouling",severity="warning"}', value: 1 }]
      - expr: *firing
        eval_time: 131m
        exp_samples: [{ labels: '{alertname="ThermowatchFouling"}', value: 1 }]
      - { expr: *firing, eval_time: 140m, exp_samples: [] }

  - name: one shard's death holds its own alarms, and no other's
    interval: 1m
    input_series:
      - { series: *up, values: 1x4 0x20 }
      - { series: *fouling, values: 1x4 stale }
      - { series: 'up{job="thermowatch",instance="b"}', values: 1x25 }
      - { series: 'thermowatch_ready{instance="b"}', values: 1x25 }
      - { series: 'thermowatch_asset_ok{instance="b",asset="other"}', values: 1x25 }
      - { series: 'thermowatch_alarm{instance="b",asset="other",alarm="fouling",severity="warning"}', values: 1x9 0x15 }
    promql_expr_test:
      - expr: count by (asset) (ALERTS{alertname="ThermowatchFouling"})
        eval_time: 20m
        exp_samples: [{ labels: '{asset="coil"}', value: 1 }]

  - name: an asset that leaves the plant file takes its alarm with it
    interval: 1m
    input_series:
      - { series: *up, values: 1x10 }
      - { series: *ready, values: 1x10 }
      - { series: *coil, values: 1x4 stale }
      - { series: *fouling, values: 1x4 stale }
    promql_expr_test:
      - { expr: *firing, eval_time: 7m, exp_samples: [] }

  - name: a service that Prometheus has never heard of is down
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="ThermowatchServiceDown"}', value: 1 }]

  - name: a silent asset is critical
    interval: 1m
    input_series:
      - { series: 'thermowatch_alarm{instance="a",asset="coil",alarm="blind",severity="critical"}', values: 0 0 1 }
    promql_expr_test:
      - expr: count by (asset, severity) (ALERTS{alertname="ThermowatchBlind",alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{asset="coil",severity="critical"}', value: 1 }]

  - name: a lost broker stays lost when the service dies too
    interval: 1m
    input_series:
      - { series: *up, values: 1x9 0x30 }
      - { series: *connected, values: 1 0x8 stale }
      - { series: *ready, values: 1 0x8 stale }
      - { series: *storage, values: 1x9 stale }
    alert_rule_test:
      - alertname: ThermowatchBrokerLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: a has lost its MQTT broker, so no data is coming in.
              description: /readyz says why. Check the broker, the network and the login.
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="ThermowatchBrokerLost"}', value: 1 }]

  - name: a refused subscription, then a full disk
    interval: 1m
    input_series:
      - { series: *up, values: 1x20 }
      - { series: *connected, values: 1x20 }
      - { series: *subscribed, values: 0x9 1x10 }
      - { series: *ready, values: 0x20 }
      - { series: *storage, values: 1x9 0x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="ThermowatchSubscriptionRefused"}', value: 1 }]
      - expr: *firing
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="ThermowatchStorageFailing"}', value: 1 }]

  - name: a backlog is no refused subscription, and is told of only when it lasts
    interval: 1m
    input_series:
      - { series: *up, values: 1x50 }
      - { series: *connected, values: 1x50 }
      - { series: *subscribed, values: 1x50 }
      - { series: *ready, values: 0x39 1x10 }
      - { series: *storage, values: 1x50 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [] }
      - expr: *firing
        eval_time: 35m
        exp_samples: [{ labels: '{alertname="ThermowatchBacklogLasting"}', value: 1 }]
      - { expr: *firing, eval_time: 45m, exp_samples: [] }

  - name: troubles that pass
    interval: 1m
    input_series:
      - { series: *up, values: 1x120 }
      - { series: *ready, values: 1x120 }
      - { series: 'thermowatch_results_total{instance="a",outcome="refused"}', values: 0+1x40 40x80 }
      - { series: 'thermowatch_messages_total{instance="a",outcome="malformed"}', values: 0+1x40 40x80 }
      - { series: 'thermowatch_model_failures_total{instance="a",asset="coil"}', values: 0+1x40 40x80 }
      - { series: 'thermowatch_state_set_aside_timestamp_seconds{instance="a",asset="coil"}', values: 0x120 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="ThermowatchResultsLost"}', value: 1 }
          - { labels: '{alertname="ThermowatchMessagesMalformed"}', value: 1 }
          - { labels: '{alertname="ThermowatchModelFailing"}', value: 1 }
          - { labels: '{alertname="ThermowatchLearningSetAside"}', value: 1 }
      - { expr: *firing, eval_time: 70m, exp_samples: [] }
