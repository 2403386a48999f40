"""A thousand tanks at a thousand messages a second, beside a hundred at a hundred."""

import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path

import psutil

from tests.benchmark._tanks import cpu_s, live_feed, tanks
from tests.support.mqtt import Peer
from tests.support.servers import COMMAND, Mosquitto, get, service
from thermowatch.contract import Table

PERIOD_S, LATENESS_S, SCRAPE_EVERY_S, DURATION_S = 10, 3, 15, 140


def scrape(url):
    """In a process of its own, so that the subscriber's thread does not slow the reading."""
    start_s = time.perf_counter()
    text = get(f"{url}/metrics")[1]
    took_s = time.perf_counter() - start_s
    return text.count("\n"), took_s


def measure(count):
    with tempfile.TemporaryDirectory() as name, Mosquitto(Path(name)) as broker, ProcessPoolExecutor(2) as pool:
        plant = Path(name) / "plant.toml"
        plant.write_text(tanks(count, f"{PERIOD_S}s", broker.url))
        with service(plant, command=COMMAND) as running:
            before_s, scrapes_s, sizes_bytes = cpu_s(running.ready()), [], []
            feeding = pool.submit(live_feed, count, 1, DURATION_S, broker.url)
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
    columns = ("Tanks", "Lines scraped", "Memory, MB", "Slowest scrape, ms", "Latest result after due, s", "CPU, s")
    small, large = measure(100), measure(1000)
    title = f"One message a second from each tank for {DURATION_S} s, and a result every {PERIOD_S} s"
    return [
        Table(title, columns, [small, large], f"Ten times the tanks cost {large[-1] / small[-1]:.1f} times the CPU.")
    ]
