"""Heat exchangers by effectiveness and number of transfer units (Kays and London, Compact Heat Exchangers, 1984).

A stream's capacity rate C is its mass flow times its heat capacity. NTU = UA / C_min, and the capacity ratio
Cr = C_min / C_max is from 0 to 1. The heat rate is ε C_min times the difference between the two inlet temperatures.
"""

import math

from thermowatch.physics._arrays import elementwise
from thermowatch.physics.compiled import formula


@formula
def counterflow_effectiveness(ntu: float, capacity_ratio: float) -> float:
    """ε = (1 - e) / (1 - Cr e), with e = exp(-NTU (1 - Cr)); at Cr = 1 it is NTU / (1 + NTU).

    >>> round(counterflow_effectiveness(2.0, 0.5), 3)
    0.775
    >>> counterflow_effectiveness([1.0, 3.0], 1.0)
    array([0.5 , 0.75])
    """
    # Divided through by 1 - Cr, so that no digits are lost near equal capacity rates.
    unevenness = 1 - capacity_ratio
    units = -math.expm1(-ntu * unevenness) / unevenness if unevenness else ntu
    return units / (1 + capacity_ratio * units)


@elementwise
def parallel_effectiveness(ntu: float, capacity_ratio: float) -> float:
    """ε = (1 - exp(-NTU (1 + Cr))) / (1 + Cr).

    >>> round(parallel_effectiveness(2.0, 0.5), 3)
    0.633
    """
    return -math.expm1(-ntu * (1 + capacity_ratio)) / (1 + capacity_ratio)


@elementwise
def shell_and_tube_effectiveness(ntu: float, capacity_ratio: float) -> float:
    """One shell pass and any even number of tube passes: ε = 2 / (1 + Cr + s coth(NTU s / 2)), s = √(1 + Cr²).

    >>> round(shell_and_tube_effectiveness(2.0, 0.5), 3)
    0.693
    """
    root = math.hypot(1, capacity_ratio)
    tanh = math.tanh(ntu * root / 2)
    return 2 * tanh / ((1 + capacity_ratio) * tanh + root)


@elementwise
def counterflow_ntu(effectiveness: float, capacity_ratio: float) -> float:
    """NTU = ln((1 - ε Cr) / (1 - ε)) / (1 - Cr); at Cr = 1 it is ε / (1 - ε). It is infinite from ε = 1 on.

    >>> counterflow_ntu([0.5, 0.75, 1.0], 1.0)
    array([ 1.,  3., inf])
    """
    if effectiveness >= 1:
        return math.inf
    odds, unevenness = effectiveness / (1 - effectiveness), 1 - capacity_ratio
    return math.log1p(odds * unevenness) / unevenness if unevenness else odds


@elementwise
def parallel_ntu(effectiveness: float, capacity_ratio: float) -> float:
    """NTU = -ln(1 - ε (1 + Cr)) / (1 + Cr). It is infinite once the outlets meet.

    >>> round(parallel_ntu(0.633, 0.5), 2)
    1.99
    """
    share = effectiveness * (1 + capacity_ratio)
    return math.inf if share >= 1 else -math.log1p(-share) / (1 + capacity_ratio)


@elementwise
def shell_and_tube_ntu(effectiveness: float, capacity_ratio: float) -> float:
    """NTU = 2 artanh(ε s / (2 - ε (1 + Cr))) / s. It is infinite past what one shell pass can reach.

    >>> round(shell_and_tube_ntu(0.693, 0.5), 2)
    2.0
    """
    root, rest = math.hypot(1, capacity_ratio), 2 - effectiveness * (1 + capacity_ratio)
    return math.inf if effectiveness * root >= rest else 2 * math.atanh(effectiveness * root / rest) / root


# Each arrangement's ε and its inverse. Where a side condenses or evaporates, Cr is 0 and they are all the same.
ARRANGEMENTS = {
    "counterflow": (counterflow_effectiveness, counterflow_ntu),
    "parallel": (parallel_effectiveness, parallel_ntu),
    "shell_and_tube": (shell_and_tube_effectiveness, shell_and_tube_ntu),
}
