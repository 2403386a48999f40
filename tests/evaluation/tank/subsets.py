"""Measured tanks seen through probes drawn at random. The estimate from all of a tank's probes is the truth."""

from dataclasses import replace

import numpy as np

from tests.evaluation.tank import cases
from tests.evaluation.tank.accuracy import HEIGHT, THICKNESS, hidden_errors_k, judge
from thermowatch.contract import Table

VALUES = {
    "Thickness": THICKNESS,
    "Height": HEIGHT,
    "Charge": "state_of_charge_ratio",
    "Usable energy": "usable_energy_joules",
}
LEARNERS_OFF = "learners = false"
_SETS = 20


def series():
    return {"campus": cases.campus(), **{f"lab {run}": cases.lab(run) for run in cases.LAB_RUNS}}


def probe_sets(case, count, seed):
    """Each has 4 to 10 probes. None is left out for being a poor one."""
    rng = np.random.default_rng(seed)
    return [sorted(rng.choice(len(case.heights_m), rng.integers(4, 11), replace=False).tolist()) for _ in range(count)]


def some_rows(case, rows, **changes):
    columns = ("times_s", "probes_c", "flows_m3_s", "pipes_c")
    return replace(
        case, **{name: getattr(case, name)[rows] for name in columns if getattr(case, name) is not None}, **changes
    )


def judged(runs, truth, name):
    """Rows of error, hold and width over all runs. The thickness's error and width are shares of its usual size."""
    true = [result.values[name] for result in truth]
    size = np.median([value for value in true if value]) if name == THICKNESS else 1.0
    return np.vstack([judge(results, true, name) for results in runs]) / [size, 1, size]


def tables():
    holds, errors, pooled = [], [], {name: [] for name in VALUES.values()}
    for seed, (title, case) in enumerate(series().items()):
        truth, wirings = case.replay(), _wirings(case, seed)
        on, off = ([case.replay(*wiring, extra) for wiring in wirings] for extra in ("", LEARNERS_OFF))
        for name, rows in pooled.items():
            rows.append(judged(on, truth, name))
        holds.append((title, *(100 * rows[-1][:, 1].mean() for rows in pooled.values())))
        ratios = [np.divide(*hidden_errors_k(case, probes, run)) for (probes, _), run in zip(wirings, on, strict=True)]
        medians = [np.median(np.abs(rows[-1]), axis=0) for rows in pooled.values()]
        off_error = np.median(np.abs(judged(off, truth, THICKNESS)[:, 0]))
        percents = 100 * np.array([medians[0][0], off_error, medians[0][2], medians[2][0], medians[2][2]])
        errors.append((title, *percents, medians[1][0], np.mean(ratios), max(ratios)))
    holds.append(("pooled", *(100 * np.vstack(rows)[:, 1].mean() for rows in pooled.values())))
    how = f"{_SETS} random sets of 4 to 10 probes, each with the meter and without, against all probes (measured)"
    columns = ("Thickness, %", "Learners off", "Its width", "Charge, %", "Its width", "Height, m", "Profile × PCHIP")
    return [
        Table(f"How often 90% intervals hold, %: {how}", ("Tank", *VALUES), holds),
        Table(
            f"Median errors and widths: {how}", ("Tank", *columns, "Worst set"), errors, "Only thickness has a learner."
        ),
        _little_motion(),
    ]


def _wirings(case, seed):
    return [(probes, flow) for probes in probe_sets(case, _SETS, seed) for flow in (True, False)]


def _little_motion():
    case, table = cases.campus(), []
    truth = case.replay()
    for title, every, period_s in (("hourly", 12, 3600), ("first profiles", 36, 300)):
        sparse = some_rows(case, slice(None, None, every), period_s=period_s)
        for probes, wirings in (("all", [(None, True), (None, False)]), ("random", _wirings(case, 0))):
            on, off = (
                judged([sparse.replay(*wiring, extra) for wiring in wirings], truth[::every], THICKNESS)
                for extra in ("", LEARNERS_OFF)
            )
            table.append(
                (title, probes, *(100 * np.median(np.abs(rows[:, 0])) for rows in (on, off)), 100 * on[:, 1].mean())
            )
    columns = ("Rows", "Probes", "Median error, %", "Learners off", "Interval holds, %")
    return Table("Campus tank: thickness where motion tells little, against all rows (measured)", columns, table)
