import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.evaluation.exchanger.clustering import BRAUN_CHECKS, PRESSURE_PA, braun_heat_w
from thermowatch.physics import coil, moist_air, ntu
from thermowatch.sim.exchanger.coil import Inlet, rate

coils = given(
    air_c=st.floats(15, 40),
    relative=st.floats(0.1, 1),
    water_c=st.floats(1, 12) | st.floats(45, 90),
    water_w_k=st.floats(300, 10_000),
    air_side_w_k=st.floats(200, 5000),
    sides=st.floats(1, 5),
)


def solve(air_c, humidity, water_c, water_w_k, air_side_w_k, sides):
    inlets = {"air_c": air_c, "humidity_ratio": humidity, "air_kg_s": 1.0, "water_c": water_c, "water_w_k": water_w_k}
    return coil.braun(**inlets, air_side_w_k=air_side_w_k, water_side_w_k=sides * air_side_w_k)


@pytest.mark.parametrize(("humidity", "published_w"), BRAUN_CHECKS.items())
def test_brauns_check_values(humidity, published_w):
    assert braun_heat_w(humidity) == pytest.approx(published_w, rel=0.02)


@coils
def test_a_coil_keeps_to_the_second_law(air_c, relative, water_c, water_w_k, air_side_w_k, sides):
    humidity = moist_air.humidity_ratio(air_c, PRESSURE_PA, relative_humidity=relative)
    heat_w, wet_share, drying = solve(air_c, humidity, water_c, water_w_k, air_side_w_k, sides)
    assert 0 < heat_w / (water_w_k * (air_c - water_c)) <= 1.02
    assert 0 <= wet_share <= 1
    assert 0 <= drying <= max(humidity - moist_air.saturation_ratio(water_c, PRESSURE_PA), 0)


@coils
def test_braun_agrees_with_the_simulators_slices(air_c, relative, water_c, water_w_k, air_side_w_k, sides):
    humidity = moist_air.humidity_ratio(air_c, PRESSURE_PA, relative_humidity=relative)
    outlet = rate(Inlet(air_c, humidity, 1.0, water_c, water_w_k), air_side_w_k, sides * air_side_w_k, 30)
    assert solve(air_c, humidity, water_c, water_w_k, air_side_w_k, sides)[0] == pytest.approx(outlet.heat_w, rel=0.1)


def test_a_column_gives_what_its_numbers_do_and_a_gap_gives_nan():
    humidities = [0.004, 0.012, np.nan]
    each = [solve(27.0, humidity, 6.0, 4000.0, 2000.0, 2.0) for humidity in humidities]
    np.testing.assert_array_equal(np.transpose(solve(27, humidities, 6, 4000, 2000, 2)), each)
    assert np.isnan(each[2]).all()


@pytest.mark.parametrize("unevenness", [0, 1e-15, 1e-9])
def test_effectiveness_is_smooth_at_equal_capacity_rates(unevenness):
    assert ntu.counterflow_effectiveness(3.0, 1 - unevenness) == pytest.approx(0.75, abs=1e-8)


@given(units=st.floats(0.01, 20), ratio=st.floats(0, 0.99))
def test_effectiveness_is_the_textbooks(units, ratio):
    e = np.exp(-units * (1 - ratio))
    assert ntu.counterflow_effectiveness(units, ratio) == pytest.approx((1 - e) / (1 - ratio * e))
