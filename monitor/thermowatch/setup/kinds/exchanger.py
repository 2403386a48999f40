"""A coil, or the cooling and the heating coil of one air handler."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from thermowatch.exchanger.settings import FAN_SIGNALS, INLET_HUMIDITIES, ExchangerSettings
from thermowatch.physics.moist_air import DRY_AIR_J_KG_K, WATER_J_KG_K
from thermowatch.setup.behaviour import CLEAR, correlation, usual_excess
from thermowatch.setup.draft import Line, blank
from thermowatch.setup.kinds.pairs import TELLING_K, excess, put_in_order
from thermowatch.setup.matching import FoundAsset, Role, match
from thermowatch.setup.observed import Fix, Observed
from thermowatch.setup.points import Point

EQUIPMENT, CORE = "air_handler exchanger", ("air_out_temperature", "water_out_temperature", "water_flow")
_DUTIES = {"cold": "cooling", "hot": "heating"}
_AIR_IN_C, _AIR_OUT_C, _WATER_C = (-25.0, 45.0), (3.0, 55.0), (-2.0, 95.0)
_OF_AIR = {"air", "air_handler", "coil", "mixed", "fan"}
_AIR_KG_M3 = 1.2
_TELLING = 0.3  # a correlation of a valve with the air's change of temperature


def _roles(duty: str, has_mixed_air: bool) -> tuple[Role, ...]:
    """`duty` has the meanings that may name this coil. A bare supply is of air beside mixed air, and else of water."""
    air, water = f"air coil dry_bulb {duty}", f"water coil pipe {duty}"
    air_out = "air out, supply air, discharge air, ?out, ?discharge" + ", ?supply" * has_mixed_air
    water_in = "water in, water supply, ?pump out, ?coil supply" + ", ?supply" * (not has_mixed_air)
    water_out = "water out, water return, ?coil out, ?coil return" + ", ?return" * (not has_mixed_air)
    valve = "valve command, valve, ?coil command, ?coil position" + "".join(f", ?{way} command" for way in duty.split())
    return (
        Role("air_in_temperature", "air in, mixed, ?in, ?return air, ?outdoor air", air, _AIR_IN_C),
        Role("air_out_temperature", air_out, air, _AIR_OUT_C),
        Role("air_in_humidity", "humidity in, humidity mixed, ?humidity", air),
        Role("air_in_wet_bulb", "wet_bulb in, wet_bulb mixed, ?wet_bulb", air, (-25.0, 35.0)),
        Role("air_in_dew_point", "dew_point in, dew_point mixed, ?dew_point", air, (-35.0, 32.0)),
        Role("air_out_humidity", "humidity out, humidity supply, humidity discharge", air),
        Role("air_flow", "air flow, fan flow", "supply discharge mixed in out coil"),
        Role("water_in_temperature", water_in, water, _WATER_C, is_common=True),
        Role("water_out_temperature", water_out, water, _WATER_C),
        Role("water_flow", "water flow, ?coil flow, ?flow", f"{water} in out supply return"),
        Role("valve", valve, f"{water} position"),
        Role("fan_speed", "fan speed, ?fan command, ?fan", "supply air command position"),
        Role("fan_on", "fan status, ?fan command, ?fan, ?status", "supply air"),
        Role("pressure", "pressure", "air outdoor ambient room", is_common=True),
        Role("observed_surface", "surface", "coil"),
    )


def find(own: Sequence[Point], shared: Sequence[Point], is_wanted: bool) -> list[FoundAsset]:
    if not (is_wanted or any((point.says | point.around) & _OF_AIR for point in own)):
        return []
    named = [
        duty
        for duty in _DUTIES
        if any({duty} <= p.says and p.says & {"valve", "coil", "water", "command"} for p in own)
    ]
    assets = [_coil(duty, own, shared) for duty in named or [" ".join(_DUTIES)]]
    if len(assets) == 2:
        assets = [asset for asset in assets if "valve" in asset.matches] or assets[:1]
    if len(assets) == 2:
        for asset, other in (assets, assets[::-1]):
            asset.matches["other_valve"] = other.matches["valve"]
            asset.title = f"{asset.settings[0].value}-coil"
    return assets


def _coil(duty: str, own: Sequence[Point], shared: Sequence[Point]) -> FoundAsset:
    asset = match("exchanger", _roles(duty, any("mixed" in point.says for point in own)), EQUIPMENT, own, shared)
    asset.title = "coil"
    if (speed := asset.one("fan_speed")) and "speed" not in speed.point.says and speed.point.field.span[1] == 1:
        asset.matches.setdefault("fan_on", asset.matches.pop("fan_speed"))
    for extra in [name for name in INLET_HUMIDITIES if name in asset.matches][1:]:
        del asset.matches[extra]
    if "air_out_temperature" not in asset.matches:
        asset.matches.pop("air_out_humidity", None)
    if (flow := asset.one("air_flow")) and any({"air", "flow"} <= p.says and p is not flow.point for p in own):
        flow.doubts.append("there are other air flows; if several pass the coil, write sum = [...] for its field")
    asset.settings.append(_duty(asset, _DUTIES.get(duty)))
    if (air := asset.one("air_in_temperature")) and (water := asset.one("water_in_temperature")):
        ends = ("water_in_temperature", "water_out_temperature")
        put_in_order(asset, *(ends if excess(water.point, air.point) > 0 else ends[::-1]))
    if "water_flow" in asset.matches:
        doubt = 'for a glycol, write "propylene_glycol" or "ethylene_glycol", and give `glycol_fraction`'
        asset.settings.append(Line("fluid", "water", "The data cannot show the liquid.", doubt))
    asset.ask_for_one_of("air_in_temperature")
    has = asset.matches.keys()
    if not has >= {"water_in_temperature", "water_out_temperature"} and not has >= {
        "water_in_temperature",
        "water_flow",
        "air_flow",
    }:
        asset.ask_for_one_of("air_out_temperature")
    if "valve" in has:
        asset.ask_for_one_of(
            "fan_on", *FAN_SIGNALS, what="the field of the fan's state, or { value = 1 } if it never stops"
        )
    return asset


def _duty(asset: FoundAsset, named: str | None) -> Line:
    air_in, air_out, valve = (asset.one(name) for name in ("air_in_temperature", "air_out_temperature", "valve"))
    shown, why = None, ""
    if air_in and (water := asset.one("water_in_temperature")):
        apart = water.point.field.at(air_in.point.field.times_s) - air_in.point.field.values
        if max(np.mean(apart < -TELLING_K), np.mean(apart > TELLING_K)) > 0.9:
            shown = "heating" if np.median(apart) > 0 else "cooling"
            why = f"The water comes in {'warmer' if shown == 'heating' else 'colder'} than the air."
    if air_in and air_out and valve and not shown:
        times_s = air_out.point.field.times_s
        cools = correlation(valve.point.field.at(times_s), air_in.point.field.at(times_s) - air_out.point.field.values)
        if abs(cools) >= _TELLING:
            shown = "cooling" if cools > 0 else "heating"
            why = f"The air leaves {'colder' if cools > 0 else 'warmer'} as the valve opens (r = {abs(cools):.2f})."
    if named:
        doubt = "the data shows the opposite: the valve may be stuck or shut at 100%, or the thermometers exchanged"
        return Line("duty", named, f"Its points' names say so. {why}".strip(), doubt * (shown not in (None, named)))
    if shown:
        return Line("duty", shown, why, 'write "both" if it changes over with the season')
    return Line("duty", blank("cooling, heating or both") if valve else "both", "Neither names nor data show the duty.")


def fixes(observed: Observed) -> Iterator[Fix]:
    settings, values = observed.settings, observed.values
    assert isinstance(settings, ExchangerSettings)
    air_in, air_out = values["air_in_temperature"], values["air_out_temperature"]
    water_in, water_out = values["water_in_temperature"], values["water_out_temperature"]
    runs = np.ones(len(air_in), dtype=bool)
    for name in ("valve", "water_flow", *FAN_SIGNALS):
        if np.isfinite(flow := np.abs(values[name])).any():
            runs &= flow > 0.2 * np.nanmax(flow)
    drive = math.copysign(1, apart) if abs(apart := usual_excess(air_in[runs], water_in[runs])) > 3 else math.nan
    if drive * usual_excess(water_out[runs], water_in[runs]) < -1:
        exchanged = observed.exchanged("water_in_temperature", "water_out_temperature")
        yield Fix(
            "the water leaves further from the air's temperature than it came, so the two may be exchanged", exchanged
        )
    if "other_valve" not in observed.wiring:
        air_w = observed.kg_s("air_flow", _AIR_KG_M3) * DRY_AIR_J_KG_K * (air_in - air_out)
        water_w = observed.kg_s("water_flow") * WATER_J_KG_K * (water_out - water_in)
        yield from observed.imbalance({"air_flow": air_w[runs], "water_flow": water_w[runs]})
    own, other = (correlation(values[name], air_in - air_out) for name in ("valve", "other_valve"))
    cools = own if abs(own) >= abs(other) else -other
    if drive * settings.direction < 0:
        duty = "cooling" if drive > 0 else "heating"
        yield Fix(f"the water's temperature is that of a {duty} coil", {"duty": duty})
    elif drive * usual_excess(air_in[runs], air_out[runs]) < -3 and "other_valve" not in observed.wiring:
        exchanged = observed.exchanged("air_in_temperature", "air_out_temperature")
        yield Fix(
            "the air leaves further from the water's temperature than it came, so the two may be exchanged", exchanged
        )
    elif cools * settings.direction < -CLEAR:
        if "other_valve" in observed.wiring:
            yield Fix(
                "each valve goes with the other's duty, so one is stuck, or the two are exchanged",
                observed.exchanged("valve", "other_valve"),
            )
        else:
            seen = f"the air leaves {'colder' if cools > 0 else 'warmer'} as the valve opens"
            cause = "it has the other duty, unless its thermometers are exchanged or its valve is stuck or reversed"
            yield Fix(f"{seen}; {cause}", {"duty": "cooling" if cools > 0 else "heating"})
