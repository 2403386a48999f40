"""Refits the three learners to a site's history. Their teacher is the tracked front, where it is confident."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from thermowatch.contract import Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.learning.shipped import load_shipped
from thermowatch.learning.state import State
from thermowatch.online.compare import COLUMNS, Errors, Split, evenly, in_time_order, shuffled
from thermowatch.tank import fitting
from thermowatch.tank.learners import INPUTS, SITE_EXEMPLARS, Learners, features
from thermowatch.tank.model import Tank
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.thermocline import thickness_class
from thermowatch.tank.vessel import Vessel

SCORE_COLUMNS = (*COLUMNS, "Right class, %")
FILTERS: Mapping[str, Callable[..., Any]] = {"mean": np.mean, "median": np.median}
_FEWEST_LESSONS, _MOST_LESSONS = 60, 1500
_STRIDE = 0.005  # of the volume, so that a resting front is one lesson
_FILTER_ROWS = 20
_SHIPPED_ROWS = 100  # fitted along with the site's, so that a thickness that it has not yet shown is still known
_EPOCHS, _DECAY = 60, 0.01


class Lessons(NamedTuple):
    inputs: np.ndarray
    pitches_m: np.ndarray
    thicknesses_m: np.ndarray
    times_s: np.ndarray

    def take(self, rows: np.ndarray) -> "Lessons":
        return Lessons(*(column[rows] for column in self))

    def split(self, how: Callable[[int], Split]) -> list["Lessons"]:
        """Those to fit, and those to score."""
        return [self.take(rows) for rows in how(len(self.inputs))[0]]

    def filtered(self, name: str) -> "Lessons":
        """The paper's moving filter, which it applies to the inputs and to the thickness alike."""
        spans = [slice(max(row + 1 - _FILTER_ROWS, 0), row + 1) for row in range(len(self.inputs))]
        inputs, pitches_m, thicknesses_m = (np.array([FILTERS[name](x[at], axis=0) for at in spans]) for x in self[:3])
        return Lessons(inputs, pitches_m, thicknesses_m, self.times_s)


def train(settings: TankSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    if settings.vessels:
        raise TrainingError("a store of several vessels is not trained; its learners go on learning as it runs")
    lessons = collect_lessons(settings, wiring, snapshots)
    earlier, later = lessons.split(in_time_order)
    shipped, refitted = predict_m({}, later), predict_m(refit(earlier), later)
    constant_m = np.full(len(later.inputs), np.median(earlier.thicknesses_m))
    rows: list[Sequence[str | float]] = [("always the median", "", *scores(constant_m, later.thicknesses_m), "")]
    better = []
    for name in shipped:
        old, new = (scores(predicted[name], later.thicknesses_m) for predicted in (shipped, refitted))
        better += [name] if Errors(*new[:-1]).beats(Errors(*old[:-1])) else []
        rows += [(name, "shipped", *old, ""), (name, "refitted", *new, "yes" if name in better else "no")]
    in_order = Table(
        f"Thickness from one profile: fitted to the first {len(earlier.inputs)} profiles, "
        f"scored on the last {len(later.inputs)}",
        ("Learner", "Weights", *SCORE_COLUMNS, "Taken up"),
        rows,
        "The reference is the tracked front. The network is part of the default method; the others need `method`.",
    )
    as_the_paper = Table(
        "Scored as the paper scores them, on shuffled rows",
        ("Learner", f"Filter of {_FILTER_ROWS} rows", *SCORE_COLUMNS),
        shuffled_scores(lessons),
        "Shuffling and filtering put near copies of each test row among the training rows, so these flatter.",
    )
    trained = {name: arrays for name, arrays in refit(lessons).items() if name in better}
    return Training([in_order, as_the_paper], trained or None)


def collect_lessons(settings: TankSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Lessons:
    tank, vessel, rows, place = Tank(settings, replace(wiring, learners=False)), Vessel(settings), [], -1.0
    for snapshot in snapshots:
        tank.step(snapshot)
        if tank.label and abs(tank.label[1].place - place) > _STRIDE:
            readings, found = tank.label
            place = found.place
            if seen := features(readings, vessel):
                rows.append((*seen, found.thickness_m, snapshot.time_s))
    if len(rows) < _FEWEST_LESSONS:
        raise TrainingError(
            f"training needs {_FEWEST_LESSONS} profiles of a moving thermocline whose thickness is well known, "
            f"and this history has {len(rows)}; give it several charges and discharges"
        )
    return Lessons(*map(np.array, zip(*evenly(rows, _MOST_LESSONS), strict=True)))


def refit(lessons: Lessons) -> State:
    """Arrays for each learner."""
    shipped = load_shipped("tank", "thickness")
    own = fitting.exemplars(lessons.inputs, lessons.thicknesses_m / lessons.pitches_m)
    by_thickness = np.argsort(shipped["exemplars"][:, -1])
    both = np.vstack([own, shipped["exemplars"][evenly(by_thickness, _SHIPPED_ROWS)]])
    inputs, spacings = both[:, :INPUTS].astype(float), both[:, -1].astype(float)
    return {
        "network": fitting.fit_thickness_network(inputs, spacings, _EPOCHS, _DECAY),
        "knn": {"site": np.array(evenly(own, SITE_EXEMPLARS))},
        "svm": {"svm": fitting.fit_svm(inputs, spacings, shipped)},
    }


def predict_m(trained: State, lessons: Lessons) -> dict[str, np.ndarray]:
    learners = Learners("profile")
    learners.adopt(trained)
    return {
        name: np.array([learner.predict(inputs) for inputs in lessons.inputs]) * lessons.pitches_m
        for name, learner in learners.by_name.items()
    }


def scores(predicted_m: np.ndarray, true_m: np.ndarray) -> tuple[float, ...]:
    right = np.mean([thickness_class(a) == thickness_class(b) for a, b in zip(predicted_m, true_m, strict=True)])
    return *Errors.of(predicted_m, true_m), 100 * float(right)


def shuffled_scores(lessons: Lessons) -> list[Sequence[str | float]]:
    rows: list[Sequence[str | float]] = []
    for name in ("none", *FILTERS):
        some, others = (lessons.filtered(name) if name in FILTERS else lessons).split(shuffled)
        predicted = predict_m(refit(some), others)
        rows += [(learner, name, *scores(found_m, others.thicknesses_m)) for learner, found_m in predicted.items()]
    return rows
