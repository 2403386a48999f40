"""The paper's three learners: as shipped, online and after `train`."""

import numpy as np
import pytest

from tests.evaluation.tank.accuracy import THICKNESS, judge
from tests.evaluation.tank.cases import example, moving_front
from tests.support.replay import DAY_S, column, replay, simulated_rows
from thermowatch.contract import TrainingError
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.learning.state import pack, unpack
from thermowatch.tank.kind import KIND
from thermowatch.tank.learners import Learners, features
from thermowatch.tank.vessel import Vessel

LEARNERS = ("network", "knn", "svm")


def train(text, rows):
    plant = parse_plant(text)
    asset = plant.assets["tank"]
    return KIND.train(asset.settings, asset.wiring, collect_snapshots(plant, "tank", rows))


@pytest.mark.parametrize("method", LEARNERS)
@pytest.mark.parametrize(
    ("probes", "thickness_m", "expected"), [(14, 1.5, "1-2 m"), (8, 3.5, "3-4 m"), (40, 2.5, "2-3 m")]
)
def test_a_shipped_learner_serves_any_string(method, probes, thickness_m, expected):
    case = moving_front(thickness_m, "erf", probes=probes, period_s=900)
    classes = [result.values["thickness_class"] for result in case.replay(extra=f'method = "{method}"')]
    assert classes.count(expected) > 0.8 * (len(classes) - classes.count(None)) > 30


def test_the_network_gives_a_thickness_of_its_own_with_an_interval():
    case = moving_front(1.5)
    network, default = (judge(case.replay(extra=f'method = "{m}"'), case.thickness_m) for m in ("network", "profile"))
    assert np.median(np.abs(default[:, 0])) < np.median(np.abs(network[:, 0])) < 0.15
    assert network[:, 1].mean() > 0.8


@pytest.mark.parametrize("method", LEARNERS)
def test_online_lessons_move_a_learner_and_are_scored(method):
    case = moving_front(2.0)
    vessel = Vessel(parse_plant(case.plant()).assets["tank"].settings)
    seen = [features(((probes_c - 5) / 7).tolist(), vessel) for probes_c in case.probes_c]
    learners = Learners(method)
    before_m = np.median([learners.predict_m(one) for one in seen[150:]])
    for one in seen[:150]:
        learners.learn(one, 2.7)
    assert before_m == pytest.approx(2.0, abs=0.2)
    assert np.median([learners.predict_m(one) for one in seen[150:]]) == pytest.approx(2.7, abs=0.2)
    assert learners.score.labels == 150


def test_a_wild_first_lesson_is_outvoted():
    case = moving_front(2.0)
    vessel = Vessel(parse_plant(case.plant()).assets["tank"].settings)
    seen = [features(((probes_c - 5) / 7).tolist(), vessel) for probes_c in case.probes_c[::9]]
    misled, sound = Learners("network"), Learners("network")
    misled.learn(seen[0], 0.002)
    for one in seen[1:4]:
        misled.learn(one, 2.0)
        sound.learn(one, 2.0)
    assert [misled.predict_m(one) for one in seen] == pytest.approx([sound.predict_m(one) for one in seen], rel=0.02)


def test_the_network_counts_in_a_first_profile_and_not_once_the_front_is_tracked():
    first, tracked = [], []
    for seed in range(8):
        case = moving_front(0.7 + seed / 10, seed=seed)
        on_m, off_m = (
            column(replay(case.plant(extra=extra), case.rows()[10:50]), THICKNESS) for extra in ("", "learners = false")
        )
        first.append(abs(on_m[0] / off_m[0] - 1))
        tracked.append(abs(on_m[-1] / off_m[-1] - 1))
    assert np.mean(first) > 0.02
    assert max(tracked) < 0.002


def test_without_learners_nothing_is_taught_whatever_the_method():
    case = moving_front(1.5, period_s=900)
    engine = Engine(parse_plant(case.plant(extra='learners = false\nmethod = "network"')))
    assert list(engine.run(case.rows())) == case.replay(extra="learners = false")
    assert engine.monitors["tank"].model.learners.knn.count == 0


def test_training_compares_in_time_order_and_what_is_adopted_is_saved():
    """The shipped learners know 10% to 90%, so a site with another cutoff has something to teach them."""
    text = example("10m", extra='method = "network"\ncutoff = 0.2')
    rows = simulated_rows(text, 3.25 * DAY_S)[0]
    history, unseen = rows[:-36], rows[-36:]
    training = train(text, history)
    assert [row[0] for row in training.report[0].rows if row[-1] == "yes"] == list(training.trained) == list(LEARNERS)
    plain, trained, restored = (Engine(parse_plant(text)) for _ in range(3))
    trained.monitors["tank"].model.adopt(unpack(pack(training.trained)))
    restored.monitors["tank"].restore_learned(unpack(pack(trained.monitors["tank"].learned())))
    results = [list(engine.run(unseen)) for engine in (plain, trained, restored)]
    default_m = column(replay(text.replace('"network"', '"profile"'), unseen), THICKNESS)
    before_m, after_m = (np.nanmean(np.abs(column(found, THICKNESS) - default_m)) for found in results[:2])
    assert after_m < 0.8 * before_m
    assert results[1] == results[2]
    assert trained.monitors["tank"].model.scores()[THICKNESS].labels > 0


def test_a_short_history_is_refused_with_the_reason():
    with pytest.raises(TrainingError, match="several charges"):
        train(example(), simulated_rows(example(), 3600)[0])
