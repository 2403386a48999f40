"""A simulated tank's energy by the day, and the balance of its month."""

import numpy as np

from tests.support.replay import DAY_S, replay_simulated
from thermowatch.contract import Table
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.physics import liquids

DAYS, SEEDS = 30, range(4)
LARGE = example_plant(["tank"]).replace('period = "1m"', 'period = "5m"')
UNMETERED = "\n".join(line for line in LARGE.splitlines() if not line.startswith("signals."))
TANKS = {"large, metered": LARGE, "large, probes alone": UNMETERED, "household": example_plant(["household_tank"])}
NAMES = [f"{word}_joules_total" for word in ("charged", "discharged", "lost")]


def month(text, seed):
    """Each day's error in what was charged and discharged, the loss over the true one, and the month's residue."""
    (asset,) = parse_plant(text).assets.values()
    run, period_s, settings = replay_simulated(text, DAYS * DAY_S, seed=seed), asset.wiring.period_s, asset.settings
    totals_j = np.array([[result.values[name] or 0.0 for name in NAMES] for result, _ in run])
    found_j = np.diff(totals_j, axis=0, prepend=0).reshape(DAYS, -1, 3).sum(axis=1)
    true_w = np.array([[truth["power_watts"], -truth["power_watts"], truth["heat_loss_watts"]] for _, truth in run])
    true_j = period_s * true_w.clip(0).reshape(DAYS, -1, 3).sum(axis=1)
    mean_c = (settings.cold_c + settings.warm_c) / 2
    heat_j_m3 = liquids.density_kg_m3(mean_c) * liquids.heat_capacity_j_kg_k(mean_c) * settings.span_k
    first, last = (truth["state_of_charge_ratio"] for _, truth in (run[0], run[-1]))
    residue_j = totals_j[-1] @ [1, -1, -1] - (last - first) * heat_j_m3 * settings.shape[1][-1]
    return (found_j / true_j - 1)[:, :2], totals_j[-1, 2] / true_j[:, 2].sum(), residue_j / totals_j[-1, 0]


def report():
    rows = []
    for name, text in TANKS.items():
        errors, losses, residues = map(np.array, zip(*(month(text, seed) for seed in SEEDS), strict=True))
        spans = (f"{100 * each.min():.1f} to {100 * each.max():.1f}" for each in (errors, losses, residues))
        rows.append((name, f"{100 * np.mean(np.abs(errors) <= 0.03):.0f}", *spans))
    columns = ("tank", "days within 3%, %", "a day's error, %", "loss counted, %", "month's residue, % of charged")
    return [Table(f"Totals over {len(SEEDS)} simulated months", columns, rows)]
