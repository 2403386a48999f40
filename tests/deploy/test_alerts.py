"""From a fault in a plant to a webhook: Mosquitto, the service, Prometheus with the shipped rules, and Alertmanager."""

import math
import subprocess
import time
from datetime import datetime

import yaml

from tests.deploy.files import load
from tests.support.alerts import SHIPPED, Alertmanager, Webhook
from tests.support.prometheus import Prometheus
from tests.support.replay import HOUR_S, START_S
from tests.support.servers import Mosquitto, program, service
from thermowatch.engine.alarms import BAD_SIGNAL
from thermowatch.engine.examples import example_plant
from thermowatch.files.plant_file import load_plant
from thermowatch.sim import player
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import simulate


def test_a_failed_probe_is_raised_outlives_the_service_and_is_resolved(tmp_path):
    with Mosquitto(tmp_path) as broker, Webhook() as webhook, Alertmanager(tmp_path, webhook) as alertmanager:
        path = tmp_path / "plant.toml"
        path.write_text(example_plant(["tank"], "feed", broker.url), encoding="utf-8")
        plant, fault = load_plant(path), parse_fault("tank:dead,field=T03,start=10m,lasts=50m")
        messages = list(player.moments_as_messages(plant, simulate(plant, START_S, 2 * HOUR_S, faults=[fault])))
        running = service(path)
        with running, Prometheus(tmp_path, running.address, alertmanager.address) as prometheus:
            running.ready()
            player.play(plant, messages[: len(messages) // 2 - 5], math.inf)
            alertmanager.wait_until(webhook.heard, "the alert")
            assert webhook.heard() == [("ThermowatchBadSignal", "tank", "firing")]
            (alert,) = webhook.alerts
            assert alert["labels"]["severity"] == "warning" and alert["annotations"]["description"] == BAD_SIGNAL.advice
            assert alert["annotations"]["summary"].startswith("tank: bad signal.")

            running.kill()
            prometheus.wait_until(lambda: not prometheus.ask("query", query="thermowatch_alarm")["result"])
            running.start().ready()
            mended_s = time.time()
            player.play(plant, messages[len(messages) // 2 - 5 :], math.inf)
            alertmanager.wait_until(lambda: len(webhook.alerts) > 1, "its end")
    assert webhook.heard()[1:] == [("ThermowatchBadSignal", "tank", "resolved")]
    assert webhook.alerts[1]["startsAt"] == alert["startsAt"]
    assert datetime.fromisoformat(webhook.alerts[1]["endsAt"]).timestamp() > mended_s - 1


def test_alertmanager_takes_the_shipped_file_and_paces_alerts_as_grafana_does():
    subprocess.run([program("amtool"), "check-config", SHIPPED], check=True, capture_output=True)
    ours, (grafanas,) = yaml.safe_load(SHIPPED.read_text())["route"], load("grafana/policy.yaml")["policies"]
    for route, other in zip((ours, *ours["routes"]), (grafanas, *grafanas["routes"]), strict=True):
        for key in ("group_by", "group_wait", "group_interval", "repeat_interval"):
            assert route.get(key) == other.get(key)
        assert route.get("matchers", []) == ['{}{}"{}"'.format(*each) for each in other.get("object_matchers", [])]
