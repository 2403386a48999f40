"""Power, mode, losses and the forecast: on simulated tanks as they are really built, on heaters and on the campus."""

import csv
import gzip
from datetime import datetime
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from tests.evaluation.tank.cases import campus, example
from tests.support.replay import DAY_S, START_S, column, measured, replay, replay_simulated, row
from thermowatch.contract import Table

FOLDER = Path(__file__).parents[2] / "tank" / "cases"
NAMES = sorted(path.stem for path in FOLDER.glob("*.toml"))
POWER, CHARGE, FORECAST = "power_watts", "state_of_charge_ratio", "forecast_state_of_charge_ratio"
COEFFICIENT = "loss_coefficient_watts_per_kelvin"
# Height, diameter, and the loss in W/K by a straight line through the longest spell of standing: for all six probes,
# which counts heat that soaks into the water under them, and for the upper five, which leaves out the floor.
HEATERS = {
    "re2h50-cold-room": (1.069, 0.45, (2.0, 1.8)),
    "re2hp50-day": (1.069, 0.45, (1.8, 2.1)),
    "re2hp80-heavy-draws": (1.268, 0.534, ()),
    "aphwc50-day": (1.128, 0.475, (2.2, 1.5)),
}


@cache
def built(name, without=None):
    """The results of one of the tanks in tests/tank/cases, and the truth at each. `without` drops a signal."""
    with gzip.open(FOLDER / f"{name}.csv.gz", "rt", encoding="utf-8") as file:
        lines = {datetime.fromisoformat(line.pop("time")).timestamp(): line for line in csv.DictReader(file)}
    plant = (FOLDER / f"{name}.toml").read_text(encoding="utf-8")
    plant = plant.replace(f"\n{without} =", "\n#") if without else plant
    results = [r for r in replay(plant, [row("s", *item) for item in lines.items()]) if r.time_s in lines]
    texts = {key[5:]: [lines[r.time_s][key] for r in results] for key in lines[results[0].time_s] if key[:5] == "true_"}
    return results, {key: np.array(x if key == "mode" else [float(c or "nan") for c in x]) for key, x in texts.items()}


def modes(results):
    return np.array([result.values["mode"] or "" for result in results])


def changes(words):
    return len(list(groupby(word for word in words if word))) - 1


def energy_ratios(results, truth):
    """What was reported as charged and as discharged, over the truth."""
    power_w, true_w = np.nan_to_num(column(results, POWER)), truth[POWER]
    return [np.maximum(s * power_w, 0).sum() / np.maximum(s * true_w, 0).sum() for s in (1, -1) if any(s * true_w > 0)]


def held(results, truth, name):
    """The share of the intervals that hold the truth."""
    pairs = [
        (r.intervals[name], x) for r, x in zip(results, truth[name], strict=True) if name in r.intervals and x == x
    ]
    return np.mean([low <= x <= high for (low, high), x in pairs])


def heater(name, *, meter):
    """The results, and for each minute whether the heater truly stands and whether it only heats."""
    height_m, diameter_m, _ = HEATERS[name]
    with measured(f"tank/heaters/{name}.csv").open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    probes = ", ".join(f'{{ field = "T{i}", height_m = {(i - 0.5) / 6 * height_m} }}' for i in range(1, 7))
    plant = (
        f'[sources.s]\ntime = "time"\n[assets.tank]\nkind = "tank"\nperiod = "1m"\nheight_m = {height_m}\n'
        f"diameter_m = {diameter_m}\ncold_c = 14\nwarm_c = 51.1\nprobes = [{probes}]\n"
        'signals.ambient_temperature = "ambient"\n'
    ) + meter * 'signals.discharge_flow = { field = "draw", unit = "gpm" }'
    results = replay(plant, [row("s", START_S + 60 * float(line["minutes"]), line) for line in lines])
    electric_w, draws = np.array([[line["electric"], line["draw"]] for line in lines], dtype=float).T
    return results, (electric_w < 20) & (draws == 0), (electric_w > 100) & (draws == 0)


def forecast_scores(results, at, hours, first_day=1):
    """Its mean error over that of persistence and of "the same change as yesterday", and its interval's hold."""
    period_s = results[1].time_s - results[0].time_s
    day, ahead, charges = round(DAY_S / period_s), round(hours * 3600 / period_s), column(results, CHARGE)
    rows = np.array([i for i in range(first_day * day, len(results) - ahead) if results[i].values[FORECAST]])
    later = charges[rows + ahead]
    yesterday = np.clip(charges[rows] + charges[rows - day + ahead] - charges[rows - day], 0, 1)
    ours, low, high = np.array(
        [[x[at] for x in (results[i].values[FORECAST], *results[i].intervals[FORECAST])] for i in rows]
    ).T
    error, *others = (np.nanmean(np.abs(guess - later)) for guess in (ours, charges[rows], yesterday))
    return *(error / other for other in others), np.mean((low <= later) & (later <= high))


def built_table():
    rows = []
    for name in NAMES:
        results, truth = built(name)
        energies = ", ".join(f"{ratio:.2f}" for ratio in energy_ratios(results, truth))
        shares = np.mean(modes(results) == truth["mode"]), held(results, truth, POWER), held(results, truth, CHARGE)
        named = {*(a["name"] for r in results for a in r.alarms), *(field for r in results for field in r.bad_signals)}
        rows.append((name, energies, *(100 * share for share in shares), ", ".join(sorted(named)) or "none"))
    columns = ("Tank", "Energy in, out, × truth", "Right mode, %", "Power held, %", "Charge held, %", "Alarms, bad")
    return Table("Tanks as they are built (simulated)", columns, rows)


def heater_table():
    rows = []
    for name, (*_, plain_w_k) in HEATERS.items():
        for meter in (True, False):
            results, stands, heats = heater(name, meter=meter)
            seen = (modes(results)[when] == mode for when, mode in ((stands, "idle"), (heats, "charging")))
            shares = [100 * each.mean() if each.size else "" for each in seen]
            named = {*(a["name"] for r in results for a in r.alarms), *(f for r in results for f in r.bad_signals)}
            found = results[-1].values[COEFFICIENT] or ""
            lines = ", ".join(map(str, plain_w_k))
            rows.append((name, "yes" if meter else "no", *shares, found, lines, ", ".join(sorted(named))))
    columns = ("Heater", "Draw meter", "Standing idle, %", "Heating seen, %", "W/K", "Lines: six, five", "Alarms, bad")
    return Table("Household heaters (measured)", columns, rows)


def forecast_table():
    simulated = [result for result, _ in replay_simulated(example("15m"), 9 * DAY_S, seed=2)]
    rows = [
        (name, hours, *forecast_scores(results, at, hours))
        for name, results in (("campus (measured)", campus().replay()), ("example (simulated)", simulated))
        for at, hours in enumerate((1, 3, 6, 12))
    ]
    columns = ("Tank", "Hours ahead", "× persistence", "× as yesterday", "The interval holds")
    return Table("The forecast in time order, from the second day: mean error", columns, rows)
