"""Measured data through a real Mosquitto gives what `replay` gives."""

import csv
import json

import pytest

from tests.support import nist
from tests.support.replay import measured
from tests.support.servers import service, thermowatch, wait_for
from thermowatch.formats.times import iso_time

CAMPUS_PROBES = ", ".join(f'{{ field = "T{i:02}", height_m = {(i - 0.5) * 0.5272:.4f} }}' for i in range(1, 17))
CAMPUS = f"""
[sources.tes]
topic = "plant/tes"
time = "time"

[assets.campus]
kind = "tank"
period = "5m"
stores = "cold"
height_m = 8.4352
diameter_m = 20.0
cold_c = 4.5
warm_c = 12.0
probes = [{CAMPUS_PROBES}]
signals.flow = {{ field = "discharge_flow", unit = "L/s", scale = -1 }}
"""


def campus(_folder):
    return CAMPUS, measured("tank/campus-9-days.csv"), 2592, "thermocline_thickness_meters"


def nist_day(folder):
    rows = [{"time": iso_time(time_s), **fields} for time_s, fields in nist.samples("Atlanta_Eff_Default")]
    with (folder / "day.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return nist.PLANT, folder / "day.csv", 1440, "heat_rate_watts"


@pytest.mark.parametrize("site", [campus, nist_day])
def test_played_results_equal_replayed_ones(tmp_path, broker, peer, site):
    text, table, rows, headline = site(tmp_path)
    path, out = tmp_path / "plant.toml", tmp_path / "out.jsonl"
    path.write_text(f'clock = "feed"\nmqtt.url = "{broker.url}"\n{text}')
    with service(path) as running:
        thermowatch("replay", path, table, "--out", out, check=True)
        running.ready()
        thermowatch("play", path, table, "--speed", "inf", check=True)
        wait_for(lambda: len(peer.messages) > rows)
    replayed = [json.loads(line) for line in out.read_text().splitlines()]
    assert len(replayed) == rows
    assert sum(bool(result["values"][headline]) for result in replayed) > rows / 4
    assert list(peer.results().values()) == replayed
