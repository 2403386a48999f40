"""Whether a coil is running, though meters seldom read zero and its size is not given."""

from thermowatch.exchanger.point import OperatingPoint
from thermowatch.physics.moist_air import DRY_AIR_J_KG_K

# A flow is none under a share of the highest learned, or under a floor that holds for nearly any coil.
_AIR_OFF_SHARE, _WATER_OFF_SHARE = 0.05, 0.03
_AIR_FLOOR_KG_S, _WATER_FLOOR_W_K = 0.007, 60.0
_SMALL_COIL_SHARE = 0.2  # the floor gives way to a coil that has been seen to work near it
_LOPSIDED = (0.04, 100.0)  # until a coil is learned, water over air capacity rates past these mean off
_USUAL = (1.0, 5.0)  # the same ratio at full flows


def least_flows(point: OperatingPoint, highest: list[float]) -> tuple[float, float]:
    """The least air in kg/s, and the least water in W/K, that count as flowing, by the highest of each learned."""
    if not highest:
        return (
            max(_AIR_FLOOR_KG_S, point.water_w_k / (_LOPSIDED[1] * DRY_AIR_J_KG_K)),
            max(_WATER_FLOOR_W_K, point.air_kg_s * _LOPSIDED[0] * DRY_AIR_J_KG_K),
        )
    air_kg_s, water_w_k = highest
    # Each flow bounds the other, so that one wild meter cannot leave the coil off for good.
    return (
        _least(min(air_kg_s, water_w_k / (_USUAL[0] * DRY_AIR_J_KG_K)), _AIR_OFF_SHARE, _AIR_FLOOR_KG_S),
        _least(min(water_w_k, air_kg_s * _USUAL[1] * DRY_AIR_J_KG_K), _WATER_OFF_SHARE, _WATER_FLOOR_W_K),
    )


def _least(highest: float, share: float, floor: float) -> float:
    return max(share * highest, min(floor, _SMALL_COIL_SHARE * highest))
