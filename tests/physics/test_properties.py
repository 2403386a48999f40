import math

import numpy as np
import psychrolib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermowatch.physics import liquids, moist_air

psychrolib.SetUnitSystem(psychrolib.SI)


@given(st.floats(8, 60), st.floats(0.6, 1), st.floats(6e4, 1.1e5))
def test_air_over_freezing_is_psychrolibs(dry_bulb_c, relative, pressure_pa):
    ratio = moist_air.ratio_from_relative_humidity(dry_bulb_c, relative, pressure_pa)
    assert ratio == pytest.approx(psychrolib.GetHumRatioFromRelHum(dry_bulb_c, relative, pressure_pa), rel=1e-3)
    air = dry_bulb_c, ratio, pressure_pa
    assert moist_air.enthalpy_j_kg(dry_bulb_c, ratio) == pytest.approx(
        psychrolib.GetMoistAirEnthalpy(dry_bulb_c, ratio)
    )
    assert 1 / moist_air.dry_air_density_kg_m3(*air) == pytest.approx(psychrolib.GetMoistAirVolume(*air))


@given(st.floats(-40, 70), st.floats(0.1, 1), st.floats(6e4, 1.1e5))
def test_the_three_measures_of_humidity_agree(dry_bulb_c, relative, pressure_pa):
    ratio = moist_air.humidity_ratio(dry_bulb_c, pressure_pa, relative_humidity=relative)
    wet_bulb_c, dew_point_c = (
        moist_air.wet_bulb_c(dry_bulb_c, ratio, pressure_pa),
        moist_air.dew_point_c(ratio, pressure_pa),
    )
    assert moist_air.humidity_ratio(dry_bulb_c, pressure_pa, wet_bulb_c=wet_bulb_c) == pytest.approx(ratio, rel=5e-3)
    assert moist_air.humidity_ratio(dry_bulb_c, pressure_pa, dew_point_c=dew_point_c) == pytest.approx(ratio)
    assert moist_air.relative_humidity(dry_bulb_c, ratio, pressure_pa) == pytest.approx(relative)


def test_arrays_are_broadcast_and_a_gap_stays_a_gap():
    wet_bulbs_c = moist_air.wet_bulb_c(np.array([[40], [math.nan]]), [0.0064, math.nan], pressure_pa=101_325)
    assert wet_bulbs_c.ravel().tolist() == pytest.approx([20, *[math.nan] * 3], abs=0.02, nan_ok=True)
    assert math.isnan(moist_air.humidity_ratio(20, 101_325))


def test_liquids_keep_to_their_range():
    assert liquids.density_kg_m3(-5) == liquids.density_kg_m3(0) < liquids.density_kg_m3(4)
