"""Power from the air side or from the plume: its physics, blended with its network and what labels have added."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from thermowatch.learning.shipped import shipped_digest
from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend, Parts, beside_correction
from thermowatch.online.correction import Correction
from thermowatch.online.prediction import Prediction
from thermowatch.tower.camera import PlumePower
from thermowatch.tower.network import crosswise
from thermowatch.tower.point import OperatingPoint, Power
from thermowatch.tower.weather import ERROR_LASTS_S

# How large each feature's weight may be, in the order of `from_air` and of `from_plume`.
PRIOR_SIGMAS = {
    "air": (0.07, 0.6, 0.08, 0.015, 0.015, 0.01, 0.04, 0.05, 0.7),
    "plume": (0.08, 0.4, 0.04, 0.03, 0.03, 0.04, 0.08, 0.1, 0.35, 0.25, 0.1),
}
_LOAD = 6  # its place among them
MEMORY_LABELS, WINDOW_LABELS = 400, 12
LABEL_WEIGHT = 0.5  # the weather's error outlasts a label, so each counts for less than one
_AIR_FLOW_NOISE, _TRANSIENT_NOISE = 0.01, 0.04
_USUAL_LOAD_SIGMA = 0.15  # about the load that is usual with these fans
_PLUME_NOISE_SHARE = 0.7  # the rest of a plume's error is the same at each reading, and can be learned


class Uncorrected(NamedTuple):
    """Powers are logarithms."""

    physics: Prediction
    network: float
    noise: float  # that no correction can take out
    features: Sequence[float]


class Corrected(Stateful):
    saved = ("correction", "blend")

    def __init__(self, side: str, learners: bool = True) -> None:
        self._learners = learners
        digest = shipped_digest("tower", "networks")
        self.correction, self.blend = Correction(PRIOR_SIGMAS[side], MEMORY_LABELS, WINDOW_LABELS, digest), Blend()

    @property
    def is_taught(self) -> bool:
        return self.correction.labels >= WINDOW_LABELS

    def network(self, given: Uncorrected) -> Prediction:
        shift, sigma = self.correction.predict(given.features, given.noise)
        return Prediction(given.network + max(min(shift, 3.0), -3.0), sigma)

    def parts(self, physics: Prediction, network: Prediction) -> Parts:
        if not self._learners:
            return {"physics": physics}
        return {"physics": beside_correction(physics, network), "network": network}

    def learn(self, given: Uncorrected, network: Prediction, log_watts: float) -> None:
        """`network` is as it was predicted at the label's time."""
        self.blend.score(self.parts(given.physics, network), log_watts)
        if self._learners and self.correction.learn(
            given.features, log_watts - given.network, given.noise, LABEL_WEIGHT
        ):
            self.blend = Blend()  # its scores were against labels that have been outvoted


class UsualLoad(Stateful):
    """The load for each fan that the site's own plumes have shown. It needs no labels.

    One plume errs mostly by its hour's dew point, which many average out. So a vague one is drawn towards this load,
    and the less so the more the site's load has been seen to vary.
    """

    saved = ("mean", "seen_s")

    def __init__(self) -> None:
        self.mean, self.seen_s = Correction([1.0], MEMORY_LABELS, WINDOW_LABELS), -math.inf

    def draw(self, given: Uncorrected, network: Prediction) -> Prediction:
        if self.mean.labels < WINDOW_LABELS:
            return network
        usual, sigma = self.mean.predict([1.0], math.hypot(given.noise, _USUAL_LOAD_SIGMA))
        pull = given.noise**2 / max(sigma**2, given.noise**2 + _USUAL_LOAD_SIGMA**2)
        # The share of the error that all plumes have in common stays.
        sigma = network.sigma * math.sqrt(1 - pull * _PLUME_NOISE_SHARE**2)
        return Prediction(network.value + pull * (usual - given.features[_LOAD]), sigma)

    def learn(self, seen_s: float, given: Uncorrected) -> None:
        if weight := min(abs(seen_s - self.seen_s) / ERROR_LASTS_S, 1.0):
            self.mean.learn([1.0], given.features[_LOAD], math.hypot(given.noise, _USUAL_LOAD_SIGMA), weight)
            self.seen_s = seen_s


def from_air(
    point: OperatingPoint, air: Power, log_factor: float, plume: PlumePower | None, is_steady: bool = True
) -> Uncorrected:
    shift, over_air = (plume.air_shift, (1 - _vagueness(plume)) * plume.over_air) if plume else (0.0, 0.0)
    idle, warmth, dryness, wind = _conditions(point)
    speed, load = math.log(max(point.draft.speed, 0.1)), math.log(air.watts / point.usual_w)
    noise = math.hypot(air.noise_w / air.watts, _AIR_FLOW_NOISE, point.draft.doubt, _TRANSIENT_NOISE * (not is_steady))
    # Once labels have told the fans' real flow the plume has less to add, so they may undo its shift.
    features = [1.0, idle, speed, warmth, dryness, wind, load, over_air, shift]
    return Uncorrected(air.log, math.log(air.watts) + log_factor + shift, noise, features)


def from_plume(point: OperatingPoint, plume: PlumePower) -> Uncorrected:
    """The vaguer a plume, the further labels may pull it towards the load that is usual with these fans."""
    log_watts, vague = math.log(plume.watts) + plume.log_factor, _vagueness(plume)
    load, fans = log_watts - math.log(point.usual_w), math.log(max(point.draft.share * point.draft.speed, 0.05))
    idle, warmth, dryness, wind = _conditions(point)
    features = [1.0, idle, warmth, dryness, wind, crosswise(point) - 0.6, load]
    features += [vague, vague * load, vague * fans, vague * warmth]
    return Uncorrected(plume.power.log, log_watts, _PLUME_NOISE_SHARE * plume.sigma, features)


def _vagueness(plume: PlumePower) -> float:
    """From 0, for a plume that tells the load exactly, to 1."""
    return plume.sigma**2 / (plume.sigma**2 + _USUAL_LOAD_SIGMA**2)


def _conditions(point: OperatingPoint) -> tuple[float, float, float, float]:
    """The idle cells' share of the air; and warmth, dryness and wind, each about 0 ± 1."""
    ambient, draft = point.ambient, point.draft
    idle = draft.idle_flow / (draft.idle_flow + draft.forced_flow)
    warmth = ((ambient.dry_bulb_c + ambient.dew_point_c) / 2 - 12) / 10
    return idle, warmth, math.tanh(ambient.depression_k / 8 - 0.8), math.tanh(ambient.wind_m_s / 3 - 1)
