"""A site's own networks against physics and the shipped network, on data that none of them has seen."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from thermowatch.contract import Table
from thermowatch.learning.network import Network
from thermowatch.tower.camera import Reading
from thermowatch.tower.cases import Example
from thermowatch.tower.channel import AIR_PRIOR, PLUME_PRIOR, Channel, Guess, air_guess, plume_guess
from thermowatch.tower.network import MODES, NODE_COUNTS, Inputs, Mode, Networks, held_in_range
from thermowatch.tower.network_fit import FOLDS, cross_validated, fit
from thermowatch.tower.settings import TowerSettings

_CORRECTED = "Shipped network, corrected"
_WORTH_ADOPTING = 0.95  # of the corrected shipped network's error

Predictor = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from rows to learn and rows to predict, ln(true/physics)


def compare(
    mode: Mode, found: Sequence[Example], settings: TowerSettings, may_win: bool
) -> tuple[Network | None, Table]:
    """A network fitted to the site, if one is clearly best both by folds and in time order; and the comparison."""
    x, y = np.array([each.inputs for each in found]), np.array([each.target for each in found])
    physics_w, true_w = np.array([each.physics_w for each in found]), np.array([each.case.watts for each in found])
    shipped = np.array([Networks().log_factor(mode, each.inputs) for each in found])
    guesses = [_guess(each, factor, settings) for each, factor in zip(found, shipped.tolist(), strict=True)]

    def corrected(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        channel = Channel(PLUME_PRIOR if mode == "plume" else AIR_PRIOR)
        for row in train:
            channel.learn(guesses[row], channel.believe(guesses[row]), math.log(true_w[row]))
        return np.array([channel.believe(guesses[row]).log_watts - math.log(physics_w[row]) for row in test])

    def own(nodes: int, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return held_in_range(fit(x[train], y[train], nodes), x[test])

    sizes = {f"Site's network, {nodes} nodes": nodes for nodes in NODE_COUNTS}
    predictors: dict[str, Predictor] = {
        "Physics alone": lambda _, test: np.zeros(test.size),
        "Shipped network": lambda _, test: shipped[test],
        _CORRECTED: corrected,
        **{name: partial(own, nodes) for name, nodes in sizes.items()},
    }
    earlier, later = np.split(np.arange(len(found)), [2 * len(found) // 3])
    scores = {
        name: (
            *_r2_and_mre(physics_w * np.exp(cross_validated(len(found), predict)), true_w),
            *_r2_and_mre(physics_w[later] * np.exp(predict(earlier, later)), true_w[later]),
        )
        for name, predict in predictors.items()
    }
    best = min(sizes, key=lambda name: scores[name][1])
    wins = may_win and all(scores[best][mre] < _WORTH_ADOPTING * scores[_CORRECTED][mre] for mre in (1, 3))
    table = Table(
        f"Power from {MODES[mode]}",
        ("Model", f"{FOLDS}-fold R²", f"{FOLDS}-fold MRE %", "Last third R²", "Last third MRE %"),
        [(name, *score) for name, score in scores.items()],
        f"{len(found)} cases; each fold is an unbroken stretch of time. Chosen: {best if wins else _CORRECTED}."
        + ("" if may_win else " A site's network is used here only beside its own for the exhaust alone."),
    )
    return fit(x, y, sizes[best]) if wins else None, table


def _guess(example: Example, log_factor: float, settings: TowerSettings) -> Guess:
    scene, air, sighting = example.case.scene, example.air, example.sighting
    inputs, reading = Inputs(settings, scene), None
    if sighting:
        over_air = math.log(sighting.power.watts / air.watts) if air else 0.0
        reading = Reading(sighting.power.watts, sighting.power.relative_sigma, log_factor, 0.0, over_air)
    if air:
        return air_guess(air, log_factor, scene, inputs, reading)
    assert reading, "an example has an air side or a plume"
    return plume_guess(reading, scene, inputs)


def _r2_and_mre(predicted_w: np.ndarray, true_w: np.ndarray) -> tuple[float, float]:
    variance = float(true_w.var())
    r2 = 1 - float(np.mean((predicted_w - true_w) ** 2)) / variance if variance else math.nan
    return r2, float(100 * np.abs(predicted_w / true_w - 1).mean())
