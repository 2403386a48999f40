"""A thousand assets of all kinds at a thousand messages a second, beside a hundred at a hundred."""

import itertools
import json
import math
import re
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import cache
from pathlib import Path

import orjson
import psutil

from tests.benchmark._tanks import cpu_s
from tests.support.mqtt import Peer
from tests.support.replay import DAY_S, HOUR_S, START_S, simulated_rows
from tests.support.servers import COMMAND, Mosquitto, get, service
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.files.plant_file import load_plant
from thermowatch.formats.times import iso_time
from thermowatch.learning.state import pack, unpack
from thermowatch.service.store import Store, seal
from thermowatch.sim import player
from thermowatch.sim.plant import simulate

PERIOD_S, LATENESS_S, SCRAPE_EVERY_S, DURATION_S = 10, 3, 15, 140


def scrape(url):
    """In a process of its own, so that the subscriber's thread does not slow the reading."""
    start_s = time.perf_counter()
    text = get(f"{url}/metrics")[1]
    took_s = time.perf_counter() - start_s
    return text.count("\n"), took_s


def mixed(count, url):
    text = example_plant(KIND_NAMES, url=url).replace('period = "1m"', f'period = "{PERIOD_S}s"')
    text = re.sub(r"\[(sources|assets)\.(\w+)\].*", rf'[\1."\2{{}}"]\neach = {{ from = 1, to = {count // 5} }}', text)
    return re.sub(r'^((?:topic|source) = "[\w/]+)"', r'\1{}"', text, flags=re.MULTILINE)


@cache
def learned():
    """What each kind has learned in ten days, by when its memories are full."""
    text = example_plant(KIND_NAMES).replace('period = "1m"', 'period = "5m"')
    engine = Engine(parse_plant(text))
    deque(engine.run(simulated_rows(text, 10 * DAY_S)[0]), 0)
    return {kind: pack(monitor.learned()) for kind, monitor in engine.monitors.items()}


def store_learning(path):
    engine = Engine(load_plant(path))
    for monitor in engine.monitors.values():
        monitor.restore_learned(unpack(learned()[monitor.asset.kind.name]))
    with closing(Store(engine.plant.storage_folder)) as store:
        store.checkpoint(((name, seal(monitor.state())) for name, monitor in engine.monitors.items()), {})


def live_feed(count, url):
    """One asset of each kind is simulated, and stands for all of its kind. Gives how many messages were sent."""
    model = parse_plant(example_plant(KIND_NAMES, url=url).replace('period = "1m"', 'period = "1s"'))
    moments, start_s = list(simulate(model, START_S + 12 * HOUR_S, DURATION_S)), math.ceil(time.time())

    def messages():
        for (step, moment), number in itertools.product(enumerate(moments), range(count)):
            kind, time_s = KIND_NAMES[number % 5], round(start_s + step + number / count, 3)
            payload = orjson.dumps({"time": iso_time(time_s), **moment.fields[kind]})
            yield Message(f"plant/{kind}{number // 5 + 1}", payload, time_s)

    return player.play(model, messages(), 1.0, origin_s=time.time())


def measure(count):
    with tempfile.TemporaryDirectory() as name, Mosquitto(Path(name)) as broker, ProcessPoolExecutor(2) as pool:
        plant = Path(name) / "plant.toml"
        plant.write_text(mixed(count, broker.url), encoding="utf-8")
        store_learning(plant)
        with service(plant, command=COMMAND) as running:
            before_s, scrapes_s, sizes_bytes = cpu_s(running.ready()), [], []
            feeding = pool.submit(live_feed, count, broker.url)
            with Peer(broker.port, "thermowatch/+/result") as peer:
                while not feeding.done():
                    time.sleep(SCRAPE_EVERY_S)
                    series, scrape_s = pool.submit(scrape, running.url).result()
                    scrapes_s.append(scrape_s)
                    sizes_bytes.append(psutil.Process(running.process.pid).memory_info().rss)
            used_s = cpu_s(running) - before_s
            running.wait_for_metric("thermowatch_messages_total", feeding.result(), outcome="accepted")
    to_wall_s = time.time() - time.monotonic()
    delays_s = [
        message.timestamp + to_wall_s - datetime.fromisoformat(json.loads(message.payload)["time"]).timestamp()
        for message in peer.messages
    ]
    assert len(delays_s) >= count * (DURATION_S // PERIOD_S - 1)
    return count, series, max(sizes_bytes) / 1e6, 1e3 * max(scrapes_s), max(delays_s) - LATENESS_S, used_s


def report():
    columns = ("Assets", "Lines scraped", "Memory, MB", "Slowest scrape, ms", "Latest result after due, s", "CPU, s")
    small, large = measure(100), measure(1000)
    title = f"One message a second from each asset for {DURATION_S} s, and a result every {PERIOD_S} s"
    return [
        Table(title, columns, [small, large], f"Ten times the assets cost {large[-1] / small[-1]:.1f} times the CPU.")
    ]
