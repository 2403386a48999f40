"""Fitting the entrainment coefficients φ and β to a site, by the paper's three searches."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import differential_evolution, least_squares

from thermowatch.contract import Table
from thermowatch.online.compare import in_time_order
from thermowatch.tower.plume import Entrainment, exhaust_for_volume
from thermowatch.tower.point import Case

LOW, HIGH = np.array([0.07, 0.3]), np.array([0.13, 1.0])  # the paper's bounds
_RUNS = 80  # of all cases, for each global search: two coefficients need far fewer than the paper's 1,000
_POPULATION = 10
_DDS_STEP = 0.2  # of each range
_WORTH_ADOPTING = 0.98  # of the default's error


def calibrate(cases: Sequence[Case]) -> tuple[Entrainment, Table]:
    """The coefficients to use, and the searches side by side as in the paper's Table 2."""
    fit, held_out = ([cases[row] for row in rows] for rows in in_time_order(len(cases))[0])

    def misses(coefficients: np.ndarray) -> np.ndarray:
        return _relative_errors(fit, Entrainment(*np.clip(coefficients, LOW, HIGH)))

    def mean_miss(coefficients: np.ndarray) -> float:
        return float(np.abs(misses(coefficients)).mean())

    start = np.array(Entrainment())
    evolved = differential_evolution(
        mean_miss,
        list(zip(LOW, HIGH, strict=True)),
        x0=start,
        popsize=_POPULATION // start.size,
        maxiter=_RUNS // _POPULATION - 1,
        polish=False,
        rng=0,
    ).x
    searched = dds(mean_miss, start, LOW, HIGH, _RUNS, np.random.default_rng(0))
    polished = least_squares(misses, searched, method="lm", x_scale=HIGH - LOW, diff_step=0.02, max_nfev=12).x
    found = {
        "Default": start,
        "Evolutionary": evolved,
        "DDS": searched,
        "Levenberg-Marquardt, after DDS": np.clip(polished, LOW, HIGH),
    }
    candidates = {name: Entrainment(*coefficients.tolist()) for name, coefficients in found.items()}
    errors = {name: (*_mre_and_rmse(fit, each), *_mre_and_rmse(held_out, each)) for name, each in candidates.items()}
    best = min(errors, key=lambda name: errors[name][0])
    chosen = best if errors[best][2] < _WORTH_ADOPTING * errors["Default"][2] else "Default"
    table = Table(
        "Entrainment coefficients",
        ("Search", "φ", "β", "MRE %", "RMSE MW", "Later MRE %", "Later RMSE MW"),
        [(name, *each, *errors[name]) for name, each in candidates.items()],
        f"Fitted to {len(fit)} plumes and checked on {len(held_out)} later ones. Chosen: {chosen}.",
    )
    return candidates[chosen], table


def dds(
    cost: Callable[[np.ndarray], float],
    start: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    runs: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Tolson and Shoemaker's dynamically dimensioned search: greedy, and moving ever fewer coordinates at once."""
    best, least = start, cost(start)
    for run in range(1, runs):
        moved = rng.random(start.size) < 1 - math.log(run) / math.log(runs)
        if not moved.any():
            moved[rng.integers(start.size)] = True
        trial = best + moved * _DDS_STEP * (high - low) * rng.standard_normal(start.size)
        trial = np.clip(2 * np.clip(trial, low, high) - trial, low, high)  # reflected at the bounds
        if (trial_cost := cost(trial)) <= least:
            best, least = trial, trial_cost
    return best


def _relative_errors(cases: Sequence[Case], entrainment: Entrainment) -> np.ndarray:
    """A plume that these coefficients cannot make counts as wholly wrong."""
    errors = []
    for point, volume_m3, watts in cases:
        exhaust_c = exhaust_for_volume(point, entrainment, volume_m3)
        errors.append(1.0 if isinstance(exhaust_c, str) else point.air_watts(exhaust_c) / watts - 1)
    return np.array(errors)


def _mre_and_rmse(cases: Sequence[Case], entrainment: Entrainment) -> tuple[float, float]:
    errors = _relative_errors(cases, entrainment)
    errors_mw = errors * [case.watts / 1e6 for case in cases]
    return float(100 * np.abs(errors).mean()), math.sqrt(np.mean(errors_mw**2))
