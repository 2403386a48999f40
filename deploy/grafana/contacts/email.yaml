apiVersion: 1
contactPoints:
  - orgId: 1
    name: thermowatch-email
    receivers:
      - uid: thermowatch-email
        type: email
        settings:
          addresses: $ALERT_TO # with braces, Grafana would expand each $ in the value too
