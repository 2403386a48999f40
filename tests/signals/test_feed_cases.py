"""Feeds and files as gateways and loggers get them wrong, each replayed by the command."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.calling import call, squeezed
from thermowatch.engine.engine import Engine
from thermowatch.files.plant_file import load_plant
from thermowatch.files.records import read_records

CASES = Path(__file__).parent / "cases"
CHARGE, HEAT, POWER = "state_of_charge_ratio", "heat_rate_watts", "power_watts"
PROBES = [f"p{n}" for n in range(1, 7)]
BAD = "bad quality"


def input_of(case):
    return next(path for path in (CASES / case).iterdir() if path.suffix in (".jsonl", ".csv", ".xlsx"))


@pytest.fixture
def replay(tmp_path):
    def run(case, old="", new="", status=0):
        """The results by their time of day, which must all be of the day of the case."""
        plant, out = Path(shutil.copy(CASES / case / "plant.toml", tmp_path)), tmp_path / "out.jsonl"
        plant.write_text(plant.read_text().replace(old, new))
        assert call("replay", plant, input_of(case), "--out", out) == status
        results = [] if status else list(map(json.loads, out.read_text().splitlines()))
        assert all(result["time"].startswith("2026-03-09") for result in results)
        return {result["time"][11:16]: result for result in results}

    return run


def during(first, last):
    minutes = [60 * int(text[:2]) + int(text[3:]) for text in (first, last)]
    return [f"{minute // 60:02}:{minute % 60:02}" for minute in range(minutes[0], minutes[1] + 1, 5)]


def bad(fields, why, first, last):
    return {time: dict.fromkeys(fields, why) for time in during(first, last)}


def series(results, name):
    return [result["values"][name] for result in results.values()]


BAD_SIGNALS = {
    "bacnet-active-inactive": {},
    "bacnet-reliability": bad(["return"], BAD, "06:20", "06:35"),
    "bacnet-status-flags": bad(["return"], BAD, "06:20", "06:35"),
    "bare-nan-in-json": bad(["p2"], "not a number", "06:15", "06:40"),
    "clock-hours-behind": bad(PROBES, "clock behind", "06:00", "06:50"),
    "decimal-comma-in-payload": {},
    "gateway-says-offline": bad(["hot", "cold", "flow"], "offline", "06:20", "06:50"),
    "kw-and-mw-cells": {},
    "last-will-keeps-values": bad(["pumps/hot", "pumps/cold", "pumps/flow"], "stale", "06:30", "07:05"),
    "last-will-revives-retained": bad([f"cellar/{probe}" for probe in PROBES], "stale", "06:01", "06:01"),
    "opcua-variant-holds-status": bad(["flow"], BAD, "06:20", "06:30") | bad(["cold"], BAD, "06:45", "06:45"),
    "opcua-variant-message-bad": bad(["outdoor", "rh", "hot", "cold", "flow"], BAD, "06:20", "06:35"),
    "point-by-two-keys-nested": {},
    "sparkplug-death-after-missed-birth": bad(
        [f"works/pumps/{name}" for name in ("hot", "cold", "flow")], "offline", "06:45", "07:15"
    ),
    "stamps-in-1970-until-synced": bad(PROBES, "clock behind", "06:00", "06:15"),
    "unit-changes-mid-feed": {},
    "value-with-status-suffix": bad(["cellar/p3"], BAD, "06:25", "06:25"),
}
# The value, and the range that it keeps to whenever it is known.
RANGES = {
    "tank": (CHARGE, 0.44, 0.56),
    "exchanger": (HEAT, 32e3, 36e3),
    "tower": (POWER, 2.5e6, 3e6),
    "kw-and-mw-cells": (POWER, 0.9e6, 1.1e6),
    "bacnet-active-inactive": ("power_from_air_watts", 1.4e6, 3e6),
}


@pytest.mark.parametrize("case", BAD_SIGNALS)
def test_only_what_is_wrong_is_bad_and_no_number_is(case, replay):
    results = replay(case)
    assert {time: r["bad_signals"] for time, r in results.items() if r["bad_signals"]} == BAD_SIGNALS[case]
    for result in results.values():
        name, low, high = RANGES.get(case) or RANGES[result["kind"]]
        value = result["values"][name]
        assert (result["status"] == "ok") == (not result["bad_signals"])
        assert result["bad_signals"] if value is None else low < value < high
        assert value is None or len(result["bad_signals"]) < 3


def test_a_fan_that_is_inactive_moves_no_air(replay):
    results = replay("bacnet-active-inactive")
    assert series(results, "power_from_air_watts") == pytest.approx([2.9e6] * 6 + [1.5e6] * 6, rel=0.1)


@pytest.mark.parametrize(
    ("case", "change", "last"),
    [
        ("decimal-comma-in-payload", (), 0.55),
        ("bare-nan-in-json", (), 0.55),
        ("point-by-two-keys-nested", (), 0.485),
        ("value-with-status-suffix", (), 0.50),
        ("no-header-row", ("[sources.plant]", f"[sources.plant]\ncolumns = {['time', *PROBES]}"), 0.55),
    ],
)
def test_the_tank_is_seen_to_charge(case, change, last, replay):
    charges = series(replay(case, *change), CHARGE)
    assert charges == sorted(charges)
    assert (charges[0], charges[-1]) == pytest.approx((0.45, last), abs=0.006)


@pytest.mark.parametrize("command", ["replay", "check"])
@pytest.mark.parametrize("case", ["clock-hours-behind", "stamps-in-1970-until-synced"])
def test_the_summary_names_a_wrong_clock(command, case, capsys):
    assert call(command, CASES / case / "plant.toml", input_of(case)) == 0
    assert "clock behind" in squeezed(capsys)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("no-header-row", 'no header row; name its columns in order, as in columns = ["time", "p1"'),
        ("swapped-dates-csv", "day and month are swapped in some of its dates: 3 November here is likely 11 March"),
        ("swapped-dates-workbook", "day and month are swapped in some of its dates"),
        ("unit-mbtu-per-hour", "kBtu/h or MMBtu/h"),
    ],
)
def test_a_refusal_names_the_cause(case, words, replay, capsys):
    replay(case, status=2)
    assert words in squeezed(capsys)


def test_thousands_of_btu(replay):
    powers = series(replay("unit-mbtu-per-hour", "MBtu", "kBtu"), POWER)
    assert powers == pytest.approx([2.8e6] * len(powers), rel=0.1)


def test_each_cell_is_converted_from_its_own_unit():
    plant, labels = load_plant(CASES / "kw-and-mw-cells/plant.toml"), []
    engine = Engine(plant)
    engine.feeds["plant"].tap = lambda readings: labels.extend(one[2] for one in readings if one[0] == "heat")
    list(engine.run(read_records(plant, [input_of("kw-and-mw-cells")])))
    assert (len(labels), min(labels), max(labels)) == (12, 980, 1030)
