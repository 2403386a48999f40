import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.signals.checked import checked, coil, rows
from tests.support.replay import START_S, row, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.learning.state import pack, unpack

TOTAL = '{ field = "x", counter = true, unit = "m3" }'


def values(signal, given, source="", **columns):
    snapshots, bad = checked(coil(source, **{signal: given}), rows(**columns))
    return np.array([snapshot.values[signal] for snapshot in snapshots]), bad


@pytest.mark.parametrize(
    ("signal", "given", "expected"),
    [
        ("air_in_temperature", '{ field = "x", scale = 0.1, offset = -2, unit = "degF" }', 30),
        ("air_in_temperature", '{ mean = ["x", "y"], scale = 0.1, offset = 3.1, unit = "degF" }', 10),
        ("air_in_temperature", '{ difference = ["x", "y"], scale = 0.1, unit = "degF" }', (88 - 5.8 - 32) / 1.8),
        ("water_flow", '{ sum = ["x", "y"], offset = 62, unit = "L/s" }', 1),
        ("water_flow", '{ difference = ["x", "y"], unit = "L/s" }', 0.822),
        ("water_flow", '{ field = "x", map = { "880" = 2, OFF = 0 }, unit = "L/s" }', 0.002),
    ],
)
def test_scale_then_offset_then_unit(signal, given, expected):
    found, bad = values(signal, given, x=[880], y=[58])
    assert (found.tolist(), bad) == (pytest.approx([expected]), [{}])


@given(st.sampled_from([16, 32]), st.integers(-300, 300), st.lists(st.integers(-20, 20), min_size=1, max_size=30))
def test_a_signed_register_is_read_through_zero(bits, start, moves):
    tenths = np.clip(np.cumsum([start, *moves]), -500, 500)
    found, bad = values(
        "air_in_temperature", f'{{ field = "x", signed_bits = {bits}, scale = 0.1 }}', x=tenths % 2**bits
    )
    assert found == pytest.approx(tenths / 10) and not any(bad)


def test_a_signed_register_still_has_its_codes_and_a_device_its_own():
    given = '{ field = "x", signed_bits = 16, scale = 0.1, bad_values = [250] }'
    _, bad = values("air_in_temperature", given, x=[240, 65535, 32768, 250, 70000, 241])
    assert [each.get("x") for each in bad] == [None, *["error code"] * 3, "not a 16-bit register", None]


def test_words_are_mapped_in_any_case_and_may_stand_for_classes():
    plant = coil(
        water_flow='{ field = "x", map = { Auf = 1, on = 3 }, unit = "L/s" }',
        observed_surface='{ field = "y", map = { nass = "film" } }',
    )
    snapshots, bad = checked(plant, rows(x=["AUF", "On", "zu", 7], y=["NASS", None, "film", None]))
    assert [s.values["water_flow"] for s in snapshots] == pytest.approx([1e-3, 3e-3, math.nan, math.nan], nan_ok=True)
    assert [label.value for s in snapshots for label in s.labels] == [1] and bad[2].keys() == {"x", "y"}


def test_a_mean_is_bad_while_any_part_is():
    found, bad = values("air_in_temperature", '{ mean = ["x", "y"] }', x=[20, 20], y=[22, -999])
    assert found == pytest.approx([21, math.nan], nan_ok=True) and bad == [{}, {"y": "error code"}]


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ({"water_flow": '{ value = 1, scale = 2, unit = "L/s" }'}, "`scale` cannot take effect beside `value`"),
        ({"water_flow": '{ field = "x", value = 1, unit = "L/s" }'}, "give either"),
        ({"water_flow": '{ field = "x", counter = true, unit = "m3/h" }'}, "not a unit of a running total"),
        ({"water_flow": '{ field = "x", counter = true, offset = 1, unit = "m3" }'}, "`offset` cannot take effect"),
        ({"water_flow": '{ field = "x", map = { on = 1, "1" = 2 }, unit = "L/s" }'}, "reads the same as another"),
        ({"water_flow": '{ field = "x", map = { on = "a" }, unit = "L/s" }'}, "must be a number"),
        ({"water_flow": '{ difference = ["x"], unit = "L/s" }'}, "takes two fields"),
        ({"air_in_temperature": '{ field = "x", counter = true }'}, "only a flow or a power"),
        ({"air_in_temperature": '"x"', "water_in_temperature": "{ value = 280 }"}, "is its `unit` right"),
        ({"air_in_temperature": '"x"', "observed_surface": "{ value = 1 }"}, "cannot be a constant"),
        ({"observed_surface": '{ field = "x", scale = 2 }'}, "is a word"),
        ({}, "nothing to watch"),
    ],
)
def test_what_cannot_take_effect_is_refused(signals, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(coil(**signals))


def meter(rates_m3_h, step_m3, start_m3=1234.5):
    return (np.floor((start_m3 + np.cumsum(rates_m3_h) / 60) / step_m3) * step_m3).round(6)


@settings(max_examples=30)
@given(st.floats(2, 200), st.sampled_from([0.001, 0.01, 0.25, 1.0]), st.integers(0, 99))
def test_a_total_of_any_coarseness_gives_the_rate_or_nothing(rate_m3_h, step_m3, seed):
    rates = rate_m3_h * np.random.default_rng(seed).normal(1, 0.005, 240)
    found, bad = values("water_flow", TOTAL, x=meter(rates, step_m3))
    known = np.isfinite(found)
    assert 3600 * found[known] == pytest.approx(rate_m3_h, rel=0.12) and known[120:].all() and not any(bad)


@pytest.mark.parametrize(("step_m3", "within_rows"), [(0.001, 1), (1.0, 55)])
def test_a_stop_reads_zero_and_a_start_is_not_averaged_with_it(step_m3, within_rows):
    rates = np.repeat([12.0, 0.0, 12.0], 120)
    found = 3600 * values("water_flow", TOTAL, x=meter(rates, step_m3))[0]
    assert (found[120 + within_rows : 240] == 0).all()
    assert not (np.abs(found[245:] - 12) > 1.5).any() and np.isfinite(found[300:]).all()


@given(st.integers(5, 30), st.sampled_from(["reset", "roll-over", "zeros", "exchanged", "code", "gap"]))
def test_no_break_in_a_total_gives_a_wrong_rate(at, event):
    totals = meter(np.full(40, 5.4), 0.001, 9999.9 - 0.09 * at).astype(object)
    if event in ("reset", "roll-over", "exchanged"):
        totals[at:] += {"reset": 0.03 - totals[at], "roll-over": -9999.9, "exchanged": 5e4}[event]
    else:
        totals[at : at + 4] = {"zeros": 0.0, "code": 65535.0, "gap": None}[event]
    found = 3600 * values("water_flow", TOTAL, x=totals)[0]
    assert not (np.abs(found - 5.4) > 0.1).any() and np.isfinite(found[-3:]).all()


def test_a_total_that_is_sent_only_when_it_changes_comes_to_rest():
    totals = meter(np.repeat([12.0, 0.0], 60), 0.001)
    records = [
        row("s", START_S + 60 * at, {"x": total} if at < 60 else {"beat": at})
        for at, total in enumerate(totals.tolist())
    ]
    snapshots, bad = checked(coil("change_only = true", water_flow=TOTAL), records)
    found = [3600 * snapshot.values["water_flow"] for snapshot in snapshots]
    assert found[5:60] == pytest.approx([12] * 55, rel=0.01) and found[72:] == [0] * 48 and not any(bad)


def test_a_total_is_counted_on_through_a_restart():
    plant, records = (
        parse_plant(coil(water_flow=TOTAL, water_out_temperature='"t"')),
        rows(x=meter(np.full(90, 12.0), 1.0), t=[12] * 90),
    )
    first, second = Engine(plant), Engine(plant)
    before = take_all(first, records[:60])
    second.monitors["a"].restore(unpack(pack(first.monitors["a"].state())))
    results = [*before, *second.run(records[60:])]
    assert results == list(Engine(plant).run(records)) and results[61].values["heat_rate_watts"]
