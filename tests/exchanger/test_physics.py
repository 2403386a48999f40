import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.evaluation.exchanger.clustering import BRAUN_CHECKS, PRESSURE_PA, braun_heat_w
from thermowatch.exchanger import braun
from thermowatch.physics import moist_air
from thermowatch.sim.exchanger.coil import Inlet, rate

coils = given(
    air_c=st.floats(15, 40),
    relative=st.floats(0.1, 1),
    water_c=st.floats(1, 12) | st.floats(45, 90),
    water_w_k=st.floats(300, 10_000),
    air_side_w_k=st.floats(200, 5000),
    sides=st.floats(1, 5),
)


def inlet(air_c, relative, water_c, water_w_k):
    humidity = moist_air.humidity_ratio(air_c, PRESSURE_PA, relative_humidity=relative)
    return np.array(
        [air_c, humidity, moist_air.dew_point_c(humidity, PRESSURE_PA), 1.0, water_c, water_w_k, PRESSURE_PA]
    )


@pytest.mark.parametrize(("humidity", "published_w"), BRAUN_CHECKS.items())
def test_brauns_check_values(humidity, published_w):
    assert braun_heat_w(humidity) == pytest.approx(published_w, rel=0.02)


@coils
def test_a_coil_keeps_to_the_second_law(air_c, relative, water_c, water_w_k, air_side_w_k, sides):
    point = inlet(air_c, relative, water_c, water_w_k)
    heat_w, wet_share, drying = braun.solve(point, air_side_w_k, sides * air_side_w_k)
    assert 0 < heat_w / (water_w_k * (air_c - water_c)) <= 1.02
    assert 0 <= wet_share <= 1
    assert 0 <= drying <= max(point[1] - moist_air.saturation_ratio(water_c, PRESSURE_PA), 0)


@coils
def test_braun_agrees_with_the_simulators_slices(air_c, relative, water_c, water_w_k, air_side_w_k, sides):
    point = inlet(air_c, relative, water_c, water_w_k)
    # Braun takes the saturation curve's slope at the water, which overstates a surface that is far warmer.
    assume(point[2] <= 22 and sides >= 2)
    outlet = rate(Inlet(air_c, point[1], 1.0, water_c, water_w_k), air_side_w_k, sides * air_side_w_k, 30)
    assert braun.solve(point, air_side_w_k, sides * air_side_w_k)[0] == pytest.approx(outlet.heat_w, rel=0.1)
