"""Several tanks as one store."""

import numpy as np
import pytest
from scipy.special import expit

from tests.evaluation.tank.balance import CHARGE, COEFFICIENT, FORECAST, POWER, energy_ratios, held, modes
from tests.support.replay import (
    DAY_S,
    HOUR_S,
    START_S,
    column,
    raised,
    replay,
    replay_simulated,
    row,
    simulated_rows,
    take_all,
)
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.files.metrics import AssetMetrics
from thermowatch.learning.state import pack, unpack

USABLE = "usable_energy_joules"
METER = """signals.flow = { field = "flow", unit = "m3/h" }
signals.cold_pipe_temperature = "cold"
signals.warm_pipe_temperature = "warm"
"""
SIZES = {"east": (12, 16, 10), "west": (8, 9, 7)}  # height, diameter and probes
KELVIN_J_M3 = 999.8 * 4195


def heights_m(name):
    height_m, _, count = SIZES[name]
    return ((np.arange(count) + 0.5) * height_m / count).round(2)


def build(name):
    probes = ", ".join(f'{{ field = "{name}{at}", height_m = {at_m} }}' for at, at_m in enumerate(heights_m(name)))
    return f"height_m = {SIZES[name][0]}\ndiameter_m = {SIZES[name][1]}\nprobes = [{probes}]\n"


def store(extra="", names=tuple(SIZES)):
    head = '[sources.s]\ntime = "time"\n[assets.store]\nkind = "tank"\nperiod = "10m"\ncold_c = 5\nwarm_c = 13\n'
    return head + extra + "".join(f"\n[assets.store.vessels.{name}]\n{build(name)}" for name in names)


def volume_m3(name):
    return np.pi / 4 * SIZES[name][1] ** 2 * SIZES[name][0]


def rows(profiles_c, hours, **fields):
    """`profiles_c` gives a vessel's readings from its name and the hour."""
    return [
        row(
            "s",
            START_S + HOUR_S * hour,
            {f"{name}{at}": c for name in SIZES for at, c in enumerate(profiles_c(name, hour).tolist()) if c == c}
            | fields,
        )
        for hour in np.arange(6 * hours) / 6
    ]


@pytest.mark.parametrize("extra", ["", METER], ids=["probes", "meter"])
def test_unequal_tanks_in_parallel_add_up(extra):
    results, truths = zip(*replay_simulated(store(extra), 2 * DAY_S, seed=1), strict=True)
    truth = {name: np.array([each[name] for each in truths]) for name in truths[0]}
    assert energy_ratios(results, truth) == pytest.approx([1, 1], abs=0.06)
    assert column(results, CHARGE) == pytest.approx(truth[CHARGE], abs=0.03)
    assert min(held(results, truth, name) for name in (POWER, CHARGE, USABLE)) > 0.8
    assert np.mean(modes(results) == truth["mode"]) > 0.9 and results[-1].values[FORECAST]
    assert 0.85 < results[-1].values["figure_of_merit_ratio"] <= 1
    assert not raised(results) and not any(result.bad_signals for result in results)


@pytest.mark.parametrize("extra", ["", METER], ids=["probes", "meter"])
def test_a_front_is_followed_from_one_tank_into_the_next(extra):
    def profiles_c(name, hour):
        under_m3 = heights_m(name) / SIZES[name][0] * volume_m3(name) + (name == "east") * volume_m3("west")
        return 5 + 8 * expit((under_m3 - 2200 + 200 * hour) / 60)

    results = replay(store(extra), rows(profiles_c, 10, flow=-200, cold=5, warm=13))
    assert np.median(column(results, POWER)[6:]) == pytest.approx(-200 / 3600 * 8 * KELVIN_J_M3, rel=0.05)
    assert set(modes(results)[6:]) == {"discharging"} and not raised(results)
    for hour in (3, 7, 9):
        values, (least_s, most_s) = results[6 * hour].values, results[6 * hour].intervals["time_left_seconds"]
        assert values[CHARGE] == pytest.approx((2200 - 200 * hour) / sum(map(volume_m3, SIZES)), abs=0.015)
        assert values["time_left_seconds"] / HOUR_S == pytest.approx(10.75 - hour, rel=0.25)
        assert least_s / HOUR_S < 10.75 - hour < most_s / HOUR_S


def test_a_full_tank_beside_a_spent_one_is_usable_and_two_lukewarm_ones_are_not():
    apart = replay(store(), rows(lambda name, _: 0 * heights_m(name) + (5 if name == "west" else 13), 1))[-1]
    assert apart.values[USABLE] == pytest.approx(volume_m3("west") * 8 * KELVIN_J_M3, rel=0.01)
    assert replay(store(), rows(lambda name, _: 0 * heights_m(name) + 11.6, 1))[-1].values[USABLE] == 0


def test_the_sum_is_unknown_with_the_vessel_and_its_reason():
    def upto(count):
        return lambda name, _: np.where((np.arange(SIZES[name][2]) < count) | (name == "east"), 5.0, np.nan)

    blind, half = (replay(store(), rows(upto(count), 1))[-1] for count in (1, 3))
    assert blind.status == "blind" and blind.unknown[POWER] == "west: fewer than 3 probes work"
    assert half.unknown[USABLE] == "west: too much of the tank lies beyond the working probes"


def test_losses_add_up():
    def profiles_c(name, hour):
        return 0 * heights_m(name) + 25 - 20 * np.exp(-hour * HOUR_S * 600 / volume_m3(name) / KELVIN_J_M3)

    result = replay(store('signals.ambient_temperature = "air"'), rows(profiles_c, 150, air=25))[-1]
    assert result.values[COEFFICIENT] == pytest.approx(1200, rel=0.05) and result.values["mode"] == "idle"


def test_a_fault_names_its_probe_or_its_vessel():
    results = [r for r, _ in replay_simulated(store(), DAY_S / 2, faults=["store:offset,field=west3,size=-2,start=3h"])]
    assert results[-1].bad_signals == {"west3": "offset"}
    upset = rows(lambda name, _: 13 - heights_m(name) if name == "west" else 0 * heights_m(name) + 5, 1)
    assert replay(store(), upset)[-1].alarms[0]["message"].startswith("west: Water at")


def test_a_reversed_meter_is_named_and_the_probes_take_over():
    results, truths = zip(*replay_simulated(store(METER), DAY_S, faults=["store:meter_scale,size=-2"]), strict=True)
    assert results[90].bad_signals == {"flow": "disagrees with the probes"}
    assert results[90].values[POWER] == pytest.approx(truths[90][POWER], rel=0.2)


def test_it_is_restored_whole_and_has_a_series_for_each_height():
    plant, table = parse_plant(store(METER)), simulated_rows(store(METER), DAY_S)[0]
    first, second = Engine(plant), Engine(plant)
    results = take_all(first, table[:70])
    second.monitors["store"].restore(unpack(pack(first.monitors["store"].state())))
    results += second.run(table[70:])
    assert [result.as_json() for result in results] == [result.as_json() for result in replay(store(METER), table)]
    assert b'height="12.57"' in AssetMetrics(second).render(results[-1:])


def test_a_vessel_keeps_its_baseline_when_another_is_added_and_a_lone_tank_may_become_a_store():
    def learned(text):
        engine = Engine(parse_plant(text))
        list(engine.run(simulated_rows(text, DAY_S)[0]))
        return unpack(pack(engine.monitors["store"].learned()))

    def baseline(text, record):
        monitor = Engine(parse_plant(text)).monitors["store"]
        monitor.restore_learned(unpack(pack(record)))
        return {name: fact.split(" of ")[0][-1] for name, fact in monitor.model.baseline().items()}

    one, lone = learned(store(names=["east"])), store(build("east"), names=[])
    assert baseline(store(), one) == {"east.state": "2", "west.state": "0"}
    assert baseline(store(), learned(lone)) == {"east.state": "0", "west.state": "0"}
    assert baseline(lone, one) == {"state": "0"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (store("height_m = 3"), "no `height_m` of its own"),
        (store().replace("west0", "east0"), "east0 is listed twice"),
        (store().replace("height_m = 8\n", ""), "vessels.west: `height_m` is required"),
        (store(METER.split("\n")[0]), "both pipes"),
        (store(METER.replace("signals.flow", "signals.charge_flow")), "reads both ways"),
        (store('signals.level = { field = "level", unit = "m" }'), "takes no `level`"),
    ],
    ids=range(6),
)
def test_a_wrong_store_is_refused_with_its_cause(text, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(text)
