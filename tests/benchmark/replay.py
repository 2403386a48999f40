"""CPU per row of `thermowatch replay`, start-up and files included, beside a bare loop of scipy's curve_fit."""

import contextlib
import itertools
import os
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

from tests.benchmark._tanks import HEIGHTS_M, PROBES, tanks
from tests.support.servers import COMMAND, thermowatch
from thermowatch.contract import Table

ROWS = 100_000


def simulated(folder, rows, count=1):
    plant, table = folder / f"{count}.toml", folder / f"{rows}.{'csv' if count == 1 else 'jsonl'}"
    plant.write_text(tanks(count, "5m"))
    thermowatch("simulate", plant, "--out", table, "--duration", f"{5 * rows}m", check=True)
    return plant, table


def replay_s(plant, table, results, *options):
    """The CPU time and the wall time."""
    out, start_s, before = plant.with_name("results.jsonl"), time.monotonic(), os.times()
    thermowatch("replay", plant, table, "--out", out, *options, command=COMMAND, check=True)
    after, wall_s = os.times(), time.monotonic() - start_s
    assert out.read_bytes().count(b"\n") == results
    return after.children_user + after.children_system - before.children_user - before.children_system, wall_s


def sigmoid(height_m, cold_c, warm_c, centre_m, slope):
    return cold_c + (warm_c - cold_c) / (1 + 10 ** ((centre_m - height_m) * slope))


def curve_fit_cpu_s(profiles, is_done):
    """The mean per row, going over the rows again and again until it is done."""
    heights_m, start_s = np.array(HEIGHTS_M), time.thread_time()
    with warnings.catch_warnings(action="ignore"):
        for count, profile in enumerate(itertools.cycle(profiles), 1):
            guess = [profile[0], profile[-1], heights_m[np.abs(profile - profile.mean()).argmin()], 1.0]
            with contextlib.suppress(RuntimeError):
                curve_fit(sigmoid, heights_m, profile, guess)
            if is_done():
                return (time.thread_time() - start_s) / count


def beside_curve_fit(plant, table, rows, profiles):
    """The CPU per row of both, taken at the same time, since a virtual core's speed drifts."""
    with ThreadPoolExecutor(1) as pool:
        replaying = pool.submit(replay_s, plant, table, rows)
        fit_s = curve_fit_cpu_s(profiles, replaying.done)
    return replaying.result()[0] / rows, fit_s


def report():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        replay_s(*simulated(folder, 600), 600)  # so that the kernels are compiled
        tenth, whole, several = simulated(folder, ROWS // 10), simulated(folder, ROWS), simulated(folder, ROWS // 20, 8)
        columns = np.genfromtxt(whole[1], delimiter=",", names=True, usecols=PROBES)
        profiles = np.column_stack([columns[name] for name in PROBES])[::11]
        stepped = profiles[(profiles[:, 1] < 7.5) & (profiles[:, -2] > 11.5)]  # on which curve_fit is quickest
        runs = [
            (f"{ROWS:,} rows; the loop takes those with a thermocline", beside_curve_fit(*whole, ROWS, stepped)),
            (f"{ROWS // 10:,} rows; the same", beside_curve_fit(*tenth, ROWS // 10, stepped)),
            (f"{ROWS // 10:,} rows; the loop takes all", beside_curve_fit(*tenth, ROWS // 10, profiles)),
        ]
        one_s, two_s = (replay_s(*several, 8 * ROWS // 20, "--jobs", jobs)[1] for jobs in (1, 2))
    rows = [(name, 1e6 * ours_s, 1e6 * fit_s, ours_s / fit_s) for name, (ours_s, fit_s) in runs]
    growth = 10 * rows[0][1] / rows[1][1]
    note = f"Ten times the rows cost {growth:.1f} times the CPU. "
    note += f"Two cores replay eight tanks {one_s / two_s:.2f} times as fast."
    return [Table("CPU per simulated tank row in µs", ("", "thermowatch replay", "curve_fit", "Ratio"), rows, note)]
