apiVersion: 1
contactPoints:
  - orgId: 1
    name: thermowatch-webhook
    receivers:
      - uid: thermowatch-webhook
        type: webhook
        settings:
          url: $ALERT_TO # with braces, Grafana would expand each $ in the value too
