"""Measured coils: NIST's two and Aachen's two, through the engine with default settings and no geometry."""

import csv
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.support import nist
from tests.support.replay import DAY_S, START_S, measured, replay, row
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.exchanger import groups
from thermowatch.exchanger.point import OperatingPoint, Reader
from thermowatch.exchanger.regime import WET_DRYING
from thermowatch.exchanger.training import rival_predictions

EXPECTED = "expected_heat_rate_watts"
PARTS = ("plain", "physics", "corrected")
WIRINGS = {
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
    spans = OperatingPoint.of(np.vstack([np.full((samples - 1, points.shape[1]), np.inf), spans]))
    at = OperatingPoint.of(points)
    on = (at.air_kg_s > 0.06) & (at.water_w_k > 125)
    flows = (spans.air_kg_s < 0.1 * at.air_kg_s) & (spans.water_w_k < 0.12 * at.water_w_k)
    return on & flows & (spans.air_c < 0.7) & (spans.water_c < 0.5)


class Steady(NamedTuple):
    """The results at steady samples, and what was measured then."""

    results: list
    points: np.ndarray

    def values(self, name):
        return np.array([result.values[name] for result in self.results])

    def error_percent(self, heat_w=None):
        """Of the expected heat rate, where no answer counts as 0 W; or of another."""
        heat_w = np.array([value or 0.0 for value in self.values(EXPECTED)]) if heat_w is None else heat_w
        true_w = OperatingPoint.of(self.points).heat_w
        return float(100 * np.abs(heat_w - true_w).mean() / np.abs(true_w).mean())

    def held(self):
        low, high = np.array([result.intervals.get(EXPECTED, (0.0, 0.0)) for result in self.results]).T
        true_w = OperatingPoint.of(self.points).heat_w
        return float(np.mean((low <= true_w) & (true_w <= high)))

    def balanced_accuracy(self):
        """An unknown regime counts as wrong."""
        regimes, wet = self.values("regime"), OperatingPoint.of(self.points).drying > WET_DRYING
        return float(np.mean(regimes[wet] == "wet") + np.mean(regimes[~wet] == "dry")) / 2

    def right_groups(self):
        """The share that are in the group of the measured latent share. An unknown group counts as wrong."""
        points = map(OperatingPoint.of, self.points)
        true = [groups.name_of(groups.features(p, p.heat_w, p.drying * (p.drying > WET_DRYING))) for p in points]
        return float(np.mean(self.values("group") == np.array(true)))


def soft_sensor(plant_text, taught, later, outlets, truth_plant=None):
    """Learn from some rows and predict the later ones without their outlets. Gives both, and the model."""
    blind = [row(r.source, r.time_s, {f: v for f, _, v, _ in r.readings if f not in outlets}) for r in later]
    engine = Engine(parse_plant(plant_text))
    results = {result.time_s: result for result in engine.run([*taught, *blind])}
    parts = []
    for rows in (taught, later):
        times_s, points = points_of(truth_plant or plant_text, rows)
        steady = are_steady(points)
        parts.append(Steady([results[time_s] for time_s in times_s[steady].tolist()], points[steady]))
    return *parts, engine.monitors["coil"].model


def nist_split(taught, later, coil=1, plant_text=nist.PLANT):
    later_rows = nist.rows(later, coil, START_S + len(taught) * DAY_S)
    return soft_sensor(plant_text, nist.rows(taught, coil), later_rows, nist.OUTLETS, nist.PLANT)


def aachen_split(coil, plant_text=AACHEN_PLANT):
    ramp, *steps = sorted(measured("exchanger/aachen").glob(f"{coil}*.csv"))
    taught, later = aachen_rows(steps, START_S), aachen_rows([ramp], START_S + 3 * DAY_S)
    return soft_sensor(plant_text, taught, later, ("SenTempReHeBel", "SenPTHEx"))


def part_errors(model, unseen):
    parts = [model.metered.expectation.parts(point) for point in unseen.points]
    return [unseen.error_percent(np.array([each[name].value for each in parts])) for name in PARTS]


def aachen_rows(paths, start_s):
    rows = []
    for index, path in enumerate(paths):
        with path.open(newline="") as file:
            for line in csv.DictReader(file):
                time_s = start_s + index * DAY_S + float(line.pop("Timestep"))
                fields = {name.split(".")[2].removesuffix("Wa"): float(value) for name, value in line.items()}
                rows.append(row("coil", time_s, fields))
    return rows


def _series():
    """Each one's name, its split with learners, and its later part without them."""

    def off(text):
        return text.replace('kind = "exchanger"', 'kind = "exchanger"\nlearners = false')

    for coil in (1, 2):
        for first, second in (("Atlanta", "Buffalo"), ("Buffalo", "Atlanta")):
            split = nist.days(first), nist.days(second), coil
            yield f"NIST coil {coil}, {first} to {second}", *nist_split(*split), nist_split(*split, off(nist.PLANT))[1]
    for coil in ("Cooler", "Reheater"):
        yield f"Aachen {coil.lower()}, steps to ramp", *aachen_split(coil), aachen_split(coil, off(AACHEN_PLANT))[1]


def _transfers():
    errors, intervals, classes, wirings = [], [], [], []
    for name, seen, unseen, model, off in _series():
        rivals = map(unseen.error_percent, rival_predictions(seen.points, unseen.points).values())
        errors.append((name, unseen.error_percent(), off.error_percent(), *part_errors(model, unseen), *rivals))
        intervals.append((name, len(unseen.points), unseen.held(), off.held()))
        if name.startswith("NIST"):
            told = float(np.mean([regime is not None for regime in unseen.values("regime")]))
            classes.append((name, unseen.balanced_accuracy(), told, unseen.right_groups(), off.right_groups()))
        if not wirings:
            wirings.append(("with its temperature", seen.balanced_accuracy(), unseen.balanced_accuracy()))
    counts, *held = np.array([row[1:] for row in intervals]).T
    intervals.append(("Pooled", int(counts.sum()), *np.average(held, axis=1, weights=counts).tolist()))
    for wiring, text in WIRINGS.items():
        *parts, _ = nist_split(nist.days("Atlanta"), nist.days("Buffalo"), 1, text)
        wirings.append((wiring, *(part.balanced_accuracy() for part in parts)))
    series = "Learned, then predicted"
    return [
        Table(
            "Measured: mean heat-rate error in % with the outlets removed: ours, its three parts, and three rivals",
            (series, "Ours", "Learners off", *PARTS, "Braun alone", "5-5-3-1", "Boosting"),
            errors,
        ),
        Table("Measured: heat rates in the 90% interval", (series, "Points", "Ours", "Learners off"), intervals),
        Table(
            "Measured: regime and group with the outlets removed",
            (series, "Wet/dry accuracy", "Told", "Right group: mixture", "Fixed thresholds"),
            classes,
        ),
        Table(
            "Measured: balanced wet/dry accuracy on NIST coil 1, by how the outlet humidity is wired",
            ("Outlet humidity", "Atlanta, with outlets", "Then Buffalo, without"),
            wirings,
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
