"""Each way in which a sensor lies, beside sound data that looks like it."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.signals.checked import checked, coil, rows, tank
from thermowatch.engine.plant import parse_plant

QUICK = settings(max_examples=settings().max_examples // 4)
SEEDS = st.integers(0, 10_000)
FLOW = '{ field = "flow", unit = "m3/h" }'
WATER = {"water_flow": FLOW, "water_in_temperature": '"supply"', "water_out_temperature": '"back"'}


def noisy(seed, level, sigma, count=60, digits=2):
    return np.round(level + np.random.default_rng(seed).normal(0, sigma, count), digits)


def reasons(plant, every_s=60.0, **columns):
    return checked(plant, rows(every_s, **columns))[1]


def front(seed, low_c, high_c, count=60, speed=0.03, sigma=0.03, digits=2):
    heights = np.arange(6) + 0.5 - (1.5 + speed * np.arange(count))[:, None]
    true_c = low_c + (high_c - low_c) / (1 + np.exp(-4 * heights))
    return np.round(true_c + np.random.default_rng(seed).normal(0, sigma, true_c.shape), digits)


def probes(table):
    return {f"p{at}": column for at, column in enumerate(table.T)}


@QUICK
@given(
    SEEDS, st.sampled_from([32767, 65535, -32761]), st.integers(0, 7), st.sampled_from([1, 10, 100]), st.integers(0, 40)
)
def test_a_jump_to_the_end_of_a_register_is_a_code(seed, end, under, divisor, at):
    flows = noisy(seed, 120, 1)
    flows[at : at + 5] = (end - under) / divisor
    assert reasons(coil(water_flow=FLOW), flow=flows) == [
        {"flow": "error code"} if at <= n < at + 5 else {} for n in range(60)
    ]


@pytest.mark.parametrize(
    ("unit", "usual", "code"),
    [("degC", 60, 164.3), ("degF", 140, 327.67), ("degF", 140, 185.0), ("degF", 140, 5930.1), ("degF", 45, 32.0)],
)
def test_a_code_is_known_in_either_scale(unit, usual, code):
    plant = coil(f'temperature_unit = "{unit}"', water_in_temperature='"t"')
    assert [bool(bad) for bad in reasons(plant, t=[usual, code, code, usual])] == [False, True, True, False]


@QUICK
@given(st.sampled_from([327.65, 655.3, 3276.5, 6553.1, 32765, 65531]), st.floats(1e-4, 0.03))
def test_a_flow_may_pass_through_the_codes_and_rest_there(code, pace):
    flows = np.round(code * (1 + pace * np.array([-10, -9, -8, -7, -6, -5, -4, -3, -2, -1, 0, 0, 0, 1, 2])), 2)
    assert not any(reasons(coil(water_flow=FLOW), flow=flows))


@QUICK
@given(
    SEEDS, st.integers(0, 40), st.sampled_from([(5, 13), (45, 80), (60, 84.5), (55, 95)]), st.sampled_from([0.0, 85.0])
)
def test_a_whole_string_at_one_code_is_never_believed(seed, at, design_c, code):
    table = front(seed, *design_c)
    table[at : at + 8] = code
    found = reasons(tank(*design_c), **probes(table))
    assert [len(bad) for bad in found] == [6 * (at <= n < at + 8) for n in range(60)]


@QUICK
@given(SEEDS, st.integers(1, 5), st.booleans())
def test_a_part_of_a_string_at_85_does_not_talk_its_neighbours_round(seed, count, reverse):
    table = front(seed, 45, 80)
    table[20:, :count] = 85.0
    columns = dict(list(probes(table).items())[:: -1 if reverse else 1])
    assert reasons(tank(45, 80), **columns)[-1] == {f"p{at}": "error code" for at in range(count)}


@QUICK
@given(SEEDS, st.sampled_from([(45, 85), (0, 8)]), st.sampled_from([0, 1]), st.sampled_from([0.05, 0.2]))
def test_a_tank_may_really_fill_with_water_at_85_or_at_0(seed, design_c, digits, speed):
    table = front(seed, *design_c, count=150, speed=speed if design_c[0] == 0 else -speed, digits=digits)
    assert not any(reasons(tank(*design_c), **probes(table)))


@QUICK
@given(SEEDS, st.floats(3.5, 60), st.integers(1, 40))
def test_a_sudden_zero_is_bad_for_as_long_as_it_lasts(seed, level_c, at):
    supply = noisy(seed, level_c, 0.05)
    supply[at:50] = 0.0
    assert reasons(coil(water_in_temperature='"t"'), t=supply) == [
        {"t": "sudden zero"} if at <= n < 50 else {} for n in range(60)
    ]


@QUICK
@given(SEEDS, st.floats(0.01, 1.5), st.sampled_from([0, 1]))
def test_a_frost_and_a_pump_that_stops_are_no_fault(seed, fall_k, digits):
    outdoor = np.round(np.maximum(noisy(seed, 10 * fall_k, 0.1) - fall_k * np.arange(60), 0), digits)
    flows = noisy(seed, 120, 1) * (np.arange(60) < 30)
    assert not any(reasons(coil(air_in_temperature='"t"', water_flow=FLOW), t=outdoor, flow=flows))


@QUICK
@given(SEEDS, st.integers(0, 40))
def test_a_gateway_at_zero_takes_its_flows_with_it(seed, at):
    columns = {"flow": noisy(seed, 5, 0.03), "supply": noisy(seed, 7, 0.03), "back": noisy(seed + 1, 12, 0.03)}
    for column in columns.values():
        column[at : at + 3] = 0
    assert [len(bad) for bad in reasons(coil(**WATER), **columns)] == [3 * (at <= n < at + 3) for n in range(60)]


def running(seed, count):
    return {
        "flow": noisy(seed, 5, 0.05, count),
        "supply": noisy(seed + 1, 7, 0.05, count),
        "back": noisy(seed + 2, 12, 0.05, count),
    }


@QUICK
@given(SEEDS, st.sampled_from([(60, 1), (60, 5), (600, 1)]), st.booleans())
def test_values_that_freeze_together_are_named_until_they_move(seed, timing, beside_a_live_one):
    every_s, repeats = timing
    columns = {name: np.repeat(column, repeats) for name, column in running(seed, 120).items()}
    for column in columns.values():
        column[40 * repeats : 100 * repeats] = column[40 * repeats]
    live = {"air_in_temperature": '"air"'} if beside_a_live_one else {}
    found = reasons(
        coil(period=f"{every_s}s", **WATER, **live), every_s, **columns, air=noisy(seed, 26, 0.1, 120 * repeats)
    )
    assert not any(found[: 40 * repeats]) and not any(found[102 * repeats :])
    assert found[100 * repeats - 1] == dict.fromkeys(columns, "frozen")


@QUICK
@given(SEEDS, st.sampled_from(["flow", "supply", "back"]))
def test_one_steady_value_is_no_fault(seed, name):
    columns = running(seed, 200)
    columns[name][40:] = columns[name][40]
    assert not any(reasons(coil(**WATER), **columns))


@QUICK
@given(SEEDS, st.floats(0.005, 0.03))
def test_coarse_sensors_may_settle_at_their_set_points(seed, sigma):
    settling = np.exp(-np.arange(300) / 15)
    supply, back = (np.round(noisy(seed + at, at, sigma, 300, 4) + 5 * settling, 1) for at in (7, 12))
    assert not any(reasons(coil(**WATER), flow=np.round(5 - settling), supply=supply, back=back))


@QUICK
@given(SEEDS, st.booleans())
def test_an_idle_tank_may_lie_flat(seed, has_meter):
    table, flows = front(seed, 5, 13, count=200), noisy(seed, 12, 0.1, 200)
    table[50:], flows[50:] = table[50], 0.02
    assert not any(reasons(tank(5, 13, flow=has_meter), **probes(table), flow=flows))


@QUICK
@given(st.integers(1, 4), st.sampled_from([0.1, 0.3, 0.6]), st.booleans())
def test_a_quick_front_may_pass_through_85(probe, speed, is_rising):
    heights = np.arange(6) - probe - speed * np.arange(-20, 10)[:, None] * (1 if is_rising else -1) + math.log(7) / 4
    table = np.round(50 + 40 / (1 + np.exp(-4 * heights)), 1)
    named = [field for bad in reasons(tank(50, 90), **probes(table)) for field in bad]
    assert table[20, probe] == 85 and named in ([], ["p0"])  # nothing heralds a front at the inlet's own probe


def test_a_reading_that_creeps_past_its_limit_is_out_of_range_and_comes_back():
    plant = coil(air_in_humidity='{ field = "rh", unit = "%" }')
    high = parse_plant(plant).assets["a"].bindings[0].signal.limits[1] * 100
    bad = reasons(plant, rh=[high - 2, high - 1, high - 1, high + 1, high + 1, high - 1, None, high - 1])
    assert [each.get("rh") for each in bad] == [None, None, None, *["out of range"] * 2, None, "not a number", None]
