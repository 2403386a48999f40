"""The plume against theory, and against a slow solution of the same equations."""

import math

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from thermowatch.physics import _plume, moist_air, plume
from thermowatch.physics.plume import BETA, HOTTEST_EXHAUST_C, PHI, TOLERANCE_K
from thermowatch.tower.draft import Draft
from thermowatch.tower.plume import Entrainment, conditions, observe
from thermowatch.tower.point import OperatingPoint
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Ambient

ROW = TowerSettings(cells=12, fan_diameter_m=10.06, exit_velocity_m_s=5.8, cell_pitch_m=16.56, row_azimuth_deg=0)
REFERENCE = Ambient(10.0, 6.0, 102_000.0, 2.0, 90.0)
REFERENCE_M3, REFERENCE_W = 444_000.0, 626e6
ALONE = np.zeros((0, 2))


class RowPlume:
    """The paper's row of cells, in the reference weather but for what is given."""

    def __init__(self, running=(True,) * 12, **weather):
        self.point = OperatingPoint(ROW, air := REFERENCE._replace(**weather), Draft(tuple(running)))
        self.conditions, self.gaps = conditions(self.point, Entrainment()), np.array([[ROW.cell_pitch_m, 11.0]])
        outside = (air.dry_bulb_c, air.ratio, air.pressure_pa, air.wind_m_s)
        self.setting = _plume.Constants(*outside, abs(math.sin(math.radians(air.wind_from_deg))), PHI, BETA, 0.0065)

    def size(self, exhaust_c):
        size = plume.size(exhaust_c, **self.conditions)
        return size if size.volume_m3 < math.inf else None

    def power(self, volume_m3):
        seen = observe(self.point, Entrainment(), volume_m3)
        return seen if isinstance(seen, str) else seen.power

    def source(self, exhaust_c):
        kg_s, m_s, _ = self.point.outflow(exhaust_c)
        ratio = moist_air.saturation_ratio(exhaust_c, self.setting.pressure_pa)
        return kg_s * np.array([1, 0, (1 + ratio) * m_s, ratio, moist_air.enthalpy_j_kg(exhaust_c, ratio), 0, 0, 0])


def change(state, setting, gaps):
    out = np.empty(_plume.STATE_SIZE)
    return out, _plume.slopes(np.ascontiguousarray(state), setting, gaps, out)


def follow(source, setting, gaps, length_m, **options):
    return solve_ivp(lambda _, state: change(state, setting, gaps)[0], (0, length_m), source, **options)


def slow_volume_m3(row, exhaust_c, rtol=1e-3):
    """By scipy's solve_ivp, on the same compiled right-hand side. Its default tolerance is the kernel's like."""

    def clears(along_m, state):
        return change(state, row.setting, row.gaps)[1] if along_m else 1e-9

    clears.terminal = True
    return follow(row.source(exhaust_c), row.setting, row.gaps, 5000, events=clears, rtol=rtol).y[_plume.VOLUME, -1]


def slow_exhaust_c(row, volume_m3):
    def misfit(exhaust_c):
        return (slow_volume_m3(row, exhaust_c) / volume_m3) ** 0.25 - 1

    return brentq(misfit, row.setting.dry_bulb_c, HOTTEST_EXHAUST_C, xtol=TOLERANCE_K)


def _dry_plume(wind_m_s, length_m):
    """A small, warm, dry source in neutral air. Returns its path, its setting and its buoyancy flux."""
    setting = _plume.Constants(
        20.0, 0.0, 1e5, wind_m_s, 1.0, PHI, BETA, moist_air.GRAVITY_M_S2 / moist_air.DRY_AIR_J_KG_K
    )
    radius_m, velocity_m_s, warm_c = 0.5, 3.0, 60.0
    kg_s = moist_air.dry_air_density_kg_m3(warm_c, 0.0, 1e5) * math.pi * radius_m**2 * velocity_m_s
    source = [kg_s, 0.0, kg_s * velocity_m_s, 0.0, kg_s * moist_air.enthalpy_j_kg(warm_c, 0.0), 0.0, 0.0, 0.0]
    flux = moist_air.GRAVITY_M_S2 * velocity_m_s * radius_m**2 * (warm_c - 20) / (warm_c + moist_air.ZERO_C_K)
    return follow(source, setting, ALONE, length_m, rtol=1e-7, dense_output=True).sol, setting, flux


def spread_over_morton():
    """In calm air the radius grows by 6φ/5 a metre (Morton, Taylor and Turner)."""
    path, setting, _ = _dry_plume(0.0, 100)
    low_m, high_m = (math.sqrt(change(path(at), setting, ALONE)[0][_plume.VOLUME] / math.pi) for at in (50, 100))
    return (high_m - low_m) / 50 / (6 * PHI / 5)


def rise_over_briggs():
    """In wind the plume rises as 1.6 F^⅓ x^⅔ / U (Briggs)."""
    path, _, flux = _dry_plume(2.0, 300)
    return path(300)[_plume.Z] / (1.6 * flux ** (1 / 3) * path(300)[_plume.X] ** (2 / 3) / 2.0)


def imbalances(row, exhaust_c):
    """The water and the energy that the kernel gains or loses, over what the tower put in.

    The air is given the one lapse rate at which all that is drawn in has the same energy, so that sums can be checked.
    """
    lapse_k_m = moist_air.GRAVITY_M_S2 / (moist_air.DRY_AIR_J_KG_K + moist_air.VAPOUR_J_KG_K * row.setting.ratio)
    setting, start, state = row.setting._replace(lapse_k_m=lapse_k_m), row.source(exhaust_c), row.source(exhaust_c)
    assert _plume.rise(state, setting, row.gaps, np.empty((5, _plume.STATE_SIZE)))
    outside = {_plume.WATER: setting.ratio, _plume.ENERGY: moist_air.enthalpy_j_kg(setting.dry_bulb_c, setting.ratio)}
    return [
        (state[flux] - per_kg * state[_plume.AIR]) / (start[flux] - per_kg * start[_plume.AIR]) - 1
        for flux, per_kg in outside.items()
    ]


def dew_point_sensitivity(exhaust_c=35.0, **weather):
    """The share by which the inverted power moves for each kelvin of error in the dew point, or None."""
    true = RowPlume(**weather)
    if not (size := true.size(exhaust_c)):
        return None
    dew_point_c = weather.get("dew_point_c", REFERENCE.dew_point_c)
    wrong = [RowPlume(**weather | {"dew_point_c": dew_point_c + k}).power(size.volume_m3) for k in (-0.5, 0.5)]
    if any(isinstance(power, str) for power in wrong):
        return None
    return (wrong[0].watts - wrong[1].watts) / true.point.air_watts(exhaust_c)
