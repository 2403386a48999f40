"""A plant of every kind, played to a broker while things are killed."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.cli.calling import call
from tests.support.mqtt import Peer
from tests.support.replay import START_S
from tests.support.servers import Mosquitto, service, wait_for
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.files.ledgers import ALARMS, CYCLES, DAYS
from thermowatch.files.plant_file import load_plant
from thermowatch.history.passing import PassingHistory
from thermowatch.history.reader import Span, stored_history
from thermowatch.sim import player
from thermowatch.sim.plant import simulate


def every_kind(folder, url, hours):
    """The plant file, the plant, its messages, and the results of an undisturbed replay."""
    path = folder / "plant.toml"
    path.write_text(example_plant(KIND_NAMES, "feed", url), encoding="utf-8")
    plant = parse_plant(path.read_text(encoding="utf-8"))
    messages = list(player.moments_as_messages(plant, simulate(plant, START_S, hours * 3600, per_period=2)))
    results = list(Engine(plant).run(messages))
    assert {result.kind for result in results if result.status == "ok"} == set(KIND_NAMES)
    return path, plant, messages, results


def assert_history(path, expected):
    """Beside the running service, `export` gives what a replay gives: results, days, cycles and alarms."""
    engine = Engine(load_plant(path))
    with closing(PassingHistory(engine)) as passing:
        for result in expected:
            passing.add(result)
        replayed, assets, out = passing.finish(), list(engine.monitors), path.with_name("export.jsonl")

        def has_all():
            with stored_history(engine.plant) as history:
                return all(history.extent(asset) == replayed.extent(asset) for asset in assets)

        wait_for(has_all, "the history to be written")
        assert call("export", path, "--out", out) == 0
        assert sorted(out.read_bytes().splitlines()) == sorted(result.as_json() for result in expected)
        with stored_history(engine.plant) as history:
            for ledger in (DAYS, CYCLES, ALARMS):
                assert list(ledger.rows(history, assets, Span())) == list(ledger.rows(replayed, assets, Span()))


def run_through_kills(folder, kills, broker_restarts, seed=0):
    """Raises unless MQTT and the history equal a replay. Gives the counts of messages, results and repeats."""
    rng = random.Random(seed)
    blows = ["kill"] * kills + ["restart"] * broker_restarts
    rng.shuffle(blows)
    with Mosquitto(folder) as broker, Peer(broker.port) as peer, ThreadPoolExecutor() as pool:
        path, plant, messages, expected = every_kind(folder, broker.url, hours=3 * len(blows))
        with service(path) as running:
            running.ready()
            for number, blow in enumerate(blows):
                # Each blow falls at a random moment in a burst of about a second, while the last is still being taken.
                burst = messages[number * len(messages) // len(blows) : (number + 1) * len(messages) // len(blows)]
                playing = pool.submit(player.play, plant, burst, 3 * 3600)
                time.sleep(rng.uniform(0.2, 1.2))
                if blow == "restart":
                    broker.stop()
                    broker.start()
                else:
                    running.kill()
                    running.start()
                    if rng.random() < 0.2:  # and again, as it recovers
                        time.sleep(rng.uniform(0.0, 1.0))
                        running.kill()
                        running.start()
                playing.result()
                running.ready()
            peer.assert_results(expected)
            assert_history(path, expected)
        published = sum(message.topic.endswith("/result") for message in peer.messages)
    return len(messages), len(expected), published - len(expected)
