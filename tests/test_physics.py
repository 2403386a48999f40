import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermowatch.physics import air
from thermowatch.physics.liquid import WATER, Liquid


@given(st.floats(5, 50), st.floats(0.3, 1), st.floats(8e4, 1.05e5))
def test_the_three_measures_of_humidity_agree(dry_bulb_c, relative, pressure_pa):
    ratio = air.humidity_ratio(dry_bulb_c, pressure_pa, relative_humidity=relative)
    wet_bulb_c, dew_point_c = (of(dry_bulb_c, ratio, pressure_pa) for of in (air.wet_bulb_c, air.dew_point_c))
    assert air.humidity_ratio(dry_bulb_c, pressure_pa, wet_bulb_c=wet_bulb_c) == pytest.approx(ratio, rel=1e-3)
    assert air.humidity_ratio(dry_bulb_c, pressure_pa, dew_point_c=dew_point_c) == pytest.approx(ratio, rel=1e-3)


def test_humidity_stops_at_saturation_and_is_nan_when_unmeasured():
    assert air.humidity_ratio(20, 101_325, dew_point_c=21) == pytest.approx(0.0147, rel=0.01)
    assert math.isnan(air.humidity_ratio(20, 101_325))


def test_liquids_keep_to_their_range():
    assert WATER.density_kg_m3(4) == pytest.approx(999.97, abs=0.02)
    assert WATER.density_kg_m3(-5) == WATER.density_kg_m3(0)
    assert Liquid("propylene_glycol", 0.3).heat_capacity_j_kg_k(10) == pytest.approx(3830, rel=0.01)
