"""Health against a frozen baseline. A model that kept learning would absorb the fault."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from thermowatch.learning.state import State, Stateful
from thermowatch.online.cells import FULL_CELL_S, Cells, gathering
from thermowatch.online.prediction import Z90, Prediction, Ranged

MAX_UNEXPLAINED = 0.06  # of the first measure, past the baseline's own scatter
STILL_HEALTHY, FOULED = 0.96, 0.93  # at the top of the interval of the cause's ratio
RATING_SIGMA = 0.03  # of the cause: certified ratings may be 5% off
_MAX_WAITING_POINTS = 300
_JITTER_POINTS = 100
_LEAST_EVIDENCE_S = 1800.0
PROOF_S = 3 * 3600.0  # of healthy running after a point, before the baseline may take it
_OTHERS_SHARE = 0.8  # of the time to gather, so that a few points without them do not leave the first unchecked
_LEAST_SIGMA = 0.01  # half a day of running does not show all that a reference misses
_LEAST_LEVERAGE = 0.01


class Observation(NamedTuple):
    """One measure of health at one point, such as the logarithm of a heat rate over the reference's."""

    value: float  # NaN if this point does not show it
    leverage: float = 1.0  # the share of a change in the cause, such as conductance, that shows in it
    sigma: float = 0.0  # a doubt that no averaging removes, such as the reference's own


class Reference(Stateful):
    """The physics that carries health from one condition to another. This one has none: a point is its own measure."""

    conditions: ClassVar[Mapping[str, float]] = {}  # each with the distance over which the measures change little
    measures: ClassVar[int] = 1
    sigma_per_width: ClassVar[float] = 0.01  # what it may miss of a measure, for each such distance from what was seen
    is_recursive: ClassVar[bool] = False  # then `fit` takes each of its points as it comes, and none is kept

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        """Called once, with the first steady points, unless it is recursive."""

    def place(self, point: np.ndarray) -> Sequence[float]:
        """The point's conditions."""
        return ()

    def observe(self, point: np.ndarray) -> Sequence[Observation]:
        return [Observation(*point.tolist())]


class Verdict(NamedTuple):
    shift: Prediction  # of a measure lately, from its healthy value
    cause: Prediction  # the change in the cause that would explain it


class Measure(Stateful):
    """One measure's healthy values, and how far from them it has lately been."""

    saved = ("cells", "sums", "last_miss", "jitter2", "points")

    def __init__(self, cells: Cells, memory_s: float, least_points: int) -> None:
        self._memory_s, self._least_points = memory_s, least_points
        self.cells = cells
        self.sums = np.zeros(6)
        self.last_miss = self.jitter2 = 0.0  # the variance from one point to the next, which averages away
        self.points = 0
        self.verdict: Verdict | None = None
        self.ratios: list[Ranged] = []  # the verdict, for a measure that is a logarithm

    def judge(self, place: Sequence[float], seen: Observation, seconds: float, sigma_per_width: float | None) -> bool:
        """With no `sigma_per_width`, only at conditions that were seen."""
        if not math.isfinite(sum(seen)):
            return False
        healthy, far_sigma = self.cells.expect(place), 0.0
        if healthy is None:
            if sigma_per_width is None or (carried := self.cells.carry(place, sigma_per_width)) is None:
                return False
            healthy, far_sigma = carried
        miss, fading = seen.value - healthy.value, min(seconds / self._memory_s, 1 / self._least_points)
        if self.points:
            self.jitter2 += ((miss - self.last_miss) ** 2 / 2 - self.jitter2) / min(self.points, _JITTER_POINTS)
        self.points, self.last_miss = self.points + 1, miss
        lasting2 = max(healthy.sigma**2 - self.jitter2, _LEAST_SIGMA**2) + seen.sigma**2 + far_sigma**2
        sigma = math.sqrt(lasting2 + self.jitter2 / min(self.points, self._least_points))
        evidence = [1.0, miss, sigma, seen.leverage**2, seen.leverage * miss, seen.leverage * sigma]
        self.sums = math.exp(-fading) * self.sums + seconds * np.array(evidence)
        self._conclude()
        return True

    def excess(self, cause: float) -> float:
        """The least by which its shift differs from what this change in the cause would give. Only with a verdict."""
        seconds, miss, sigma, leverage2 = self.sums[:4].tolist()
        return abs(miss / seconds - math.sqrt(leverage2 / seconds) * cause) - Z90 * sigma / seconds

    def restore(self, state: State) -> None:
        super().restore(state)
        self._conclude()

    def _conclude(self) -> None:
        seconds, miss, sigma, leverage2, levered_miss, levered_sigma = self.sums.tolist()
        leverage2 = max(leverage2, _LEAST_LEVERAGE**2 * seconds)
        self.verdict, self.ratios = None, []
        if seconds >= _LEAST_EVIDENCE_S:
            cause = Prediction(levered_miss / leverage2, levered_sigma / leverage2)
            self.verdict = Verdict(Prediction(miss / seconds, sigma / seconds), cause)
            self.ratios = [account.exp for account in self.verdict]


class Baseline(Stateful):
    """The reference is fitted once, to the first `gather_s` of steady points. The cells hold what that fit leaves.

    For `commissioning_s` it takes in conditions that are new to it, but only after the asset has since been proven
    healthy at known ones: fouling does not go away by itself. The verdicts average over the longer of `memory_s` and
    `least_points`. One that `extrapolates` judges at any conditions, with more doubt the further they are from its own.
    """

    saved = ("reference", "is_fitted", "measures", "waiting", "gathered_s", "judged_s", "fouled_s", "judged_at_s")

    def __init__(
        self,
        reference: Reference,
        gather_s: float,
        commissioning_s: float = 0.0,
        memory_s: float = 7200.0,
        least_points: int = 8,
        *,
        extrapolates: bool = False,
    ) -> None:
        self._gather_s, self._rating_sigma = gather_s, 0.0
        self._sigma_per_width = reference.sigma_per_width if extrapolates else None
        self.reference, self.is_fitted = reference, reference.is_recursive
        self.measures = tuple(
            Measure(Cells(reference.conditions, share * gather_s, commissioning_s), memory_s, least_points)
            for share in (1.0, *[_OTHERS_SHARE] * (reference.measures - 1))
        )
        self.waiting: deque[list[Any]] = deque(maxlen=_MAX_WAITING_POINTS)  # of [point, time_s, seconds, judged_s]
        self.gathered_s = self.judged_s = self.fouled_s = 0.0
        self.judged_at_s = -math.inf

    @property
    def is_ready(self) -> bool:
        return self.measures[0].cells.ready

    def why_not(self, point: np.ndarray | None = None) -> str | None:
        """Why health cannot be judged, at all or at this point."""
        cells = self.measures[0].cells
        if not self.is_fitted:
            return gathering(self.gathered_s / self._gather_s)
        is_new = point is not None and self._sigma_per_width is None and not cells.has_seen(self.reference.place(point))
        if is_new or not cells.ready:
            return cells.why_not()
        return None if self.measures[0].verdict else "too little steady running since the baseline was gathered"

    def ratios(self, measures: int) -> list[Ranged]:
        """The first measure's shift and its cause, as ratios to the healthy; nothing without a verdict.

        The intervals cover the accounts of the first so many measures, for a drifting sensor misleads only one.
        """
        ratios = self.measures[0].ratios
        for other in self.measures[1:measures]:
            if ratios and other.ratios:
                pairs = zip(ratios, other.ratios, strict=True)
                ratios = [(value, (min(own[0], its[0]), max(own[1], its[1]))) for (value, own), (_, its) in pairs]
        return ratios

    def unexplained(self, measures: int) -> float:
        """What one loss cannot explain in the first so many measures: a gain, or a loss that not all of them show."""
        causes = {measure: measure.verdict.cause.value for measure in self.measures[:measures] if measure.verdict}
        if self.measures[0] not in causes:
            return math.nan
        return max(measure.excess(min(max(causes.values()), 0.0)) for measure in causes)

    def describe(self) -> dict[str, str | float]:
        """For `baseline show`."""
        if self._rating_sigma:
            return {"state": "the maker's rating"}
        return self.measures[0].cells.describe() if self.is_fitted else {"state": self.why_not() or ""}

    def rate(self, point: np.ndarray, sigma: float = RATING_SIGMA) -> None:
        """A maker's design point is the whole baseline. Call this on a new one, before any `restore`."""
        self.reference.fit(point[None], np.array([FULL_CELL_S]))
        self._admit(point, math.nan, max(self._gather_s, FULL_CELL_S))
        self.is_fitted, self._rating_sigma = True, sigma
        for measure in self.measures:
            measure.cells.frozen = True

    def take(self, time_s: float, point: np.ndarray, seconds: float) -> None:
        """Gather or judge a steady point that stands for so many seconds."""
        first = self.measures[0]
        if not self.is_fitted:
            self._gather(time_s, point, seconds)
            return
        if not first.cells.ready:
            if self.reference.is_recursive:
                self.reference.fit(point[None], np.array([seconds]))
            self._admit(point, time_s, seconds)
            return
        if not first.cells.frozen:
            self.waiting.append([point, time_s, seconds, self.judged_s])
        place, observations = self.reference.place(point), self.reference.observe(point)
        if self._rating_sigma:
            observations = [
                seen._replace(sigma=math.hypot(seen.sigma, seen.leverage * self._rating_sigma)) for seen in observations
            ]
        pairs = zip(self.measures, observations, strict=True)
        judged = [measure.judge(place, seen, seconds, self._sigma_per_width) for measure, seen in pairs]
        if judged[0]:
            self.judged_at_s = time_s
            # Far from what was seen, an interval reaches up to health by its mere width, which proves nothing.
            is_narrow = first.verdict and first.verdict.cause.exp[1][0] > FOULED
            if self._sigma_per_width is None or is_narrow or first.cells.has_seen(place):
                self.judged_s += seconds
                self._admit_proven(seconds, sum(judged))

    def _gather(self, time_s: float, point: np.ndarray, seconds: float) -> None:
        self.waiting.append([point, time_s, seconds, 0.0])
        self.gathered_s += seconds
        if self.gathered_s >= self._gather_s or len(self.waiting) == _MAX_WAITING_POINTS:
            points, _, spans_s, _ = map(np.array, zip(*self.waiting, strict=True))
            self.reference.fit(points, spans_s)
            self.is_fitted = True
            while self.waiting:
                self._admit(*self.waiting.popleft()[:3])

    def _admit_proven(self, seconds: float, measures: int) -> None:
        verdict = self.measures[0].verdict
        top = verdict.cause.exp[1][1] if verdict else math.nan
        self.fouled_s += seconds * (top < FOULED)
        # Once fouling is proven, a healthy verdict is the baseline's own error at the edge of what it has seen.
        healthy = top > STILL_HEALTHY and self.fouled_s < PROOF_S
        while self.waiting and self.judged_s - self.waiting[0][3] >= PROOF_S:
            earlier = self.waiting.popleft()
            if healthy and self.unexplained(measures) < MAX_UNEXPLAINED:
                self._admit(*earlier[:3])

    def _admit(self, point: np.ndarray, time_s: float, seconds: float) -> None:
        place = self.reference.place(point)
        for measure, seen in zip(self.measures, self.reference.observe(point), strict=True):
            measure.cells.add(time_s, place, seen.value, seconds)
