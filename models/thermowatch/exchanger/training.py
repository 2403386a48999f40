"""`train`: learn a coil from its history, find its own groups, and compare heat-rate models in time order."""

from collections.abc import Sequence

import numpy as np

from thermowatch.contract import Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.exchanger import conductances, groups, mixture, paper
from thermowatch.exchanger.columns import (
    AIR_C,
    AIR_KG_S,
    AIR_OUT_C,
    DEW_POINT_C,
    DRYING,
    HEAT_W,
    WATER_C,
    WATER_W_K,
)
from thermowatch.exchanger.condensation import OBSERVATIONS, split_wet_points
from thermowatch.exchanger.learner import Learner
from thermowatch.exchanger.model import Exchanger
from thermowatch.exchanger.regime import Surface
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.exchanger.steady import BLOCK_S

_INPUTS = [AIR_KG_S, WATER_C, AIR_C, DEW_POINT_C, WATER_W_K]  # the paper's, with water flow for fin spacing
_TRAINING_SHARE = 0.7
_MOST_CLUSTERED = 400  # MDL takes points as independent, and a longer history only repeats itself
_MOST_FITTED = 2000
_SHIPPED_SHARE = 0.05  # the shipped groups stay, for seasons that the history lacks


class _Recorder(Exchanger):
    """The online model, keeping every block that it learns."""

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        super().__init__(settings, wiring)
        self.records: list[tuple[float, np.ndarray, Surface]] = []

    def learn_block(self, time_s: float, block: np.ndarray, surface: Surface) -> None:
        self.records.append((time_s, block, surface))
        super().learn_block(time_s, block, surface)


def train(settings: ExchangerSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    model = _Recorder(settings, wiring)
    for snapshot in snapshots:
        model.step(snapshot)
    if len(model.records) < paper.LEAST_POINTS:
        raise TrainingError(
            f"it takes {paper.LEAST_POINTS} steady spells (of up to ten minutes each) with both flows running and an "
            f"outlet temperature measured, and the data has {len(model.records)}"
        )
    model.learner.refit()
    times_s, blocks, surfaces = (list(column) for column in zip(*model.records, strict=True))
    points, labels = np.array(blocks), _labels(np.array(times_s), snapshots, max(wiring.period_s, BLOCK_S))
    regimes = np.array([surface.regime or "unknown" for surface in surfaces])
    places = np.array([groups.features(p, p[HEAT_W], s.condensed) for p, s in zip(blocks, surfaces, strict=True)])

    told = np.flatnonzero(np.isfinite(places).all(axis=1))
    chosen = np.union1d(_spread(told, _MOST_CLUSTERED), _spread(told[labels[told] != ""], _MOST_CLUSTERED))
    report, anchor = [_comparison(points)], groups.shipped()
    if len(chosen) >= paper.LEAST_POINTS:
        found = mixture.search(places[chosen], scales=groups.SCALES)
        report += _group_tables(found, places[chosen], points[chosen], regimes[chosen], labels[chosen])
        own = found.best._replace(weights=found.best.weights / _SHIPPED_SHARE)
        weights, means, covariances = map(np.concatenate, zip(own, anchor, strict=True))
        anchor = mixture.Mixture(weights / weights.sum(), means, covariances)
    trained = {
        "learner": model.learner.state(),
        "spread": model.spread.state(),
        "onset": model.onset.state(),
        "mixture": list(anchor),
        "labelled": model.condensation.labelled,
        "split": split_wet_points(_spread(points[regimes == "wet"], _MOST_CLUSTERED)),
    }
    return Training(report, trained)


def rival_predictions(seen: np.ndarray, unseen: np.ndarray) -> dict[str, np.ndarray]:
    """Heat rates at the unseen points, by the simpler models, each fitted to the seen ones."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    few = _spread(seen, _MOST_FITTED).copy()
    few[:, [AIR_OUT_C, DRYING]] = np.nan
    boosting = HistGradientBoostingRegressor(early_stopping=False, random_state=0)
    return {
        "Braun alone": conductances.fit(few, np.ones(len(few))).solve_each(unseen)[:, 0],
        "5-5-3-1 network": paper.fit_paper_network(few[:, _INPUTS], few[:, HEAT_W]).predict(unseen[:, _INPUTS]),
        "Gradient boosting": boosting.fit(seen[:, _INPUTS], seen[:, HEAT_W]).predict(unseen[:, _INPUTS]),
    }


def _comparison(points: np.ndarray) -> Table:
    seen, unseen = np.split(points, [round(_TRAINING_SHARE * len(points))])
    learner = Learner()
    for block in seen:
        learner.learn(block)
    ours = np.array([expected.heat_w for point in unseen if (expected := learner.expect(point))])
    rows = []
    for name, heat_w in {"Braun with its correction (in use)": ours, **rival_predictions(seen, unseen)}.items():
        error_w = float(np.abs(heat_w - unseen[:, HEAT_W]).mean())
        rows.append((name, error_w, 100 * error_w / float(np.abs(unseen[:, HEAT_W]).mean())))
    note = f"Fitted to the first {len(seen)} steady spells, and tested on the last {len(unseen)}."
    return Table("Heat rate from the inlets", ("Model", "Mean error, W", "% of the mean"), rows, note)


def _group_tables(
    found: mixture.Search, places: np.ndarray, points: np.ndarray, regimes: np.ndarray, labels: np.ndarray
) -> list[Table]:
    members = found.best.assign(places)
    names = [f"{group + 1} {groups.name_of(mean)}" for group, mean in enumerate(found.best.means)]
    means = found.best.means.round(2).tolist()
    rows: list[Sequence[str | float]] = [
        (name, int(np.sum(members == group)), *means[group]) for group, name in enumerate(names)
    ]
    tables = [
        paper.mdl_table(found),
        Table("The groups and their means", ("Group", "Points", *groups.FEATURES), rows),
        paper.agreement_table("Regime by group", regimes, members, names),
    ]
    if (labels != "").any():
        tables.append(paper.agreement_table("Observed surface by group", labels, members, names))
    return [*tables, paper.network_table(points[:, _INPUTS], points[:, HEAT_W], labels, members, names)]


def _labels(times_s: np.ndarray, snapshots: Sequence[Snapshot], within_s: float) -> np.ndarray:
    """What was seen on the fins during each block, or ""."""
    words = [""] * len(times_s)
    for label in (label for snapshot in snapshots for label in snapshot.labels):
        nearest = int(np.abs(times_s - label.time_s).argmin())
        if abs(times_s[nearest] - label.time_s) <= within_s:
            words[nearest] = OBSERVATIONS[int(label.value)]
    return np.array(words)


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many, evenly through time."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows)), dtype=int)]
