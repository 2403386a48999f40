"""Whether the air and the water flow. Meters seldom read zero, so at a small reading the temperatures decide."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.exchanger.point import LEAST_DRIVE_K, LEAST_RISE_K, SHUT, OperatingPoint, liquid_at
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.physics.moist_air import DRY_AIR_J_KG_K

# A reading is small under a share of the highest learned, or under what a meter at rest may show.
_AIR_SHARE, _WATER_SHARE = 0.05, 0.03
_AIR_FLOOR_KG_S, _WATER_FLOOR_W_K = 0.007, 60.0
_SMALL_COIL_SHARE = 0.2  # the floor gives way to a coil that has been seen to work near it
_LOPSIDED = (0.04, 100.0)  # until a coil is learned, water over air capacity rates past these make one of them small
_USUAL = (1.0, 5.0)  # the same ratio at full flows
_AGREEING = (0.5, 1.5)  # the air's sensible heat over the water's heat; a wet coil is at the low end
_FLOWING = (0.2, 0.9)  # of the way to the air's temperature: water at rest goes all of it, and an idle pipe none


class Flows(NamedTuple):
    air: bool | None  # None if its signal is missing
    water: bool | None  # None too with no meter
    least_air_kg_s: float


def flows(
    snapshot: Snapshot, point: OperatingPoint, highest: list[float], settings: ExchangerSettings, wiring: Wiring
) -> Flows:
    """`highest` are the flows learned, in kg/s of air and W/K of water."""
    least_air_kg_s, least_water_w_k = _small(point, highest)
    has_outlet = not (math.isnan(point.cooling_k) and math.isnan(point.water_heat_w))
    has_air = not math.isnan(point.air_kg_s)
    if has_outlet and (snapshot.values["valve"] <= SHUT or not has_air):  # then no reading is large enough alone
        least_water_w_k = math.inf
    is_small = point.air_kg_s < least_air_kg_s or point.water_w_k < least_water_w_k
    if is_small and (_heat_moves(point) if has_air else _an_outlet_moves(point)):
        least_air_kg_s = least_water_w_k = 0.0
    if settings.water_off_kg_s:
        least_water_w_k = settings.water_off_kg_s * liquid_at(point.water_c, settings).heat_capacity_j_kg_k
    least_air_kg_s = settings.air_off_kg_s or least_air_kg_s
    signs = {
        "air_flow": (point.air_kg_s, least_air_kg_s),
        "fan_speed": (snapshot.values["fan_speed"], SHUT),
        "fan_on": (snapshot.values["fan_on"], 0.5),
    }
    margins = {name: value - least for name, (value, least) in signs.items() if name in wiring}
    if "air_flow" not in wiring.constants and margins.get("air_flow", math.nan) >= 0:
        air: bool | None = True  # whatever the fan is told
    elif any(margin < 0 for margin in margins.values()):
        air = False
    else:
        air = None if math.isnan(sum(margins.values())) else True
    is_metered = "water_flow" in wiring and "water_flow" not in wiring.constants and not math.isnan(point.water_w_k)
    return Flows(air, point.water_w_k >= least_water_w_k if is_metered else None, least_air_kg_s)


def _heat_moves(point: OperatingPoint) -> bool:
    """Whether the outlets show the heat that these flows would carry."""
    most_w = point.water_w_k * point.drive_k
    if not (point.air_kg_s > _AIR_FLOOR_KG_S and point.water_w_k > 0 and abs(point.drive_k) > LEAST_RISE_K):
        return False
    if math.isnan(point.air_out_c):
        is_even = _LOPSIDED[0] < point.water_w_k / point.air_w_k < _LOPSIDED[1]
        return is_even and bool(_FLOWING[0] < point.water_heat_w / most_w < _FLOWING[1])
    if abs(point.cooling_k) < LEAST_RISE_K:
        return False
    if math.isnan(point.water_heat_w):
        return bool(_FLOWING[0] < point.sensible_w / most_w < _AGREEING[1])
    is_telling = abs(point.water_heat_w) >= LEAST_RISE_K * point.water_w_k
    return is_telling and bool(_AGREEING[0] < point.sensible_w / point.water_heat_w < _AGREEING[1])


def _an_outlet_moves(point: OperatingPoint) -> bool:
    """The same with no air flow to balance the water against."""
    if not point.water_w_k > 0:
        return False
    rise_k = abs(point.water_heat_w / point.water_w_k)
    is_air_changed = abs(point.cooling_k) >= LEAST_DRIVE_K and not point.cooling_k * point.drive_k < 0
    is_water_changed = (
        LEAST_RISE_K <= rise_k < _FLOWING[1] * abs(point.drive_k) and not abs(point.cooling_k) < LEAST_RISE_K
    )
    if math.isnan(point.cooling_k):
        is_air_changed = rise_k < LEAST_RISE_K  # nothing denies a flow so large that the water hardly changes
    return bool(is_water_changed or (is_air_changed and point.water_w_k > _WATER_FLOOR_W_K))


def _small(point: OperatingPoint, highest: list[float]) -> tuple[float, float]:
    if not highest:
        return (
            max(_AIR_FLOOR_KG_S, point.water_w_k / (_LOPSIDED[1] * DRY_AIR_J_KG_K)),
            max(_WATER_FLOOR_W_K, point.air_kg_s * _LOPSIDED[0] * DRY_AIR_J_KG_K),
        )
    air_kg_s, water_w_k = highest
    # Each flow bounds the other, so that one wild meter cannot leave the coil off for good.
    return (
        _least(min(air_kg_s, water_w_k / (_USUAL[0] * DRY_AIR_J_KG_K)), _AIR_SHARE, _AIR_FLOOR_KG_S),
        _least(min(water_w_k, air_kg_s * _USUAL[1] * DRY_AIR_J_KG_K), _WATER_SHARE, _WATER_FLOOR_W_K),
    )


def _least(highest: float, share: float, floor: float) -> float:
    return max(share * highest, min(floor, _SMALL_COIL_SHARE * highest))
