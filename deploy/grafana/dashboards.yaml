apiVersion: 1
providers:
  - name: thermowatch
    folder: thermowatch
    type: file
    options:
      path: /etc/grafana/dashboards
