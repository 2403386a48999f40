"""Measured coils: NIST's two and Aachen's two, through the engine with default settings and no geometry."""

import csv
from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.support import nist
from tests.support.replay import DAY_S, START_S, measured, replay, row
from thermowatch.contract import Table
from thermowatch.engine.history import collect_snapshots
from thermowatch.engine.plant import parse_plant
from thermowatch.exchanger.columns import AIR_C, AIR_KG_S, DRYING, HEAT_W, WATER_C, WATER_W_K
from thermowatch.exchanger.point import Reader
from thermowatch.exchanger.training import rival_predictions

EXPECTED = "expected_heat_rate_watts"
WIRINGS = {
    "with its temperature": nist.PLANT,
    "as if at the coil": nist.PLANT.replace('air_out_humidity_temperature = "duct"\n', ""),
    "left out": nist.PLANT.split("air_out_humidity =")[0],
}
AACHEN_PLANT = """
[sources.coil]
[assets.coil]
kind = "exchanger"
period = "10s"
[assets.coil.signals]
air_in_temperature = "SenPTHEn"
air_flow = { field = "SenVFSupA", unit = "m3/h" }
water_in_temperature = "SenTempFlHeBel"
water_flow = { field = "SenBelVF", unit = "m3/h" }
water_out_temperature = "SenTempReHeBel"
air_out_temperature = "SenPTHEx"
"""


def points_of(plant_text, rows):
    """The time and the measured operating point of each result."""
    plant = parse_plant(plant_text)
    reader = Reader(plant.assets["coil"].settings, plant.assets["coil"].wiring)
    snapshots = collect_snapshots(plant, "coil", rows)
    return np.array([s.time_s for s in snapshots]), np.array([reader.read(s) for s in snapshots])


def are_steady(points, samples=10):
    """The test's own rule, not the model's: both flows on, and all four inlets level over the last samples."""
    spans = np.ptp(sliding_window_view(points, samples, axis=0), axis=2)
    spans = np.vstack([np.full((samples - 1, points.shape[1]), np.inf), spans])
    on = (points[:, AIR_KG_S] > 0.06) & (points[:, WATER_W_K] > 125)
    flows = (spans[:, AIR_KG_S] < 0.1 * points[:, AIR_KG_S]) & (spans[:, WATER_W_K] < 0.12 * points[:, WATER_W_K])
    return on & flows & (spans[:, AIR_C] < 0.7) & (spans[:, WATER_C] < 0.5)


def balanced_accuracy(results, points):
    regimes, wet = np.array([str(result.values["regime"]) for result in results]), points[:, DRYING] > 5e-4
    return float(np.mean(regimes[wet] == "wet") + np.mean(regimes[~wet] == "dry")) / 2  # unknown counts as wrong


def error_percent(heat_w, points):
    return float(100 * np.abs(heat_w - points[:, HEAT_W]).mean() / np.abs(points[:, HEAT_W]).mean())


def soft_sensor(plant_text, taught, later, outlets, truth_plant=None):
    """Learn from some rows and predict the later ones without their outlets: steady results and points of each."""
    blind = [row(r.source, r.time_s, {f: v for f, _, v, _ in r.readings if f not in outlets}) for r in later]
    results = {result.time_s: result for result in replay(plant_text, [*taught, *blind])}
    parts = []
    for rows in (taught, later):
        times_s, points = points_of(truth_plant or plant_text, rows)
        steady = are_steady(points)
        parts.append(([results[time_s] for time_s in times_s[steady].tolist()], points[steady]))
    return parts


def heat_errors(seen, results, unseen):
    """Ours, where no answer counts as 0 W; then the rivals', and the share that our interval holds."""
    ours = np.array([result.values[EXPECTED] or 0.0 for result in results])
    low, high = np.array([result.intervals.get(EXPECTED, (0.0, 0.0)) for result in results]).T
    held = float(np.mean((low <= unseen[:, HEAT_W]) & (unseen[:, HEAT_W] <= high)))
    return [error_percent(heat_w, unseen) for heat_w in (ours, *rival_predictions(seen, unseen).values())], held


def nist_split(taught, later, coil=1, plant_text=nist.PLANT):
    later_rows = nist.rows(later, coil, START_S + len(taught) * DAY_S)
    return soft_sensor(plant_text, nist.rows(taught, coil), later_rows, nist.OUTLETS, nist.PLANT)


def aachen_rows(paths, start_s):
    rows = []
    for index, path in enumerate(paths):
        with path.open(newline="") as file:
            for line in csv.DictReader(file):
                time_s = start_s + index * DAY_S + float(line.pop("Timestep"))
                fields = {name.split(".")[2].removesuffix("Wa"): float(value) for name, value in line.items()}
                rows.append(row("coil", time_s, fields))
    return rows


def _transfers():
    rows, regimes = [], []
    for coil in (1, 2):
        for first, second in (("Atlanta", "Buffalo"), ("Buffalo", "Atlanta")):
            (_, seen), (results, unseen) = nist_split(nist.days(first), nist.days(second), coil)
            errors, held = heat_errors(seen, results, unseen)
            told = float(np.mean([result.values["regime"] is not None for result in results]))
            name = f"NIST coil {coil}, {first} to {second}"
            rows.append((name, len(unseen), *errors, held, balanced_accuracy(results, unseen), told))
    for wiring, text in WIRINGS.items():
        parts = nist_split(nist.days("Atlanta"), nist.days("Buffalo"), 1, text)
        regimes.append((wiring, *(balanced_accuracy(*part) for part in parts)))
    for coil in ("Cooler", "Reheater"):
        ramp, *steps = sorted(measured("exchanger/aachen").glob(f"{coil}*.csv"))
        taught, later = aachen_rows(steps, START_S), aachen_rows([ramp], START_S + 3 * DAY_S)
        (_, seen), (results, unseen) = soft_sensor(AACHEN_PLANT, taught, later, ("SenTempReHeBel", "SenPTHEx"))
        errors, held = heat_errors(seen, results, unseen)
        rows.append((f"Aachen {coil.lower()}, steps to ramp", len(unseen), *errors, held, "", ""))
    columns = ("Points", "Ours, %", "Braun alone", "5-5-3-1", "Boosting", "In interval", "Wet/dry accuracy", "Told")
    return [
        Table("Measured: mean heat-rate error with the outlets removed", ("Learned, then predicted", *columns), rows),
        Table(
            "Measured: balanced wet/dry accuracy on NIST coil 1, by how the outlet humidity is wired",
            ("Outlet humidity", "Atlanta, with outlets", "Then Buffalo, without"),
            regimes,
        ),
    ]


def nist_health(coil, days):
    results = replay(nist.PLANT, nist.rows(days, coil))
    running = [result for result in results if result.values["regime"] != "off"]
    ratios = [ratio for result in running if (ratio := result.values["capacity_ratio"]) is not None]
    raised = Counter(name for name, _ in {(a["name"], a["since"]) for result in results for a in result.alarms})
    return (
        len(ratios) / len(running),
        ", ".join(f"{ratio:.2f}" for ratio in np.percentile(ratios, [5, 50, 95])) if ratios else "",
        float(np.median([ratio for result in running if (ratio := result.values["balance_ratio"])])),
        ", ".join(f"{name} × {count}" for name, count in sorted(raised.items())) or "none",
    )


def report():
    orders = {"Atlanta first": nist.days(), "Buffalo first": nist.days("Buffalo") + nist.days("Atlanta")}
    health = [(f"{coil}, {order}", *nist_health(coil, days)) for coil in (1, 2) for order, days in orders.items()]
    columns = ("Coil", "Share judged", "Capacity: 5%, median, 95%", "Median balance", "Alarms raised")
    return [*_transfers(), Table("Measured: health over all 42 NIST days", columns, health)]
