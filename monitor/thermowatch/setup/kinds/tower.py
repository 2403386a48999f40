"""A cooling tower: its water, its fans and the weather."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from thermowatch.setup.behaviour import usual_excess
from thermowatch.setup.draft import Line
from thermowatch.setup.kinds.pairs import TELLING_K, put_in_order
from thermowatch.setup.matching import FoundAsset, Role, match
from thermowatch.setup.observed import Fix, Observed
from thermowatch.setup.points import Point
from thermowatch.tower.settings import FAN_LISTS, HUMIDITY_SIGNALS, MAX_CELLS, TowerSettings

EQUIPMENT, CORE = "tower", ("water_out_temperature", "water_in_temperature", "exhaust_temperature")
_AIR = "outdoor ambient air in"
_WATER = "water pipe cold"  # a cooling tower, and cooling water, are named for cold
_ASKED_TIMES, _OFTEN = 50, 0.2
_HUMID = frozenset({"humidity", "wet_bulb", "dew_point"})
_ROLES = (
    Role("dry_bulb", "outdoor, ambient, dry_bulb, ?air in", _AIR, (-30.0, 48.0), True),
    Role("humidity", "humidity outdoor, humidity ambient, ?humidity", _AIR, is_common=True),
    Role("wet_bulb", "wet_bulb", _AIR, (-30.0, 33.0), True),
    Role("dew_point", "dew_point", _AIR, (-35.0, 32.0), True),
    Role("pressure", "pressure", _AIR, is_common=True),
    Role("wind_speed", "wind", "outdoor speed", is_common=True),
    Role("wind_direction", "wind direction", "outdoor", is_common=True),
    Role("water_in_temperature", "water in, hot water, water return, ?in, ?return, ?hot", _WATER, (8.0, 60.0)),
    Role(
        "water_out_temperature", "water out, cold water, water supply, basin, ?out, ?supply, ?cold", _WATER, (3.0, 45.0)
    ),
    Role("water_flow", "water flow, ?flow", f"{_WATER} hot in out supply return pump"),
    Role("exhaust_temperature", "exhaust, air out", "air fan cold", (5.0, 55.0)),
    Role("air_flow", "air flow", "fan exhaust cold"),
    Role("fans_on", "fan count", "status cold"),
    Role("fans", "fan status, fan", "cold"),
    Role("fan_speeds", "fan speed, ?fan", "command position cold"),
    Role("fan_powers", "fan power", "cold"),
    Role("bypass", "bypass", "valve command position water cold"),
    Role("make_up_flow", "make_up flow, ?make_up", "water volume cold"),
    Role("plume_volume", "plume", "volume"),
    Role("metered_power", "heat rejected, heat power", "cold"),
)


def find(own: Sequence[Point], shared: Sequence[Point], is_wanted: bool) -> list[FoundAsset]:
    asset = match("tower", _ROLES, EQUIPMENT, _with_stations(own), _with_stations(shared))
    has = asset.matches
    is_named = any(EQUIPMENT in each.point.equipment for each in asset.all)
    has_weather = has.keys() & _HUMID and any(not each.doubts for each in has.get("dry_bulb", ()))
    if not (is_wanted or is_named or (has_weather and has.keys() >= set(CORE[:2]))):
        return []
    put_in_order(asset, "water_in_temperature", "water_out_temperature", by_name=False)
    _keep_one_way_of_fans(asset)
    asset.ask_for_one_of("dry_bulb")
    asset.ask_for_one_of(*HUMIDITY_SIGNALS)
    if "pressure" not in has:
        asset.settings.append(Line("elevation_m", 0, doubt="with no pressure signal, give the height over sea level"))
    sizes = "`cells`, `fan_diameter_m`, `exit_velocity_m_s` and `cell_pitch_m`"
    asset.settings.append(Line("", None, f"For the air side and the plume, add {sizes}."))
    return [asset]


def _with_stations(points: Sequence[Point]) -> list[Point]:
    """A plain temperature is the outdoor air's if it is named like a humidity."""
    stations = {point.rest(_HUMID): point for point in points if point.says & _HUMID}
    return [
        dataclasses.replace(point, says=point.says | {"outdoor"}, seen=f"It is named like {beside.name!r}.")
        if point.says == {"temperature"} and (beside := stations.get(point.rest({"temperature"})))
        else point
        for point in points
    ]


def _keep_one_way_of_fans(asset: FoundAsset) -> None:
    has = asset.matches
    if "fan_speeds" in has:
        has.pop("fan_powers", None)
        if len(has["fan_speeds"]) == 1:
            has["fan_speed"] = has.pop("fan_speeds")
    cells = max(len(has.get(name, ())) for name in FAN_LISTS)
    for name in FAN_LISTS:
        if len(has.get(name, ())) < cells or cells > MAX_CELLS:
            has.pop(name, None)
    if any(name in has for name in FAN_LISTS):
        has.pop("fans_on", None)


def fixes(observed: Observed) -> Iterator[Fix]:
    names = ("water_in_temperature", "water_out_temperature")
    if usual_excess(*(observed.values[name] for name in names)) < -TELLING_K:
        seen = "water_out_temperature is over water_in_temperature, so they may be exchanged; the hot water goes in"
        yield Fix(seen, observed.exchanged(*names))
    yield from _stations_apart(observed)


def _stations_apart(observed: Observed) -> Iterator[Fix]:
    from thermowatch.tower.weather import DISAGREES, Stations  # it loads the compiled physics, which `init` can spare

    assert isinstance(observed.settings, TowerSettings)
    some = observed.snapshots[:: -max(len(observed.snapshots) // _ASKED_TIMES, 1)]
    counts = Counter(entry for snapshot in some for entry in Stations(snapshot, observed.settings).outliers)
    for (signal, at), count in counts.items():
        if count > _OFTEN * len(some):
            yield Fix(f"{signal}[{at}] {DISAGREES}: check its field and unit", {})
