import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tower import theory
from tests.tower.theory import REFERENCE, REFERENCE_M3, ROW, RowPlume
from thermowatch.physics import _plume, moist_air, plume
from thermowatch.tower.draft import Draft
from thermowatch.tower.plume import NEAR_SATURATION, NO_PLUME
from thermowatch.tower.point import OperatingPoint


def test_it_meets_the_two_limiting_laws():
    assert theory.spread_over_morton() == pytest.approx(1, abs=0.15)
    assert theory.rise_over_briggs() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("wind_m_s", [0.7, 2.0, 8.0])
def test_it_conserves_water_and_energy(wind_m_s):
    assert theory.imbalances(RowPlume(wind_m_s=wind_m_s), 35.0) == pytest.approx([0, 0], abs=1e-9)


@given(st.floats(-20, 45), st.floats(0.2, 1.5))
def test_condensing_keeps_the_enthalpy_and_never_leaves_air_supersaturated(temperature_c, saturation):
    water = saturation * moist_air.saturation_ratio(temperature_c, 1e5)
    enthalpy = moist_air.enthalpy_j_kg(temperature_c, water)
    after_c, vapour, _ = _plume.condense(enthalpy, water, 1e5)
    liquid_j_kg = (water - vapour) * moist_air.WATER_J_KG_K * after_c
    assert moist_air.enthalpy_j_kg(after_c, vapour) + liquid_j_kg == pytest.approx(enthalpy, abs=1)
    assert vapour == pytest.approx(min(water, moist_air.saturation_ratio(after_c, 1e5)), rel=1e-5)


def test_the_reference_plume_gives_the_reference_power():
    assert RowPlume().power(REFERENCE_M3).watts == pytest.approx(theory.REFERENCE_W, rel=0.1)


@pytest.mark.parametrize("weather", [{}, {"wind_m_s": 0.5}, {"wind_m_s": 9.0, "wind_from_deg": 5.0}])
def test_the_kernel_agrees_with_scipy(weather):
    row = RowPlume(**weather)
    assert row.size(35.0).volume_m3 == pytest.approx(theory.slow_volume_m3(row, 35.0, rtol=1e-7), rel=0.02)


@settings(max_examples=40)
@given(
    st.floats(-15, 12),
    st.floats(3.5, 10),
    st.floats(1.5, 10),
    st.floats(0, 360),
    st.floats(33, 45),
    st.integers(1, 4095),
)
def test_the_inversion_undoes_the_plume(dry_c, depression_k, wind_m_s, from_deg, exhaust_c, fans):
    weather = {
        "dry_bulb_c": dry_c,
        "dew_point_c": dry_c - depression_k,
        "wind_m_s": wind_m_s,
        "wind_from_deg": from_deg,
    }
    row = RowPlume([bool(fans >> cell & 1) for cell in range(12)], **weather)
    if (size := row.size(exhaust_c)) and size.volume_m3 > 10_000:
        assert row.power(size.volume_m3).watts == pytest.approx(row.point.air_watts(exhaust_c), rel=0.01)


def test_circles_merge_from_apart_to_one():
    def perimeter_m(apart_m):
        return _plume.perimeter_m(3 * math.pi, np.array([[apart_m, 2.0]]), 1.0)

    assert perimeter_m(5.0) == pytest.approx(3 * 2 * math.pi)
    assert perimeter_m(5.0) > perimeter_m(1.0) > perimeter_m(0.0) == pytest.approx(2 * math.pi * math.sqrt(3))


def test_merged_plumes_last_longer():
    along, across = (RowPlume(wind_m_s=5.0, wind_from_deg=deg).size(35.0) for deg in (180.0, 90.0))
    assert along.volume_m3 > 1.1 * across.volume_m3
    together, spread = (RowPlume(fans).size(35.0) for fans in ([True] * 6 + [False] * 6, [True, False] * 6))
    assert together.volume_m3 > 1.1 * spread.volume_m3


def test_wind_bends_the_plume_over():
    light, strong = (RowPlume(wind_m_s=wind_m_s).size(35.0) for wind_m_s in (1.0, 8.0))
    assert light.height_m > light.length_m and strong.length_m > strong.height_m


def test_idle_cells_draw_a_little_air_unless_they_are_dry():
    def air_kg_s(fans, tower=ROW):
        return OperatingPoint(tower, REFERENCE, Draft(tuple(cell < fans for cell in range(12)))).outflow(35.0)[0]

    assert 0.05 < air_kg_s(0) / air_kg_s(12) < 0.2
    assert air_kg_s(6, ROW.model_copy(update={"draft_height_m": 0})) == pytest.approx(air_kg_s(12) / 2)
    assert RowPlume([False] * 12).size(45.0).volume_m3 > 0


def test_it_says_why_it_cannot_tell():
    assert RowPlume(dew_point_c=9.5).power(REFERENCE_M3) == NEAR_SATURATION
    assert RowPlume().power(0.0) == NO_PLUME
    assert "no exhaust" in RowPlume(dry_bulb_c=35.0).power(1e8)
    assert RowPlume(dry_bulb_c=30.0).size(35.0).volume_m3 == 0


def test_the_interval_grows_with_doubt_of_the_weather_and_towards_saturation():
    def sigma(dew_point_c, sigma_k):
        row = RowPlume(dew_point_c=dew_point_c, dew_point_sigma_k=sigma_k)
        return row.power(row.size(35.0).volume_m3).scale_sigma

    assert sigma(4.0, 0.0) < sigma(4.0, 1.0) < sigma(7.5, 1.0)
    assert 0.1 < theory.dew_point_sensitivity() < 0.25


def test_a_metered_flow_makes_the_same_plume_as_the_fans_that_move_it():
    given = {"dry_bulb_c": 10, "dew_point_c": 6, "fan_diameter_m": 10}
    flows = {"metered_m3_s": 150 * math.pi, "metered_kg_s": plume.outflow(35, exit_velocity_m_s=6, **given)[0]}
    for name, flow in flows.items():
        metered = plume.size(35, wind_m_s=2, **given, **{name: flow})
        assert metered == pytest.approx(plume.size(35, wind_m_s=2, exit_velocity_m_s=6, **given))
