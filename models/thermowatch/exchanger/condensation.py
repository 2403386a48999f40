"""Dropwise or film, from what someone saw on the coil, or from two wet groups that differ in heat rate alone."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Label
from thermowatch.exchanger import conductances
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.kind import FORMS
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.learning import mixture
from thermowatch.learning.state import Stateful
from thermowatch.online.labels import AwaitingLabels

_KEPT_POINTS, _KEEP_EVERY_S = 300, 600.0
_MAX_LABELS = 100
_SCALES = np.array([0.4, 0.7, 0.15, 0.2])  # logarithms of the flows, dew point position, and effectiveness
_NEIGHBOURS, _LEAST_LABELS, _REACH, _AGREEMENT = 5, 3, 1.5, 0.8
_LEAST_POINTS, _LEAST_SHARE, _LEAST_SWITCHES = 40, 0.1, 4
_CLEAR_SIGMAS, _CLEAR_GAP = 5.0, 0.04
_NEAR_LEVEL = 0.4  # of the gap between the two


class Split(NamedTuple):
    """Two levels of the logarithm of measured over modelled heat rate."""

    film: float
    dropwise: float


def find_split(misses: np.ndarray, least_switches: int = _LEAST_SWITCHES) -> Split | None:
    """Two groups in a row of misses, if they lie well apart and take turns. A change for good is fouling."""
    if len(misses) < _LEAST_POINTS:
        return None
    found = mixture.search(misses[:, None]).best
    if len(found.weights) != 2 or found.weights.min() < _LEAST_SHARE:
        return None
    low, high = sorted(found.means[:, 0].tolist())
    clear = high - low > max(_CLEAR_SIGMAS * math.sqrt(found.covariances.max()), _CLEAR_GAP)
    switches = np.count_nonzero(np.diff(found.assign(misses[:, None])))
    return Split(low, high) if clear and switches >= least_switches else None


def split_wet_points(points: OperatingPoint) -> list[float]:
    """A coil and its split, for `Condensation.split`; empty if these wet points, in time order, show none."""
    if len(points.heat_w) < _LEAST_POINTS:
        return []
    coil = conductances.fit(points, np.ones(len(points.heat_w)))
    split = find_split(np.log(points.heat_w / coil.solve(points).heat_w))
    return [*coil, *split] if split else []


class Condensation(Stateful):
    """Labels vote: the nearest few must agree, and the latest win a tie, since a surface ages."""

    saved = ("kept", "labelled", "split")

    def __init__(self, period_s: float) -> None:
        self._within_s = max(period_s, _KEEP_EVERY_S)
        self.kept = AwaitingLabels(_KEPT_POINTS, _KEEP_EVERY_S)
        self.labelled = np.zeros((0, _SCALES.size + 1))  # a place, and then its form's index
        self.split: list[float] = []

    def tell(self, time_s: float, point: OperatingPoint, features: np.ndarray, steady: bool) -> tuple[str | None, str]:
        """The form on a wet coil, or else why it is not known."""
        _, position, _, effectiveness = features
        place = [math.log(point.air_kg_s), math.log(point.water_w_k), position, effectiveness] / _SCALES
        self.kept.keep(time_s, place)
        if len(self.labelled) >= _LEAST_LABELS:
            return self._by_labels(place)
        if self.split:
            return self._by_split(point, steady)
        return None, "too few site labels, and no two wet groups that differ in heat rate alone"

    def learn(self, label: Label) -> None:
        place = self.kept.find(label.time_s, self._within_s)
        if place is not None and label.value < len(FORMS):
            self.labelled = np.vstack([np.append(place, label.value), self.labelled[: _MAX_LABELS - 1]])

    def _by_labels(self, place: np.ndarray) -> tuple[str | None, str]:
        distances = np.linalg.norm(self.labelled[:, :-1] - place, axis=1)
        nearest = np.argsort(distances, kind="stable")[:_NEIGHBOURS]
        votes = self.labelled[nearest[distances[nearest] <= _REACH], -1]
        if len(votes) < _LEAST_LABELS:
            return None, "too few site labels at conditions like these"
        film_share = float(votes.mean())
        if max(film_share, 1 - film_share) < _AGREEMENT:
            return None, "the site labels disagree at conditions like these"
        return FORMS[round(film_share)], ""

    def _by_split(self, point: OperatingPoint, steady: bool) -> tuple[str | None, str]:
        *coil, film, dropwise = self.split
        ratio = point.heat_w / Conductances(*coil).solve(point).heat_w
        if not (steady and ratio > 0):
            return None, "it takes a steady, measured heat rate to tell the two wet groups apart"
        for form, level in zip(FORMS, (dropwise, film), strict=True):
            if abs(math.log(ratio) - level) < _NEAR_LEVEL * (dropwise - film):
                return form, ""
        return None, "the heat rate fits neither wet group"
