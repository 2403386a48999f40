import numpy as np
import pytest

from thermowatch.online.balance import Balance, usually_agree

MAINS = np.linspace(50, 150, 80)
SCATTER = np.random.default_rng(0).normal(1, 0.02, 80)


def test_one_direction_does_not_cancel_the_other():
    balance = Balance()
    assert balance.ratio is None
    for sign in (1, -1) * 5:
        balance.add(sign * 130.0, sign * 100.0, 60.0)
    assert balance.ratio == pytest.approx(1.3)
    assert balance.disagrees


@pytest.mark.parametrize(("usual_ratio", "is_learned"), [(1, False), (2, True)])
def test_only_a_new_disagreement_holds_back_learning(usual_ratio, is_learned):
    usual = usual_ratio * SCATTER * MAINS, MAINS
    assert Balance().vet(200.0, 100.0, 60.0, lambda: usual) == is_learned
    assert usually_agree(*usual) != is_learned


def test_hours_of_disagreement_count_against_the_next_sample():
    balance, usual = Balance(), (SCATTER * MAINS, MAINS)
    balance.vet(200.0, 100.0, 3 * 3600.0, lambda: usual)
    assert not balance.vet(100.0, 100.0, 60.0, lambda: usual)
    assert balance.vet(100.0, 100.0, 6 * 3600.0, lambda: usual)
