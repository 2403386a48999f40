import pytest

from tests.support.toy import toy_plant
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.engine.units import _GAINS, _by_pint, _for_pint, conversion

pytestmark = pytest.mark.usefixtures("toy")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"top": "clok = 1"}, "clok: unknown key; did you mean 'clock'?"),
        ({"top": "clock = "}, "not valid TOML: Invalid value (at line 1"),
        ({"top": 'mqtt.ur = "x"'}, "mqtt.ur: unknown key; did you mean 'url'?"),
        ({"top": 'mqtt.url = "localhost:1883"'}, "mqtt.url: write it as mqtt://HOST:PORT"),
        ({"top": 'mqtt.url = "mqtt://a:99999"'}, "mqtt.url: Port out of range"),
        ({"top": 'mqtt.ca_file = "ca.pem"'}, "mqtt: certificates are given, but `url` does not start with mqtts://"),
        ({"top": 'mqtt = { url = "mqtts://a", fallback_urls = ["mqtt://b"] }'}, "mqtt: `fallback_urls` must use TLS"),
        ({"top": 'http.listen = "9873"'}, "http.listen: '9873' is not HOST:PORT"),
        ({"source": 'timezone = "CST"'}, "sources.s.timezone: 'CST' is no IANA time zone"),
        ({"source": 'temperature_unit = "psi"'}, "sources.s.temperature_unit: 'psi' is not a unit of temperature"),
        ({"asset": "period = 60"}, "assets.a.period: 60 is not a duration"),
        ({"asset": 'period = "0s"'}, "assets.a.period: should be greater than or equal to 0.1"),
        ({"asset": 'perod = "1m"'}, "assets.a.perod: unknown key; did you mean 'period'?"),
        ({"asset": "size = 1"}, "assets.a.size: unknown key; did you mean 'size_m'?"),
        ({"asset": "size_m = nan"}, "assets.a.size_m: should be a finite number"),
        ({"asset": 'source = "z"'}, "assets.a.source: there is no source 'z'; the choices are s"),
        ({"asset": 'smoothing = "mean"'}, "`smoothing_window` go together"),
        ({"asset": "alarms.hott.muted = true"}, "assets.a.alarms.hott: unknown alarm; did you mean 'hot'?"),
        ({"asset": "alarms.hot.mute = true"}, "assets.a.alarms.hot.mute: unknown key; did you mean 'muted'?"),
        ({"asset": "alarms.hot.clear_at = 40"}, "assets.a.alarms.hot.clear_at: must be under 30"),
        ({"signals": ""}, "assets.a.signals.t: this signal is required"),
        ({"signals": 't = ["a", "b"]'}, "assets.a.signals.t: takes one field"),
        ({"signals": 't = "t"\nflwo = "f"'}, "assets.a.signals.flwo: unknown signal; did you mean 'flow'?"),
        ({"signals": 't = "t"\nflow = "f"'}, "assets.a.signals.flow: name its `unit`"),
        ({"signals": 't = { field = "t", units = "K" }'}, "signals.t.units: unknown key; did you mean 'unit'?"),
        ({"signals": 't = { field = "t", unit = "m" }'}, "assets.a.signals.t.unit: 'm' is not a unit of temperature"),
    ],
)
def test_a_fault_gets_one_message_with_its_key_and_cause(change, message):
    with pytest.raises(PlantError) as refusal:
        parse_plant(toy_plant(**change))
    assert message in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_misspelt_key_is_named_and_not_the_one_that_it_leaves_missing():
    with pytest.raises(PlantError, match=r"probes\[0\].heigth_m: unknown key; did you mean 'height_m'"):
        parse_plant(example_plant(["tank"]).replace('", height_m', '", heigth_m', 1))


@pytest.mark.parametrize(
    ("unit", "quantity", "given", "expected"),
    [
        ("F", "temperature", 212, 100),
        ("°F", "temperature", 32, 0),
        ("K", "temperature", 300, 26.85),
        ("gpm", "flow", 100, 6.30902e-3),
        ("CFM", "flow", 1000, 0.471947),
        ("m3/h", "flow", 3600, 1),
        ("m³/hr", "flow", 3600, 1),
        ("L/min", "flow", 60, 1e-3),
        ("t/h", "flow", 3.6, 1),
        ("mb", "pressure", 1013.25, 101_325),
        ("psia", "pressure", 14.696, 101_325),
        ("inHg", "pressure", 29.9213, 101_325),
        ("mph", "speed", 10, 4.4704),
        ("kt", "speed", 10, 5.14444),
        ("deg", "angle", 90, 90),
        ("ton", "power", 1, 3516.85),
        ("MW", "power", 1, 1e6),
        ("MBH", "power", 12, 3516.85),
        ("%", "ratio", 50, 0.5),
        ("ft3", "volume", 1, 0.0283168),
        ("Btu/(h*ft^2*F)", "coefficient", 1, 5.67826),
        ("W/(m^2*K)", "coefficient", 1, 1),
    ],
)
def test_units_as_plant_people_write_them(unit, quantity, given, expected):
    gain, offset, by_mass = conversion(unit, quantity)
    assert given * gain + offset == pytest.approx(expected, rel=1e-5, abs=1e-9)
    assert by_mass == (unit == "t/h")


@pytest.mark.parametrize(("unit", "quantity"), [("psig", "pressure"), ("deg", "ratio"), ("m3", "flow"), ("(", "flow")])
def test_a_unit_that_would_mislead_is_refused(unit, quantity):
    with pytest.raises(ValueError, match="is not a unit of"):
        conversion(unit, quantity)


def test_the_units_that_need_no_pint_are_exactly_as_it_gives_them():
    """A held value outlives a restart only if its gain is the same."""
    for quantity, gains in _GAINS.items():
        for unit in gains:
            assert repr(conversion(unit, quantity)) == repr(_by_pint(_for_pint(unit), quantity))
