"""Small inputs, each made after a fault that has been reported against other tools."""

import math
from pathlib import Path

import pytest

from tests.signals.checked import checked
from thermowatch.engine.engine import Engine
from thermowatch.files.plant_file import load_plant
from thermowatch.files.records import read_records

CHARGE, POWER, HEAT, AIR = "state_of_charge_ratio", "power_watts", "heat_rate_watts", "power_from_air_watts"
PROBES = [f"p{at}" for at in range(1, 7)]


def opened(case):
    folder = Path(__file__).parent / "cases" / case
    plant = load_plant(folder / "plant.toml")
    return plant, read_records(plant, [path for path in folder.iterdir() if path.suffix in (".csv", ".jsonl")])


def results_of(case):
    plant, records = opened(case)
    return {result.as_dict()["time"][11:16]: result for result in Engine(plant).run(records)}


@pytest.mark.parametrize(
    ("case", "fields", "why", "first", "last", "lost"),
    [
        ("all-frozen-tank", [*PROBES, "flow"], "frozen", "08:35", "12:00", POWER),
        ("all-frozen-tower", ["outdoor", "rh", "hot", "cold", "flow"], "frozen", "13:00", "23:50", POWER),
        ("all-zero-after-reboot", PROBES, "sudden zero", "06:25", "06:35", CHARGE),
        ("code-128-hot-tank", ["p6"], "error code", "06:20", "06:45", None),
        ("code-3276-6-decimal-comma", ["flow"], "error code", "06:20", "06:40", POWER),
        ("code-32765-scaled-probe", ["p2"], "error code", "06:20", "06:40", None),
        ("code-32766-scaled-flow", ["flow"], "error code", "06:20", "06:40", POWER),
        ("code-65534-flow", ["water"], "error code", "06:20", "06:40", HEAT),
        ("coil-supply-drops-to-zero", ["supply"], "sudden zero", "06:25", "06:40", HEAT),
        ("one-probe-drops-to-zero", ["p1"], "sudden zero", "06:25", "07:00", None),
        ("string-at-85-at-start", PROBES, "error code", "06:00", "06:10", CHARGE),
        ("string-at-85-hot-tank", PROBES, "error code", "06:20", "06:40", POWER),
        ("words-an-aus", ["fan1"], "not in its `map`", "06:45", "06:45", None),
    ],
)
def test_the_lying_fields_are_named_while_they_lie(case, fields, why, first, last, lost):
    for time, result in results_of(case).items():
        lying = first <= time <= last
        assert result.bad_signals == (dict.fromkeys(fields, why) if lying else {}), time
        assert not (lying and lost and result.values[lost] is not None)
        assert abs(result.values.get(POWER) or 0) < (3e6 if result.kind == "tower" else 1.5e5)


@pytest.mark.parametrize(
    ("case", "name", "expected"),
    [
        ("all-zero-after-reboot", CHARGE, {"06:40": 0.52}),
        ("bacnet-multistate-fans", AIR, {"06:25": 2.9e6, "06:30": 1.5e6}),
        ("code-128-hot-tank", CHARGE, {"06:20": 0.52, "06:45": 0.47}),
        ("heat-meter-is-reset", POWER, dict.fromkeys(("06:30", "06:35", "06:40", "06:55"), 2.8e6)),
        ("negative-as-unsigned", "wet_bulb_celsius", {"06:55": -4.0}),
        ("one-probe-drops-to-zero", CHARGE, {"06:25": 0.48, "07:00": 0.53}),
        ("sensor-needs-offset", HEAT, {"06:00": 34e3, "06:55": 34e3}),
        ("string-at-85-at-start", CHARGE, {"06:15": 0.52}),
        ("water-meter-rolls-over", HEAT, {"06:00": math.nan, "06:05": 34e3, "06:30": math.nan, "06:35": 34e3}),
        ("words-an-aus", AIR, {"06:25": 2.9e6, "06:30": 1.5e6}),
    ],
)
def test_the_values_are_right(case, name, expected):
    results = results_of(case)
    found = {time: results[time].values[name] or math.nan for time in expected}
    assert found == pytest.approx(expected, rel=0.05, nan_ok=True)


@pytest.mark.parametrize("case", ["bacnet-multistate-fans", "negative-as-unsigned", "heat-meter-is-reset"])
def test_sound_signals_in_odd_forms_are_ok(case):
    assert {result.status for result in results_of(case).values()} == {"ok"}


def test_a_heat_meters_reset_gives_no_label():
    labels = [label.value for snapshot in checked(*opened("heat-meter-is-reset"))[0] for label in snapshot.labels]
    assert labels == pytest.approx([2.77e6] * 10, rel=0.002)
