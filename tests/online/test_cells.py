import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.replay import DAY_S, HOUR_S
from thermowatch.learning.state import pack, unpack
from thermowatch.online.cells import MAX_CELLS, Cells


def gathered(commissioning_s=0.0):
    """A baseline that has seen 2 + 0.1 × load, for loads from 0 to 5."""
    baseline = Cells({"load": 1.0}, 6 * HOUR_S, commissioning_s)
    for minute in range(360):
        assert baseline.expect([0.0]) is None and "being gathered" in baseline.why_not()
        baseline.add(60.0 * minute, [minute / 72], 2 + 0.1 * minute / 72, 60.0)
    return baseline


def test_it_judges_only_where_it_has_been():
    baseline = gathered()
    assert baseline.expect([2.3]).value == pytest.approx(2.23, abs=0.002)
    assert baseline.expect([7.0]) is None and "not seen" in baseline.why_not()
    assert baseline.expect([math.nan]) is None
    assert baseline.describe()["state"] == "frozen"


def test_commissioning_adds_new_conditions_and_changes_no_old_one():
    baseline = gathered(2 * DAY_S)
    before = baseline.expect([2.0])
    for time_s, load in ((DAY_S, 2.0), (DAY_S, 20.0), (3 * DAY_S, 40.0)):
        baseline.add(time_s, [load], 9.0, HOUR_S)
    assert baseline.expect([2.0]) == pytest.approx(before)
    assert baseline.expect([20.0]).value == pytest.approx(9.0)
    assert baseline.expect([40.0]) is None


def test_it_survives_a_restore():
    baseline, copy = gathered(), Cells({"load": 1.0}, 6 * HOUR_S)
    copy.restore(unpack(pack(baseline.state())))
    assert copy.expect([1.5]) == baseline.expect([1.5])


@given(st.lists(st.tuples(st.floats(-1e4, 1e4) | st.just(math.nan), st.floats(-9, 9) | st.just(math.inf))))
def test_any_samples_leave_it_bounded_and_finite(samples):
    baseline = Cells({"load": 1.0}, HOUR_S, DAY_S)
    for load, value in samples * 8:
        baseline.add(0.0, [load], value, 300.0)
        healthy = baseline.expect([load])
        assert healthy is None or math.isfinite(healthy.value + healthy.sigma)
    assert len(baseline.cells) <= MAX_CELLS
