"""Two shards on a three-node NATS cluster, which loses a node in mid-burst. It needs nats-server."""

import json
import math
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.support.chaos import every_kind
from tests.support.mqtt import Peer
from tests.support.servers import Process, free_port, program, service, wait_for
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.files.plant_file import load_plant
from thermowatch.history.reader import Span, stored_history
from thermowatch.mqtt.client import BrokerError
from thermowatch.mqtt.listen import listen
from thermowatch.sim import player

RUNS, BURST_S = 3, 30.0
REDELIVERY_S = 35.0  # NATS sends a message again after 30 s with no answer
# The command, which also writes down each message that its broker hands it.
WITNESSED = """
import json, sys
from thermowatch.cli.main import main
from thermowatch.mqtt.client import Connection
log, acknowledge = open(sys.argv.pop(1), "w", buffering=1), Connection.acknowledge
def witnessed(connection):
    log.writelines(json.dumps([m.topic, m.payload.decode(), m.arrival_s]) + "\\n" for m, *_ in connection.deliveries)
    return acknowledge(connection)
Connection.acknowledge = witnessed
main()
"""


def nats_cluster(folder):
    ports = [{role: free_port() for role in ("client", "route", "mqtt")} for _ in range(3)]
    routes = ", ".join(f"nats://127.0.0.1:{own['route']}" for own in ports)
    nodes = []
    for number, own in enumerate(ports):
        config = folder / f"nats-{number}.conf"
        config.write_text(
            f"server_name: n{number}\nlisten: 127.0.0.1:{own['client']}\n"
            f'jetstream {{ store_dir: "{folder}/nats-{number}" }}\n'
            f"cluster {{ name: plant, listen: 127.0.0.1:{own['route']}, routes: [{routes}] }}\n"
            f"mqtt {{ listen: 127.0.0.1:{own['mqtt']} }}\n"
        )
        nodes.append(Process([program("nats-server"), "-c", config], folder / f"nats-{number}.log"))
    return nodes, ports


def carries_qos_1(port):
    """NATS confirms a publish before it has stored it, so only a round trip shows that the cluster is whole."""
    plant = parse_plant(example_plant(["spouted_bed"], url=f"mqtt://127.0.0.1:{port}").replace("plant/", "probe/"))
    until_s = time.monotonic() + 2

    def send_until_heard():
        player.play(plant, [Message("probe/spouted_bed", b"{}", 0)], math.inf)
        return time.monotonic() > until_s

    try:
        return any(listen(plant, stopped=send_until_heard))
    except BrokerError:
        return False


def run_through_node_loss(folder, seed):
    """Raises unless each shard's results are a replay's of the messages that reached it."""
    nodes, ports = nats_cluster(folder)
    urls = [f"mqtt://127.0.0.1:{own['mqtt']}" for own in ports]
    path, plant, messages, _ = every_kind(folder, urls[1], hours=6)
    path.write_text(path.read_text().replace(f'"{urls[1]}"', f'"{urls[0]}"\nfallback_urls = ["{urls[2]}"]'))
    logs = [folder / f"taken-{index}.jsonl" for index in range(2)]
    with ExitStack() as stack:
        for node in nodes:
            stack.enter_context(node)
        for own in ports:
            wait_for(lambda own=own: carries_qos_1(own["mqtt"]), "the cluster")
        peer = stack.enter_context(Peer(ports[1]["mqtt"], "thermowatch/+/result"))
        shards = [
            stack.enter_context(service(path, "--shard", f"{index}/2", command=(sys.executable, "-c", WITNESSED, log)))
            for index, log in enumerate(logs)
        ]
        for shard in shards:
            shard.ready()

        playing = stack.enter_context(ThreadPoolExecutor()).submit(player.play, plant, messages, 6 * 3600 / BURST_S)
        time.sleep(random.Random(seed).uniform(0.2, 0.4) * BURST_S)
        nodes[0].kill()  # the one that both shards are on
        assert playing.result() == len(messages)  # the cluster has confirmed every one
        for shard in shards:
            shard.ready()
        sizes = None
        while sizes != (sizes := [log.stat().st_size for log in logs]):
            time.sleep(REDELIVERY_S)
        in_order = sum(shard.metric("thermowatch_messages_total", outcome="accepted") for shard in shards)
        assert [shard.stop() for shard in shards] == [0, 0]
        published = {message.payload for message in peer.messages}

    taken = [[Message(t, p.encode(), s) for t, p, s in map(json.loads, log.read_text().splitlines())] for log in logs]
    replayed = [each for index in range(2) for each in Engine(plant.shard(index, 2)).run(taken[index])]
    latest = {(each.asset, each.time_s): each.as_json() for each in replayed}
    with stored_history(load_plant(path)) as history:
        stored = [each.result.as_json() for each in history.results(plant.assets, Span())]
    assert sorted(stored) == sorted(latest.values()) and published <= {each.as_json() for each in replayed}
    reached = {message[:2] for part in taken for message in part}
    return len(messages), len(reached), in_order, len(replayed), len(published)


def report():
    rows = []
    for seed in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(run_through_node_loss(Path(folder), seed))
    title = (
        "Two shards on three NATS nodes lose their node in mid-burst: the results are a replay's of what reached them"
    )
    return [Table(title, ("Messages", "Reached a shard", "In time", "Results", "Reached a subscriber"), rows)]
