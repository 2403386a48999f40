# Made by `python -m deploy.generate`. Change the declarations or the generator, not this file.
apiVersion: 1
groups:
- orgId: 1
  name: thermowatch
  folder: thermowatch
  interval: 30s
  rules:
  - uid: tw-ServiceDown
    title: ThermowatchServiceDown
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (1 - up{job="thermowatch"}) or absent(up{job="thermowatch"})
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: Alerting
    execErrState: Alerting
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: thermowatch cannot be seen, so the plant is not being watched.
      description: Read the logs of thermowatch and Prometheus, and start whichever has stopped.
  - uid: tw-BrokerLost
    title: ThermowatchBrokerLost
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_broker_lost:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} has lost its MQTT broker, so no data is coming in.'
      description: /readyz says why. Check the broker, the network and the login.
  - uid: tw-SubscriptionRefused
    title: ThermowatchSubscriptionRefused
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_subscription_refused:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} is connected, but the broker does not grant a subscription.'
      description: /readyz names the topic. Allow it in the broker's access list, and restart thermowatch.
  - uid: tw-BacklogLasting
    title: ThermowatchBacklogLasting
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_backlog_lasting:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} is still working through a backlog, so its results are behind.'
      description: Nothing is lost while the broker's queue has room. If it does not end, check the load, or add shards.
  - uid: tw-StorageFailing
    title: ThermowatchStorageFailing
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_storage_failing:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} cannot write its state, and takes no data until it can.'
      description: Free space on the disk of `storage.dir`, or mend its permissions, before the broker's queue fills.
  - uid: tw-ResultsLost
    title: ThermowatchResultsLost
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_results_lost:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} has made results that the broker did not take.'
      description: The log says why. Let thermowatch publish under its prefix, and check the broker's limit on a packet's
        size.
  - uid: tw-MessagesMalformed
    title: ThermowatchMessagesMalformed
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_messages_malformed:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} keeps getting messages that it cannot read.'
      description: Run `thermowatch check` to see them, and mend the source's `format` or the gateway.
  - uid: tw-ModelFailing
    title: ThermowatchModelFailing
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_model_failing:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} has a model that fails.'
      description: The log names the asset and has the traceback. Report it as a bug.
  - uid: tw-LearningSetAside
    title: ThermowatchLearningSetAside
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: instance:thermowatch_learning_set_aside:held
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} has set aside what an asset had learned, and is learning it anew.'
      description: The log says why. If that was not meant, put the plant file back and import a backup of the state.
  - uid: tw-Blind
    title: ThermowatchBlind
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="blind"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: blind. The status page has the evidence.'
      description: Check the gateway, its clock and the broker. `thermowatch check` shows what arrives.
  - uid: tw-BadSignal
    title: ThermowatchBadSignal
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="bad_signal"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: bad signal. The status page has the evidence.'
      description: Check the named sensors and their wiring.
  - uid: tw-ModelDrift
    title: ThermowatchModelDrift
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="model_drift"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: model drift. The status page has the evidence.'
      description: Find what changed in the plant or its sensors. If the change is meant, run `thermowatch train` followed
        by an export or a recording of the time since.
  - uid: tw-BaselineLost
    title: ThermowatchBaselineLost
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="baseline_lost"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: baseline lost. The status page has the evidence.'
      description: Undo the edit to get the old baseline back, or run `thermowatch baseline reset` when the asset is clean.
  - uid: tw-RunningOut
    title: ThermowatchRunningOut
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="running_out"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: running out. The status page has the evidence.'
      description: Start a chiller or boiler, or shed load, so that the tank lasts.
  - uid: tw-WarmSupply
    title: ThermowatchWarmSupply
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="warm_supply"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: warm supply. The status page has the evidence.'
      description: Stop the discharge. If the tank was not spent, check the temperature at which it was charged.
  - uid: tw-Thickening
    title: ThermowatchThickening
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="thickening"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: thickening. The status page has the evidence.'
      description: Check the diffusers and the flow rate, and flush the old thermocline out with a full cycle.
  - uid: tw-LosingHeat
    title: ThermowatchLosingHeat
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="losing_heat"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: losing heat. The status page has the evidence.'
      description: Look for wet or missing insulation, and for a pipe that stays warm or cold with no pump running.
  - uid: tw-Inversion
    title: ThermowatchInversion
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="inversion"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: inversion. The status page has the evidence.'
      description: Check the inlet temperatures and valves, and that the probes' heights are not upside down.
  - uid: tw-Fouling
    title: ThermowatchFouling
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="fouling"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: fouling. The status page has the evidence.'
      description: Clean the fins, and vent and flush the tubes. Then run `thermowatch baseline reset`. Clean it, and
        purge any air from a condenser. Then run `thermowatch baseline reset`.
  - uid: tw-OffBaseline
    title: ThermowatchOffBaseline
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="off_baseline"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: off baseline. The status page has the evidence.'
      description: Check the thermometers and flow meters. If the coil was cleaned, run `thermowatch baseline reset`.
  - uid: tw-LowDeltaT
    title: ThermowatchLowDeltaT
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="low_delta_t"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: low delta t. The status page has the evidence.'
      description: Look for an open bypass, a valve stuck open, a clogged coil, or a set point that it cannot reach.
  - uid: tw-SidesDisagree
    title: ThermowatchSidesDisagree
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="sides_disagree"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: sides disagree. The status page has the evidence.'
      description: Check both flow meters, the four thermometers, the humidity sensors and the glycol fraction. Check
        both flow meters, the four thermometers and the glycol fractions.
  - uid: tw-ValvePassing
    title: ThermowatchValvePassing
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="valve_passing"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: valve passing. The status page has the evidence.'
      description: Check the valve's seat, its actuator and linkage, a bypass, and any manual override.
  - uid: tw-ValveNotDelivering
    title: ThermowatchValveNotDelivering
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="valve_not_delivering"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: valve not delivering. The status page has the evidence.'
      description: Check that the valve moves, that the isolating valves are open, and that the pump and the plant run.
  - uid: tw-Freezing
    title: ThermowatchFreezing
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="freezing"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: freezing. The status page has the evidence.'
      description: Open the valve, run the pump, and shut the outdoor-air damper. Mute this for a coil that is drained.
  - uid: tw-HighApproach
    title: ThermowatchHighApproach
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="high_approach"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: high approach. The status page has the evidence.'
      description: Check the fill, nozzles, louvres and fan drives. After cleaning, run `thermowatch baseline reset`.
  - uid: tw-SidesParted
    title: ThermowatchSidesParted
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="sides_parted"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: sides parted. The status page has the evidence.'
      description: Check the thermometers, water meter and fans. After a change, run `thermowatch baseline reset`.
  - uid: tw-WaterLoss
    title: ThermowatchWaterLoss
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="water_loss"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: water loss. The status page has the evidence.'
      description: Look for an overflowing basin, a stuck make-up or blowdown valve, and leaks.
  - uid: tw-Icing
    title: ThermowatchIcing
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="icing"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: icing. The status page has the evidence.'
      description: Slow or stop fans, put the water over fewer cells, or open the bypass.
  - uid: tw-WaterBelowWetBulb
    title: ThermowatchWaterBelowWetBulb
    condition: B
    data:
    - refId: A
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: asset:thermowatch_alarm:held{alarm="water_below_wet_bulb"}
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.5
    noDataState: KeepLast
    execErrState: KeepLast
    for: 0s
    annotations:
      summary: '{{ $labels.asset }}: water below wet bulb. The status page has the evidence.'
      description: Check the cold water and humidity sensors, and whether make-up water reaches the cold water sensor.
