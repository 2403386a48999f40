"""Units as plant people write them, resolved once to a gain and an offset."""

import contextlib
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from thermowatch.contract.signal import Quantity

# The units that a model may see each quantity in, and spellings to suggest.
_QUANTITIES: dict[Quantity, tuple[tuple[str, ...], str]] = {
    "temperature": (("degC",), "degC, degF or K"),
    "ratio": (("dimensionless",), "percent or ratio"),
    "flow": (("m^3/s", "kg/s"), "L/s, m3/h, gpm, cfm or kg/s"),
    "pressure": (("Pa",), "Pa, hPa, psi or inHg, absolute"),
    "length": (("m",), "m, cm, mm or ft"),
    "speed": (("m/s",), "m/s, km/h, mph or knot"),
    "angle": (("degree",), "degree or radian"),
    "volume": (("m^3",), "m3 or ft3"),
    "power": (("W",), "W, kW, MW, ton or Btu/h"),
    "coefficient": (("W/(m^2*K)",), "W/(m^2*K) or Btu/(h*ft^2*F)"),
    "number": (("dimensionless",), "no unit"),
}
DEFAULT_UNITS: dict[Quantity, str] = {"ratio": "percent", "angle": "degree", "number": "ratio"}
# Pint takes a third of a second to load, so the commonest units have their gains here.
_GAINS: dict[Quantity, dict[str, float]] = {
    "ratio": {"percent": 0.01},
    "flow": {"m3/s": 1, "m3/h": 1 / 3600, "L/s": 0.001},
    "pressure": {"hPa": 100, "kPa": 1000},
    "speed": {"m/s": 1, "knot": 1852 / 3600},
    "power": {"kW": 1e3, "MW": 1e6},
    "coefficient": {"W/(m^2*K)": 1},
}

# Words, in any case, that Pint lacks or takes for something else: to it cfm is a length, and F is the farad.
_PLANT_WORDS = {
    spelling: meaning
    for meaning, spellings in {
        "degC": "c °c ℃ degc celsius",
        "degF": "f °f ℉ degf fahrenheit",
        "kelvin": "k kelvin",
        "percent": "% %rh pct",
        "dimensionless": "ratio fraction",
        "degree": "°",
        "(gallon/minute)": "gpm usgpm",
        "(liter/second)": "lps",
        "(liter/minute)": "lpm",
        "(foot^3/minute)": "cfm",
        "(meter^3/hour)": "cmh",
        "(foot/minute)": "fpm",
        "(kilometer/hour)": "kmh",
        "mph": "mph",
        "knot": "kt kts kn",
        "hour": "h hr",
        "second": "s",
        "millibar": "mb mbar",
        "hPa": "hpa",
        "kPa": "kpa",
        "psi": "psi psia",
        "inHg": "inhg",
        "kW": "kw",
        "kWh": "kwh",
        "Btu": "btu btus",
        "kBtu": "kbtu",
        "(Btu/hour)": "btuh",
        "megaBtu": "mmbtu",
        "(megaBtu/hour)": "mmbh mmbtuh",
        "(gallon/hour)": "gph",
        "(kBtu/hour)": "mbh kbtuh",
        "refrigeration_ton": "ton tons rt tr",
    }.items()
    for spelling in spellings.split()
}

# Spellings that plants use for two things, with one for each. M is a thousand in US trade, and a million in SI.
_M = r"m[\s._*·-]*"
_AMBIGUOUS = {
    rf"{_M}(btu|british_thermal_unit)[a-z_]*": ("kBtu/h", "MMBtu/h"),
    rf"{_M}(lbs?|pounds?)(hr?)?": ("klb/h", "megapound/h"),
    rf"{_M}(gal|gallons?)": ("kgal/h", "megagallon/h"),
    r"mw": ("milliwatt", "MW"),
    r"mwh": ("milliwatt*h", "MWh"),
    r"mj": ("millijoule/h", "MJ/h"),
    r"mpa": ("millipascal", "MPa"),
    r"mt": ("tonne/h", "megatonne/h"),
    r"bhp": ("horsepower", "boiler_horsepower"),
    r"bbls?|barrels?": ("oil_barrel/h", "beer_barrel/h"),
    r"[ns]m(\^?3|³)": ("m3/h", "kg/h"),  # at a standard state, of which there are several
}
_PLAINLY_MEGA = ("MW", "MWh", "MJ", "MPa")


class AmbiguousUnit(ValueError):
    def __init__(self, unit: str, meanings: tuple[str, str]) -> None:
        super().__init__(f"{unit!r} means different things at different plants; write it like {' or '.join(meanings)}")
        self.meanings = meanings


class Conversion(NamedTuple):
    gain: float
    offset: float
    by_mass: bool


@cache
def _registry() -> Any:
    import pint  # only for a unit that needs it

    return pint.UnitRegistry()


def _for_pint(unit: str) -> str:
    spelled = re.sub(r"(?<=[A-Za-z])([23])\b", r"^\1", unit.replace("²", "2").replace("³", "3"))
    spelled = re.sub(r"(?i)\b(mm|k)[ ._-]+(?=btu)", r"\1", spelled)
    return re.sub(r"[%°℃℉A-Za-z_]+", lambda word: _PLANT_WORDS.get(word[0].lower(), word[0]), spelled)


@lru_cache(maxsize=1024)
def is_unit(text: str) -> bool:
    """Of any quantity."""
    with contextlib.suppress(Exception):
        return bool(text) and _registry().parse_units(_for_pint(text)) is not None
    return False


def suggested_units(quantity: Quantity) -> str:
    return _QUANTITIES[quantity][1]


def conversion(unit: str, quantity: Quantity) -> Conversion:
    """From the unit to the one that models see. Raises ValueError if it is no unit of that quantity."""
    found = _resolved(unit, quantity)
    if isinstance(found, Conversion):
        return found
    if found:
        raise AmbiguousUnit(unit, found)
    raise ValueError(f"{unit!r} is not a unit of {quantity}; use {suggested_units(quantity)}")


@lru_cache(maxsize=1024)  # messages state units too, and a wrong one comes again and again
def _resolved(unit: str, quantity: Quantity) -> Conversion | tuple[str, str] | None:
    """The conversion, or the meanings of an ambiguous unit."""
    for pattern, meanings in _AMBIGUOUS.items():
        found = re.search(rf"(?<![a-z_])({pattern})(?![a-z])", unit, re.IGNORECASE)
        if found and found[1] not in _PLAINLY_MEGA:
            return meanings
    spelled = _for_pint(unit)
    if spelled == _QUANTITIES[quantity][0][0]:
        return Conversion(1.0, 0.0, False)
    if gain := _GAINS.get(quantity, {}).get(unit):
        return Conversion(_rounded(gain), 0.0, False)
    return _by_pint(spelled, quantity)


def _by_pint(spelled: str, quantity: Quantity) -> Conversion | None:
    registry = _registry()
    for target in _QUANTITIES[quantity][0]:
        with contextlib.suppress(Exception):  # Pint lets out errors of many types
            parsed = registry.parse_units(spelled)
            zero, far = (registry.Quantity(value, parsed).m_as(target) for value in (0.0, 1e6))
            # Pint sees no dimension in an angle, so it would take degrees for a ratio.
            if (quantity == "angle") == (parsed in (registry.degree, registry.radian)):
                return Conversion(_rounded((far - zero) / 1e6), _rounded(zero), target == "kg/s")
    return None


def _rounded(number: float) -> float:
    return float(f"{number:.14g}")
