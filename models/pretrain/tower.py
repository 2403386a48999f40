"""The tower's multi-modal networks, from separate steady points of many simulated towers."""

import math
from collections.abc import Iterator

import numpy as np

from pretrain import ship
from thermowatch.learning.network import fit_wide_network
from thermowatch.online.compare import folds
from thermowatch.sim.tower.cells import Cells
from thermowatch.sim.tower.weather import Weather
from thermowatch.tower.draft import Draft
from thermowatch.tower.network import MODES, NODE_COUNTS, examples
from thermowatch.tower.plume import Entrainment
from thermowatch.tower.point import Case, OperatingPoint
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Ambient

TOWERS, POINTS_EACH = 4500, 2
MAX_ROWS = 5000


def build() -> None:
    rng = np.random.default_rng(0)
    cases = [case for _ in range(TOWERS) for case in _points(_design(rng), rng)]
    arrays: dict[str, np.ndarray] = {}
    errors = []
    for mode, title in MODES.items():
        found = list(examples(mode, cases, Entrainment()))
        x, y = np.array([row.inputs for row in found[:MAX_ROWS]]), np.array([row.target for row in found[:MAX_ROWS]])
        misses = {nodes: _five_fold_miss(x, y, nodes) for nodes in NODE_COUNTS}
        best = min(misses, key=lambda nodes: misses[nodes])
        arrays |= fit_wide_network(x, y, best).arrays(f"{mode}_")
        tried = ", ".join(f"{nodes} nodes {miss:.1%}" for nodes, miss in misses.items())
        errors.append(f"{title} ({len(y):,} points): physics {np.abs(y).mean():.1%}, {tried}; {best} nodes ship")
    ship(
        "tower",
        "networks",
        arrays,
        what="Three tanh networks that correct the physical estimate of power, one for each set of signals.",
        data=f"Simulated only: steady points of up to {TOWERS} towers, with errors in weather, sensors and cameras.",
        valid="1 to 16 cells, fans of 2 to 11 m at 4 to 11 m/s, air from -15 to 35 °C, wind up to 12 m/s. "
        "Inputs past what was seen are held at its edge.",
        error="Mean error of ln(power) on towers not seen, by five-fold validation. For " + ". For ".join(errors) + ".",
    )


def _five_fold_miss(x: np.ndarray, y: np.ndarray, nodes: int) -> float:
    predicted = [fit_wide_network(x[train], y[train], nodes).predict(x[test]) for train, test in folds(len(y))]
    return float(np.abs(np.concatenate(predicted) - y).mean())


def _design(rng: np.random.Generator) -> TowerSettings:
    diameter_m = rng.uniform(2, 11)
    design = {
        "cells": int(rng.integers(1, 17)),
        "fan_diameter_m": diameter_m,
        "exit_velocity_m_s": rng.uniform(4, 11),
        "cell_pitch_m": diameter_m * rng.uniform(1.2, 2),
        "row_azimuth_deg": 0.0,
    }
    return TowerSettings.model_validate(design)


def _points(settings: TowerSettings, rng: np.random.Generator) -> Iterator[Case]:
    """Load and fans are drawn apart, so that no network learns one site's way of running its fans."""
    cells = Cells(settings, settings.cells or 1, rng)
    for _ in range(POINTS_EACH):
        dry_c, wind_m_s = rng.triangular(-15, 8, 35), min(rng.gamma(2.5, 1.2), 12)
        weather = Weather(0, dry_c, dry_c - rng.gamma(3, 2.2), rng.triangular(80e3, 102e3, 104e3), wind_m_s, 0.0)
        weather = weather._replace(wind_from_deg=rng.uniform(0, 360))
        running = rng.random(cells.count) < rng.uniform(0.4, 1.3)
        running[rng.integers(cells.count)] = True
        draft = Draft(tuple(running.tolist()), min(rng.uniform(0.4, 1.6), 1.0))
        air_m3_s = cells.air_m3_s(draft.running, draft.speed, weather)
        watts = air_m3_s * math.exp(rng.uniform(math.log(25e3), math.log(220e3)))
        exhaust = cells.exhaust(watts, air_m3_s, max(dry_c, 0) / 2 + 15, weather)
        if rng.random() < 0.25:
            draft = draft._replace(metered_m3_s=air_m3_s * rng.normal(1, 0.03))
        point = OperatingPoint(settings, _as_reported(weather, rng), draft, exhaust.temperature_c + rng.normal(0, 0.4))
        yield Case(point, cells.seen_plume_m3(exhaust, draft.running, weather) or 0.0, watts)


def _as_reported(weather: Weather, rng: np.random.Generator) -> Ambient:
    sigma = rng.uniform(0.45, 1.0)  # in K, and in m/s
    dry_c, dew_c, wind_m_s = rng.normal([weather.dry_bulb_c, weather.dew_point_c, weather.wind_m_s], sigma).tolist()
    from_deg = weather.wind_from_deg + rng.normal(0, 20)
    return Ambient(dry_c, min(dew_c, dry_c), weather.pressure_pa, max(wind_m_s, 0.0), from_deg, sigma, sigma, sigma)
