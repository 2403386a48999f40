import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermowatch.physics.ntu import ARRANGEMENTS


@pytest.mark.parametrize(
    ("arrangement", "ratio", "expected"),
    [  # at 1, 2 and 5 transfer units
        ("counterflow", 0.0, (0.632, 0.865, 0.993)),
        ("counterflow", 0.5, (0.565, 0.775, 0.957)),
        ("counterflow", 1.0, (0.500, 0.667, 0.833)),
        ("parallel", 0.5, (0.518, 0.633, 0.666)),
        ("parallel", 1.0, (0.432, 0.491, 0.500)),
        ("shell_and_tube", 0.5, (0.540, 0.693, 0.761)),
        ("shell_and_tube", 1.0, (0.463, 0.557, 0.585)),
    ],
)
def test_effectiveness_over_its_range(arrangement, ratio, expected):
    assert ARRANGEMENTS[arrangement][0]([1.0, 2.0, 5.0], ratio) == pytest.approx(expected, abs=0.001)


def test_effectiveness_is_as_published():
    """The examples of `effectiveness_from_NTU` in the manual of the ht library."""
    found = {name: effectiveness(5.0, 0.7) for name, (effectiveness, _) in ARRANGEMENTS.items()}
    assert found == pytest.approx({"counterflow": 0.9206704, "parallel": 0.5881156, "shell_and_tube": 0.6834977})


@given(st.sampled_from(list(ARRANGEMENTS)), st.floats(0, 8), st.floats(0, 1) | st.floats(1 - 1e-9, 1))
def test_each_inverse_leads_back(arrangement, units, ratio):
    effectiveness, ntu = ARRANGEMENTS[arrangement]
    assert ntu(effectiveness(units, ratio), ratio) == pytest.approx(units, abs=1e-6) and ntu(1.01, ratio) == float(
        "inf"
    )


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_an_unknown_effectiveness_gives_an_unknown_ntu(arrangement):
    assert math.isnan(ARRANGEMENTS[arrangement][1](math.nan, 0.5))
