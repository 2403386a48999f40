# Fill in .env (see .env.example), then: docker compose up --detach
# With `--profile simulator`, a simulated plant feeds it.
name: thermowatch

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates

x-plant-file: &plant-file
  type: bind
  source: ${PLANT_FILE:-./plant.toml}
  target: /plant/plant.toml
  read_only: true
  bind: { create_host_path: false }

x-thermowatch: &thermowatch
  <<: *confined
  build: { context: .., dockerfile: deploy/Dockerfile }
  depends_on: [mosquitto]
  environment:
    THERMOWATCH_MQTT_PASSWORD: ${MQTT_PASSWORD:?set it in .env}

services:
  mosquitto:
    <<: *confined
    image: eclipse-mosquitto:2.0.22
    user: "1883:1883"
    entrypoint: [sh, /mosquitto/config/start.sh]
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?set it in .env}
    ports: ["${MQTT_ADDRESS:-127.0.0.1}:1883:1883"]
    volumes:
      - ./mosquitto:/mosquitto/config:ro
      - mosquitto:/mosquitto/data

  thermowatch:
    <<: *thermowatch
    stop_grace_period: 1m # for the last checkpoint
    ports: ["127.0.0.1:9873:9873"]
    volumes:
      - *plant-file
      - state:/plant/state

  simulator:
    <<: *thermowatch
    profiles: [simulator]
    command: [simulate, plant.toml]
    healthcheck: { disable: true }
    volumes:
      - *plant-file

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=400d
      - --storage.tsdb.retention.size=20GB
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.2
    depends_on: [prometheus]
    environment:
      ALERT_BY: ${ALERT_BY:-webhook}
      ALERT_TO: ${ALERT_TO:?set it in .env}
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_SMTP_ENABLED: "true"
      GF_SMTP_HOST: ${SMTP_HOST:-}
      GF_SMTP_USER: ${SMTP_USER:-}
      GF_SMTP_PASSWORD: ${SMTP_PASSWORD:-}
      GF_SMTP_FROM_ADDRESS: ${SMTP_FROM:-}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      # Nothing but alerts leaves the plant.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/thermowatch.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/thermowatch.yaml:ro
      - ./grafana/rules.yaml:/etc/grafana/provisioning/alerting/rules.yaml:ro
      - ./grafana/policy.yaml:/etc/grafana/provisioning/alerting/policy.yaml:ro
      - type: bind
        source: ./grafana/contacts/${ALERT_BY:-webhook}.yaml
        target: /etc/grafana/provisioning/alerting/contact.yaml
        read_only: true
        bind: { create_host_path: false }
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  mosquitto:
  state:
  prometheus:
  grafana:
