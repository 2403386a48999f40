"""What one sample gives."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.liquid_exchanger.plants import SIX, WIRINGS, held, plant, psa_condenser
from tests.support.replay import column
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError

HEAT, UA = "heat_rate_watts", "conductance_watts_per_kelvin"
POINT = (80, 60, 2.0, 30, 40, 4.0)  # in kg/s: 167.6 kW, with 40 and 30 K at the ends


def one(point, signals=SIX, settings=""):
    return held([point], signals, settings, unit="kg/s")[0]


def width(result):
    return result.intervals[UA][1] / result.intervals[UA][0]


@pytest.mark.parametrize("missing", [None, *range(6)])
def test_any_one_of_the_six_may_be_missing(missing):
    signals, point = zip(*(pair for at, pair in enumerate(zip(SIX, POINT, strict=True)) if at != missing), strict=True)
    names = (HEAT, UA, "effectiveness_ratio", "approach_kelvin")
    expected = [167.4e3, 167.4e3 * math.log(4 / 3) / 10, 0.4, 30]
    assert [one(point, signals).values[name] for name in names] == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(
    ("arrangement", "mean_k"), [("parallel", 30 / math.log(2.5)), ("shell_and_tube", 0.972 * 34.76)]
)
def test_an_arrangement_has_its_own_mean_difference(arrangement, mean_k):
    result = one(POINT, settings=f'arrangement = "{arrangement}"')
    assert result.values[HEAT] / result.values[UA] == pytest.approx(mean_k, rel=0.003)


def test_water_over_its_boiling_point_has_the_heat_of_the_steam_tables():
    # Saturated water has 719.2 kJ/kg at 170 °C and 546.4 at 130 °C, and 917.0 kg/m³ between them.
    point, heat_j_kg = (170, 130, 1.0, 60, 90), 719.2e3 - 546.4e3
    assert one(point, SIX[:5]).values[HEAT] == pytest.approx(heat_j_kg, rel=0.004)
    assert held([point], SIX[:5], "", unit="L/s")[0].values[HEAT] == pytest.approx(0.917 * heat_j_kg, rel=0.004)


def test_equal_capacity_rates_glycol_and_heat_that_goes_the_other_way():
    assert one((60, 40, 1, 30, 50, 1)).values[UA] == pytest.approx(2 * 4181, rel=0.003)
    assert one((10, 5, 1, 0, 3), SIX[:5], 'hot_fluid = "propylene_glycol"').values[HEAT] == pytest.approx(
        19.1e3, rel=0.01
    )
    back = one(POINT[3:] + POINT[:3]).values
    assert (-back[HEAT], back[UA]) == pytest.approx([one(POINT).values[name] for name in (HEAT, UA)])


def test_the_interval_grows_towards_a_pinch_and_there_only_the_conductance_is_lost():
    *results, pinched = (one((35, 25, out_c, 10), WIRINGS["condenser"]) for out_c in (30, 33, 34.5, 35.1))
    assert width(results[0]) < width(results[2]) / 1.3
    assert "thermometers' error" in pinched.unknown[UA] and pinched.values[HEAT] == pytest.approx(422e3, rel=0.01)
    assert (pinched.values["approach_kelvin"], pinched.values["effectiveness_ratio"]) == (0, 1)


def test_a_condenser_with_no_meter_gives_what_temperatures_can_and_a_stated_flow_is_doubted():
    signals = WIRINGS["condenser"]
    bare = one((35, 25, 30), signals[:3])
    assert bare.values["approach_kelvin"] == 5 and bare.unknown[HEAT] == "no cold_flow signal"
    stated = one((35, 25, 30), signals[:3], 'signals.cold_flow = { value = 10, unit = "kg/s" }')
    assert width(stated) > 1.1 * width(one((35, 25, 30, 10), signals))


@pytest.mark.parametrize(
    ("point", "regime", "heat_w"),
    [
        ((70, 45, 0, 30, 31, 0), "off", 0),
        ((80, 79.9, 2, 30, 55, 0.001), "off", 0),  # the hot side circulates, and the cold side stands
        ((40, 40.1, 2, 40, 40, 4), "off", 0),
        ((80, 60, 0.0002, 30, 40, 0.0004), "steady", 16.74),  # size is no evidence
        ((80, 60, 2, 30, 40, 0), "steady", 167.6e3),  # a dead meter
        ((60, 80, 2, 30, 40, 4), "steady", 167.2e3),  # swapped thermometers leave the other side
        ((80, 60, 2, 30, 40, 8), "steady", None),  # nothing yet tells which meter is wrong
    ],
)
def test_off_is_decided_by_the_evidence(point, regime, heat_w):
    values = one(point).values
    assert (values["regime"], values[HEAT]) == (regime, heat_w and pytest.approx(heat_w, rel=0.005))


@settings(max_examples=40)
@given(st.floats(0.1, 5), st.floats(0.2, 5), st.floats(10, 60), st.integers(0, 5))
def test_a_true_point_is_inside_its_intervals(units, ratio, drive_k, missing):
    exponent = units * (1 - ratio)  # by the mean temperature difference, from the hot side
    fall_k = drive_k / (ratio + (exponent / -math.expm1(-exponent) if exponent else 1) / units)
    point = [20 + drive_k, 20 + drive_k - fall_k, 1, 20, 20 + ratio * fall_k, 1 / ratio]
    result = one(point[:missing] + point[missing + 1 :], SIX[:missing] + SIX[missing + 1 :])
    for name, true in ((HEAT, 4183 * fall_k), (UA, 4183 * units)):
        if name in result.intervals:
            assert result.intervals[name][0] < true < result.intervals[name][1]
    assert UA in result.intervals or min(fall_k, ratio * fall_k, drive_k - max(fall_k, ratio * fall_k)) < 3


def test_a_measured_steam_condenser_agrees_with_a_calculation_by_hand():
    results, heat_w, conductance_w_k, _ = psa_condenser()
    assert np.array([column(results, HEAT) / heat_w, column(results, UA) / conductance_w_k]) == pytest.approx(
        1, rel=0.003
    )


RATING = "rating = { heat_rate_w = 1e5, hot_in_c = 80, hot_out_c = 50, cold_in_c = 40, cold_out_c = 70 }"


@pytest.mark.parametrize(
    ("signals", "keys", "cause"),
    [
        (SIX[:4], "", "these are: cold_out_temperature, cold_flow"),
        ((*SIX, "condensing_temperature"), "", "`hot_in_temperature` cannot take effect"),
        (("condensing_temperature", "evaporating_temperature"), "", "one side must be a liquid"),
        (SIX, "cold_glycol_fraction = 0.2", "needs a glycol"),
        (SIX, RATING.replace("70", "85"), "between the inlets"),
        (SIX, f'{RATING}\narrangement = "parallel"', "no parallel exchanger reaches"),
        (SIX, f'{RATING}\narrangement = "shell_and_tube"', "no shell_and_tube exchanger reaches"),
        (WIRINGS["condenser"], RATING, "rating.hot_out_c"),
    ],
)
def test_what_cannot_work_is_refused(signals, keys, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(plant(signals, keys))
