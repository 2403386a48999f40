"""`train`: learn a coil from its history, find its own groups, and compare heat-rate models in time order."""

from collections.abc import Sequence

import numpy as np

from thermowatch.contract import Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.exchanger import conductances, groups, paper
from thermowatch.exchanger.condensation import split_wet_points
from thermowatch.exchanger.kind import OBSERVATIONS
from thermowatch.exchanger.law import CoilLaw
from thermowatch.exchanger.model import Exchanger
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning import mixture
from thermowatch.online import compare
from thermowatch.online.expectation import Expectation
from thermowatch.online.steady import POINT_S

_MOST_CLUSTERED = 400  # MDL takes points as independent, and a longer history only repeats itself
_MOST_FITTED = 2000
_SHIPPED_SHARE = 0.05  # the shipped groups stay, for seasons that the history lacks


def train(settings: ExchangerSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    coil = Exchanger(settings, wiring)
    model = coil.metered
    model.records = []
    for snapshot in snapshots:
        coil.step(snapshot)
    if len(records := model.records) < paper.LEAST_POINTS:
        raise TrainingError(
            f"it takes {paper.LEAST_POINTS} steady spells (of up to ten minutes each) with both flows running and an "
            f"outlet temperature measured, and the data has {len(records)}"
        )
    model.expectation.refit()
    times_s, steady, surfaces, seconds = zip(*records, strict=True)
    points, labels = np.array(steady), _labels(np.array(times_s), snapshots, max(wiring.period_s, POINT_S))
    regimes = np.array([surface.regime or "unknown" for surface in surfaces])
    places = np.array([groups.features(p, p.heat_w, s.condensed) for p, s in zip(steady, surfaces, strict=True)])

    told = np.flatnonzero(np.isfinite(places).all(axis=1))
    chosen = np.union1d(_spread(told, _MOST_CLUSTERED), _spread(told[labels[told] != ""], _MOST_CLUSTERED))
    report, anchor = [_comparison(points, seconds, wiring.learners)], groups.shipped()
    if len(chosen) >= paper.LEAST_POINTS:
        found = mixture.search(places[chosen], scales=groups.SCALES)
        report += _group_tables(found, places[chosen], points[chosen], regimes[chosen], labels[chosen])
        own = found.best._replace(weights=found.best.weights / _SHIPPED_SHARE)
        weights, means, covariances = map(np.concatenate, zip(own, anchor, strict=True))
        anchor = mixture.Mixture(weights / weights.sum(), means, covariances)
    trained = {
        "expectation": model.expectation.state(),
        "onset": model.onset.state(),
        "mixture": list(anchor),
        "labelled": model.condensation.labelled,
        "split": split_wet_points(OperatingPoint.of(_spread(points[regimes == "wet"], _MOST_CLUSTERED))),
    }
    return Training(report, trained)


def rival_predictions(seen: np.ndarray, unseen: np.ndarray) -> dict[str, np.ndarray]:
    """Heat rates at the unseen points, by the simpler models, each fitted to the seen ones."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    few = _spread(seen, _MOST_FITTED)
    heat_alone = OperatingPoint.of(few)._replace(air_out_c=np.full(len(few), np.nan), drying=np.full(len(few), np.nan))
    boosting = HistGradientBoostingRegressor(early_stopping=False, random_state=0)
    return {
        "Braun alone": conductances.fit(heat_alone, np.ones(len(few))).solve(OperatingPoint.of(unseen)).heat_w,
        "5-5-3-1 network": paper.fit_paper_network(_inputs(few), heat_alone.heat_w).predict(_inputs(unseen)),
        "Gradient boosting": boosting.fit(_inputs(seen), OperatingPoint.of(seen).heat_w).predict(_inputs(unseen)),
    }


def _inputs(points: np.ndarray) -> np.ndarray:
    """The paper's, with water flow for fin spacing."""
    at = OperatingPoint.of(points)
    return np.column_stack([at.air_kg_s, at.water_c, at.air_c, at.dew_point_c, at.water_w_k])


def _comparison(points: np.ndarray, seconds: Sequence[float], learners: bool) -> Table:
    ((seen, unseen),) = compare.in_time_order(len(points))
    ours, heat_w = Expectation(CoilLaw(), learners), OperatingPoint.of(points).heat_w
    for at in seen:
        ours.score(ours.parts(points[at]), heat_w[at], seconds[at])
        ours.learn(points[at], seconds[at])
    blended = np.array([ours.blend.combine(ours.parts(point)).value for point in points[unseen]])
    predictions = {"The blend (in use)": blended, **rival_predictions(points[seen], points[unseen])}
    errors = {name: compare.Errors.of(predicted, heat_w[unseen]) for name, predicted in predictions.items()}
    note = f"Fitted to the first {len(seen)} steady spells, and tested on the last {len(unseen)}."
    return compare.table("Heat rate from the inlets", errors, note)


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
    return [*tables, paper.network_table(_inputs(points), OperatingPoint.of(points).heat_w, labels, members, names)]


def _labels(times_s: np.ndarray, snapshots: Sequence[Snapshot], within_s: float) -> np.ndarray:
    """What was seen on the fins at each steady point, or ""."""
    words = [""] * len(times_s)
    for label in (label for snapshot in snapshots for label in snapshot.labels):
        nearest = int(np.abs(times_s - label.time_s).argmin())
        if abs(times_s[nearest] - label.time_s) <= within_s:
            words[nearest] = OBSERVATIONS[int(label.value)]
    return np.array(words)


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.array(compare.evenly(range(len(rows)), most), dtype=int)]
