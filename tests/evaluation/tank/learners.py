"""The paper's three learners beside the default, as the paper scores them and in time order."""

import numpy as np

from tests.evaluation.tank.cases import campus, example
from tests.support.replay import DAY_S, simulated_rows
from thermowatch.contract import Table
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.online.compare import in_time_order
from thermowatch.tank.learners import Features, Learners
from thermowatch.tank.training import SCORE_COLUMNS, collect_lessons, predict_m, refit, scores, shuffled_scores


def lessons_of(plant_text, rows):
    plant = parse_plant(plant_text)
    asset = plant.assets["tank"]
    return collect_lessons(asset.settings, asset.wiring, collect_snapshots(plant, "tank", rows))


def simulated_table():
    # The diffuser fails and is mended twice, so that there are several classes to tell apart.
    faults = [f"tank:mixing,start={day}d,ramp=3d,lasts=4d,size=1.6" for day in (1, 7)]
    rows, truth = simulated_rows(example("10m"), 12 * DAY_S, seed=7, faults=faults)
    lessons = lessons_of(example("10m"), rows)
    true_m = np.array([truth["tank", t]["thermocline_thickness_meters"] or np.nan for t in lessons.times_s])
    known = np.isfinite(true_m)
    default_m = lessons.thicknesses_m[known]
    return _table(
        "Learners, simulated tank, against the true thickness",
        lessons._replace(thicknesses_m=true_m).take(known),
        default_m,
    )


def campus_table():
    case = campus()
    title = "Learners, campus tank, against the default method (there is no true thickness)"
    return _table(title, lessons_of(case.plant(), case.rows()), None)


def _table(title, lessons, default_m):
    earlier, later = lessons.split(in_time_order)
    true_m = later.thicknesses_m
    found = {("always the median", ""): np.full(len(true_m), np.median(earlier.thicknesses_m))}
    if default_m is not None:
        found["profile (default)", ""] = default_m[-len(true_m) :]
    for weights, trained in (("shipped", {}), ("refitted", refit(earlier))):
        found |= {(name, weights): predicted_m for name, predicted_m in predict_m(trained, later).items()}
    found |= {(name, "learned online"): predicted_m for name, predicted_m in _online_m(earlier, later).items()}
    rows = [("in time order", *key, *scores(predicted_m, true_m)) for key, predicted_m in found.items()]
    rows += [("shuffled", name, f"filter: {kind}", *rest) for name, kind, *rest in shuffled_scores(lessons)]
    note = f"{len(lessons.inputs)} profiles, 70% to fit. The paper has R² 0.92, KNN 96.3% and SVM 89.7%, shuffled."
    return Table(title, ("Split", "Method", "How", *SCORE_COLUMNS), rows, note)


def _online_m(earlier, later):
    """Taught every eighth profile, about as often as in service, and then held still."""
    learners = Learners("profile")
    for inputs, pitch_m, thickness_m, _ in list(zip(*earlier, strict=True))[::8]:
        learners.learn(Features(inputs, pitch_m), thickness_m)
    return {
        name: np.array([learner.predict(inputs) for inputs in later.inputs]) * later.pitches_m
        for name, learner in learners.by_name.items()
    }
