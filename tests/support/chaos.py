"""A plant of every kind, played to a broker while things are killed."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.mqtt import Peer
from tests.support.replay import START_S
from tests.support.servers import Mosquitto, service
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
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


def run_through_kills(folder, kills, broker_restarts, seed=0):
    """Raises unless the results on MQTT equal the replay's. Gives the counts of messages, results and repeats."""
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
        published = sum(message.topic.endswith("/result") for message in peer.messages)
    return len(messages), len(expected), published - len(expected)
