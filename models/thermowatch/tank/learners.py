"""The paper's three learners, which read the thickness off one profile: a 14-10-1 network, KNN and an SVM.

The paper's inputs are its own tank's 14 probes. Here they are 14 evenly spaced readings around the main step, scaled
from their minimum to their maximum, and the answer is in spacings, so that one shipped model serves any string.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from thermowatch.learning.network import Network
from thermowatch.learning.shipped import load_shipped, shipped_digest
from thermowatch.learning.state import State, Stateful
from thermowatch.online.correction import Correction
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.tank.steps import main_step
from thermowatch.tank.vessel import Vessel

INPUTS, HIDDEN, NEIGHBOURS = 14, 10, 5
SITE_EXEMPLARS = 192
# The SVM is one machine for each boundary, asked "is it thicker?". For probes a metre apart, every fourth boundary is
# one of the classes'.
BIN = 0.25
BOUNDARIES = np.arange(1, 25) * BIN
_GRID = np.arange(INPUTS) - INPUTS // 2 + 1.0
_FINEST_PITCH = 1 / 20  # of the height, so that the inputs span a thick front however close the probes are
_SITE_NEARNESS = 0.3  # the site's own exemplars count as this much nearer, in squared distance
_SVM_STEP = 0.1
_MEMORY_LABELS, _WINDOW_LABELS = 200, 8
_LABEL_SIGMA = 0.1  # of the logarithm: about the most that a confident thickness is off


class Features(NamedTuple):
    inputs: np.ndarray
    pitch_m: float


def features(readings: list[float], vessel: Vessel) -> Features | None:
    """None if there is no step. A reading that is missing is NaN."""
    places = [height_m / vessel.height_m for height_m in vessel.probe_heights_m]
    if (step := main_step(places, readings)) is None:
        return None
    places = [place for place, reading in zip(places, readings, strict=True) if reading == reading]
    working = [reading for reading in readings if reading == reading]
    at = bisect_right(places, step.centre, 1, len(places) - 1)
    pitch = max(places[at] - places[at - 1], _FINEST_PITCH)
    inputs = np.interp(places[at - 1] + pitch * _GRID, places, working)
    inputs -= inputs.min()
    return Features(inputs / max(inputs.max(), 1e-6), pitch * vessel.height_m)


def svm_features(inputs: np.ndarray, shipped: Mapping[str, np.ndarray]) -> np.ndarray:
    """Nyström's features of the Gaussian kernel, for one row or many."""
    landmarks = shipped["landmarks"]
    squares = (inputs * inputs).sum(-1)[..., None] - 2 * inputs @ landmarks.T + (landmarks * landmarks).sum(1)
    return np.asarray(np.exp(-shipped["gamma"] * squares) @ shipped["whitening"])


class NetworkLearner(Stateful):
    """The network gives the logarithm of the thickness. Online, a correction is learned on its hidden layer."""

    saved = ("correction",)

    def __init__(self, shipped: Mapping[str, np.ndarray]) -> None:
        self._shipped = shipped
        self.adopt({})

    def adopt(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._own = {name: array for name, array in arrays.items() if name.startswith("network.")}
        self._network = Network.from_arrays(self._own or self._shipped, "network.")
        corrects = "" if self._own else shipped_digest("tank", "thickness")
        self.correction = Correction([0.1] * (HIDDEN + 1), _MEMORY_LABELS, _WINDOW_LABELS, corrects)

    def estimate(self, seen: Features) -> Prediction:
        """The logarithm of the thickness in metres."""
        shift, sigma = self.correction.predict(np.append(self._network.hidden(seen.inputs), 1.0), _LABEL_SIGMA)
        log_spacings = min(max(float(self._network.predict(seen.inputs)) + shift, -3.0), 3.0)
        return Prediction(log_spacings + math.log(seen.pitch_m), sigma)

    def predict(self, inputs: np.ndarray) -> float:
        return math.exp(self.estimate(Features(inputs, 1.0)).value)

    def learn(self, inputs: np.ndarray, spacings: float) -> None:
        miss = math.log(spacings) - float(self._network.predict(inputs))
        self.correction.learn(np.append(self._network.hidden(inputs), 1.0), miss, _LABEL_SIGMA)

    def state(self) -> State:
        return super().state() | {"own": self._own}

    def restore(self, state: State) -> None:
        self.adopt(state["own"])
        super().restore(state)


class KnnLearner(Stateful):
    """The median of the nearest exemplars, which for ordered classes is their vote."""

    saved = ("site", "count")

    def __init__(self, shipped: Mapping[str, np.ndarray]) -> None:
        self._exemplars = shipped["exemplars"]  # each row is the inputs, their sum of squares, and the thickness
        self.adopt({})

    def adopt(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.site = np.zeros((SITE_EXEMPLARS, INPUTS + 2), np.float32)
        self.count = len(given := arrays.get("site", self.site[:0]))
        self.site[: self.count] = given

    def predict(self, inputs: np.ndarray) -> float:
        site, query = self.site[: self.count], np.append(-2 * inputs, (1.0, 0.0)).astype(np.float32)
        own = inputs @ inputs
        squares = np.concatenate([self._exemplars @ query + own, _SITE_NEARNESS * (site @ query + own)])
        shipped = len(self._exemplars)
        nearest = np.argpartition(squares, NEIGHBOURS)[:NEIGHBOURS].tolist()
        votes = sorted(self._exemplars[at, -1] if at < shipped else site[at - shipped, -1] for at in nearest)
        return float(votes[NEIGHBOURS // 2])

    def learn(self, inputs: np.ndarray, spacings: float) -> None:
        self.site[self.count % SITE_EXEMPLARS] = (*inputs.tolist(), inputs @ inputs, spacings)
        self.count += 1


class SvmLearner(Stateful):
    """Online, each machine takes passive-aggressive steps on the hinge loss."""

    saved = ("weights",)

    def __init__(self, shipped: Mapping[str, np.ndarray]) -> None:
        self._shipped = shipped
        self.adopt({})

    def adopt(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.weights = arrays.get("svm", self._shipped["svm"])

    def predict(self, inputs: np.ndarray) -> float:
        return BIN * (np.count_nonzero(self.weights @ svm_features(inputs, self._shipped) > 0) + 0.5)

    def learn(self, inputs: np.ndarray, spacings: float) -> None:
        x, sides = svm_features(inputs, self._shipped), np.where(spacings >= BOUNDARIES, 1.0, -1.0)
        steps = sides * np.minimum(np.maximum(1 - sides * (self.weights @ x), 0), _SVM_STEP)
        self.weights = self.weights + np.outer(steps, x).astype(np.float32)


Learner = NetworkLearner | KnnLearner | SvmLearner


class Learners(Stateful):
    """All three learn, so that the plant file can change its choice. Only the chosen one is scored."""

    saved = ("network", "knn", "svm", "score", "scored")

    def __init__(self, method: str) -> None:
        shipped = load_shipped("tank", "thickness")
        self._method = method
        self._sigma = float(shipped["sigma"][0])
        self.network, self.knn, self.svm = NetworkLearner(shipped), KnnLearner(shipped), SvmLearner(shipped)
        self.by_name: dict[str, Learner] = {"network": self.network, "knn": self.knn, "svm": self.svm}
        self._start_scoring()

    def predict_m(self, seen: Features) -> float:
        return self.by_name[self._method].predict(seen.inputs) * seen.pitch_m

    def learn(self, seen: Features, thickness_m: float) -> None:
        if self._method in self.by_name:
            self.score.add(self.predict_m(seen) - thickness_m, self._sigma * thickness_m)
        for learner in self.by_name.values():
            learner.learn(seen.inputs, thickness_m / seen.pitch_m)

    def adopt(self, trained: State) -> None:
        """`trained` has arrays for each learner that is to be replaced."""
        for name, arrays in trained.items():
            self.by_name[name].adopt(arrays)
        self._start_scoring()

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.scored != self._method:
            self._start_scoring()

    def _start_scoring(self) -> None:
        self.score, self.scored = Score(), self._method
