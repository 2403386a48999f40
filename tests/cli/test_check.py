import time
from pathlib import Path

import pytest

from tests.cli.calling import call, squeezed
from tests.support.mqtt import Peer
from tests.support.servers import Mosquitto, free_port
from tests.support.toy import toy_plant
from thermowatch.engine.examples import example_plant

SIGNALS = 't = "t"\nflow = { field = "flow", unit = "gpm" }'


@pytest.fixture(autouse=True)
def folder(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(capsys, plant, table):
    Path("plant.toml").write_text(plant)
    Path("a.csv").write_text(table)
    assert call("check", "plant.toml", "a.csv") == 0
    return squeezed(capsys)


def test_each_signal_with_its_converted_value_age_and_quality(capsys):
    plant = toy_plant(source='temperature_unit = "degF"', signals=SIGNALS + '\nmeter = "meter"')
    shown = check(capsys, plant, "time,t,flow,[b]meter\n2026-07-01T00:00Z,,100,1\n2026-07-01T00:10Z,41,,1\n")
    assert "t t 41 degF 5 °C 0 s good" in shown
    assert "flow flow 100 gpm 0.006309 m³/s 10 min stale" in shown
    assert "meter meter never seen" in shown and "did you mean '[b]meter'?" in shown
    assert "Doubt" not in shown


@pytest.mark.parametrize(("value", "unit"), [(55, "degF"), (285, "K")])
def test_a_value_that_suggests_another_unit(capsys, value, unit):
    assert f"Is its unit {unit}?" in check(capsys, toy_plant(), f"time,t\n2026-07-01T00:00Z,{value}\n")


@pytest.mark.parametrize("upside_down", [False, True])
def test_an_upside_down_string_shows_though_the_tank_ends_even(capsys, upside_down):
    layered = ["5"] * 7 + ["13"] * 7
    rows = [layered[:: -1 if upside_down else 1]] * 2 + [["9"] * 14] * 3
    lines = [f"2026-07-01T00:0{minute}Z," + ",".join(row) for minute, row in enumerate(rows)]
    table = "\n".join(["time," + ",".join(f"T{n:02}" for n in range(1, 15)), *lines])
    assert ("upside down" in check(capsys, example_plant(["tank"]), table)) == upside_down


def test_listening_names_what_was_wanted_and_what_came(capsys, tmp_path):
    with Mosquitto(tmp_path) as broker, Peer(broker.port) as gateway:
        top = f'[mqtt]\nurl = "{broker.url}"'
        Path("plant.toml").write_text(toy_plant(top, signals=SIGNALS.replace('"t"', '"temp"')))
        assert call("check", "plant.toml", "--duration", "0.2s") == 1
        assert "no message came" in squeezed(capsys)

        gateway.publish("plant/a", {"time": time.time(), "Temp": 4.5, "flow": 100}, retain=True)
        assert call("check", "plant.toml", "--duration", "3s") == 0
        shown = squeezed(capsys)
        assert "s temp did you mean 'Temp'?" in shown and "100 gpm 0.006309 m³/s" in shown
        assert gateway.messages == []


def test_no_broker_and_no_topic(capsys):
    Path("plant.toml").write_text(toy_plant(f'[mqtt]\nurl = "mqtt://127.0.0.1:{free_port()}"'))
    assert call("check", "plant.toml") == 1
    Path("plant.toml").write_text(toy_plant().replace('topic = "plant/#"', ""))
    assert call("check", "plant.toml") == 2
    assert "name a FILE" in squeezed(capsys)
