"""A tank: its pipes, its design temperatures and its flow."""

from collections.abc import Iterator, Sequence

import numpy as np

from thermowatch.setup.behaviour import CLEAR, is_far, nice, rise_against, usual_excess
from thermowatch.setup.draft import Line, blank
from thermowatch.setup.kinds.pairs import put_in_order
from thermowatch.setup.kinds.probe_string import PROBES, WATER_C, find_string, lowest_first, readings_of
from thermowatch.setup.matching import Celsius, FoundAsset, Role, match
from thermowatch.setup.measures import ANY_WATER_C, TEMPERATURE_UNITS, converted
from thermowatch.setup.observed import WATER_KG_M3, Fix, Observed
from thermowatch.setup.points import Point
from thermowatch.tank.build import MIN_PROBES
from thermowatch.tank.kind import FLOWS
from thermowatch.tank.settings import ROOM_C, TankSettings

EQUIPMENT, CORE = "tank", ("probes",)
_LUKEWARM_C = (22.0, 32.0)
_PIPE = "pipe water top bottom"
_ROLES = (
    Role("warm_pipe_temperature", "hot pipe, top pipe, ?out, ?return", f"{_PIPE} hot cold", WATER_C),
    Role("cold_pipe_temperature", "cold pipe, bottom pipe, ?in, ?supply", f"{_PIPE} hot cold", WATER_C),
    Role("flow", "flow", "water hot cold pipe in out supply"),
    Role("charge_flow", "charge flow, ?charge", "water hot cold pump"),
    Role("discharge_flow", "discharge flow, ?discharge", "water hot cold pump"),
    Role("heat_input", "heat power, ?hot power, ?coil power", "in coil"),
    Role("ambient_temperature", "ambient, ?room, ?outdoor", "air dry_bulb", (-25.0, 45.0), is_common=True),
    Role("level", "level", "water"),
)
_LEAST_SPAN_K, _FAR_K = 3.0, 5.0
_LONG_ENOUGH_S = 2 * 86_400.0  # to have seen a tank both full and spent


def find(own: Sequence[Point], shared: Sequence[Point], is_wanted: bool) -> list[FoundAsset]:
    string = find_string(own, is_wanted)
    asset = match("tank", _ROLES, EQUIPMENT, [point for point in own if point not in string], shared)
    asset.roles = (PROBES, *_ROLES)
    if string:
        asset.matches = {"probes": lowest_first(string), **asset.matches}
    asset.ask_for_one_of("probes")
    for name in ("warm_pipe_temperature", "cold_pipe_temperature"):
        if (pipe := asset.one(name)) and string and 2 * len(pipe.point.field.samples) < len(string[0].field.samples):
            del asset.matches[name]
            note = f"{pipe.point.name!r} may be a pipe. It is left out, as it would be a bad signal while it is empty."
            asset.settings.append(Line("", None, note))
    put_in_order(asset, "warm_pipe_temperature", "cold_pipe_temperature", by_name=False)
    return [asset]


def unusual_units(asset: FoundAsset) -> set[str]:
    """Those in which its warmest water would be neither a chilled tank's nor a hot one's."""
    warmest = max((each.point.field.span[1] for each in asset.matches.get("probes", ())), default=np.nan)
    return {name for name in TEMPERATURE_UNITS if _LUKEWARM_C[0] < converted(warmest, name) < _LUKEWARM_C[1]}


def finish(asset: FoundAsset, celsius: Celsius) -> None:
    string = [each.point for each in asset.matches.get("probes", ())]
    sizes = [
        Line("height_m", blank("the depth of the water, in m")),
        Line("diameter_m", blank("the inner diameter, in m"), "For another shape than a cylinder, give `volumes`."),
    ]
    design = [Line(f"{end}_c", blank(f"the design temperature of the {end} water, in °C")) for end in ("cold", "warm")]
    stores_cold = None
    if len({point.unit for point in string}) == 1:
        low, high = _ends(readings_of(string))
        design[0].why = f"The coldest probe often reads {low:.1f}, and the warmest {high:.1f}."
        cold_c, warm_c = celsius(string[0], low), celsius(string[0], high)
        if cold_c is not None and warm_c is not None and ANY_WATER_C[0] < cold_c <= warm_c < ANY_WATER_C[1]:
            stores_cold = (cold_c + warm_c) / 2 < ROOM_C
            for line, seen_c in zip(design, (cold_c, warm_c), strict=True) if warm_c - cold_c >= _LEAST_SPAN_K else ():
                line.value, line.doubt = nice(seen_c), "put in the design's own figure, if you have it"
    asset.settings = [*sizes, *design, *asset.settings]
    _sign_flows(asset, string, stores_cold)


def _ends(readings: np.ndarray) -> tuple[float, float]:
    coldest, warmest = np.nanmin(readings, axis=0), np.nanmax(readings, axis=0)
    return float(np.nanpercentile(coldest, 5)), float(np.nanpercentile(warmest, 90))


def _sign_flows(asset: FoundAsset, string: list[Point], stores_cold: bool | None) -> None:
    """One meter that reads both ways is `flow`, whatever its name."""
    wired = {name: asset.matches.pop(name)[0] for name in FLOWS if name in asset.matches}
    if len(wired) > 1:
        asset.matches |= {name: [each] for name, each in wired.items() if name != "flow"}
        return
    for name, flow in wired.items():
        low, high = flow.point.field.span
        is_two_way, warms = min(-low, high) > 0.05 * max(-low, high), 0.0
        if string:
            times_s = string[0].field.times_s
            warms, _ = rise_against(times_s, readings_of(string).mean(axis=0), flow.point.field.at(times_s))
        if abs(warms) >= CLEAR:
            flow.why += f" While it is positive the tank {'warms' if warms > 0 else 'cools'}."
        charges = 0.0 if stores_cold is None else -warms if stores_cold else warms
        sign = 0 if name == "flow" else FLOWS[name]
        if abs(charges) >= CLEAR:
            if sign * charges < 0:
                flow.doubts.append("its name says the opposite")
            sign = 1 if charges > 0 else -1
        elif sign and is_two_way:
            flow.doubts.append("its sign is from its name alone")
        elif sign and low < 0:
            flow.doubts.append("it reads under 0, and its sign is from its name alone")
        if name == "flow" and not is_two_way:
            flow.doubts.append(
                "it has one sign here; if it never changes sign, it is `charge_flow` or `discharge_flow`"
            )
        if name == "flow" or is_two_way or (low < 0 and high <= 0):
            name = "flow"
            if sign != 1:
                flow.keys["scale"] = sign or blank("1 if it is positive while the tank charges, and -1 if not")
        else:
            name = "charge_flow" if sign > 0 else "discharge_flow"
        asset.matches[name] = [flow]


def fixes(observed: Observed) -> Iterator[Fix]:
    settings = observed.settings
    assert isinstance(settings, TankSettings)
    if settings.vessels:
        yield from _store_fixes(observed, settings)
        return
    heights_m = [probe.height_m for probe in settings.probes]
    readings = observed.lists["probes"][np.argsort(heights_m)]
    if not (known := np.isfinite(readings).sum(axis=0) >= max(MIN_PROBES, len(readings) / 2)).any():
        return
    readings = readings[:, known]
    if _is_upside_down(readings, settings):
        turned = dict(zip(sorted(heights_m), sorted(heights_m, reverse=True), strict=True))
        probes = [table | {"height_m": turned[table["height_m"]]} for table in observed.table["probes"]]
        yield Fix("the lowest probe is warmer than the highest, so the string may be upside down", {"probes": probes})
    yield from _design_fixes(observed, settings, readings, float(np.ptp(observed.times_s[known])))
    times_s, mean_c = observed.times_s[known], np.nanmean(readings, axis=0)
    for name, sign in FLOWS.items():
        charges = rise_against(times_s, mean_c, observed.values[name][known])[0] * (-1 if settings.stores_cold else 1)
        if sign * charges < -CLEAR:
            seen = f"the probes show the tank {'discharging' if sign > 0 else 'charging'} while {name} is positive"
            if name == "flow" or np.nanmin(observed.values[name]) < -0.05 * np.nanmax(observed.values[name]):
                yield Fix(f"{seen}, so its sign is wrong", observed.negated(name))
            elif (other := "charge_flow" if sign < 0 else "discharge_flow") not in observed.wiring:
                yield Fix(f"{seen}, so it is `{other}`; remove its old line", {f"signals.{other}": observed.ref(name)})
            elif sign > 0:
                yield Fix(f"{seen}, so the two flows may be exchanged", observed.exchanged(name, other))
    yield from _unit_fixes(observed, settings, readings, known)
    is_flowing = np.abs(np.nan_to_num(observed.values["flow"])) > 0
    pipes = [observed.values[f"{end}_pipe_temperature"][is_flowing] for end in ("cold", "warm")]
    if usual_excess(*pipes) > settings.span_k / 2:
        exchanged = observed.exchanged("cold_pipe_temperature", "warm_pipe_temperature")
        yield Fix("the cold pipe is warmer than the warm one, so they may be exchanged", exchanged)


def _is_upside_down(readings: np.ndarray, settings: TankSettings) -> bool:
    return bool(usual_excess(readings[0], readings[-1]) > settings.span_k / 4 and np.nanmedian(readings[0]) > 4)


def _store_fixes(observed: Observed, settings: TankSettings) -> Iterator[Fix]:
    readings = observed.lists["probes"]
    for name, build in settings.vessels.items():
        if _is_upside_down(readings[np.argsort([probe.height_m for probe in build.probes])], settings):
            yield Fix(f"the lowest probe of {name} is warmer than the highest, so the string may be upside down", {})
        readings = readings[len(build.probes) :]


def _unit_fixes(observed: Observed, settings: TankSettings, readings: np.ndarray, known: np.ndarray) -> Iterator[Fix]:
    """A flow moves the mean temperature by its share of the volume, times the step from the bottom to the top."""
    if len(wired := [name for name in FLOWS if name in observed.wiring]) != 1:
        return
    step_k = readings[-1] - readings[0]
    share = observed.kg_s(wired[0])[known] / WATER_KG_M3 / settings.shape[1][-1]
    expected_k_s = np.where(step_k > settings.span_k / 2, share * step_k, np.nan)
    agreement, factor = rise_against(observed.times_s[known], np.nanmean(readings, axis=0), expected_k_s)
    if abs(agreement) >= CLEAR and is_far(factor := abs(factor)):
        seen = f"the probes show {factor:.3g} times the flow that `{wired[0]}` reads"
        yield Fix(f"{seen}, so its unit or the tank's size is wrong", observed.in_unit_for(wired[0], factor))


def _design_fixes(observed: Observed, settings: TankSettings, readings: np.ndarray, seconds: float) -> Iterator[Fix]:
    """A short feed shows only water that lies past the design's, and not that the design's is never reached."""
    cold_c, warm_c = _ends(readings)
    lines = {"cold_c": nice(cold_c), "warm_c": nice(warm_c)}
    seen = f"the probes read {cold_c:.1f} to {warm_c:.1f} °C"
    seen += f", and the design {settings.cold_c:g} to {settings.warm_c:g} °C"
    if max(settings.cold_c - cold_c, warm_c - settings.warm_c) > max(settings.span_k / 2, _FAR_K):
        yield Fix(f"{seen}; check those and `temperature_unit`", lines if warm_c - cold_c >= _LEAST_SPAN_K else {})
        return
    shorts_k = {"cold_c": np.nanmin(readings) - settings.cold_c, "warm_c": settings.warm_c - np.nanmax(readings)}
    if "heat_input" in observed.wiring:  # it mends each draw before the probes see the water that came in
        del shorts_k["warm_c" if settings.stores_cold else "cold_c"]
    never = {key: lines[key] for key, short_k in shorts_k.items() if short_k > max(settings.span_k / 5, 1.0)}
    if never and seconds >= _LONG_ENOUGH_S:
        seen += f". If the tank has been both full and spent, `{'` or `'.join(never)}` is wrong"
        yield Fix(seen, never if warm_c - cold_c >= _LEAST_SPAN_K else {})
