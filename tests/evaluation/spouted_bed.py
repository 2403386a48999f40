"""The spouted bed on simulated data: no measured data exists."""

import numpy as np

from tests.support.replay import HOUR_S, replay, simulated_rows
from thermowatch.contract import Table
from thermowatch.engine.examples import example_plant

COEFFICIENT = "coefficient_watts_per_m2_kelvin"
PLANT = example_plant(["spouted_bed"]).replace('period = "1m"', 'period = "10m"')


def after_60_labels(seed):
    """Relative errors over the next two days, with no more labels: corrected, and with k alone. And coverage."""
    rows, truth = simulated_rows(PLANT, 68 * HOUR_S, seed=seed)
    last_s = [row.time_s for row in rows if len(row.readings) == 3][59]
    rows = [row if row.time_s <= last_s else row._replace(readings=row.readings[:2]) for row in rows]
    later = [(result, truth["spouted_bed", result.time_s]) for result in replay(PLANT, rows) if result.time_s > last_s]
    corrected = [result.values[COEFFICIENT] / true[COEFFICIENT] - 1 for result, true in later]
    constant = [result.values["nusselt_saldarriaga"] / true["nusselt"] - 1 for result, true in later]
    held = [r.intervals[COEFFICIENT][0] <= true[COEFFICIENT] <= r.intervals[COEFFICIENT][1] for r, true in later]
    return np.abs(corrected), np.abs(constant), np.array(held)


def report():
    corrected, constant, held = map(np.concatenate, zip(*map(after_60_labels, range(20)), strict=True))
    rows = [
        (name, 100 * errors.mean(), 100 * np.percentile(errors, 95), 100 * np.mean(errors <= 0.05))
        for name, errors in (("Equation 6, corrected (the default)", corrected), ("Equation 6, k alone", constant))
    ]
    title = "Spouted bed, simulated: new operating points after 60 labels with 3% noise, 20 beds"
    columns = ("Method", "Mean error, %", "95th percentile, %", "Points within 5%, %")
    return [Table(title, columns, rows, f"The intervals hold the truth {100 * held.mean():.1f}% of the time.")]
