"""Every figure in the tanks' section of docs/validation.md."""

import os
from itertools import product

import numpy as np

from tests.evaluation.tank import accuracy, balance, cases, faults, learners, subsets
from tests.evaluation.tank.accuracy import HEIGHT, THICKNESS, flagged_share, hidden_errors_k, judge
from tests.evaluation.tank.cases import CAMPUS_OTHERS, CAMPUS_SIX, LAB_RUNS, LAB_SIX, SHAPES
from tests.support.replay import DAY_S, column, raised, replay_simulated
from thermowatch.contract import Table

_FRONT_COLUMNS = ("Median error, %", "Holds the truth, %", "Width, % of truth", "Height's holds, %")


def report():
    tables = [_paper(), _fronts(), _simulator(), learners.simulated_table(), _faults(), _healthy()]
    tables.append(balance.built_table())
    if not os.environ.get("THERMOWATCH_DATA"):
        return [*tables, Table("Measured data", ("Left out",), [("THERMOWATCH_DATA does not name its folder",)])]
    tables += [_hidden_probes(), *subsets.tables(), _campus_thickness(), _campus_power()]
    return [*tables, balance.heater_table(), balance.forecast_table(), learners.campus_table(), _pit()]


def _shown(result, name, scale=1.0):
    return result.unknown.get(name) or result.values[name] * scale


def _paper():
    rows = [(n, _shown(r, THICKNESS), _shown(r, "power_watts", 1e-6)) for n, r in enumerate(cases.paper_results(), 1)]
    return Table("The paper's Table 1 (measured)", ("Row", "Thickness, m", "Power, MW"), rows)


def _fronts():
    variants = {shape: {"shapes": [shape]} for shape in SHAPES} | {
        "all shapes": {},
        "noise 0.15 K": {"noise_k": 0.15},
        "no noise": {"noise_k": 0},
        "period 30 s": {"period_s": 30, "shapes": ["erf"]},
        "period 1 h": {"period_s": 3600},
        "period 1 h, learners off": {"period_s": 3600, "extra": subsets.LEARNERS_OFF},
        "hot, 40 K": {"hot": True},
        "4 probes": {"probes": 4},
        "60 probes": {"probes": 60},
    }
    rows = [
        (name, "15% off" if flow else "none", *accuracy.front_scores(flow=flow, **options))
        for name, options in variants.items()
        for flow in (True, False)
    ]
    title = "Simulated fronts of 0.6 to 3 m past probes 1 m apart: noise 0.05 K, offsets 0.1 K, 0.1 K steps, period 5m"
    return Table(title, ("Case", "Meter", *_FRONT_COLUMNS), rows, "The columns after the error are of 90% intervals.")


def _simulator():
    rows = []
    for flow in (True, False):
        results, truths = zip(*replay_simulated(cases.example(flow=flow), 5 * DAY_S, seed=2), strict=True)
        true = {name: [truth[name] for truth in truths] for name in truths[0]}
        thickness, height = (judge(results, true[name], name) for name in (THICKNESS, HEIGHT))
        charge = judge(results, true["state_of_charge_ratio"], "state_of_charge_ratio")
        left_h = (column(results, "time_left_seconds") - np.array(true["time_left_seconds"], dtype=float)) / 3600
        rows.append(
            (
                "yes" if flow else "no",
                *(np.median(np.abs(judged[:, 0])) for judged in (thickness, height, charge)),
                *(100 * judged[:, 1].mean() for judged in (thickness, height, charge)),
                np.nanmedian(np.abs(left_h)),
                100 * np.mean([r.values["mode"] == mode for r, mode in zip(results, true["mode"], strict=True)]),
            )
        )
    names = ("Thickness, m", "Height, m", "Charge", "Thickness held, %", "Height held, %", "Charge held, %")
    title = "The simulated example tank over five days: median errors, and how often the intervals hold"
    return Table(title, ("Meter", *names, "Time left, h", "Right mode, %"), rows)


def _faults():
    rows = [
        (fault, f"hour {start_h}", str(sign), faults.delay_h(faults.with_fault(fault, start_h, 96), sign) or "never")
        for fault, start_h, sign in (*faults.ALARM_FAULTS, *faults.SIGNAL_FAULTS)
    ]
    return Table("Simulated faults", ("Fault", "From", "Raises", "Delay, h"), rows)


def _healthy():
    rows = []
    for seed, options in enumerate(({}, {"flow": False}, {"hot": True}, {"hot": True, "flow": False})):
        results = [result for result, _ in replay_simulated(cases.example(**options), 30 * DAY_S, seed=seed)]
        bad = sum(bool(result.bad_signals) for result in results)
        rows.append((seed, str(options or "as the example"), ", ".join(raised(results)) or "none", bad))
    return Table("Healthy simulated months", ("Seed", "Tank", "Alarms", "Rows with a bad signal"), rows)


def _hidden_probes():
    rows = []
    tanks = [("campus", cases.campus(), CAMPUS_SIX), *((f"lab {n}", cases.lab(n), LAB_SIX) for n in LAB_RUNS)]
    for name, case, six in tanks:
        metered, unmetered, full = case.replay(six), case.replay(six, flow=False), case.replay()
        (with_k, pchip_k), (without_k, _) = (hidden_errors_k(case, six, r) for r in (metered, unmetered))
        flagged = 100 * max(flagged_share(results) for results in (metered, unmetered, full))
        alarms = ", ".join(raised(metered + unmetered + full)) or "none"
        rows.append((name, pchip_k, with_k / pchip_k, without_k / pchip_k, flagged, alarms))
    columns = ("Tank", "PCHIP, K", "With flow, × PCHIP", "Without, × PCHIP", "Rows with a probe flagged, %", "Alarms")
    return Table("Six probes shown: RMS error at the others (measured)", columns, rows)


def _campus_thickness():
    case, rows = cases.campus(), []
    all_m = [result.values[THICKNESS] for result in case.replay()]
    usual_m = np.median([found_m for found_m in all_m if found_m])
    for probes, flow in product((CAMPUS_SIX, *CAMPUS_OTHERS), (True, False)):
        errors_m, holds, widths_m = judge(case.replay(probes, flow), all_m).T
        figures = np.median(np.abs(errors_m)), 100 * holds.mean(), np.median(widths_m)
        rows.append((", ".join(str(probe + 1) for probe in probes), "yes" if flow else "no", *figures))
    columns = ("Probes", "Meter", "Median difference, m", "Interval holds it, %", "Its width, m")
    title = "Campus tank: thickness from a few probes against that from all 16 (measured)"
    return Table(title, columns, rows, f"By all 16 its median is {usual_m:.2f} m.")


def _campus_power():
    case = cases.campus()
    metered = case.replay()
    metered_w, rows = column(metered, "power_watts"), []
    for name, probes in (("16", None), ("6", CAMPUS_SIX)):
        inferred = case.replay(probes, flow=False)
        inferred_w = column(inferred, "power_watts")
        ratios = inferred_w[metered_w != 0] / metered_w[metered_w != 0]
        r2 = 1 - np.nanmean((inferred_w - metered_w) ** 2) / metered_w.var()
        same = np.mean([a.values["mode"] == b.values["mode"] for a, b in zip(inferred, metered, strict=True)])
        rows.append((name, r2, np.nanmedian(ratios), 100 * np.nanmedian(np.abs(ratios - 1)), 100 * same))
    columns = ("Probes", "R²", "Median ratio", "Median error, %", "Same mode, %")
    return Table("Campus tank: inferred against metered power (measured)", columns, rows)


def _pit():
    results = cases.pit().replay(flow=False)
    rows = [(r.as_dict()["time"], _shown(r, THICKNESS), _shown(r, HEIGHT), len(r.bad_signals)) for r in results]
    return Table("Pit storage, six separate profiles (measured)", ("Time", "Thickness, m", "Height, m", "Bad"), rows)
