"""Two shards on a three-node NATS cluster, which loses a node. It needs nats-server."""

import math
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support.chaos import every_kind
from tests.support.mqtt import Peer
from tests.support.servers import Process, free_port, program, service, wait_for
from thermowatch.contract import Table
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.mqtt.client import BrokerError
from thermowatch.mqtt.listen import listen
from thermowatch.sim import player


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


def run_through_node_loss(folder):
    """Raises unless the results on MQTT equal the replay's. Gives the counts of messages and results."""
    nodes, ports = nats_cluster(folder)
    urls = [f"mqtt://127.0.0.1:{own['mqtt']}" for own in ports]
    path, plant, messages, expected = every_kind(folder, urls[1], hours=3)
    path.write_text(path.read_text().replace(f'"{urls[1]}"', f'"{urls[0]}"\nfallback_urls = ["{urls[2]}"]'))
    with ExitStack() as stack:
        for node in nodes:
            stack.enter_context(node)
        for own in ports:
            wait_for(lambda own=own: carries_qos_1(own["mqtt"]), "the cluster")
        peer = stack.enter_context(Peer(ports[1]["mqtt"], "thermowatch/+/result"))
        shards = [stack.enter_context(service(path, "--shard", f"{index}/2")) for index in range(2)]
        for shard in shards:
            shard.ready()

        half = len(messages) // 2
        player.play(plant, messages[:half], math.inf)
        wait_for(lambda: len(peer.results()) >= len(expected) // 2, "the first half")
        nodes[0].kill()  # the one that both shards are on
        for own in ports[1:]:
            wait_for(lambda own=own: carries_qos_1(own["mqtt"]), "the two nodes that are left")
        player.play(plant, messages[half:], math.inf)
        peer.assert_results(expected)
    return len(messages), len(expected)


def report():
    with tempfile.TemporaryDirectory() as folder:
        counts = run_through_node_loss(Path(folder))
    title = "Two shards on three NATS nodes: through the loss of their node, every result equals the replay's"
    return [Table(title, ("Messages", "Results"), [counts])]
