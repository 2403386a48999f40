"""Heat exchangers by effectiveness and number of transfer units (Kays and London, Compact Heat Exchangers, 1984).

A stream's capacity rate C is its mass flow times its heat capacity. NTU = UA / C_min, and the capacity ratio
Cr = C_min / C_max is from 0 to 1. The heat rate is ε C_min times the difference between the two inlet temperatures.
"""

import math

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
