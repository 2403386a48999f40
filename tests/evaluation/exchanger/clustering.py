"""Braun's check values, and the paper's clustering on made-up and simulated runs."""

import numpy as np

from thermowatch.contract import Table
from thermowatch.exchanger.kind import LABEL_COLUMN, RUN_COLUMNS
from thermowatch.exchanger.paper import cluster_runs
from thermowatch.learning import mixture
from thermowatch.physics import coil, liquids, moist_air
from thermowatch.sim.exchanger.coil import Inlet, rate

PRESSURE_PA = moist_air.STANDARD_PRESSURE_PA
# From Modelica Buildings, after Mitchell and Braun: the heat rate in W by inlet humidity ratio.
BRAUN_CHECKS = {0.0035383: 45_250, 0.010594: 57_920, 0.01765: 87_590}
SURFACES = ["dry"] * 91 + ["dropwise"] * 117 + ["film"] * 119


def braun_heat_w(humidity):
    water_c, dry_w_k = (42 - 32) / 1.8, 4748
    return coil.braun(
        air_c=(80 - 32) / 1.8,
        humidity_ratio=humidity,
        air_kg_s=2.646,
        water_c=water_c,
        water_w_k=3.78 * liquids.heat_capacity_j_kg_k(water_c),
        air_side_w_k=dry_w_k * (1 + 2 / 3),
        water_side_w_k=dry_w_k * (1 + 3 / 2),
    ).heat_w


def three_gaussians(seed):
    """327 points in six dimensions, in groups of the paper's sizes, each with a mean and a shape of its own."""
    rng = np.random.default_rng(seed)
    return np.vstack(
        [rng.normal(0, 3, 6) + rng.normal(size=(n, 6)) @ rng.normal(0, 0.5, (6, 6)) for n in (91, 72, 164)]
    )


def paper_runs(seed):
    """A table of McQuiston's five coils over the paper's ranges, by his Colburn factors, with 2% noise."""
    rng, runs = np.random.default_rng(seed), []
    for surface in SURFACES:
        reynolds, pitch_mm = np.exp(rng.uniform(np.log(220), np.log(4270))), rng.choice([1.81, 2.11, 2.54, 3.18, 6.35])
        dry_c = rng.uniform(22, 31)
        wet_c = dry_c - (rng.uniform(4, 11) if surface == "dry" else rng.uniform(3, 7))
        water_c = rng.uniform(55, 72) if surface == "dry" else rng.uniform(1, 10)
        core_kg_s_m2, area_ratio, by_pitch = (
            reynolds * 1.85e-5 / 0.01,
            1 + 31 / pitch_mm,
            (reynolds * pitch_mm / 10) ** 1.25,
        )
        factor = {
            "dry": 1,
            "dropwise": (0.9 + 4.3e-5 * by_pitch) * (1 - 0.15 / pitch_mm),
            "film": 0.84 + 4e-5 * by_pitch,
        }
        colburn = 0.0014 + 0.2618 * reynolds**-0.4 * area_ratio**-0.15 * factor[surface]
        air_side_w_k = 0.8 * colburn * core_kg_s_m2 * 1006 / 0.71 ** (2 / 3) * 0.19 * area_ratio
        humidity = moist_air.humidity_ratio(dry_c, PRESSURE_PA, wet_bulb_c=wet_c)
        outlet = rate(Inlet(dry_c, humidity, 0.022 * core_kg_s_m2, water_c, 1200.0), air_side_w_k, 900.0, 4)
        runs.append((reynolds, pitch_mm, dry_c, wet_c, water_c, abs(outlet.heat_w) * rng.normal(1, 0.02)))
    return dict(zip(RUN_COLUMNS, np.array(runs).T.tolist(), strict=True)) | {LABEL_COLUMN: SURFACES}


def dry_group_is_whole(seed):
    """Whether one group holds all the dry runs and no other."""
    table = paper_runs(seed)
    runs = np.array([table[name] for name in RUN_COLUMNS]).T
    _, groups = cluster_runs(runs)
    return bool(np.array_equal(groups == groups[0], np.array(SURFACES) == "dry"))


def report():
    checks = [(f"{humidity:g}", want_w, braun_heat_w(humidity)) for humidity, want_w in BRAUN_CHECKS.items()]
    threes = sum(len(mixture.search(three_gaussians(seed)).best.weights) == 3 for seed in range(30))
    return [
        Table(
            "Braun's check values",
            ("Humidity ratio", "Published, W", "Ours, W", "Off by, %"),
            [(*check, 100 * (check[2] / check[1] - 1)) for check in checks],
        ),
        Table(
            "Made up and simulated: groups by MDL, from 327 points",
            ("Test", "Seeds passed, of 30"),
            [
                ("Three Gaussians give K = 3", threes),
                ("The dry runs form one group", sum(map(dry_group_is_whole, range(30)))),
            ],
        ),
    ]
