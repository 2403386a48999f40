"""CPU per row of `thermowatch replay`, start-up and files included, beside a bare loop of scipy's curve_fit."""

import contextlib
import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

from tests.benchmark._tanks import HEIGHTS_M, PROBES, tanks
from tests.support.servers import COMMAND, thermowatch
from thermowatch.contract import Table

ROWS = 100_000


def replay_cpu_s(folder, rows):
    plant, table = folder / "plant.toml", folder / f"{rows}.csv"
    plant.write_text(tanks(1, "5m"))
    thermowatch("simulate", plant, "--out", table, "--duration", f"{5 * rows}m", check=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    thermowatch("replay", plant, table, "--out", folder / "results.jsonl", command=COMMAND, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert (folder / "results.jsonl").read_bytes().count(b"\n") == rows
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def sigmoid(height_m, cold_c, warm_c, centre_m, slope):
    return cold_c + (warm_c - cold_c) / (1 + 10 ** ((centre_m - height_m) * slope))


def curve_fit_cpu_s(table):
    """The mean per row, over the rows that hold a thermocline, on which curve_fit is quickest, and over all."""
    columns = np.genfromtxt(table, delimiter=",", names=True, usecols=PROBES)
    profiles, heights_m = np.column_stack([columns[name] for name in PROBES])[::11], np.array(HEIGHTS_M)
    costs_s = []
    with warnings.catch_warnings(action="ignore"):
        for profile in profiles:
            start_s = time.process_time()
            guess = [profile[0], profile[-1], heights_m[np.abs(profile - profile.mean()).argmin()], 1.0]
            with contextlib.suppress(RuntimeError):
                curve_fit(sigmoid, heights_m, profile, guess)
            costs_s.append(time.process_time() - start_s)
    stepped = (profiles[:, 1] < 7.5) & (profiles[:, -2] > 11.5)
    return np.mean(np.array(costs_s)[stepped]), np.mean(costs_s)


def report():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        replay_cpu_s(folder, 300)  # so that the kernels are compiled
        tenth_s, whole_s = replay_cpu_s(folder, ROWS // 10), replay_cpu_s(folder, ROWS)
        stepped_s, all_s = curve_fit_cpu_s(folder / f"{ROWS}.csv")
    ours_s = whole_s / ROWS
    rows = [
        ("thermowatch replay", 1e6 * ours_s, 1.0),
        ("curve_fit, every row", 1e6 * all_s, ours_s / all_s),
        ("curve_fit, rows with a thermocline", 1e6 * stepped_s, ours_s / stepped_s),
    ]
    note = f"Ten times the rows cost {whole_s / tenth_s:.1f} times the CPU."
    return [Table(f"CPU per row over {ROWS:,} simulated tank rows", ("", "µs", "replay ÷ this"), rows, note)]
