import math

import numpy as np

from tests.online.saving import copy_into
from thermowatch.online.score import Score


def test_a_score_drifts_on_lasting_errors_only_and_the_same_after_a_restore():
    score = Score()
    for error in [*np.random.default_rng(0).normal(size=5000), 1e9, math.nan]:
        score.add(error, 1.0)
        assert not score.drifting
    restored, history = copy_into(Score(), score), []
    for error in [5.0] * 40 + [0.5] * 100:
        score.add(error, 1.0)
        restored.add(error, 1.0)
        history.append(score.drifting)
        assert restored.state() == score.state()
    assert history[39] and not history[-1]
