"""The spouted bed on simulated data: no measured data exists."""

import numpy as np

from tests.support.replay import HOUR_S, replay, simulated_rows
from thermowatch.contract import Table
from thermowatch.engine.examples import example_plant

COEFFICIENT = "coefficient_watts_per_m2_kelvin"
PLANT = example_plant(["spouted_bed"]).replace('period = "1m"', 'period = "10m"')


def after_60_labels(seed, learners=True):
    """Relative errors over the next two days, with no more labels, and whether each interval held the truth."""
    rows, truth = simulated_rows(PLANT, 68 * HOUR_S, seed=seed)
    last_s = [row.time_s for row in rows if len(row.readings) == 3][59]
    rows = [row if row.time_s <= last_s else row._replace(readings=row.readings[:2]) for row in rows]
    results = [r for r in replay(f"{PLANT}learners = {str(learners).lower()}", rows) if r.time_s > last_s]
    true = np.array([truth["spouted_bed", result.time_s][COEFFICIENT] for result in results])
    given, low, high = np.array([(r.values[COEFFICIENT], *r.intervals[COEFFICIENT]) for r in results]).T
    return np.abs(given / true - 1), (low <= true) & (true <= high)


def report():
    rows = []
    for name, learners in (("Learners on", True), ("Learners off: equation 6 and its k", False)):
        errors, held = 100 * np.array([np.mean(after_60_labels(seed, learners), axis=1) for seed in range(20)]).T
        rows.append((name, errors.mean(), errors.min(), errors.max(), held.mean(), held.min(), held.max()))
    title = "Spouted bed, simulated: new operating points after 60 labels with 3% noise, 20 beds"
    return [Table(title, ("", "Mean error, %", "Best bed", "Worst", "In the interval, %", "Least", "Most"), rows)]
