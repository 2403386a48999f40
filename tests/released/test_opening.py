"""All that release 0.1.0 stored opens whole, and carries on as that release did."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.cli.calling import call, squeezed
from tests.released.opening import (
    END,
    HEALTH,
    PLANT,
    PUBLISHED,
    RECORDING,
    carry_on,
    edited,
    raised,
    started,
    unpack_into,
)
from tests.support.mqtt import Peer
from tests.support.servers import Mosquitto, service, thermowatch, wait_for
from thermowatch.database import StoreError
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.service import inbox
from thermowatch.service.store import seal, unseal

# Each is unknown, or far off, on a cold start.
LEARNED = {
    "tank": ("thickness_ratio", "flow_scale_ratio"),
    "exchanger": ("conductance_ratio", "capacity_ratio", "expected_heat_rate_watts", "condensation"),
    "tower": ("capability_ratio", "expected_water_out_celsius", "power_from_network_watts"),
    "spouted_bed": ("nusselt", "nusselt_saldarriaga"),
}


def follows_better(name, then, new):
    """The recorded coil is fouling. After the first hours, its expected heat rate may be nearer the truth."""
    if name != "expected_heat_rate_watts" or then["time"] < "2026-07-06T11:30:00Z":
        return False
    measured = then["values"]["heat_rate_watts"]
    return abs(new - measured) < abs(then["values"][name] - measured)


def assert_carries_on(results, alarms=True):
    compared = set()
    for key in PUBLISHED.keys() & results.keys():
        then, now = PUBLISHED[key], results[key]
        assert not alarms or raised(now) == raised(then)
        for name in LEARNED[then["kind"]]:
            old, new = then["values"][name], now["values"][name]
            if old is not None and new is not None and not follows_better(name, then, new):
                assert new == (old if isinstance(old, str) else pytest.approx(old, rel=0.05)), (key, name)
                compared.add(name)
    assert compared == {name for names in LEARNED.values() for name in names}


def test_the_state_folder_opens_with_nothing_set_aside(tmp_path, caplog):
    unpack_into(tmp_path)
    with started(tmp_path) as durable:
        assert durable.store.set_aside_times_s() == {} and not caplog.text
        # The checkpoint is an hour older: the rest has come from the journal.
        assert {monitor.latest.as_dict()["time"] for monitor in durable.engine.monitors.values()} == {
            "2026-07-06T09:55:00Z"
        }
    with started(tmp_path) as durable:
        results = carry_on(durable.engine)
    assert_carries_on(results)
    assert raised(results["exchanger", END]) == {"fouling": "2026-07-05T02:35:00Z"}
    assert all(results[kind, "2026-07-06T10:00:00Z"]["values"][name] for kind, name in HEALTH.items())
    assert results["spouted_bed", "2026-07-06T10:00:00Z"]["values"]["nusselt"]


def test_the_service_takes_over_the_state_folder_and_the_recording_plays(tmp_path):
    path = unpack_into(tmp_path)
    with Mosquitto(tmp_path) as broker, Peer(broker.port) as peer:
        path.write_text(edited(("mqtt://127.0.0.1:1883", broker.url)), encoding="utf-8")
        with service(path) as running:
            running.ready()
            assert running.metric("thermowatch_alarm", alarm="fouling") == 1
            assert thermowatch("play", path, RECORDING, "--speed", "inf").returncode == 0
            wait_for(lambda: all((kind, END) in peer.results() for kind in LEARNED))
            assert running.metric("thermowatch_state_set_aside_timestamp_seconds") is None
            assert running.metric("thermowatch_tank_discharged_joules_total") > 0
            running.stop()
        assert_carries_on(peer.results())
    # Its history starts with what its journal still held.
    assert call("export", path, "--out", tmp_path / "out.jsonl", "--alarms", tmp_path / "alarms.csv") == 0
    stored = {(each["asset"], each["time"]): each for each in map(json.loads, (tmp_path / "out.jsonl").open())}
    assert peer.results().items() <= stored.items() and min(time for _, time in stored) > "2026-07-06T08"
    assert "exchanger,fouling,warning,2026-07-0" in (tmp_path / "alarms.csv").read_text()


def test_the_export_is_imported_and_the_recording_replays(tmp_path):
    path, out = unpack_into(tmp_path), tmp_path / "out.jsonl"
    shutil.rmtree(tmp_path / "state")
    assert call("state", "import", path, tmp_path / "learned.export") == 0
    assert call("replay", path, RECORDING, "--trained", "--out", out) == 0
    results = list(map(json.loads, out.read_text().splitlines()))[4 * 12 :]  # running means start anew in a replay
    assert_carries_on({(result["asset"], result["time"]): result for result in results}, alarms=False)


def test_commands_read_the_state_folder_before_any_service_has(tmp_path, capsys):
    path = unpack_into(tmp_path)
    assert call("baseline", "show", path, "--asset", "tower") == 0
    assert "state frozen" in squeezed(capsys)
    assert call("state", "export", path, tmp_path / "again") == 0
    assert "Exported 4 assets" in squeezed(capsys)


def test_every_inbox_file_is_taken_up(tmp_path, caplog):
    unpack_into(tmp_path)
    shutil.rmtree(tmp_path / "state")
    shutil.copytree(tmp_path / "inbox", tmp_path / "state" / "inbox")
    taught, plain = (Engine(parse_plant(PLANT, tmp_path)) for _ in range(2))
    caplog.set_level("INFO")
    for command in inbox.waiting(taught.plant, taught.monitors).values():
        taught.take(command)
    assert [record.getMessage() for record in caplog.records] == [
        *(f"{kind}: adopt done" for kind in LEARNED),
        "spouted_bed: import done",
        "tower: reset baseline done",
    ]
    with_files, without = carry_on(taught), carry_on(plain)
    first = "2026-07-06T10:00:00Z"
    for kind, name in [("tower", "expected_water_out_celsius"), ("spouted_bed", "nusselt")]:
        assert with_files[kind, first]["values"][name] and not without[kind, first]["values"][name]
    coil_w = [
        high - low
        for low, high in (
            each["exchanger", first]["intervals"]["expected_heat_rate_watts"] for each in (with_files, without)
        )
    ]
    assert coil_w[0] < coil_w[1] / 2


def test_what_a_later_release_learned_is_refused_and_left_alone(tmp_path):
    unpack_into(tmp_path)
    with closing(sqlite3.connect(tmp_path / "state" / "state.db")) as database, database:
        state = unseal(database.execute("SELECT data FROM assets WHERE name = 'tower'").fetchone()[0])
        state["learned"]["version"] = 99
        database.execute("UPDATE assets SET data = ? WHERE name = 'tower'", (seal(state),))
    for _ in range(2):
        with pytest.raises(StoreError, match="tower has learned, as a later release stored it"), started(tmp_path):
            pass
