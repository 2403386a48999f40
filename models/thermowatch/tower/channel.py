"""One way of estimating power, with the correction and the interval that its labels have taught it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from thermowatch.learning.correction import Correction
from thermowatch.learning.state import Stateful
from thermowatch.tower.balance import Power
from thermowatch.tower.camera import Reading
from thermowatch.tower.network import Inputs
from thermowatch.tower.scene import Scene
from thermowatch.tower.width import Width

# How large each feature's weight may be, in the order of `air_guess` and of `plume_guess`.
AIR_PRIOR = (0.07, 0.6, 0.08, 0.015, 0.015, 0.01, 0.04, 0.05, 0.7)
PLUME_PRIOR = (0.08, 0.4, 0.04, 0.03, 0.03, 0.04, 0.08, 0.1, 0.35, 0.25, 0.1)
_MEMORY_LABELS = 400
_SHARED_ERROR_LABELS = 2.0  # the weather's error outlasts a label, so each counts for less than one
_OUTLIER_SIGMAS = 3.0
_AIR_FLOW_NOISE, _TRANSIENT_NOISE = 0.01, 0.04
_USUAL_LOAD_SIGMA = 0.15
_PLUME_NOISE_SHARE = 0.7  # the rest of a plume's error is the same at each reading, and can be learned


class Guess(NamedTuple):
    """Before the correction."""

    log_watts: float
    noise: float
    features: Sequence[float]


class Belief(NamedTuple):
    """After it."""

    log_watts: float
    model_sigma: float  # from not knowing the correction


class Channel(Stateful):
    saved = ("correction", "width")

    def __init__(self, prior_sigmas: Sequence[float]) -> None:
        self.correction = Correction(prior_sigmas, 1.0, _MEMORY_LABELS)
        self.width = Width()

    def believe(self, guess: Guess) -> Belief:
        shift, model_sigma = self.correction.predict(guess.features)
        return Belief(guess.log_watts + max(min(shift, 3.0), -3.0), model_sigma)

    def sigma(self, guess: Guess, belief: Belief) -> float:
        return self.width.sigma(guess.noise, belief.model_sigma)

    def learn(self, guess: Guess, belief: Belief, log_watts: float) -> None:
        """`belief` is the one that was held at the label's time."""
        error, sigma = log_watts - belief.log_watts, self.sigma(guess, belief)
        self.width.add(error, sigma)
        trust = 1 / max(abs(error) / (_OUTLIER_SIGMAS * sigma), 1.0) ** 2
        weight = trust / (_SHARED_ERROR_LABELS * guess.noise**2)
        self.correction.learn(guess.features, log_watts - guess.log_watts, weight)


def air_guess(
    air: Power, log_factor: float, scene: Scene, inputs: Inputs, reading: Reading | None, settled: bool = True
) -> Guess:
    shift, over_air = (reading.air_shift, (1 - _vagueness(reading)) * reading.over_air) if reading else (0.0, 0.0)
    idle, warmth, dryness, wind = _conditions(scene)
    speed, load = math.log(max(scene.draft.speed, 0.1)), math.log(air.watts / inputs.usual_w)
    noise = math.hypot(air.noise_w / air.watts, _AIR_FLOW_NOISE, scene.draft.doubt, 0 if settled else _TRANSIENT_NOISE)
    # Once labels have told the fans' real flow the plume has less to add, so they may undo its shift.
    features = [1.0, idle, speed, warmth, dryness, wind, load, over_air, shift]
    return Guess(math.log(air.watts) + log_factor + shift, noise, features)


def plume_guess(reading: Reading, scene: Scene, inputs: Inputs) -> Guess:
    """The vaguer a plume, the further labels may pull it towards the load that is usual with these fans."""
    log_watts = math.log(reading.watts) + reading.alone
    load, fans = log_watts - math.log(inputs.usual_w), math.log(max(scene.draft.share * scene.draft.speed, 0.05))
    vague = _vagueness(reading)
    idle, warmth, dryness, wind = _conditions(scene)
    features = [1.0, idle, warmth, dryness, wind, inputs.across - 0.6, load]
    features += [vague, vague * load, vague * fans, vague * warmth]
    return Guess(log_watts, _PLUME_NOISE_SHARE * reading.sigma, features)


def _vagueness(reading: Reading) -> float:
    """From 0, for a plume that tells the load exactly, to 1."""
    return reading.sigma**2 / (reading.sigma**2 + _USUAL_LOAD_SIGMA**2)


def _conditions(scene: Scene) -> tuple[float, float, float, float]:
    """The idle cells' share of the air; and warmth, dryness and wind, each about 0 ± 1."""
    ambient, draft, _ = scene
    idle = draft.idle_flow / (draft.idle_flow + draft.forced_flow)
    warmth = ((ambient.dry_bulb_c + ambient.dew_point_c) / 2 - 12) / 10
    return idle, warmth, math.tanh(ambient.depression_k / 8 - 0.8), math.tanh(ambient.wind_m_s / 3 - 1)
