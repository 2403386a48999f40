"""CPU per message, beside two exporters that model and store nothing. All three take the same feed at once."""

import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.benchmark._tanks import PROBES, cpu_s, live_feed, tanks
from tests.support.servers import COMMAND, Mosquitto, Process, free_port, get, program, service
from thermowatch.contract import Table

TANKS = 100
DURATION_S = 70  # long enough to take in a checkpoint


def mqtt_exporter(folder, broker, port):
    settings = {
        "MQTT_PORT": str(broker.port),
        "MQTT_TOPIC": "plant/#",
        "PROMETHEUS_ADDRESS": "127.0.0.1",
        "PROMETHEUS_PORT": str(port),
        "LOG_LEVEL": "WARNING",
    }
    command = [Path(sys.prefix) / "peer" / "bin" / "mqtt-exporter"]
    return Process(command, folder / "mqtt-exporter.log", env=os.environ | settings)


def mqtt2prometheus(folder, broker, port):
    metrics = "".join(f"  - {{prom_name: {name}, mqtt_name: {name}, type: gauge}}\n" for name in (*PROBES, "flow"))
    config = folder / "mqtt2prometheus.yaml"
    config.write_text(
        f"mqtt: {{server: 'tcp://127.0.0.1:{broker.port}', topic_path: plant/+, qos: 1}}\nmetrics:\n{metrics}"
    )
    options = ["-config", config, "-listen-address", "127.0.0.1", "-listen-port", port]
    return Process([program("prometheus-mqtt-exporter"), *options], folder / "mqtt2prometheus.log")


def microseconds_per_message(period_s):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder))
        (folder / "plant.toml").write_text(tanks(TANKS, f"{period_s}s", broker.url))
        ours = stack.enter_context(service(folder / "plant.toml", command=COMMAND)).ready()
        ports = free_port(), free_port()
        peers = [mqtt_exporter(folder, broker, ports[0]), mqtt2prometheus(folder, broker, ports[1])]
        for peer, port in zip(peers, ports, strict=True):
            stack.enter_context(peer).wait_until(lambda port=port: get(f"http://127.0.0.1:{port}/metrics")[0] == 200)
        pool = stack.enter_context(ProcessPoolExecutor(1))
        feeding = pool.submit(live_feed, TANKS, period_s / 10, DURATION_S + 2 * period_s + 15, broker.url)
        while not ours.metric("thermowatch_tank_thermocline_thickness_meters"):
            assert not feeding.done(), feeding.result()
            time.sleep(1)

        before = ours.metric("thermowatch_messages_total", outcome="accepted")
        before_s = [cpu_s(running) for running in (ours, *peers)]
        time.sleep(DURATION_S)
        used_s = [cpu_s(running) - then_s for running, then_s in zip((ours, *peers), before_s, strict=True)]
        measured = ours.metric("thermowatch_messages_total", outcome="accepted") - before

        ours.wait_for_metric("thermowatch_messages_total", feeding.result())
        assert {s.labels["outcome"] for s in ours.samples() if "source" in s.labels and s.value} == {"accepted"}, [
            s for s in ours.samples() if "source" in s.labels and s.value
        ][:5]
        for port in ports:
            assert f"tank{TANKS}" in get(f"http://127.0.0.1:{port}/metrics")[1]
    return [1e6 * each_s / measured for each_s in used_s]


def report():
    rows = []
    for period_s in (1, 10):
        ours, python, go = microseconds_per_message(period_s)
        rows.append((10 * TANKS // period_s, ours, python, go, ours / python, ours / go))
    columns = ("Messages/s", "thermowatch", "mqtt-exporter", "mqtt2prometheus", "÷ mqtt-exporter", "÷ mqtt2prometheus")
    return [Table(f"CPU per message in µs: {TANKS} tanks of 14 probes, QoS 1, ten messages to a result", columns, rows)]
