import numpy as np
import pytest

from tests.online.saving import copy_into
from thermowatch.online.expectation import Expectation, Law, Terms
from thermowatch.online.memory import Memory


class RootLaw(Law):
    """A point is a flow and a value, and the value goes as the root of the flow."""

    width, saved = 2, ("factor",)
    factor = 1.0

    def place(self, points):
        return np.log(points[..., :1]) / 0.4

    def fit(self, points, weights):
        self.factor = float(np.median(points[:, 1] / points[:, 0] ** 0.5))

    def terms(self, points):
        flow, value = points.T
        return Terms(value, flow, self.factor * flow**0.5, 0 * flow)


def wavy(flow):
    return flow**0.5 * (1 + 0.1 * np.sin(4 * np.log(flow)))


def taught(truth, count=120, learners=True):
    expectation, rng = Expectation(RootLaw(), learners), np.random.default_rng(0)
    for flow in np.exp(rng.uniform(0, 2, count)):
        point = np.array([flow, truth(flow) * rng.normal(1, 0.01)])
        expectation.score(expectation.parts(point), point[1], 600.0)
        expectation.learn(point, 600.0)
    return expectation


def predict(expectation, flow):
    return expectation.blend.combine(expectation.parts(np.array([flow, np.nan])))


@pytest.mark.parametrize("truth", [wavy, np.sqrt, lambda flow: 3 * flow])
def test_it_is_right_whichever_part_is(truth):
    expectation, flows = taught(truth), np.linspace(1.2, 7, 20)
    assert [predict(expectation, flow).value for flow in flows] == pytest.approx(truth(flows), rel=0.02)


def test_without_learners_there_is_no_correction():
    assert set(taught(wavy, 20, learners=False).parts(np.ones(2))) == {"plain", "physics"}


def test_doubt_grows_away_from_what_was_seen():
    near, far = (predict(taught(wavy), flow) for flow in (3.0, 30.0))
    assert far.sigma / far.value > 4 * near.sigma / near.value


@pytest.mark.parametrize("count", [0, 1, 60, 61, 62, 230])
def test_a_restore_rebuilds_the_very_same_parts(count):
    expectation, point = taught(wavy, count), np.array([2.0, np.nan])
    assert copy_into(Expectation(RootLaw()), expectation).parts(point) == expectation.parts(point)


def test_a_rare_season_outlasts_a_common_one():
    memory, rng = Memory(lambda points: points, width=1, capacity=10), np.random.default_rng(0)
    for value in [5.0, *rng.normal(0, 0.3, 500)]:
        memory.add(np.array([value]), 600.0)
        memory.thin()
    assert len(memory) == 10
    assert memory.points.max() == 5.0
