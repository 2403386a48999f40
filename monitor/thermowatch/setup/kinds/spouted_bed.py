"""A spouted bed."""

from collections.abc import Sequence

from thermowatch.setup.draft import Line, blank
from thermowatch.setup.matching import FoundAsset, Role, match
from thermowatch.setup.points import Point

EQUIPMENT, CORE = "bed", ("gas_velocity",)
_ROLES = (
    Role("gas_velocity", "gas speed, ?air speed, ?speed", "in"),
    Role("gas_temperature", "gas temperature, ?air temperature, ?temperature", "in", (5.0, 900.0)),
    Role("measured_coefficient", "coefficient", "probe heat"),
)


def find(own: Sequence[Point], shared: Sequence[Point], _is_wanted: bool) -> list[FoundAsset]:
    asset = match("spouted_bed", _ROLES, EQUIPMENT, own, shared)
    asset.ask_for_one_of("gas_velocity")
    asset.ask_for_one_of("gas_temperature")
    asset.settings.append(Line("particle_diameter_m", blank("the mean particle diameter, in m")))
    return [asset]
