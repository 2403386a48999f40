import pytest

from tests.tower.plants import plant, table
from thermowatch.contract import Snapshot
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.physics import moist_air
from thermowatch.tower.kind import SIGNALS
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Stations

NAN = float("nan")


def stations(settings=None, ages_s=None, **lists):
    lists = {signal.name: lists.get(signal.name, []) for signal in SIGNALS if signal.many}
    stamps_s = {name: [-age_s for age_s in (ages_s or [0] * 9)[: len(values)]] for name, values in lists.items()}
    return Stations(Snapshot(0.0, 60.0, {}, lists, stamps_s, set()), TowerSettings(**settings or {}))


def test_every_form_of_humidity_gives_the_same_wet_bulb():
    ratio = moist_air.humidity_ratio(30.0, 101_325.0, wet_bulb_c=22.0)
    forms = {
        "wet_bulb": [22.0],
        "humidity": [moist_air.relative_humidity(30.0, ratio, 101_325.0)],
        "dew_point": [moist_air.dew_point_c(ratio, 101_325.0)],
    }
    for given in (*({name: values} for name, values in forms.items()), forms):
        assert stations(dry_bulb=[30.0], **given).wet_bulb_c == pytest.approx(22.0, abs=0.05)


def test_relative_humidity_belongs_to_its_own_stations_temperature():
    ambient = stations(dry_bulb=[20.0, 23.0], humidity=[NAN, 1.0]).ambient
    assert ambient.dew_point_c == pytest.approx(21.5)  # 23 °C, capped at the mean dry bulb
    assert stations(dry_bulb=[20.0, 23.0], humidity=[1.0, NAN]).ambient.dew_point_c == pytest.approx(20.0)


def test_fresh_and_weighted_stations_count_for_more():
    given = {"dry_bulb": [10.0, 12.0], "dew_point": [5.0]}
    assert stations(**given).ambient.dry_bulb_c == pytest.approx(11.0)
    assert stations(ages_s=[0, 7200], **given).ambient.dry_bulb_c < 10.3
    assert stations({"station_weights": (1, 3)}, **given).ambient.dry_bulb_c == pytest.approx(11.5)


def test_spread_and_age_widen_the_doubt_and_more_stations_narrow_it():
    def sigma_k(dry_bulbs, ages_s=None):
        return stations(ages_s=ages_s, dry_bulb=dry_bulbs, dew_point=[5.0]).ambient.dry_bulb_sigma_k

    assert sigma_k([10.0] * 3) < sigma_k([10.0]) < sigma_k([10.0], [3600])
    assert sigma_k([10.0] * 3) < sigma_k([8.0, 10.0, 12.0]) / 2


def test_wind_is_averaged_as_a_vector():
    ambient = stations(dry_bulb=[10.0], dew_point=[5.0], wind_speed=[4.0, 4.0], wind_direction=[330.0, 50.0]).ambient
    assert (ambient.wind_from_deg, ambient.wind_m_s) == pytest.approx((10.0, 3.064), abs=0.01)


def test_without_a_barometer_the_elevation_gives_the_pressure():
    assert stations({"elevation_m": 1500}, dry_bulb=[10.0], dew_point=[5.0]).ambient.pressure_pa == pytest.approx(
        84_556, 1e-3
    )


def test_a_dew_point_far_over_the_dry_bulb_is_not_taken_for_fog():
    assert stations(dry_bulb=[10.0], dew_point=[10.5]).ambient.dew_point_c == 10.0
    assert stations(dry_bulb=[10.0], dew_point=[41.0]).ambient is None


def test_an_outlier_is_left_out_at_once_and_named_if_it_lasts():
    text = plant(period="1h", dry_bulb=["a", "b", "c"], humidity=None)
    results = table(text, [{"a": 20.0, "b": 35.0, "c": 20.0, "humidity": 100.0}] * 6, 3600)
    assert results[0].values["wet_bulb_celsius"] == pytest.approx(20.0, abs=0.05)
    assert not results[2].bad_signals and list(results[-1].bad_signals) == ["b"]


def test_hourly_weather_serves_a_fast_plant_but_does_not_hide_its_silence():
    text = plant(dry_bulb=None, dew_point=None, water_out_temperature=None)
    weather, water = {"dry_bulb": 20.0, "dew_point": 10.0}, {"water_out_temperature": 25.0}
    results = table(text, [weather | water, *[water] * 100, *[{}] * 10, weather])
    assert {result.status for result in results[:100]} == {"ok"}
    assert results[105].status == "blind"


@pytest.mark.parametrize(
    ("settings", "signals", "cause"),
    [
        ("", {}, "needs one of the signals"),
        ("cells = 3", {"humidity": None, "fans": ["a", "b"]}, "2 fields for 3 cells"),
        ("", {"humidity": None, "fans": ["a"], "fans_on": None}, "not both"),
        ("station_weights = [1, 2]", {"humidity": None}, "one for each"),
        ("fan_diameter_m = 10\ncell_pitch_m = 6.5", {"humidity": None}, "centre to centre"),
    ],
)
def test_a_plant_file_that_cannot_work_is_refused(settings, signals, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(plant(settings, dry_bulb=None, **signals))
