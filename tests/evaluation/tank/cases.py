"""The tanks that the evaluation and the tests replay: measured ones, and fronts of known shape."""

import csv
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

from tests.support.replay import START_S, measured, replay, row
from thermowatch.engine.examples import example_plant

CAMPUS_SIX = (0, 3, 6, 9, 12, 15)
CAMPUS_OTHERS = (
    (1, 4, 7, 10, 13, 15),
    (0, 2, 5, 8, 11, 14),
    (0, 1, 5, 9, 10, 15),
    (2, 4, 7, 9, 11, 13),
    (0, 5, 10, 15),
)
LAB_SIX = (0, 3, 6, 10, 13, 16)
LAB_RUNS = (1, 2, 3, 4, 6, 7, 10, 11, 14, 15)
_EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
_LAB_DISCHARGES = (10, 11, 14)
# Each rises from 10% to 90% between -0.5 and 0.5.
SHAPES = {
    "logistic": lambda u: expit(4.3944 * u),
    "erf": lambda u: ndtr(2.5631 * u),
    "skewed": lambda u: np.exp(-np.exp(-np.maximum(3.0844 * u + 0.7082, -6))),
    "ramp": lambda u: np.clip(0.5 + 0.8 * u, 0, 1),
}


@dataclass
class Case:
    settings: str
    period_s: float
    times_s: np.ndarray
    heights_m: np.ndarray
    probes_c: np.ndarray  # a row for each time
    flows_m3_s: np.ndarray  # positive when charging
    pipes_c: np.ndarray | None = None  # cold and warm
    thickness_m: np.ndarray | None = None
    height_m: np.ndarray | None = None

    def plant(self, probes=None, flow=True, extra=""):
        heights_m = self.heights_m.tolist()
        listed = ", ".join(f'{{ field = "T{i}", height_m = {heights_m[i]} }}' for i in probes or range(len(heights_m)))
        signals = 'signals.flow = { field = "flow", unit = "m3/s" }' if flow else ""
        if flow and self.pipes_c is not None:
            signals += '\nsignals.cold_pipe_temperature = "cold"\nsignals.warm_pipe_temperature = "warm"'
        return (
            f'[sources.s]\ntime = "time"\n[assets.tank]\nkind = "tank"\nperiod = "{self.period_s:g}s"\n'
            f"{self.settings}\nprobes = [{listed}]\nprofile_at_m = {heights_m}\n{extra}\n{signals}\n"
        )

    def rows(self):
        names = [f"T{i}" for i in range(len(self.heights_m))] + ["flow", "cold", "warm"]
        columns = [self.probes_c, self.flows_m3_s] + ([] if self.pipes_c is None else [self.pipes_c])
        return [
            row("s", time_s, {name: value for name, value in zip(names, values, strict=False) if value == value})
            for time_s, values in zip(self.times_s.tolist(), np.column_stack(columns).tolist(), strict=True)
        ]

    def replay(self, probes=None, flow=True, extra=""):
        """One result for each row."""
        by_time = {result.time_s: result for result in replay(self.plant(probes, flow, extra), self.rows())}
        return [by_time[time_s] for time_s in self.times_s.tolist()]


def _table(path):
    with measured(path).open(encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def _numbers(table, names):
    return np.array([table[name] for name in names], dtype=float).T


def campus():
    table = _table("tank/campus-9-days.csv")
    return Case(
        'stores = "cold"\nheight_m = 8.4352\ndiameter_m = 20.0\ncold_c = 4.5\nwarm_c = 12.0',
        300,
        np.array([datetime.fromisoformat(time).timestamp() for time in table["time"]]),
        ((np.arange(16) + 0.5) * 0.5272).round(4),
        _numbers(table, [f"T{i:02}" for i in range(1, 17)]),
        _numbers(table, ["discharge_flow"])[:, 0] / -1000,
        _numbers(table, ["cold_pipe", "warm_pipe"]),
    )


@cache
def campus_results(probes, *, flow):
    """With these probes, or with all for None."""
    return campus().replay(probes, flow)


def lab(run):
    """On a grid of 10 s. The rig has no design temperatures, so the run's extremes stand in for them."""
    table = _table(f"tank/lab/run-{run:02}.csv")
    names = [name for name in table if name[1:].isdigit()]
    seconds = _numbers(table, ["seconds"])[:, 0]
    grid_s = np.arange(0, seconds[-1], 10.0)
    latest = np.searchsorted(seconds, grid_s, "right") - 1
    probes_c = _numbers(table, names)[latest] - 273.15
    return Case(
        'stores = "heat"\nheight_m = 1.225\ndiameter_m = 0.527\n'
        f"cold_c = {probes_c.min():.0f}\nwarm_c = {probes_c.max():.0f}",
        10,
        START_S + grid_s,
        np.array([int(name[1:]) / 1000 for name in names]),
        probes_c,
        _numbers(table, ["flow"])[latest, 0] / 60_000 * (-1 if run in _LAB_DISCHARGES else 1),
    )


def pit():
    """String A, 14 m deep. Its volumes are not in the data, so a pit with sloping sides stands in."""
    table = _table("tank/pit/six-profiles.csv")
    names = sorted((name for name in table if name.startswith("A_")), reverse=True)
    levels = ", ".join(f"{{ height_m = {h}, volume_m3 = {1500 * h + 250 * h * h} }}" for h in range(2, 15, 2))
    return Case(
        f'stores = "heat"\nheight_m = 14\nvolumes = [{levels}]\ncold_c = 50\nwarm_c = 88',
        600,
        np.array([datetime.fromisoformat(time).timestamp() for time in table["time"]]),
        np.array([round(14 - float(name[2:-1]), 2) for name in names]),
        _numbers(table, names),
        np.zeros(6),
    )


def moving_front(
    thickness_m, shape="logistic", *, seed=0, period_s=300, probes=14, meter_scale=1.0, noise_k=0.05, hot=False
):
    """A front of fixed shape rises 8 m, rests and sinks faster, in a tank of 14 m. Noise brings offsets and steps."""
    rng = np.random.default_rng(seed)
    hours = np.arange(0, 18 * 3600, period_s) / 3600
    rise_m_h = rng.uniform(0.85, 1.15)
    turns_h = np.cumsum([0, 8 / rise_m_h, 2, 8 / rise_m_h / 1.25, 24])
    middle_m = rng.uniform(2.5, 3.5) + np.interp(hours, turns_h, [0, 8, 8, 0, 0])
    speeds_m_h = np.array([rise_m_h, 0, -1.25 * rise_m_h, 0])[np.searchsorted(turns_h, hours, "right") - 1]
    heights_m = ((np.arange(probes) + 0.5) * 14 / probes).round(3)
    cold_c, warm_c = (45, 85) if hot else (5, 12)
    probes_c = cold_c + (warm_c - cold_c) * SHAPES[shape]((heights_m - middle_m[:, None]) / thickness_m)
    if noise_k:
        probes_c = (probes_c + rng.normal(0, 0.1, probes) + rng.normal(0, noise_k, probes_c.shape)).round(1)
    flows_m3_s = speeds_m_h / 3600 * 100 * np.pi * meter_scale * (1 + 0.4 * noise_k * rng.normal(size=len(hours)))
    return Case(
        f"height_m = 14\ndiameter_m = 20\ncold_c = {cold_c}\nwarm_c = {warm_c}",
        period_s,
        START_S + np.round(hours * 3600),
        heights_m,
        probes_c,
        -flows_m3_s if hot else flows_m3_s,
        thickness_m=np.full(len(hours), thickness_m),
        height_m=middle_m - (0.1108 * thickness_m if shape == "skewed" else 0),
    )


def example(period="5m", *, flow=True, hot=False, extra=""):
    """The plant file of the kind's example, whose asset is `tank`."""
    text = example_plant(["tank"]).replace('period = "1m"', f'period = "{period}"\n{extra}')
    if hot:
        text = text.replace('stores = "cold"', 'stores = "heat"').replace("cold_c = 5.0", "cold_c = 50.0")
        text = text.replace("warm_c = 13.0", "warm_c = 90.0")
    return text if flow else text.replace("signals.flow", "#")


def paper_results():
    with (_EXAMPLES / "paper-tank.csv").open(encoding="utf-8") as file:
        rows = [row("paper", datetime.fromisoformat(line["time"]).timestamp(), line) for line in csv.DictReader(file)]
    return replay((_EXAMPLES / "paper-tank.toml").read_text(encoding="utf-8"), rows)
