import json
import time
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.bed import RESULTS, TOPIC, bed_plant, beds_plant, sample
from tests.support.home_assistant import DISCOVERY, devices, showing, shown
from tests.support.mqtt import Peer
from tests.support.replay import HOUR_S, simulated_rows
from tests.support.servers import Mosquitto, service, wait_for
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import Mqtt
from thermowatch.mqtt.client import Connection, access_for
from thermowatch.mqtt.outbox import Letter, Outbox
from thermowatch.service import discovery, home_assistant
from thermowatch.service.store import Store
from thermowatch.service.topics import device_id, discovery_topic
from thermowatch.service.view import View

ON = "home_assistant = true"
NUSSELT = "Kmiec (equation 3)"
# The end of a value's name: its unit, how many of that are in the SI unit, its device class and its state class.
EXPECTED = {
    "_joules_total": ("kWh", 1 / 3.6e6, "energy", "total_increasing"),
    "_joules": ("kWh", 1 / 3.6e6, "energy_storage", "measurement"),
    "_watts": ("kW", 1e-3, "power", "measurement"),
    "_celsius": ("°C", 1, "temperature", "measurement"),
    "_cubic_meters": ("m³", 1, "volume_storage", "measurement"),
    "_meters": ("m", 1, "distance", "measurement"),
    "_seconds": ("min", 1 / 60, "duration", "measurement"),
    "_ratio": ("%", 100, None, "measurement"),
    "_watts_per_kelvin": ("W/K", 1, None, "measurement"),
    "_watts_per_m2_kelvin": ("W/m²K", 1, None, "measurement"),
    "_kelvin": ("K", 1, None, "measurement"),
    "_kg_per_second": ("g/s", 1e3, None, "measurement"),
    "_m2_kelvin_per_watt": ("m²K/kW", 1e3, None, "measurement"),
    "_kelvin_per_watt": ("K/MW", 1e6, None, "measurement"),
    "": (None, 1, None, "measurement"),
}


@pytest.fixture
def peer(broker):
    with Peer(broker.port, "#") as connected:
        yield connected


def retained(broker):
    with Peer(broker.port, "#") as latecomer:
        latecomer.publish("end", "")
        wait_for(lambda: latecomer.payloads("end"))
    latecomer.messages = [message for message in latecomer.messages if message.retain]  # once no more can come
    return latecomer


def device_of(engine, name):
    return json.loads(discovery.device(engine.plant, engine.monitors[name], "status", {}))


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_each_value_shows_in_its_unit_and_classes_or_is_unknown_with_its_reason(kind):
    text = example_plant([kind]).replace('period = "1m"', 'period = "10m"')
    engine = Engine(parse_plant(text))
    device, unheard = device_of(engine, kind), View(engine).result(kind)
    results = list(engine.run(simulated_rows(text, 12 * HOUR_S, seed=1)[0]))
    for result in (unheard, *results[::-15]):
        entities = shown(device, result.as_json())
        assert entities["Status"][0] == result.status
        for value in engine.monitors[kind].asset.kind.published:
            if value.profile or value.ahead:
                continue
            entity, known = device["components"][value.name], result.values[value.name]
            state, attributes = entities[value.title]
            assert attributes["reason"] == result.unknown.get(value.name)
            if value.classes or value.text:
                assert state == known and "state_class" not in entity
                continue
            unit, gain, *classes = next(row for end, row in EXPECTED.items() if value.name.endswith(end))
            assert [entity.get(key) for key in ("unit_of_measurement", "device_class", "state_class")] == [
                unit,
                *classes,
            ]
            numbers = [known, *result.intervals.get(value.name, (None, None))]
            expected = pytest.approx([number and number * gain for number in numbers], abs=1e-6)
            assert [state, attributes["lower"], attributes["upper"]] == expected


def test_forecasts_go_by_their_hours_and_an_alarm_is_not_called_clear_on_a_blind_asset():
    text = example_plant(["tank"]).replace('period = "1m"', "forecast_hours = [0.5, 2]\nalarms.inversion.muted = true")
    engine, name = Engine(parse_plant(text)), "forecast_state_of_charge_ratio"
    device, result = device_of(engine, "tank"), View(engine).result("tank").as_dict()
    raised = {"name": "warm_supply", "severity": "warning", "since": "then", "message": '{{ 1 }} "hot"'}
    entities = shown(device, json.dumps(result | {"alarms": [raised]}))
    assert entities["Warm supply alarm"] == ("ON", raised) and "Inversion alarm" not in entities
    assert (entities["Thickening alarm"][0], entities["Forecast in 2 h"][0]) == (None, None)
    assert device["components"]["alarm_thickening"]["device_class"] == "problem"

    result["values"][name], result["intervals"][name] = [0.5, 0.25], [[0.4, 0.1], [0.6, 0.3]]
    entities = shown(device, json.dumps(result | {"status": "ok", "unknown": {}}))
    assert entities["Thickening alarm"] == ("OFF", {}) and entities["Forecast in 0.5 h"][0] == 50
    assert entities["Forecast in 2 h"] == (25, {"reason": None, "lower": 10, "upper": 30})


NAMES = st.text("aA_- /2d%é{'", min_size=1, max_size=3)


@settings(max_examples=20)
@given(st.sets(st.tuples(NAMES, NAMES), min_size=10))
def test_no_two_names_or_prefixes_share_an_id(pairs):
    pairs |= {("a", "-b"), ("a-", "b"), ("a", "b c"), ("a", "b_c"), ("a", "b-20c"), ("a--b", "c"), ("a", "b--c")}
    assets = [(SimpleNamespace(mqtt=Mqtt(prefix=prefix)), name) for prefix, name in pairs]
    assert len({device_id(*asset) for asset in assets}) == len(pairs)
    assert all(DISCOVERY.fullmatch(discovery_topic(*asset)) for asset in assets)


def test_devices_come_and_go_with_the_plant_file_and_with_their_shards(tmp_path, broker, peer):
    names = ["{{ 1 / 0 }}", "Joe's #1/+", "a b", "a_b", "冷却塔"]
    with service(beds_plant(tmp_path, broker.url, names, mqtt=ON)) as running:
        running.ready()
        peer.publish(TOPIC, sample(0))
        peer.publish(TOPIC, sample(1))
        wait_for(lambda: all(showing(peer, name).get(NUSSELT, [0])[0] for name in names))
        ids = [entity["unique_id"] for each in devices(peer).values() for entity in each["components"].values()]
        assert len(set(ids)) == len(ids)
        assert running.metric("thermowatch_results_total") <= 2 * len(names)
    wait_for(lambda: not showing(peer, "a b"), "the will")

    timing = 'period = "1m"\nalarms.model_drift.muted = true'
    path = beds_plant(tmp_path, broker.url, names := [*names[1:], "new"], mqtt=ON, timing=timing)
    with service(path, "--shard", "0/2") as first, service(path, "--shard", "1/2") as second:
        wait_for(lambda: devices(peer).keys() == set(names) and all(showing(peer, name) for name in names))
        assert devices(retained(broker)).keys() == set(names)
        assert devices(peer)["a b"]["components"]["alarm_model_drift"] == {"platform": "binary_sensor"}
        own = {sample.labels["asset"] for sample in first.ready().samples() if "asset" in sample.labels}
        second.kill()
        wait_for(lambda: {name for name in names if showing(peer, name)} == own != set(names))

    with service(beds_plant(tmp_path, broker.url, names)):
        wait_for(lambda: not devices(peer))
        assert not [message.topic for message in retained(broker).messages if "homeassistant" in message.topic]


def test_an_old_result_is_not_shown_and_a_broker_that_forgets_is_told_again(tmp_path):
    timing = 'period = "500ms"\nlateness = "100ms"'
    with Mosquitto(tmp_path, persistent=False) as broker:
        path = bed_plant(tmp_path, broker.url, timing=timing, mqtt=ON)
        path.write_text(path.read_text().replace(f'"{TOPIC}"', '"#"'))
        with service(path) as running:
            with Peer(broker.port, "#") as peer:
                running.ready()
                peer.publish(TOPIC, sample(0))
                wait_for(lambda: showing(peer, "spouted_bed").get(NUSSELT, [0])[0])
                wait_for(lambda: showing(peer, "spouted_bed")["Blind alarm"][0] == "ON")
                assert showing(peer, "spouted_bed")[NUSSELT] == (
                    None,
                    {"reason": "no data", "lower": None, "upper": None},
                )
                assert json.loads(peer.payloads(RESULTS)[-1])["status"] == "ok"
            assert running.metric("thermowatch_messages_total") == 1  # its own devices are no data
            broker.kill()
            broker.start()
            kept = wait_for(lambda: devices(latecomer := retained(broker)) and latecomer)
            device = devices(kept)["spouted_bed"]
            assert kept.payloads(device["availability_topic"]) == ["online"] and not kept.payloads(
                device["state_topic"]
            )


def test_a_broker_that_hangs_up_on_devices_is_not_tried_with_each(tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_packet_size 2000") as broker, Peer(broker.port) as peer:
        names = [f"bed{number}" for number in range(10, 40)]
        with service(beds_plant(tmp_path, broker.url, names, mqtt=f'{ON}\nversion = "3.1.1"')) as running:
            wait_for(lambda: peer.payloads("thermowatch/bed39/state"))
            running.ready()
            peer.publish(TOPIC, sample(0))
            wait_for(lambda: len(peer.results()) == 30)
            assert running.metric("thermowatch_mqtt_connections_total") <= 5 and "cannot be sent" in running.log()


def test_it_takes_only_the_room_that_results_leave_and_repeats_itself(tmp_path, monkeypatch, broker, peer):
    plant = parse_plant(beds_plant(tmp_path, broker.url, list(map(str, range(100))), mqtt=ON).read_text())
    engine, clock = Engine(plant), SimpleNamespace(monotonic=lambda: now_s)
    monkeypatch.setattr(home_assistant, "time", clock)
    assistant = home_assistant.HomeAssistant(engine, View(engine), Store(tmp_path / "state", None), "status")
    sent, start_s = [], time.monotonic() - 2000
    for now_s in (start_s + tenth / 10 for tenth in range(7000)):
        assistant.post(outbox := Outbox())
        assert len(outbox) <= 20
        sent += [(now_s, letter) for letter in outbox.letters()]
    for topic, count in ((discovery_topic(plant, "99"), 2), ("status", 2)):
        assert sum(letter.topic == topic for _, letter in sent) == count
    states_s = [time_s for time_s, letter in sent if letter.topic == "thermowatch/99/state"]
    assert max(b - a for a, b in pairwise([start_s, *states_s, now_s])) < discovery.EXPIRES_AFTER_S / 3

    outbox, now_s = Outbox(), now_s + 60
    for _ in range(20):
        outbox.put(Letter(RESULTS, b"{}", True))
    assistant.post(outbox)
    assert len(outbox) == 20

    # What has waited through an outage is no longer so.
    outbox, connection = Outbox(), Connection(access_for(plant), broker.url, "5", None)
    wait_for(lambda: connection.poll(0.05) or connection.accepted)
    outbox.put(sent[-1][1])
    outbox.put(Letter(RESULTS, b"{}", True))
    outbox.send(connection)
    assert [message.topic for message in wait_for(lambda: peer.messages)] == [RESULTS]
    connection.close(with_will=False)
