"""A maker's rating, as an operating point of the clean coil."""

import math

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.point import OperatingPoint, inlets, liquid_at
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.physics import moist_air


def rated_point(settings: ExchangerSettings) -> OperatingPoint:
    """Raises ValueError for a rating that no coil can meet."""
    rating, pressure_pa = settings.rating, moist_air.STANDARD_PRESSURE_PA
    assert rating
    wet_bulb_c = math.nan if rating.air_in_wet_bulb_c is None else rating.air_in_wet_bulb_c
    humidity = moist_air.humidity_ratio(rating.air_in_c, pressure_pa, math.nan, wet_bulb_c, math.nan)
    liquid = liquid_at(rating.water_in_c, settings)
    point = inlets(rating.air_in_c, humidity, rating.water_in_c, pressure_pa, liquid)
    heat_w = math.copysign(rating.heat_rate_w, point.drive_k)
    point = point._replace(
        air_kg_s=rating.air_flow_m3_s * point.air_kg_m3,
        water_w_k=rating.water_flow_m3_h / 3600 * liquid.density_kg_m3 * liquid.heat_capacity_j_kg_k,
        water_heat_w=heat_w,
        heat_w=heat_w,
    )
    if not heat_w / point.most_heat_w < 1:
        raise ValueError(
            f"no coil passes the `rating`'s {rating.heat_rate_w:,.0f} W: its flows and temperatures allow "
            f"{abs(point.most_heat_w):,.0f} W at most. Check the units, and give a wet coil's `air_in_wet_bulb_c`"
        )
    return point._replace(air_out_c=point.air_c - point.air_cooling_k(rated_coil(point).solve(point)))


def rated_coil(point: OperatingPoint) -> conductances.Conductances:
    return conductances.fit(OperatingPoint.of(np.array([point])), np.ones(1))
