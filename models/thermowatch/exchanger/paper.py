"""The paper's analysis of a set of points: groups by MDL, and their independent check by 5-5-3-1 networks."""

from collections.abc import Mapping, Sequence

import numpy as np

from thermowatch.contract import Table, Training, TrainingError, Wiring
from thermowatch.exchanger.condensation import find_split
from thermowatch.exchanger.kind import LABEL_COLUMN, RUN_COLUMNS
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning import mixture
from thermowatch.learning.network import Network, fit_network
from thermowatch.physics import moist_air

LEAST_POINTS, MOST_RUNS = 30, 5000
_HIDDEN = (5, 3)
_STARTS = 2
_LEAST_FOR_A_NETWORK = 10
_MOST_LABELS = 12
_FOLDS = _REFITS = 3
_POWER_LAWS = [0, 1, 5]  # Reynolds number, fin spacing and heat rate
_AIR_RANGE_C = (-60.0, 90.0)


def fit_paper_network(inputs: np.ndarray, heat_w: np.ndarray, seed: int = 0) -> Network:
    return fit_network(inputs, heat_w, _HIDDEN, seed=seed, epochs=60)


def _errors(network: Network, inputs: np.ndarray, heat_w: np.ndarray) -> np.ndarray:
    """E_p, the paper's equation 6."""
    return 100 * np.abs(network.predict(inputs) / heat_w - 1)


def _trained(inputs: np.ndarray, heat_w: np.ndarray) -> tuple[Network, float]:
    """The network with the least E_T, which is its largest error on what it was trained on."""
    networks = [fit_paper_network(inputs, heat_w, seed) for seed in range(_STARTS)]
    return min(((network, float(_errors(network, inputs, heat_w).max())) for network in networks), key=lambda n: n[1])


def _shares(chosen: np.ndarray, groups: np.ndarray, count: int) -> list[str]:
    return [f"{chosen[groups == group].mean():.0%}" if (groups == group).any() else "" for group in range(count)]


def mdl_table(found: mixture.Search) -> Table:
    best = len(found.best.weights)
    rows = [(size, length, "chosen" if size == best else "") for size, length in sorted(found.lengths.items())]
    return Table("Description length by number of groups", ("Groups", "MDL", ""), rows)


def agreement_table(title: str, labels: np.ndarray, groups: np.ndarray, names: Sequence[str]) -> Table:
    rows = [
        (label, int((own := labels == label).sum()), *(f"{np.mean(groups[own] == g):.0%}" for g in range(len(names))))
        for label in sorted(set(labels.tolist()) - {""})
    ]
    return Table(title, ("", "Points", *names), rows, "The share of each row's points that fall in each group.")


def network_table(
    inputs: np.ndarray, heat_w: np.ndarray, labels: np.ndarray, groups: np.ndarray, names: Sequence[str]
) -> Table:
    """One network for each observed label, where "" is none; with too few labels, one for each group."""
    columns = ("Trained on", "Points", "E_T, %", *names)
    note = "The share of each group's points that the network predicts with E_p ≤ E_T, its largest training error."
    rows: list[Sequence[str | float]] = []
    for label in sorted(set(labels.tolist()) - {""}):
        if (own := labels == label).sum() >= _LEAST_FOR_A_NETWORK:
            network, limit = _trained(inputs[own], heat_w[own])
            accepted = _errors(network, inputs, heat_w) <= limit
            rows.append((label, int(own.sum()), limit, *_shares(accepted, groups, len(names))))
    if rows:
        return Table("The groups against a network for each observed label", columns, rows, note)
    for group, name in enumerate(names):
        if len(members := np.flatnonzero(groups == group)) >= _LEAST_FOR_A_NETWORK:
            network, limit = _trained(inputs[members], heat_w[members])
            accepted = _errors(network, inputs, heat_w) <= limit
            for fold in range(_FOLDS):
                held_out = members[fold::_FOLDS]
                rest = np.setdiff1d(members, held_out)
                network, fold_limit = _trained(inputs[rest], heat_w[rest])
                accepted[held_out] = _errors(network, inputs[held_out], heat_w[held_out]) <= fold_limit
            rows.append((name, len(members), limit, *_shares(accepted, groups, len(names))))
    note += f" A group's own points are tested in {_FOLDS} folds, by networks that did not see them."
    return Table("The groups cross-validated by a network for each", columns, rows, note)


def cluster_runs(runs: np.ndarray) -> tuple[mixture.Search, np.ndarray]:
    """The search, and each run's group. On their raw values, the power laws bend one regime into several groups."""
    places = runs.copy()
    places[:, _POWER_LAWS] = np.log(runs[:, _POWER_LAWS])
    found = mixture.search(places)
    return found, found.best.assign(places)


def fit_runs(
    _settings: ExchangerSettings, _wiring: Wiring, table: Mapping[str, Sequence[float | str | None]]
) -> Training:
    """Runs of many coils with no water flow say nothing of this asset, so there is a report and nothing to adopt."""
    runs, labels, left_out = _read_runs(table)
    inputs, heat_w = runs[:, :-1], runs[:, -1]
    found, groups = cluster_runs(runs)
    can_condense = np.array([water_c < _dew_point_c(dry_c, wet_c) for _, _, dry_c, wet_c, water_c in inputs.tolist()])
    names: list[str] = []
    rows: list[Sequence[str | float]] = []
    for group in range(len(found.best.weights)):
        own = groups == group
        names.append(f"{group + 1} {'wet' if 2 * can_condense[own].sum() > own.sum() else 'dry'}")
        rows.append((names[-1], int(own.sum()), *(runs[own].sum(axis=0) / max(own.sum(), 1)).tolist()))
    note = (
        f"A group is wet if the water is under the air's dew point in most of its runs. {_reading(runs[can_condense])}"
    )
    if left_out:
        note += f" Runs with an empty cell or no heat rate, left out: {left_out}."
    report = [mdl_table(found), Table("The groups and their means", ("Group", "Runs", *RUN_COLUMNS), rows, note)]
    if (labels != "").any():
        report.append(agreement_table("Observed surface by group", labels, groups, names))
    return Training([*report, network_table(inputs, heat_w, labels, groups, names)], None)


def _read_runs(table: Mapping[str, Sequence[float | str | None]]) -> tuple[np.ndarray, np.ndarray, int]:
    for name in RUN_COLUMNS:
        if word := next((cell for cell in table[name] if isinstance(cell, str)), None):
            raise TrainingError(f"the column {name} holds {word!r}, which is not a number")
    runs = np.array([table[name] for name in RUN_COLUMNS], dtype=float).T
    runs[:, -1] = np.abs(runs[:, -1])
    words = table.get(LABEL_COLUMN) or [None] * len(runs)
    labels = np.array(["" if word is None else str(word).strip().lower() for word in words])
    whole = np.isfinite(runs).all(axis=1) & (runs[:, -1] > 0)
    if not LEAST_POINTS <= whole.sum() <= MOST_RUNS:
        raise TrainingError(f"it takes {LEAST_POINTS} to {MOST_RUNS} complete runs, and the table has {whole.sum()}")
    if (runs[whole, :2] <= 0).any():
        raise TrainingError("reynolds and fin_spacing_mm must be over 0")
    if not _AIR_RANGE_C[0] <= runs[whole, 2:4].min() <= runs[whole, 2:4].max() <= _AIR_RANGE_C[1]:
        raise TrainingError(f"the air's temperatures must be in °C, from {_AIR_RANGE_C[0]:g} to {_AIR_RANGE_C[1]:g}")
    if len(set(labels.tolist())) > _MOST_LABELS:
        raise TrainingError(f"the column {LABEL_COLUMN} has over {_MOST_LABELS} different words")
    return runs[whole], labels[whole], int((~whole).sum())


def _dew_point_c(dry_bulb_c: float, wet_bulb_c: float) -> float:
    humidity = moist_air.humidity_ratio(dry_bulb_c, moist_air.STANDARD_PRESSURE_PA, wet_bulb_c=wet_bulb_c)
    return moist_air.dew_point_c(humidity, moist_air.STANDARD_PRESSURE_PA)


def _reading(wet_runs: np.ndarray) -> str:
    """Whether the wet runs have two levels of heat rate once their inlets and geometry are allowed for."""
    if len(wet_runs) >= LEAST_POINTS:
        places = np.column_stack([np.ones(len(wet_runs)), np.log(wet_runs[:, :2]), wet_runs[:, 2:5]])
        first, second = np.triu_indices(places.shape[1])
        terms, log_heat = places[:, first] * places[:, second], np.log(wet_runs[:, -1])
        misses = log_heat - terms @ np.linalg.lstsq(terms, log_heat)[0]
        for _ in range(_REFITS):  # with a term for the upper level, so that the two levels do not bend the fit
            upper = misses > np.mean(np.percentile(misses, [5, 95]))
            misses = log_heat - terms @ np.linalg.lstsq(np.column_stack([terms, upper]), log_heat)[0][:-1]
        if split := find_split(misses, least_switches=0):
            return (
                f"At like inlets and geometry the wet runs have two heat rates, {np.expm1(np.ptp(split)):.0%} apart; "
                "the paper reads the higher as dropwise and the lower as film."
            )
    return "At like inlets and geometry the wet runs show no two heat rates, so no group is called dropwise or film."
