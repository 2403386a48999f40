"""A stratified tank: the thermocline in one profile, and how full and how well layered the tank is.

"The paper" is *Machine Learning Approach to Predict the Performance of a Stratified Thermal Energy Storage Tank at a
District Cooling Plant Using Sensor Data*. Warm water lies over cold, and its density and heat capacity are constant.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from thermowatch.physics import _cholesky, _layers
from thermowatch.physics.compiled import formula, kernel

_LN_10 = math.log(10.0)
_MAX_ITERATIONS = 100


class SigmoidFit(NamedTuple):
    thickness_m: float
    height_m: float  # C
    cold_c: float
    warm_c: float
    slope_per_m: float  # S
    thickness_error: float  # the standard error, as a share of the thickness; infinite with only four probes


@formula
def sigmoid(height_m: float, cold_c: float, warm_c: float, middle_m: float, slope_per_m: float) -> float:
    """T = Tc + (Th - Tc) / (1 + 10^((C - z) S)), the dose-response curve behind the paper's equation 1.

    >>> sigmoid([5.0, 6.0], cold_c=5.0, warm_c=16.0, middle_m=5.0, slope_per_m=1.0).round(2).tolist()
    [10.5, 15.0]
    """
    return cold_c + (warm_c - cold_c) / (1.0 + math.exp(min(_LN_10 * (middle_m - height_m) * slope_per_m, 700.0)))


@formula
def thickness_m(slope_per_m: float, cutoff: float = 0.1) -> float:
    """W = 2 log10(1/θ - 1) / S, the paper's equation 1: from θ to 1 - θ of the way up the step, for θ under 0.5.

    >>> round(thickness_m(slope_per_m=1.0, cutoff=0.1), 3)
    1.908
    """
    return 2.0 * math.log10(1.0 / cutoff - 1.0) / slope_per_m


def fit_sigmoid(heights_m: ArrayLike, temperatures_c: ArrayLike, cutoff: float = 0.1) -> SigmoidFit:
    """The `sigmoid` nearest to one profile, by least squares. Probes may be in any order, and NaN is left out.

    It means something only for a profile with one step, well inside the probes. This is row 1 of the paper's Table 1:

    >>> row_c = [14.3, 14.3, 14.2, 14.2, 14.1, 14.1, 13.8, 13.6, 13.1, 9.7, 8.0, 7.7, 7.8, 7.5]
    >>> fit = fit_sigmoid(heights_m=range(14, 0, -1), temperatures_c=row_c)
    >>> [round(each, 2) for each in (fit.thickness_m, fit.height_m, fit.cold_c, fit.warm_c)]
    [1.94, 5.32, 7.66, 14.11]
    """
    heights, temperatures = _columns(heights_m, temperatures_c)
    cold_c, warm_c, middle_m, slope_per_m, error = _fit(heights, temperatures)
    if math.isnan(slope_per_m):
        raise ValueError("a sigmoid needs readings at four heights or more, and not all alike")
    return SigmoidFit(thickness_m(slope_per_m, cutoff), middle_m, cold_c, warm_c, slope_per_m, error)


def state_of_charge(temperatures_c: ArrayLike, volumes_m3: ArrayLike, supply_c: float, return_c: float) -> float:
    """(T_return - mean T) / (T_return - T_supply), the mean being by volume over the layers. For cold or for heat.

    >>> state_of_charge([5.0, 13.0], volumes_m3=[300.0, 100.0], supply_c=5.0, return_c=13.0)
    0.75
    """
    temperatures, volumes = _columns(temperatures_c, volumes_m3)
    return _layers.state_of_charge(temperatures, volumes, float(supply_c), float(return_c))


def mix_number(
    temperatures_c: ArrayLike, volumes_m3: ArrayLike, heights_m: ArrayLike, cold_c: float, warm_c: float
) -> float:
    """MIX = (M_stratified - M) / (M_stratified - M_mixed), with M = Σ z V T over layers listed from the floor up.

    Both references hold the tank's energy: one is mixed, and one has water at `cold_c` under water at `warm_c`. It is
    0 for two perfect layers, 1 for a mixed tank, and NaN for one that is all cold or all warm. Davidson, Adams and
    Miller (1994), with the references of Andersen, Furbo and Fan (2007).

    >>> mix_number([5.0, 7.0, 11.0, 13.0], [1, 1, 1, 1], heights_m=[0.5, 1.5, 2.5, 3.5], cold_c=5.0, warm_c=13.0)
    0.125
    """
    temperatures, volumes, heights = _columns(temperatures_c, volumes_m3, heights_m)
    return _layers.mix_number(temperatures, volumes, heights, float(cold_c), float(warm_c))


@formula
def figure_of_merit(delivered_j: float, heat_capacity_j_k: float, start_c: float, inlet_c: float) -> float:
    """FOM = Q / (m cp |T_inlet - T_start|), the half-cycle figure of one discharge. Bahnfleth and Musser (1998).

    Q is what was delivered before the outlet passed its limit, m cp the heat capacity of all the water, T_start its
    mean temperature at the start and T_inlet the mean of what came in.

    >>> figure_of_merit(delivered_j=30.24e9, heat_capacity_j_k=4.2e9, start_c=5.0, inlet_c=13.0)
    0.9
    """
    return delivered_j / (heat_capacity_j_k * abs(inlet_c - start_c))


def _columns(*given: ArrayLike) -> list[np.ndarray]:
    columns = [np.ascontiguousarray(column, float) for column in given]
    for column in columns:
        if column.shape != (len(columns[0]),):
            raise ValueError("give lists of one length, with a number for each probe or layer")
    return columns


@kernel
def _fit(heights: np.ndarray, temperatures: np.ndarray) -> tuple[float, float, float, float, float]:
    """Levenberg-Marquardt on Tc, Th, C and ln S, from a step that is a quarter of the string thick."""
    known = np.isfinite(heights + temperatures)
    z, t = heights[known], temperatures[known]
    if len(z) < 4 or t.min() == t.max() or z.min() == z.max():
        return math.nan, math.nan, math.nan, math.nan, math.nan
    cold, warm, length = t.min(), t.max(), z.max() - z.min()
    best = np.array([cold, warm, z.min() + length * (warm - t.mean()) / (warm - cold), math.log(8.0 / length)])
    p, row, normal, least, damping, variance = best.copy(), np.zeros(5), np.zeros((5, 5)), math.inf, 0.01, 0.0
    for _ in range(_MAX_ITERATIONS):
        normal.fill(0.0)
        slope = math.exp(p[3])
        for j in range(len(z)):
            share = sigmoid(z[j], 0.0, 1.0, p[2], slope)
            by_height = (p[1] - p[0]) * _LN_10 * slope * share * (1.0 - share)
            row[0], row[1], row[2], row[3] = 1.0 - share, share, -by_height, by_height * (z[j] - p[2])
            row[4] = t[j] - p[0] - (p[1] - p[0]) * share
            for a in range(5):
                for b in range(a + 1):
                    normal[a, b] += row[a] * row[b]
        if not normal[4, 4] <= least:  # a step too far: go back, and take a shorter one
            p, damping = best.copy(), 10.0 * damping
            continue
        gained, least, best = least - normal[4, 4], normal[4, 4], p.copy()
        is_settled = 0.0 < gained < 1e-6 * least
        damping = 0.0 if is_settled else damping / 2.0
        for a in range(4):
            normal[a, a] *= 1.0 + damping
        _cholesky.solve(normal, 4, row)
        variance = _cholesky.variance(normal, 4, 3, np.zeros(4))
        if is_settled:
            break
        shrink = max(abs(row[3]), abs(row[2]) * slope, 1.0)
        for a in range(4):
            p[a] += row[a] / shrink
    error = math.sqrt(variance * least / (len(z) - 4)) if len(z) > 4 else math.inf
    return best[0], best[1], best[2], math.exp(best[3]), error
