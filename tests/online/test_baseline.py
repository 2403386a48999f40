import math
from typing import ClassVar

import numpy as np
import pytest

from tests.online.saving import copy_into
from tests.support.replay import DAY_S, HOUR_S
from thermowatch.online.baseline import MAX_UNEXPLAINED, Baseline, Observation, Reference


class Proportional(Reference):
    """Two outputs that grow with the load, and show half of any loss."""

    saved = ("gain",)
    conditions: ClassVar = {"load": 1.0}
    measures = 2
    gain = math.nan

    def fit(self, points, seconds):
        self.gain = float(np.average(points[:, 1] / points[:, 0], weights=seconds))

    def place(self, point):
        return point[:1].tolist()

    def observe(self, point):
        return [Observation(math.log(output / (self.gain * point[0])), 0.5) for output in point[1:]]


class Asset:
    def __init__(self, commissioning_s=0.0, **options):
        self.baseline = Baseline(Proportional(), 6 * HOUR_S, commissioning_s, **options)
        self.time_s, self.rng = 0.0, np.random.default_rng(0)

    def run(self, hours, load=2.0, shares=(1.0, 1.0)):
        for _ in range(6 * hours):
            self.time_s += 600
            outputs = 7 * load * np.array(shares) * self.rng.normal(1, 0.005, 2)
            self.baseline.take(self.time_s, np.array([load, *outputs]), 600.0)
        return self.baseline

    def why_not(self, load):
        return self.baseline.why_not(np.array([load, 1.0, 1.0]))


def test_it_says_how_far_it_has_got_and_then_judges_where_it_has_been():
    asset = Asset()
    assert asset.run(3).why_not() == "the baseline is being gathered (50%)"
    assert asset.run(3).is_ready and "too little steady running" in asset.why_not(2.0)
    _, (low, high) = asset.run(1).measures[0].verdict.cause.exp
    assert low < 1 < high and asset.why_not(2.0) is None and "not seen" in asset.why_not(5.0)


def test_a_loss_shows_for_as_long_as_it_lasts_and_through_a_restore():
    asset = Asset(commissioning_s=14 * DAY_S)
    asset.run(8)
    asset.baseline = copy_into(Asset(14 * DAY_S).baseline, asset.run(100, shares=(0.9, 0.9)))
    verdict = asset.run(100, shares=(0.9, 0.9)).measures[0].verdict
    assert (verdict.shift.exp[0], verdict.cause.exp[0]) == pytest.approx((0.9, 0.81), abs=0.01)
    assert asset.baseline.unexplained(2) < 0


@pytest.mark.parametrize("shares", [(0.85, 1.0), (1.15, 1.15)])
def test_a_gain_or_a_loss_on_one_side_is_unexplained(shares):
    asset = Asset()
    asset.run(8)
    assert asset.run(12, shares=shares).unexplained(2) > MAX_UNEXPLAINED


@pytest.mark.parametrize(("share", "commissioning_s", "seen"), [(1, DAY_S, True), (0.85, DAY_S, False), (1, 0, False)])
def test_a_new_condition_joins_only_once_the_asset_has_since_proved_healthy(share, commissioning_s, seen):
    asset = Asset(commissioning_s)
    asset.run(8)
    asset.run(2, load=5.0, shares=(share, share))
    assert asset.why_not(5.0)
    asset.run(8, shares=(share, share))
    assert (asset.why_not(5.0) is None) == seen


def test_with_no_physics_a_point_is_its_own_measure():
    baseline = Baseline(Reference(), 2 * HOUR_S)
    for hour, value in enumerate([3.0] * 2 + [3.5] * 2):
        baseline.take(hour * HOUR_S, np.array([value]), HOUR_S)
    assert baseline.measures[0].verdict.shift.value == pytest.approx(0.5)


def test_a_recursive_reference_takes_every_point_of_a_long_gathering_and_none_after_it():
    class Counting(Reference):
        is_recursive, points = True, 0

        def fit(self, points, seconds):
            self.points += len(points)

    baseline = Baseline(Counting(), 400 * HOUR_S)
    for hour in range(410):
        assert baseline.is_ready == (hour >= 400) and not baseline.waiting
        baseline.take(hour * HOUR_S, np.array([3.0 + (hour >= 400)]), HOUR_S)
    assert baseline.reference.points == 400 and baseline.measures[0].verdict.shift.value == pytest.approx(1)


def test_one_that_extrapolates_judges_anywhere_with_more_doubt_further_out():
    widths = []
    for load in (2.0, 5.0, 12.0):
        asset = Asset(extrapolates=True)
        asset.run(8)
        _, (low, high) = asset.run(12, load).ratios(1)[1]
        assert low < 1 < high and asset.why_not(load) is None
        assert asset.run(12, load, shares=(0.7, 0.7)).ratios(1)[1][1][1] < 0.75
        widths.append(high - low)
    assert 1.5 * widths[0] < widths[1] < widths[2] / 1.5


@pytest.mark.parametrize(("load", "share", "is_taken_in"), [(3.5, 1.0, True), (12.0, 0.95, False)])
def test_a_wide_interval_is_no_proof_of_health(load, share, is_taken_in):
    asset = Asset(14 * DAY_S, extrapolates=True)
    asset.run(8)
    assert asset.run(24, load, (share, share)).measures[0].cells.has_seen([load]) == is_taken_in


def test_a_rating_shows_a_loss_that_was_there_from_the_first_day():
    asset, restarted = Asset(14 * DAY_S, extrapolates=True), Asset(14 * DAY_S, extrapolates=True)
    for each in (asset, restarted):
        each.baseline.rate(np.array([3.0, 21.0, 21.0]))
    restarted.baseline.restore(asset.run(1, shares=(0.9, 0.9)).state())
    for baseline in (asset.baseline, restarted.run(48, shares=(0.9, 0.9))):
        ratio, (low, high) = baseline.ratios(1)[1]
        assert ratio == pytest.approx(0.81, abs=0.01) and low < 0.78 and 0.84 < high < 0.9
        assert baseline.describe() == {"state": "the maker's rating"}
