"""CPU per message, beside two exporters that model and store nothing. All three take the same feed at once."""

import math
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.benchmark._tanks import PROBES, cpu_s, feed, live_feed, tanks
from tests.support.replay import START_S
from tests.support.servers import COMMAND, Mosquitto, Process, free_port, get, program, service
from thermowatch.contract import Table
from thermowatch.engine.plant import parse_plant
from thermowatch.sim import player

TANKS = 100
DURATION_S = 70  # long enough to take in a checkpoint
BURST, BURSTS, WARM_UP, AT_REST_S = 30_000, 5, 3000, 3.0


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


@contextmanager
def all_three(period_s, clock):
    """The broker, our service, the two peers and their ports."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder))
        (folder / "plant.toml").write_text(f'clock = "{clock}"' + tanks(TANKS, f"{period_s}s", broker.url))
        ours = stack.enter_context(service(folder / "plant.toml", command=COMMAND)).ready()
        ports = free_port(), free_port()
        peers = [mqtt_exporter(folder, broker, ports[0]), mqtt2prometheus(folder, broker, ports[1])]
        for peer, port in zip(peers, ports, strict=True):
            stack.enter_context(peer).wait_until(lambda port=port: get(f"http://127.0.0.1:{port}/metrics")[0] == 200)
        yield broker, ours, peers
        assert {s.labels["outcome"] for s in ours.samples() if "source" in s.labels and s.value} == {"accepted"}
        assert ours.metric("thermowatch_history_bytes") > 0 and ours.metric("thermowatch_tank_charged_joules_total")
        for port in ports:
            assert f"tank{TANKS}" in get(f"http://127.0.0.1:{port}/metrics")[1]


def paced_us(period_s):
    with all_three(period_s, "wall") as (broker, ours, peers), ProcessPoolExecutor(1) as pool:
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
    return [1e6 * each_s / measured for each_s in used_s]


def burst_us():
    """Until all three have come to rest, and ours has written its history. A first burst warms them up."""
    messages = list(feed(TANKS, 1, (BURST + WARM_UP) / TANKS, START_S))
    with all_three(10, "feed") as (broker, ours, peers):
        for part in (messages[:WARM_UP], messages[WARM_UP:]):
            before_s = [cpu_s(running) for running in (ours, *peers)]
            player.play(parse_plant(tanks(1, "1s", broker.url)), part, math.inf)
            then_s, now_s = before_s, []
            while not now_s or max(now - then for now, then in zip(now_s, then_s, strict=True)) > 0.1:
                then_s = now_s or then_s
                time.sleep(AT_REST_S)
                now_s = [cpu_s(running) for running in (ours, *peers)]
        assert ours.metric("thermowatch_messages_total") == len(messages)
    return [1e6 * (after_s - each_s) / BURST for after_s, each_s in zip(now_s, before_s, strict=True)]


def report():
    bursts = sorted((burst_us() for _ in range(BURSTS)), key=lambda each: each[0] / each[2])
    runs = {"1,000 a second": paced_us(1), "100 a second": paced_us(10)}
    for name, at in (("median", BURSTS // 2), ("best", 0), ("worst", -1)):
        runs[f"A burst of {BURST:,}, the {name} of {BURSTS}"] = bursts[at]
    rows = [(name, ours, python, go, ours / python, ours / go) for name, (ours, python, go) in runs.items()]
    columns = ("Messages", "thermowatch", "mqtt-exporter", "mqtt2prometheus", "÷ mqtt-exporter", "÷ mqtt2prometheus")
    return [Table(f"CPU per message in µs: {TANKS} tanks of 14 probes, QoS 1, ten messages to a result", columns, rows)]
