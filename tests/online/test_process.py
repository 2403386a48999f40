import numpy as np
import pytest

from thermowatch.online.process import Process

PLACES = np.random.default_rng(0).uniform(-2, 2, (120, 2))
NOISE = np.random.default_rng(1).normal(0, 0.01, 120)


def fitted(misses, rounds=1):
    log_scales = np.zeros(4)
    for _ in range(rounds):
        process = Process(PLACES, np.zeros(120), misses, np.full(120, 0.02), 0.03, log_scales)
        log_scales = process.likelier_scales
    return process


def test_it_finds_which_coordinate_matters_and_how_noisy_the_points_are():
    misses = 0.1 * np.sin(3 * PLACES[:, 0]) + NOISE
    first, settled = fitted(misses), fitted(misses, rounds=20)
    along, across, _, noise = np.exp(settled.likelier_scales)
    assert across > 3 * along and 0.02 * noise == pytest.approx(0.01, rel=0.25)
    assert settled.unseen_misses.std() < 0.8 * first.unseen_misses.std()


def test_a_wild_point_is_outvoted():
    misses = 0.05 * PLACES[:, 0] + NOISE
    misled = fitted(misses + 2.0 * (np.arange(120) == 0))
    assert misled.predict(PLACES[0], 0.0).value == pytest.approx(0.05 * PLACES[0, 0], abs=0.02)


def test_far_from_its_points_it_is_as_unsure_as_with_none():
    process = fitted(NOISE)
    near, far = (process.predict(np.array([along, 0.0]), 0.0).sigma for along in (0.0, 50.0))
    assert near < 0.02 and far > 0.12
