# Made by `python -m deploy.generate`. Change the declarations or the generator, not this file.
groups:
- name: thermowatch
  rules:
  - record: asset:thermowatch_alarm:held
    expr: max by (asset, alarm, severity) (thermowatch_alarm or (asset:thermowatch_alarm:held unless on (asset) (thermowatch_asset_ok
      and on (instance) thermowatch_ready == 1) and on () (up{job="thermowatch"} == 0 or thermowatch_ready == 0 or absent(up{job="thermowatch"}))))
  - record: instance:thermowatch_broker_lost:held
    expr: (instance:thermowatch_broker_lost:held and on (instance) up{job="thermowatch"} == 0) or max by (instance) (1
      - thermowatch_mqtt_connected)
  - record: instance:thermowatch_subscription_refused:held
    expr: (instance:thermowatch_subscription_refused:held and on (instance) up{job="thermowatch"} == 0) or max by (instance)
      ((1 - thermowatch_mqtt_subscribed) * thermowatch_mqtt_connected)
  - record: instance:thermowatch_backlog_lasting:held
    expr: (instance:thermowatch_backlog_lasting:held and on (instance) up{job="thermowatch"} == 0) or max by (instance)
      ((1 - thermowatch_ready) * thermowatch_mqtt_subscribed * thermowatch_storage_ok)
  - record: instance:thermowatch_storage_failing:held
    expr: (instance:thermowatch_storage_failing:held and on (instance) up{job="thermowatch"} == 0) or max by (instance)
      (1 - thermowatch_storage_ok)
  - record: instance:thermowatch_results_lost:held
    expr: (instance:thermowatch_results_lost:held and on (instance) up{job="thermowatch"} == 0) or max by (instance) (increase(thermowatch_results_total{outcome=~"refused|dropped"}[15m])
      > bool 0)
  - record: instance:thermowatch_messages_malformed:held
    expr: (instance:thermowatch_messages_malformed:held and on (instance) up{job="thermowatch"} == 0) or max by (instance)
      (increase(thermowatch_messages_total{outcome="malformed"}[15m]) > bool 0)
  - record: instance:thermowatch_model_failing:held
    expr: (instance:thermowatch_model_failing:held and on (instance) up{job="thermowatch"} == 0) or max by (instance)
      (increase(thermowatch_model_failures_total[15m]) > bool 0)
  - record: instance:thermowatch_learning_set_aside:held
    expr: (instance:thermowatch_learning_set_aside:held and on (instance) up{job="thermowatch"} == 0) or max by (instance)
      ((time() - thermowatch_state_set_aside_timestamp_seconds < bool 3600) or 0 * thermowatch_ready)
  - alert: ThermowatchServiceDown
    expr: ((1 - up{job="thermowatch"}) or absent(up{job="thermowatch"})) == 1
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: thermowatch cannot be seen, so the plant is not being watched.
      description: Read the logs of thermowatch and Prometheus, and start whichever has stopped.
  - alert: ThermowatchBrokerLost
    expr: (instance:thermowatch_broker_lost:held) == 1
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} has lost its MQTT broker, so no data is coming in.'
      description: /readyz says why. Check the broker, the network and the login.
  - alert: ThermowatchSubscriptionRefused
    expr: (instance:thermowatch_subscription_refused:held) == 1
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} is connected, but the broker does not grant a subscription.'
      description: /readyz names the topic. Allow it in the broker's access list, and restart thermowatch.
  - alert: ThermowatchBacklogLasting
    expr: (instance:thermowatch_backlog_lasting:held) == 1
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} is still working through a backlog, so its results are behind.'
      description: Nothing is lost while the broker's queue has room. If it does not end, check the load, or add shards.
  - alert: ThermowatchStorageFailing
    expr: (instance:thermowatch_storage_failing:held) == 1
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} cannot write its state, and takes no data until it can.'
      description: Free space on the disk of `storage.dir`, or mend its permissions, before the broker's queue fills.
  - alert: ThermowatchResultsLost
    expr: (instance:thermowatch_results_lost:held) == 1
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} has made results that the broker did not take.'
      description: The log says why. Let thermowatch publish under its prefix, and check the broker's limit on a packet's
        size.
  - alert: ThermowatchMessagesMalformed
    expr: (instance:thermowatch_messages_malformed:held) == 1
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} keeps getting messages that it cannot read.'
      description: Run `thermowatch check` to see them, and mend the source's `format` or the gateway.
  - alert: ThermowatchModelFailing
    expr: (instance:thermowatch_model_failing:held) == 1
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} has a model that fails.'
      description: The log names the asset and has the traceback. Report it as a bug.
  - alert: ThermowatchLearningSetAside
    expr: (instance:thermowatch_learning_set_aside:held) == 1
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} has set aside what an asset had learned, and is learning it anew.'
      description: The log says why. If that was not meant, put the plant file back and import a backup of the state.
  - alert: ThermowatchBlind
    expr: (asset:thermowatch_alarm:held{alarm="blind"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: blind. The status page has the evidence.'
      description: Check the gateway, its clock and the broker. `thermowatch check` shows what arrives.
  - alert: ThermowatchBadSignal
    expr: (asset:thermowatch_alarm:held{alarm="bad_signal"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: bad signal. The status page has the evidence.'
      description: Check the named sensors and their wiring.
  - alert: ThermowatchModelDrift
    expr: (asset:thermowatch_alarm:held{alarm="model_drift"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: model drift. The status page has the evidence.'
      description: Find what changed in the plant or its sensors. If the change is meant, run `thermowatch train` followed
        by an export or a recording of the time since.
  - alert: ThermowatchBaselineLost
    expr: (asset:thermowatch_alarm:held{alarm="baseline_lost"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: baseline lost. The status page has the evidence.'
      description: Undo the edit to get the old baseline back, or run `thermowatch baseline reset` when the asset is clean.
  - alert: ThermowatchRunningOut
    expr: (asset:thermowatch_alarm:held{alarm="running_out"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: running out. The status page has the evidence.'
      description: Start a chiller or boiler, or shed load, so that the tank lasts.
  - alert: ThermowatchWarmSupply
    expr: (asset:thermowatch_alarm:held{alarm="warm_supply"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: warm supply. The status page has the evidence.'
      description: Stop the discharge. If the tank was not spent, check the temperature at which it was charged.
  - alert: ThermowatchThickening
    expr: (asset:thermowatch_alarm:held{alarm="thickening"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: thickening. The status page has the evidence.'
      description: Check the diffusers and the flow rate, and flush the old thermocline out with a full cycle.
  - alert: ThermowatchLosingHeat
    expr: (asset:thermowatch_alarm:held{alarm="losing_heat"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: losing heat. The status page has the evidence.'
      description: Look for wet or missing insulation, and for a pipe that stays warm or cold with no pump running.
  - alert: ThermowatchInversion
    expr: (asset:thermowatch_alarm:held{alarm="inversion"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: inversion. The status page has the evidence.'
      description: Check the inlet temperatures and valves, and that the probes' heights are not upside down.
  - alert: ThermowatchFouling
    expr: (asset:thermowatch_alarm:held{alarm="fouling"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: fouling. The status page has the evidence.'
      description: Clean the fins, and vent and flush the tubes. Then run `thermowatch baseline reset`. Clean it, and
        purge any air from a condenser. Then run `thermowatch baseline reset`.
  - alert: ThermowatchOffBaseline
    expr: (asset:thermowatch_alarm:held{alarm="off_baseline"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: off baseline. The status page has the evidence.'
      description: Check the thermometers and flow meters. If the coil was cleaned, run `thermowatch baseline reset`.
  - alert: ThermowatchLowDeltaT
    expr: (asset:thermowatch_alarm:held{alarm="low_delta_t"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: low delta t. The status page has the evidence.'
      description: Look for an open bypass, a valve stuck open, a clogged coil, or a set point that it cannot reach.
  - alert: ThermowatchSidesDisagree
    expr: (asset:thermowatch_alarm:held{alarm="sides_disagree"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: sides disagree. The status page has the evidence.'
      description: Check both flow meters, the four thermometers, the humidity sensors and the glycol fraction. Check
        both flow meters, the four thermometers and the glycol fractions.
  - alert: ThermowatchValvePassing
    expr: (asset:thermowatch_alarm:held{alarm="valve_passing"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: valve passing. The status page has the evidence.'
      description: Check the valve's seat, its actuator and linkage, a bypass, and any manual override.
  - alert: ThermowatchValveNotDelivering
    expr: (asset:thermowatch_alarm:held{alarm="valve_not_delivering"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: valve not delivering. The status page has the evidence.'
      description: Check that the valve moves, that the isolating valves are open, and that the pump and the plant run.
  - alert: ThermowatchFreezing
    expr: (asset:thermowatch_alarm:held{alarm="freezing"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: freezing. The status page has the evidence.'
      description: Open the valve, run the pump, and shut the outdoor-air damper. Mute this for a coil that is drained.
  - alert: ThermowatchHighApproach
    expr: (asset:thermowatch_alarm:held{alarm="high_approach"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: high approach. The status page has the evidence.'
      description: Check the fill, nozzles, louvres and fan drives. After cleaning, run `thermowatch baseline reset`.
  - alert: ThermowatchSidesParted
    expr: (asset:thermowatch_alarm:held{alarm="sides_parted"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: sides parted. The status page has the evidence.'
      description: Check the thermometers, water meter and fans. After a change, run `thermowatch baseline reset`.
  - alert: ThermowatchWaterLoss
    expr: (asset:thermowatch_alarm:held{alarm="water_loss"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: water loss. The status page has the evidence.'
      description: Look for an overflowing basin, a stuck make-up or blowdown valve, and leaks.
  - alert: ThermowatchIcing
    expr: (asset:thermowatch_alarm:held{alarm="icing"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: icing. The status page has the evidence.'
      description: Slow or stop fans, put the water over fewer cells, or open the bypass.
  - alert: ThermowatchWaterBelowWetBulb
    expr: (asset:thermowatch_alarm:held{alarm="water_below_wet_bulb"}) == 1
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: water below wet bulb. The status page has the evidence.'
      description: Check the cold water and humidity sensors, and whether make-up water reaches the cold water sensor.
