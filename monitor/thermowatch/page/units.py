"""How a value is shown. Its unit is the end of its name."""

from typing import NamedTuple

_TON_W = 3516.853  # a ton of refrigeration
_BTU_J = 1055.056
_FOOT_M = 0.3048


class Scale(NamedTuple):
    label: str
    gain: float = 1.0
    offset: float = 0.0


class Unit(NamedTuple):
    """Each system's scales, from small to large."""

    si: tuple[Scale, ...]
    us: tuple[Scale, ...]


_PERCENT = (Scale("%", 100),)
_TIME = (Scale("min", 1 / 60), Scale("h", 1 / 3600), Scale("d", 1 / 86_400))
UNITS = {
    "": Unit((Scale(""),), (Scale(""),)),
    "ratio": Unit(_PERCENT, _PERCENT),
    "seconds": Unit(_TIME, _TIME),
    "celsius": Unit((Scale("°C"),), (Scale("°F", 1.8, 32),)),
    "kelvin": Unit((Scale("K"),), (Scale("°F", 1.8),)),
    "meters": Unit((Scale("m"),), (Scale("ft", 1 / _FOOT_M),)),
    "square_meters": Unit((Scale("m²"),), (Scale("ft²", _FOOT_M**-2),)),
    "cubic_meters": Unit((Scale("m³"),), (Scale("ft³", _FOOT_M**-3),)),
    "watts": Unit((Scale("kW", 1e-3), Scale("MW", 1e-6)), (Scale("tons", 1 / _TON_W),)),
    "joules": Unit((Scale("kWh", 1 / 3.6e6), Scale("MWh", 1 / 3.6e9)), (Scale("ton-h", 1 / _TON_W / 3600),)),
    "kg_per_second": Unit((Scale("g/s", 1e3), Scale("kg/s")), (Scale("lb/h", 3600 / 0.45359237),)),
    "watts_per_kelvin": Unit((Scale("W/K"), Scale("kW/K", 1e-3)), (Scale("Btu/h·°F", 1 / 0.52752793),)),
    "kelvin_per_watt": Unit((Scale("K/MW", 1e6),), (Scale("°F·h/MMBtu", 0.52752793e6),)),
    "m2_kelvin_per_watt": Unit((Scale("m²K/kW", 1e3),), (Scale("h·ft²·°F/kBtu", 5678.263),)),
    "watts_per_m2_kelvin": Unit((Scale("W/m²K"),), (Scale("Btu/h·ft²·°F", 1 / 5.678263),)),
}
# Tons of refrigeration are for a store of cold alone. An MBH is a thousand Btu an hour.
HEAT_IN_US = {
    "watts": (Scale("Btu/h", 3600 / _BTU_J), Scale("MBH", 3.6 / _BTU_J), Scale("MMBtu/h", 3.6e-3 / _BTU_J)),
    "joules": (Scale("kBtu", 1e-3 / _BTU_J), Scale("MMBtu", 1e-6 / _BTU_J)),
}


def unit_name(value_name: str) -> str:
    """Its key in UNITS; "" for a plain number, and for a unit that is not listed, which is then shown as it is."""
    value_name = value_name.removesuffix("_total")
    ending = max((unit for unit in UNITS if value_name.endswith(f"_{unit}")), key=len, default="")
    return "" if value_name.removesuffix(ending).endswith("_per_") else ending


def in_si(value_name: str, number: float) -> tuple[float, str]:
    """The number on the largest scale that leaves it at 1 or more, and that scale's label."""
    scales = UNITS[unit_name(value_name)].si
    scale = next((scale for scale in reversed(scales) if abs(number * scale.gain) >= 1), scales[0])
    return number * scale.gain + scale.offset, scale.label
