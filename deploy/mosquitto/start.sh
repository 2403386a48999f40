#!/bin/sh
# Makes the password file from the environment, so that none is kept on disk or shown on a command line.
set -eu
umask 077
rm -f /tmp/passwords
printf '%s\n' "${MQTT_PASSWORD:?}" "$MQTT_PASSWORD" | mosquitto_passwd -c /tmp/passwords thermowatch >/dev/null
exec mosquitto -c /mosquitto/config/mosquitto.conf
