import pytest

from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.units import _registry
from thermowatch.page.units import HEAT_IN_US, UNITS, in_si, unit_name


@pytest.mark.parametrize(
    ("unit", "given", "shown"),
    [
        ("celsius", "degC", "degF"),
        ("kelvin", "delta_degC", "delta_degF"),
        ("meters", "m", "ft"),
        ("square_meters", "m^2", "ft^2"),
        ("cubic_meters", "m^3", "ft^3"),
        ("watts", "W", "refrigeration_ton"),
        ("joules", "J", "refrigeration_ton * hour"),
        ("kg_per_second", "kg/s", "lb/hour"),
        ("watts_per_kelvin", "W/K", "Btu/hour/delta_degF"),
        ("kelvin_per_watt", "K/W", "delta_degF*hour/megaBtu"),
        ("m2_kelvin_per_watt", "m^2*K/W", "hour*ft^2*delta_degF/kBtu"),
        ("watts_per_m2_kelvin", "W/m^2/K", "Btu/hour/ft^2/delta_degF"),
    ],
)
def test_us_units_agree_with_pint(unit, given, shown):
    (scale,) = UNITS[unit].us
    assert 12 * scale.gain + scale.offset == pytest.approx(_registry().Quantity(12, given).m_as(shown), rel=1e-6)


def test_us_units_of_heat_agree_with_pint():
    for unit, given, shown in (
        ("watts", "W", ("Btu/hour", "kBtu/hour", "megaBtu/hour")),
        ("joules", "J", ("kBtu", "megaBtu")),
    ):
        expected = [_registry().Quantity(1, given).m_as(each) for each in shown]
        assert [scale.gain for scale in HEAT_IN_US[unit]] == pytest.approx(expected, rel=1e-6)


def test_the_longest_ending_wins_and_a_compound_unit_is_not_taken_for_its_tail():
    assert unit_name("coefficient_watts_per_m2_kelvin") == "watts_per_m2_kelvin"
    assert unit_name("plume_cubic_meters") == "cubic_meters"
    assert unit_name("capacity_joules_per_kelvin") == ""
    assert in_si("power_watts", -4.2e6) == (pytest.approx(-4.2), "MW")


@pytest.mark.parametrize("name", KIND_NAMES)
def test_every_kind_can_be_shown(name):
    kind = load_kind(name)
    values = {value.name: value for value in kind.values}
    for value in kind.values:
        plain = value.classes or value.text or value.name.startswith("nusselt") or value.name.endswith("_number")
        assert plain or unit_name(value.name), f"add the unit of {value.name} to page/units.py"
    for chart in kind.charts:
        drawn = [values[name] for name in chart.values]
        assert len({unit_name(value.name) for value in drawn}) == 1, chart
        assert not any(value.text for value in drawn), chart
        assert len(drawn) == 1 or not any(value.classes or value.profile for value in drawn), chart
