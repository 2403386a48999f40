"""The sums over a tank's layers behind `thermocline`, which has their equations. Other kernels can call these."""

import math

import numpy as np

from thermowatch.physics.compiled import kernel


@kernel
def mean(temperatures: np.ndarray, volumes: np.ndarray) -> float:
    total = 0.0
    for i in range(len(volumes)):
        total += temperatures[i] * volumes[i]
    return float(total / volumes.sum())


@kernel
def state_of_charge(temperatures: np.ndarray, volumes: np.ndarray, supply: float, spent: float) -> float:
    return (spent - mean(temperatures, volumes)) / (spent - supply)


@kernel
def mix_number(temperatures: np.ndarray, volumes: np.ndarray, heights: np.ndarray, cold: float, warm: float) -> float:
    mixed = mean(temperatures, volumes)
    cold_left, over_actual, over_mixed = volumes.sum() * (warm - mixed) / (warm - cold), 0.0, 0.0
    for i in range(len(volumes)):
        stratified = warm - (warm - cold) * min(max(cold_left / volumes[i], 0.0), 1.0)
        cold_left -= volumes[i]
        over_actual += heights[i] * volumes[i] * (stratified - temperatures[i])
        over_mixed += heights[i] * volumes[i] * (stratified - mixed)
    return over_actual / over_mixed if cold < mixed < warm else math.nan
